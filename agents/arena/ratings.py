"""Ratings fitted to all games at once, so that the order of play does not matter.

At any table size an agent's chance of winning is its strength over the sum of the strengths at
the table (Luce's model). The scale is Elo's: 400 points are ten times the strength.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from .statistics import Estimate, Floats, normal_quantile, student_quantile

ANCHOR_RATING = 1000.0
EMPTY = -1
POINTS = 400 / math.log(10)


def fit_ratings(
    tables: Sequence[Sequence[int]], wins: Sequence[Floats], anchor: int
) -> list[Estimate]:
    """A rating for each agent, with an interval for its distance from `anchor`.

    `tables[t]` lists the agents at a table, and `wins[t]` is (seeds, seats): the games that each
    of them won there on each seed. Every table played the same seeds. A seat that could not
    win is EMPTY.
    """
    agents = 1 + max(map(max, tables))
    seated = np.equal.outer(tables, range(agents)).astype(float)  # (tables, seats, agents)
    handicap = np.where(seated.any(axis=2), 0, -700)  # in logs: no chance at all
    won = np.array(wins, float)  # (tables, seeds, seats)
    _, seeds, players = won.shape
    # One imaginary win for each agent, spread over its seats, keeps every rating finite.
    imagined = seated @ (1 / seated.sum(axis=(0, 1)))
    totals = won.sum(axis=1) + imagined
    games = totals.sum(axis=1, keepdims=True)
    free = np.delete(seated, anchor, axis=2)

    def loss(strengths: Floats) -> tuple[float, Floats]:
        logs = log_softmax(free @ strengths + handicap, axis=1)
        return -(totals * logs).sum(), np.einsum("ts,tsa->a", games * np.exp(logs) - totals, free)

    def surprises(strengths: Floats) -> tuple[Floats, Floats]:
        """Each seat's chance, and the way that a win by it would pull the strengths."""
        chances = softmax(free @ strengths + handicap, axis=1)
        return chances, free - np.einsum("ts,tsa->ta", chances, free)[:, None]

    def information(strengths: Floats) -> Floats:
        chances, pulls = surprises(strengths)
        return np.einsum("ts,tsa,tsb->ab", games * chances, pulls, pulls)

    best = minimize(loss, np.zeros(agents - 1), jac=True, hess=information, method="trust-exact").x

    # A sandwich estimate over whole seeds, since all the games of one seed share their luck.
    # Its last two terms are the imaginary wins, and imaginary seeds that went all one way.
    pulls, known = surprises(best)[1], information(best)
    by_seed = np.einsum("tns,tsa->na", won, pulls)
    spread = by_seed.T @ by_seed + np.einsum("ts,tsa,tsb->ab", imagined, pulls, pulls)
    spread += normal_quantile() ** 2 * players * known / seeds
    inverse = np.linalg.inv(known)
    errors = np.sqrt(np.diag(inverse @ spread @ inverse))
    ratings = ANCHOR_RATING + POINTS * np.insert(best, anchor, 0)
    reaches = POINTS * student_quantile(seeds + 4) * np.insert(errors, anchor, 0)
    return [
        Estimate(rating, rating - reach, rating + reach)
        for rating, reach in zip(ratings.tolist(), reaches.tolist(), strict=True)
    ]
