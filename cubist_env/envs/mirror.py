"""What the AEC env shows of its game: all that has happened, and none of the luck to come."""

# ruff: noqa: SLF001 (a view is a kind of Game, and shares its insides)

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from ..errors import CubistError
from ..formats.outcomes import name_outcome
from ..game import Game, History, MoveLike
from ..kernels.structs import Bytes
from ..record import Record
from ..rules.entries import apply_outcome, try_move

_SEED = 8  # the bytes that a state begins with


class GameView(Game):
    """It follows an env's game and holds another seed. Any copy of it is an ordinary `Game`."""

    def play(self, move: MoveLike, given: Sequence[Any] = ()) -> NoReturn:
        raise CubistError("env.game is only for reading: use env.step(), or play on a copy()")

    def record(
        self, names: Sequence[str] | None = None, notes: dict[str, Any] | None = None
    ) -> Record:
        record = super().record(names, notes)
        if not self.is_over and self.turn >= self._packed.fields["last_turn"][0]:
            return replace(record, notes={**record.notes, "cut_off": True})
        return record

    def __deepcopy__(self, memo: dict[int, Any]) -> Game:
        twin = self.copy()
        twin._states[0, _SEED:] = self._states[0, _SEED:]
        twin._first = twin._first[:_SEED] + self._first[_SEED:]
        twin._history = self._history.copy()
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        return copy.deepcopy, (copy.deepcopy(self),)


class Mirror:
    """Keeps a view up to date. It plays each move again, to write its luck into the history."""

    def __init__(self, game: Game) -> None:
        self._states: Bytes = np.frombuffer(game._first, np.uint8).reshape(1, -1).copy()
        shown = self._states.copy()
        shown[0, :_SEED] = game.copy()._states[0, :_SEED]
        self.view = GameView.__new__(GameView)._begin(shown, game._packed.variants)
        self._shown, self._known = shown[0, _SEED:].data, self._states[0, _SEED:].data
        self._deck, self._decks = game.deck, game._decks
        self._history: History = self.view._history
        for action in game._history:
            assert isinstance(action, int)  # an env dictates no luck
            self.follow(action)

    def follow(self, action: int) -> None:
        chance, seeded = try_move(self._states, self._decks, action)
        outcomes: tuple[Any, ...] = ()
        while chance:
            outcomes += (name_outcome(self._deck, chance, seeded),)
            chance, seeded = apply_outcome(self._states, self._decks, chance, seeded)
        self._history.append((action, outcomes) if outcomes else action)
        self._shown[:] = self._known
