"""The 672 action numbers, and sets of them."""

from collections import namedtuple
from itertools import combinations_with_replacement, product

import numpy as np

from ..kernels.bits import below, count, has, lowest, nth, shift_down, without_lowest
from ..kernels.jit import kernel, small_kernel
from ..kernels.structs import Struct, Vector, field
from .shapes import CELL_OF, CELLS

_ByKind = namedtuple(
    "_ByKind", "build museum adjust fix remove lift end bid copy complete gain use abandon"
)
KINDS = _ByKind._fields
BUILD, MUSEUM, ADJUST, FIX, REMOVE, LIFT, END, BID, COPY, COMPLETE, GAIN, USE, ABANDON = range(13)

_VALUES, _ROOMS, _SIGNS, _SQUARES = range(1, 7), range(2), (1, -1), CELL_OF.tolist()
_PAIRS = list(combinations_with_replacement(_VALUES, 2))

# `other` is a slot, a bonus die's number, a seat's distance, a sign, or the second die kept.
_MOVES = [
    *((BUILD, v, r, c, 0) for r, v, c in product(_ROOMS, _VALUES, range(CELLS))),
    *((MUSEUM, v, 0, c, 0) for v, c in product(_VALUES, _SQUARES)),
    *((ADJUST, 0, r, c, sign) for r, sign, c in product(_ROOMS, _SIGNS, _SQUARES)),
    *((ADJUST, v, 0, 0, sign) for sign, v in product(_SIGNS, _VALUES)),
    *((FIX, v, 0, 0, die) for die, v in product(range(8), _VALUES)),
    *((kind, 0, r, c, 0) for kind, r, c in product((REMOVE, LIFT), _ROOMS, _SQUARES)),
    *((END, v, 0, 0, w) for v, w in [*product(range(7), [0]), *_PAIRS]),
    *((BID, v, 0, 0, slot) for slot, v in product(range(4), _VALUES)),
    *((COPY, v, 0, 0, seats) for seats, v in product(range(1, 4), _VALUES)),
    *((COMPLETE, 0, r, 0, slot) for r, slot in product(_ROOMS, range(3))),
    *((GAIN, v, 0, 0, 0) for v in _VALUES),
    *((USE, 0, 0, 0, slot) for slot in range(4)),
    *((ABANDON, 0, r, 0, 0) for r in _ROOMS),
]
ACTIONS = len(_MOVES)
KIND_OF, VALUE_OF, ROOM_OF, PLACE_OF, OTHER_OF = np.array(_MOVES, np.int8).T.copy()

FIRST = _ByKind(*np.searchsorted(KIND_OF, range(len(KINDS))).tolist())  # each kind's first action
FIRST_ADJUST_BONUS = FIRST.fix - 12

# By the two values kept, in either order, with 0 for none.
END_KEEPING = np.zeros((7, 7), np.int16)
for _action in range(FIRST.end, FIRST.bid):
    _kept = VALUE_OF[_action], OTHER_OF[_action]
    END_KEEPING[_kept] = END_KEEPING[_kept[::-1]] = _action

WORDS = 11


class MoveSet(Struct):
    words: Vector[int] = field("i8", WORDS + 1)  # `offer` may touch one word past the last


MOVE_SET = MoveSet.dtype


@small_kernel
def parts_of(action: int) -> tuple[int, int, int, int, int]:
    """A move's kind, value, workroom, cell and `other`."""
    return KIND_OF[action], VALUE_OF[action], ROOM_OF[action], PLACE_OF[action], OTHER_OF[action]


@small_kernel
def offer(moves: MoveSet, first: int, run: int) -> None:
    """Add the actions `first` + N to a set, for each N in `run`."""
    moves.words[first >> 6] |= run << (first & 63)
    moves.words[(first >> 6) + 1] |= shift_down(run >> 1, 63 - (first & 63))


@small_kernel
def is_offered(moves: MoveSet, action: int) -> bool:
    return has(moves.words[action >> 6], action & 63)


@small_kernel
def move_count(moves: MoveSet) -> int:
    number = 0
    for index in range(WORDS):
        number += count(moves.words[index])
    return number


@kernel
def pop_move(moves: MoveSet) -> int:
    """Take the lowest action out of a set that is not empty."""
    index = 0
    while moves.words[index] == 0:
        index += 1
    action = 64 * index + lowest(moves.words[index])
    moves.words[index] = without_lowest(moves.words[index])
    return action


@small_kernel
def any_move(moves: MoveSet, hashed: int) -> int:
    """A uniform choice from a set that is not empty."""
    choice = below(hashed, move_count(moves))
    index = passed = skipped = 0
    for word in range(WORDS):
        passed += count(moves.words[word])
        if passed <= choice:
            index, skipped = word + 1, passed
    return 64 * index + nth(moves.words[index], choice - skipped)
