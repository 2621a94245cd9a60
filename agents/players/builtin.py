"""What the built-in agents share.

Each is a compiled function from a position to a *line*: its moves up to the end of the turn or the
next roll or draw. It plans on copies that never meet luck, so it cannot see what is to come.
"""

import copy
from collections.abc import Iterable
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from cubist_env import BatchEnv, CubistError, Game, Move
from cubist_env.arguments import one_of
from cubist_env.engine import MOVE_SET, POSITION_START, Array, share_rows
from cubist_env.formats.notation import MOVES
from cubist_env.seeds import as_seed, derive_seeds

from ..search.lines import LINE, Request, foresee

DENIALS = {
    "artists": lambda move: move.kind == "bid",
    "museum": lambda move: move.kind == "museum",
    "storeroom": lambda move: move.kind == "end" and move.value is not None,
    "workroom": lambda move: move.kind == "build" and move.room == "B",
}


class Builtin:
    """A compiled agent. It acts in a `Game`, or in every game of a `BatchEnv` at once."""

    def __init__(self, name: str, seed: int | None = 0, deny: Iterable[str] = ()) -> None:
        self.name = name
        tests = [DENIALS[one_of("deny", part, DENIALS)] for part in deny]
        denied = np.zeros(8 * MOVE_SET.itemsize, bool)
        denied[: len(MOVES)] = [any(test(move) for test in tests) for move in MOVES]
        self._denied = np.packbits(denied, bitorder="little")
        self._seed = as_seed(seed)
        self._memory: _Memory | None = None

    def __repr__(self) -> str:
        return f"<agent {self.name}>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_memory": None}

    def seeded(self, seed: int) -> Self:
        """The same agent as if newly made with another seed."""
        fresh = copy.copy(self)
        fresh._seed, fresh._memory = as_seed(seed), None
        return fresh

    def _fill(self, request: Request) -> None:
        raise NotImplementedError

    def request(self, states: Array, decks: Array, games: Array, line_seeds: Array) -> Request:
        lines, lengths = np.empty((len(games), LINE), np.int16), np.zeros(len(games), np.int64)
        return Request(states, decks, self._denied, games, line_seeds, lines, lengths)

    def plan(
        self, states: Array, decks: Array, games: Array, line_seeds: Array, threads: int = 1
    ) -> tuple[Array, Array]:
        """A line for the mover of each of these games, and its length."""
        request = self.request(states, decks, games, line_seeds)
        share_rows(lambda *run: self._fill(request.part(*run)), len(games), threads, least=4)
        return request.lines, request.lengths

    @overload
    def act(self, game: Game) -> Move: ...
    @overload
    def act(self, game: BatchEnv) -> NDArray[np.int64]: ...

    def act(self, game: Game | BatchEnv) -> Move | NDArray[np.int64]:
        """The move to make in a game, or an action for each game of a batch."""
        if isinstance(game, Game):
            return MOVES[self._next_actions(game._states, game._decks, 1)[0]]
        if not isinstance(game, BatchEnv):
            raise CubistError(f"an agent acts in a Game or a BatchEnv, not a {type(game).__name__}")
        game._tables.require_reset()
        return self._next_actions(game._tables.states, game._tables.decks, game._threads)

    def _next_actions(self, states: Array, decks: Array, threads: int) -> Array:
        """Go on with the last lines wherever the games have followed them."""
        memory = self._memory
        if memory is None or len(memory.rows) != len(states):
            memory = self._memory = _Memory(states, self._seed)
        stale = (states[:, POSITION_START:] != memory.expected[:, POSITION_START:]).any(axis=1)
        stale |= (memory.played >= memory.lengths) | (memory.decks is not decks)
        if len(games := stale.nonzero()[0]):
            lines, lengths = self.plan(states, decks, games, memory.line_seeds[games], threads)
            if not lengths.all():
                raise CubistError("there is no move to make: the game is over")
            memory.lines[games], memory.lengths[games], memory.played[games] = lines, lengths, 0
            memory.line_seeds[games] += 1
        actions = memory.lines[memory.rows, memory.played].astype(np.int64)
        memory.played += 1
        memory.decks = decks
        foresee(states, decks, actions, memory.expected)
        return actions


class _Memory:
    """For each row, the line being played and the position that its next move is meant for."""

    def __init__(self, states: Array, seed: int) -> None:
        self.rows = np.arange(len(states))
        self.decks: Array = None
        self.line_seeds = first_line_seeds(np.int64(seed), self.rows)
        self.expected = np.zeros_like(states)
        self.lines = np.zeros((len(states), LINE), np.int16)
        self.lengths, self.played = np.zeros((2, len(states)), np.int64)


def first_line_seeds(seeds: Array, row: Array | int = 0) -> Array:
    """Where an agent's own dice start. Each line that it plans adds one."""
    return derive_seeds(seeds, row) >> 1
