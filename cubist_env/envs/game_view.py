"""What the AEC env shows of its game: all that has happened, and none of the luck to come."""

# ruff: noqa: SLF001 (a view is a kind of Game, and shares its insides)

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from ..checks import CubistError
from ..formats.notation import name_outcome
from ..game import Game, MoveLike, Record
from ..packed import OFFSETS
from ..rules.chance import ROLL, SCULPTURE, number_roll
from ..rules.state import NONE, STATE
from ..rules.transitions import apply_outcome, try_move

# Parts of a state's bytes.
_AFTER_SEED = slice(8, None)
_TABLE = slice(_AFTER_SEED.start, OFFSETS["seats"])  # it shows all that luck brings


class GameView(Game):
    """It follows an env's game and holds another seed. Any copy of it is an ordinary `Game`."""

    def __init__(self, game: Game) -> None:
        self._begin(game.copy()._states, game._packed.variants)
        self._first = self._first[: _AFTER_SEED.start] + game._first[_AFTER_SEED]
        self._states[0, _AFTER_SEED] = game._states[0, _AFTER_SEED]
        if game._history:
            self._history = [(int(move), luck) for move, luck in game.record().moves]
        self._shown = self._states[0].data
        # Naming a move's luck would slow the env's step, so it waits until a record needs it.
        self._unread: list[tuple[int, bytes]] = []
        self._read_up_to = self._states.copy()

    def _follow(self, action: int, after: memoryview) -> None:
        """Take in the env's move, and the state that it led to."""
        self._shown[_AFTER_SEED] = after[_AFTER_SEED]
        self._unread.append((action, after[_TABLE].tobytes()))

    def _read_luck(self) -> None:
        """Bring the history up to date, with each roll and draw as the next position shows it."""
        states = self._read_up_to
        for action, shown in self._unread:
            after = np.zeros(1, STATE)
            after.view(np.uint8)[_TABLE] = np.frombuffer(shown, np.uint8)
            (chance, _), luck = try_move(states, self._decks, action), []
            while chance:
                outcome = _outcome(chance, states.view(STATE)[0, 0], after[0])
                luck.append(name_outcome(self._deck, chance, outcome))
                chance, _ = apply_outcome(states, self._decks, chance, outcome)
            self._history.append((action, tuple(luck)))
        self._unread.clear()

    def play(self, move: MoveLike, given: Sequence[Any] = ()) -> NoReturn:
        raise CubistError("env.game is only for reading: use env.step(), or play on a copy()")

    def record(
        self, names: Sequence[str] | None = None, notes: dict[str, Any] | None = None
    ) -> Record:
        self._read_luck()
        record = super().record(names, notes)
        if not self.is_over and self.turn >= self._packed.fields["last_turn"][0]:
            return replace(record, notes={**record.notes, "cut_off": True})
        return record

    def __deepcopy__(self, memo: dict[int, Any]) -> Game:
        self._read_luck()
        twin = self.copy()
        twin._states[0, _AFTER_SEED] = self._states[0, _AFTER_SEED]
        twin._first = twin._first[: _AFTER_SEED.start] + self._first[_AFTER_SEED]
        twin._history = self._history.copy()
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        return copy.deepcopy, (copy.deepcopy(self),)


def _outcome(chance: int, before: Any, after: Any) -> int:
    """What the chance that is due in one state must have brought, to give a later one."""
    if chance == ROLL:
        return number_roll(np.repeat(range(len(after["tray"])), after["tray"] - before["tray"]))
    was, now = (
        state["sculptures"] if chance == SCULPTURE else state["artists"]["card"]
        for state in (before, after)
    )
    return int(now[was == NONE][0])


follow = GameView._follow
