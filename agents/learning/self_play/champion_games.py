"""Games of the champion against itself, as examples for its network. This needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from cubist_env import Deck, Rules
from cubist_env.envs.stepping import Lines
from cubist_env.envs.tables import Tables
from cubist_env.kernels.structs import Codes, Flags, Floats, Floats32, Ints
from cubist_env.packed import Packed
from cubist_env.seeds import derive_seeds

from ...networks.seat_features import SEAT
from ...networks.weights import Weights
from ...play.runner import Runner
from ...players.scored.champion import Champion, SearchSettings


class Examples(NamedTuple):
    """A row for each ending that was chosen, with a column for each seat."""

    features: Codes
    targets: Floats32  # of TD(λ)
    chances: Floats  # as the network gave them
    shares: Floats  # of the win, when the game was over
    on_last_deck: Flags  # a flag a row


class Choices(NamedTuple):
    """One search in each of some games, with each seat's chances after two of its endings."""

    games: Ints
    best: Floats  # (games, players)
    chosen: Floats  # (games, players); the noise may have chosen another than the best
    luck: Floats | float = 0.0  # what the chance that came next was worth, less its mean


def td_targets(searches: Sequence[Choices], shares: Floats, td_lambda: float) -> list[Floats32]:
    """The λ-return of each chosen ending, given the searches in order and the final shares."""
    returns, targets = shares.copy(), []
    for games, best, chosen, luck in reversed(searches):
        returns[games] -= luck
        targets.append(returns[games].astype(np.float32))
        # What exploring cost is given back, so that the values are those of best play.
        returns[games] = best + td_lambda * (returns[games] - chosen)
    return targets[::-1]


@dataclass(frozen=True)
class SelfPlay:
    """One task. It carries all that it needs, so that any executor can run it."""

    weights: Weights
    settings: SearchSettings
    games: int
    players: int
    decks: Sequence[Deck]
    rules: Rules
    seed: int
    max_rounds: int
    td_lambda: float

    def __call__(self) -> Examples:
        agent = Champion("self", 0, (), self.weights.network(), self.settings)
        tables = Tables(self.games, self.players, self.decks, self.rules, self.max_rounds)
        tables.reset(self.seed)
        steps: list[tuple[Ints, Any]] = []

        def lines(source: Packed, games: Ints, _: Ints) -> tuple[Lines, Ints]:
            seeds = derive_seeds(tables.series[games], len(steps))
            request = agent.request(source.states, source.variants.cards, games, seeds)
            steps.append((games, agent.weigh(request)))
            return request.lines, request.lengths

        Runner(tables, [SimpleNamespace(lines=lines)]).run(tables.rows)
        shares = tables.shares(tables.rows)
        on_last_deck = np.array([tables.variant(row).deck == self.decks[-1] for row in tables.rows])
        searches = [
            Choices(games, *found["chances"][:, :, : self.players].swapaxes(0, 1))
            for games, found in steps
        ]
        parts = []
        for (games, found), search, targets in zip(
            steps, searches, td_targets(searches, shares, self.td_lambda), strict=True
        ):
            features = found["features"][:, 1, : self.players, : SEAT.size]
            # An ending that finishes the game has no features.
            usable = features[:, 0].any(axis=1)
            columns = features, targets, search.chosen, shares[games], on_last_deck[games]
            parts.append([column[usable] for column in columns])
        return Examples(*map(np.concatenate, zip(*reversed(parts), strict=True)))
