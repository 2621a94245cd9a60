"""Games of the champion against itself, as examples for its network. This needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cubist_env.envs.stepping import follow_lines
from cubist_env.envs.tables import Tables, stir
from cubist_env.formats.decks import Deck
from cubist_env.rules.state import SEATS, Array

from ..models.weights import Weights
from .champion import Champion, Temper

LAMBDA = 0.7
MAX_ROUNDS = 30


@dataclass(frozen=True)
class SelfPlay:
    """One task. It carries all that it needs, so that any executor can run it."""

    weights: Weights
    temper: Temper
    games: int
    players: int
    decks: Sequence[Deck]
    neighbours: str
    mirrors: bool
    seed: int

    def __call__(self) -> tuple[Array, Array]:
        """The features (examples, players, size) of each ending chosen, and its TD(λ) target."""
        agent = Champion("self", 0, (), self.weights.network(), self.temper)
        rules = self.decks, self.neighbours, self.mirrors, MAX_ROUNDS
        tables = Tables(self.games, self.players, *rules)
        tables.reset(self.seed)
        steps: list[tuple[Array, Array]] = []
        while len(games := tables.running().nonzero()[0]):
            whims = stir(tables.series[games], len(steps))
            request = agent.request(tables.states, tables.decks, games, whims)
            verdicts = agent.weigh(request)
            follow_lines(tables.states, tables.decks, games, request.lines, request.lengths)
            steps.append((games, verdicts))

        returns = np.zeros((self.games, SEATS))
        returns[:, : self.players] = tables.shares()
        features, targets = [], []
        for games, verdicts in reversed(steps):
            best, chosen = verdicts[:, 0], verdicts[:, 1]
            # An ending that finishes the game has no features.
            usable = chosen["features"][:, 0].any(axis=1)
            features.append(chosen["features"][usable, : self.players])
            targets.append(returns[games[usable], : self.players])
            # What exploring cost is given back, so that the values are those of best play.
            returns[games] = best["chances"] + LAMBDA * (returns[games] - chosen["chances"])
        return np.concatenate(features), np.concatenate(targets).astype(np.float32)
