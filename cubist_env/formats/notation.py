"""Moves, rolls and draws as users write them."""

import re
from dataclasses import dataclass
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..checks import IllegalMove, as_whole, quote, suggest
from ..kernels.structs import Bytes, Floats, Ints
from ..rules.actions import ACTIONS, KIND_OF, KINDS, OTHER_OF, PLACE_OF, ROOM_OF, VALUE_OF
from ..rules.shapes import cell_at, place_of
from ..rules.transitions import MAX_OUTCOMES, ROLL, SCULPTURE, list_outcomes, name_roll, number_roll
from .decks import Deck

MAX_LENGTH = 200

Outcome: TypeAlias = tuple[int, ...] | str

_VALUES = ("", "one value", "two values", "three values")

# Each kind's notation, and the ranges to show someone who gets it wrong.
_FORMS = {
    "build": ("build {V} {R} {X},{Y}", "V is 1 to 6, R is A or B, and X and Y are -1 to 3"),
    "museum": ("museum {V} {X},{Y}", "V is 1 to 6, and X and Y are 0 to 3"),
    "adjust": ("adjust {R} {X},{Y} {way}", "way is up or down; or 'adjust bonus V way'"),
    "fix": ("fix {I} {V}", "I is 0 to 7 and V is 1 to 6"),
    "remove": ("remove {R} {X},{Y}", "R is A or B, and X and Y are 0 to 3"),
    "lift": ("lift {R} {X},{Y}", "R is A or B, and X and Y are 0 to 3"),
    "end": ("end {V} {W}", "V and W are the dice kept, if any"),
    "bid": ("bid {V} {K}", "V is 1 to 6 and K is 0 to 3"),
    "copy": ("copy {V} +{N}", "V is 1 to 6 and N is 1 to 3"),
    "complete": ("complete {R} {K}", "R is A or B and K is 0 to 2"),
    "gain": ("gain {V}", "V is 1 to 6"),
    "use": ("use {K}", "K is 0 to 3"),
    "abandon": ("abandon {R}", "R is A or B"),
}


@dataclass(frozen=True, order=True, slots=True, repr=False)
class Move:
    """One of the 672 moves. `str(move)` is its notation and `int(move)` its action number.

    Get one from `Move.parse` or `Game.legal_moves`. A part that its notation lacks is None.

    Attributes:
        kind: The first word of the notation, such as `"build"` or `"end"`.
        value: The die's value. For `end` it is the first die stored.
        room: The workroom, `"A"` or `"B"`.
        cell: The place in a workroom or the museum, as (X, Y).
        slot: The card's place in its display, from 0.
    """

    _action: int
    _notation: str
    kind: str
    value: int | None
    room: str | None
    cell: tuple[int, int] | None
    slot: int | None

    @staticmethod
    def parse(move: "Move | str | SupportsIndex") -> "Move":
        """Find the move with a notation or an action number, or raise `IllegalMove`.

        `move` is such as `"build 4 A 0,0"` or 81. Letter case and spare spaces are ignored.
        """
        if type(move) is Move:
            return MOVES[move]
        if isinstance(move, str):
            return _BY_NOTATION.get(move) or _read(move)
        number = as_whole(move)
        if number is None or not 0 <= number < ACTIONS:
            raise IllegalMove(f"{quote(move)} is not an action: they are 0 to {ACTIONS - 1}")
        return MOVES[number]

    def __str__(self) -> str:
        return self._notation

    def __repr__(self) -> str:
        return f"<Move {self._notation}>"

    def __index__(self) -> int:
        return self._action


def _move(action: int) -> Move:
    kind, value, other = KINDS[KIND_OF[action]], int(VALUE_OF[action]), int(OTHER_OF[action])
    room, (x, y) = "AB"[ROOM_OF[action]], place_of(int(PLACE_OF[action]))
    form = "adjust bonus {V} {way}" if kind == "adjust" and value else _FORMS[kind][0]
    way = "up" if other > 0 else "down"
    parts = dict.fromkeys("IKN", other) | {"V": value or "", "W": other or "", "way": way}
    return Move(
        action,
        form.format(R=room, X=x, Y=y, **parts).strip(),
        kind,
        value or None,
        room if "{R}" in form else None,
        (x, y) if "{X}" in form else None,
        other if "{K}" in form else None,
    )


MOVES = tuple(_move(action) for action in range(ACTIONS))
_BY_NOTATION = {str(move): move for move in MOVES}
_BY_LOWER_CASE = {str(move).lower(): move for move in MOVES}


def _read(text: str) -> Move:
    if len(text) > MAX_LENGTH:
        raise IllegalMove(f"{quote(text)} is not a move: it is over {MAX_LENGTH} characters long")
    kind, *parts = re.sub(r"\s*,\s*", ",", text.lstrip("\ufeff").lower()).split() or [""]
    tidy = " ".join([kind, *(sorted(parts) if kind == "end" else parts)])
    if tidy in _BY_LOWER_CASE:
        return _BY_LOWER_CASE[tidy]
    if kind not in _FORMS:
        hint = suggest(kind, _FORMS) or f": moves begin with {', '.join(sorted(_FORMS))}"
        raise IllegalMove(f"{quote(text)} is not a move{hint}")
    form, ranges = _FORMS[kind]
    raise IllegalMove(f"{quote(text)} is not a move: write '{re.sub('[{}]', '', form)}'; {ranges}")


def parts_in_words(move: Move) -> dict[str, str]:
    """What the reason against a move may name."""
    words, cell = str(move).split(), "{},{}".format(*move.cell or (0, 0))
    other = words[1] if move.kind == "fix" else words[-1].lstrip("+")
    return {
        "kind": move.kind,
        "value": str(move.value),
        "room": str(move.room),
        "cell": cell,
        "other": other,
    }


@dataclass(frozen=True, eq=False)
class ActionMap:
    """Arrays with an entry for each of the 672 actions, which say what its `Move` says.

    Attributes:
        kind: The first word of the notation, such as `"build"`.
        value: The die's value, or -1. For `end` it is the first die stored.
        room: 0 for workroom A, 1 for B, or -1.
        cell: The place in a flattened plane, which is 5 × (Y + 1) + X + 1, or -1. A cell with no
            workroom is the museum's.
        slot: The card's place in its display, or -1.
    """

    kind: NDArray[np.str_]
    value: Ints
    room: Ints
    cell: Ints
    slot: Ints


def action_map() -> ActionMap:
    """Each action's kind, value, workroom, cell and slot, to line a network's outputs up with."""
    return ActionMap(
        np.array([move.kind for move in MOVES]),
        np.array([move.value or -1 for move in MOVES]),
        np.array(["AB".index(move.room) if move.room else -1 for move in MOVES]),
        np.array([cell_at(*move.cell) if move.cell else -1 for move in MOVES]),
        np.array([-1 if move.slot is None else move.slot for move in MOVES]),
    )


def name_outcome(deck: Deck, chance: int, outcome: int) -> Outcome:
    if chance == ROLL:
        return name_roll(outcome)
    return (deck.sculptures if chance == SCULPTURE else deck.artists)[outcome].id


def next_outcomes(states: Bytes, decks: Bytes) -> tuple[Ints, Ints, Floats]:
    """For all that each row's next roll or draw can bring: the row, its number and its odds."""
    rows, outcomes = np.empty((2, len(states) * MAX_OUTCOMES), np.int64)
    length = list_outcomes(states, decks, rows, outcomes, odds := np.empty(len(rows)))
    return rows[:length].copy(), outcomes[:length].copy(), odds[:length].copy()


def _is_face(value: Any) -> bool:
    return (type(value) is int or isinstance(value, np.integer)) and 1 <= int(value) <= 6


def given_outcome(
    given: Any, states: Bytes, decks: Bytes, deck: Deck, chance: int, seeded: int
) -> int:
    """The engine's number for a roll or a draw that a caller dictates in place of the seed's."""
    if chance == ROLL:
        dice = len(name_roll(seeded))
        is_listed = isinstance(given, list | tuple) and len(given) == dice
        if is_listed and all(map(_is_face, given)):
            return number_roll(given)
        wanted = f"{_VALUES[dice]} from 1 to 6"
        raise IllegalMove(f"a roll comes next, which is {wanted}, not {quote(given)}")
    for card in next_outcomes(states, decks)[1].tolist():
        if isinstance(given, str) and given.strip().lower() == name_outcome(deck, chance, card):
            return card
    pile = "a sculpture" if chance == SCULPTURE else "an artist"
    raise IllegalMove(f"{pile} is drawn next, and {quote(given)} is not among those to come")
