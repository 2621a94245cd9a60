"""Ratings fitted to all games at once, so that the order of play does not matter.

At any table size an agent's chance of winning is its strength over the sum of the strengths at
the table (Luce's model). The scale is Elo's: 400 points are ten times the strength.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, identity, kron
from scipy.special import log_softmax

from .intervals import Estimate, Floats, normal_quantile, student_quantile

ANCHOR_RATING = 1000.0
EMPTY = -1
POINTS = 400 / math.log(10)


@dataclass(frozen=True)
class Fit:
    ratings: Floats
    covariance: Floats
    quantile: float

    def lead(self, agent: int, other: int) -> Estimate:
        """By how many points one is ahead of another."""
        pair = [agent, other]
        variance = np.array([1, -1]) @ self.covariance[np.ix_(pair, pair)] @ np.array([1, -1])
        lead, reach = self.ratings[agent] - self.ratings[other], self.quantile * math.sqrt(variance)
        return Estimate(float(lead), float(lead - reach), float(lead + reach))

    def estimates(self) -> list[Estimate]:
        """A rating for each agent, with an interval for its distance from the anchor."""
        reaches = self.quantile * np.sqrt(np.diag(self.covariance))
        return [
            Estimate(rating, rating - reach, rating + reach)
            for rating, reach in zip(self.ratings.tolist(), reaches.tolist(), strict=True)
        ]


def fit(tables: Sequence[Sequence[int]], wins: Sequence[Floats], anchor: int) -> Fit:
    """`tables[t]` lists the agents at a table, of whom one that could not win is EMPTY.

    `wins[t]` is (seeds, seats): the games that each of them won there on each seed. Every table
    played as many.
    """
    agents, sitting = 1 + max(map(max, tables)), np.array(tables)
    handicap = np.where(sitting == EMPTY, -700, 0)  # in logs: no chance at all
    won = np.array(wins, float)  # (tables, seeds, seats)
    _, seeds, players = won.shape
    # A row for each seat of each table. It is sparse, so that the work grows only with those.
    taken = np.flatnonzero(sitting != EMPTY)
    seated = csr_array((np.ones(len(taken)), (taken, sitting.flat[taken])), (sitting.size, agents))
    free = seated[:, np.delete(np.arange(agents), anchor)]
    # One imaginary win for each agent, spread over its seats, keeps every rating finite.
    imagined = (seated @ (1 / seated.sum(axis=0))).reshape(sitting.shape)
    totals = won.sum(axis=1) + imagined
    games = totals.sum(axis=1, keepdims=True)
    table_of = kron(identity(len(sitting)), np.ones((players, players)), "csr")

    def log_chances(strengths: Floats) -> Floats:
        return log_softmax((free @ strengths).reshape(sitting.shape) + handicap, axis=1)

    def loss(strengths: Floats) -> tuple[float, Floats]:
        logs = log_chances(strengths)
        return -(totals * logs).sum(), free.T @ (games * np.exp(logs) - totals).ravel()

    def surprises(strengths: Floats) -> tuple[Floats, Any]:
        """Each seat's chance, and the way that a win by it would pull the strengths."""
        chances = np.exp(log_chances(strengths))
        return chances, free - table_of @ free.multiply(chances.reshape(-1, 1))

    def squares(pulls: Any, weights: Floats) -> Floats:
        return (pulls.T @ pulls.multiply(weights.reshape(-1, 1))).toarray()

    def information(strengths: Floats) -> Floats:
        chances, pulls = surprises(strengths)
        return squares(pulls, games * chances)

    best = minimize(loss, np.zeros(agents - 1), jac=True, hess=information, method="trust-exact").x

    # A sandwich estimate over whole seeds, since the games of one seed may share their luck.
    # Its last two terms are the imaginary wins, and imaginary seeds that went all one way.
    pulls, known = surprises(best)[1], information(best)
    by_seed = pulls.T @ won.swapaxes(1, 2).reshape(sitting.size, seeds)
    spread = by_seed @ by_seed.T + squares(pulls, imagined)
    spread += normal_quantile() ** 2 * players * known / seeds
    inverse = np.linalg.inv(known)
    covariance = np.insert(np.insert(inverse @ spread @ inverse, anchor, 0, 0), anchor, 0, 1)
    ratings = ANCHOR_RATING + POINTS * np.insert(best, anchor, 0)
    return Fit(ratings, POINTS**2 * covariance, student_quantile(seeds + 4))
