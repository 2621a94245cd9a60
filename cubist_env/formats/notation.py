"""Moves, and their notation."""

import re
from dataclasses import dataclass
from typing import Any, SupportsIndex

from ..checks import IllegalMove, as_whole, quote, suggest
from ..rules.actions import ACTIONS, KIND_OF, KINDS, OTHER_OF, PLACE_OF, ROOM_OF, VALUE_OF
from ..rules.shapes import place_of

MAX_LENGTH = 200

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
        """Find the move with a notation or an action number.

        Args:
            move: Such as `"build 4 A 0,0"` or 81. Letter case and spare spaces are ignored.

        Raises:
            IllegalMove: If there is no such move.
        """
        if isinstance(move, str):
            return _BY_NOTATION.get(move) or _read(move)
        return MOVES[action_number(move)]

    def __str__(self) -> str:
        return self._notation

    def __repr__(self) -> str:
        return f"<Move {self._notation}>"

    def __index__(self) -> int:
        return self._action


def action_number(action: Any) -> int:
    number = as_whole(action)
    if number is None or not 0 <= number < ACTIONS:
        raise IllegalMove(f"{quote(action)} is not an action: they are 0 to {ACTIONS - 1}")
    return number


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
