"""A player's lines, handed out one move at a time."""

from typing import Any

import numpy as np

from cubist_env import BatchEnv, CubistError, Game, Move
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.structs import Ints
from cubist_env.packed import Packed, packed
from cubist_env.rules.state import POSITION_START

from .agent import Player, first_line_seeds
from .lines import LINE, foresee


class Follower:
    """It goes on with the last lines wherever the games have followed them. One thread uses it."""

    def __init__(self, player: Player, seed: int) -> None:
        self._player, self._seed = player, seed
        self._rows = np.arange(0)

    def act(self, game: Game | BatchEnv) -> Any:
        if not isinstance(game, Game | BatchEnv):
            kind = type(game).__name__
            raise CubistError(f"act takes a Game or a BatchEnv, not a {kind}; act_batch a States")
        actions = self._next_actions(packed(game))
        move: Move | Ints = MOVES[actions[0]] if isinstance(game, Game) else actions
        return move

    def _begin(self, source: Packed) -> None:
        self._rows, self._variants = source.rows, source.variants.listed
        self._seeds = first_line_seeds(self._seed, self._rows)
        self._expected = np.zeros_like(source.states)  # what each next move is meant for
        self._lines = np.zeros((len(self._rows), LINE), np.int16)
        self._lengths, self._played = np.zeros((2, len(self._rows)), np.int64)

    def _next_actions(self, source: Packed) -> Ints:
        if len(self._rows) != len(source.states):
            self._begin(source)
        stale = (source.states != self._expected)[:, POSITION_START:].any(axis=1)
        stale |= (self._played >= self._lengths) | (self._variants != source.variants.listed)
        if len(games := stale.nonzero()[0]):
            lines, lengths = self._player.lines(source, games, self._seeds[games])
            if not lengths.all():
                raise CubistError("there is no move to make: the game is over")
            self._lines[games, : lines.shape[1]] = lines
            self._lengths[games], self._played[games] = lengths, 0
            self._seeds[games] += 1
        actions = self._lines[self._rows, self._played].astype(np.int64)
        self._played += 1
        self._variants = source.variants.listed
        foresee(source.states, source.variants.cards, actions, self._expected)
        return actions
