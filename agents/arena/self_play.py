"""Games of the champion against itself, as examples for its network. This needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cubist_env import Deck
from cubist_env.engine import Array, Tables, follow_lines
from cubist_env.seeds import derive_seeds

from ..networks.weights import Weights
from ..players.champion import Champion, SearchSettings

LAMBDA = 0.7
MAX_ROUNDS = 30


class Examples(NamedTuple):
    """A row for each ending that was chosen, with a column for each seat."""

    features: Array
    targets: Array  # of TD(λ)
    chances: Array  # as the network gave them
    shares: Array  # of the win, when the game was over
    on_last_deck: Array  # a flag a row


@dataclass(frozen=True)
class SelfPlay:
    """One task. It carries all that it needs, so that any executor can run it."""

    weights: Weights
    settings: SearchSettings
    games: int
    players: int
    decks: Sequence[Deck]
    neighbours: str
    mirrors: bool
    seed: int

    def __call__(self) -> Examples:
        agent = Champion("self", 0, (), self.weights.network(), self.settings)
        rules = self.decks, self.neighbours, self.mirrors, MAX_ROUNDS
        tables = Tables(self.games, self.players, *rules)
        tables.reset(self.seed)
        steps: list[tuple[Array, Array]] = []
        while len(games := tables.running().nonzero()[0]):
            line_seeds = derive_seeds(tables.series[games], len(steps))
            request = agent.request(tables.states, tables.decks, games, line_seeds)
            verdicts = agent.weigh(request)
            follow_lines(tables.states, tables.decks, games, request.lines, request.lengths)
            steps.append((games, verdicts))

        shares = tables.shares()
        on_last_deck = tables.fields["deck"] == tables.deck_list.index(self.decks[-1])
        returns, parts = shares.copy(), []
        for games, verdicts in reversed(steps):
            best, chosen = verdicts["chances"][:, :, : self.players].swapaxes(0, 1)
            features = verdicts["features"][:, 1, : self.players]
            # An ending that finishes the game has no features.
            usable = features[:, 0].any(axis=1)
            targets = returns[games].astype(np.float32)
            columns = features, targets, chosen, shares[games], on_last_deck[games]
            parts.append([column[usable] for column in columns])
            # What exploring cost is given back, so that the values are those of best play.
            returns[games] = best + LAMBDA * (returns[games] - chosen)
        return Examples(*map(np.concatenate, zip(*parts, strict=True)))
