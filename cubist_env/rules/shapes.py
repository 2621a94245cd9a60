"""Cells, and how a workroom fits a card.

A die can be placed at X and Y from -1 to 3. Those 25 *cells* are numbered row by row, and a set
of them is one number. Dice come to rest on the 16 *squares* from 0,0 to 3,3.
"""

import numpy as np

from ..kernels.bits import has, only
from ..kernels.jit import kernel, small_kernel
from ..kernels.lanes import LANES, integers, load, union, where_above
from ..kernels.structs import Vector
from .state import NONE, SCULPTURE_SLOTS, Cards, Room, SculptureCard, State

ROW = 5
CELLS = 25
SQUARES = 16
HEIGHT = 4
ORIGIN = ROW + 1
EVERY_CELL = (1 << CELLS) - 1
LEFT_RIM = 0b00001_00001_00001_00001_00001  # X is -1
TOP_RIM = 0b11111
FIRST_COLUMN, LAST_COLUMN = LEFT_RIM << 1, LEFT_RIM << 4
FIRST_ROW, LAST_ROW = TOP_RIM << ROW, TOP_RIM << 4 * ROW


def cell_at(x: int, y: int) -> int:
    return (y + 1) * ROW + x + 1


def place_of(cell: int) -> tuple[int, int]:
    return cell % ROW - 1, cell // ROW - 1


CELL_OF = np.array([cell_at(square % 4, square // 4) for square in range(SQUARES)], np.int8)
SQUARE_OF = np.zeros(CELLS, np.int8)
SQUARE_OF[CELL_OF] = range(SQUARES)


@small_kernel
def beside(cells: int) -> int:
    """The cells that share an edge with any of these, which are all squares."""
    return ((cells & ~LAST_COLUMN) << 1 | cells >> 1 | cells << ROW | cells >> ROW) & EVERY_CELL


@small_kernel
def squares_of(cells: int) -> int:
    """The same set, numbered by square."""
    return cells >> 6 & 0xF | cells >> 7 & 0xF0 | cells >> 8 & 0xF00 | cells >> 9 & 0xF000


@kernel
def is_connected(cells: int) -> bool:
    reached, before = cells & -cells, 0
    while reached != before:
        before = reached
        reached |= beside(reached) & cells
    return reached == cells


@small_kernel
def table_spots(built: int, suited: int, any_neighbour: int) -> int:
    """The empty cells where a die may stand, given the columns whose bottom dice suit it."""
    spoiled = 0 if any_neighbour else beside(built & ~suited)
    return beside(suited) & ~spoiled & ~built


@small_kernel
def height_at(layers: Vector[int], cell: int) -> int:
    height = 0
    for level in range(HEIGHT):
        height += has(layers[level], cell)
    return height


@small_kernel
def growth_in(room: Room, card: SculptureCard) -> int:
    """Where a begun workroom may grow and still lie inside a card. Bit 25 says that it does."""
    growth = 0
    for first in range(0, card.placement_count, LANES):
        outside = room_for = integers(0)
        support = EVERY_CELL
        for level in range(HEIGHT):
            placed, built = load(card.placements[level], first), room.layers[level]
            outside = outside | ~placed & built
            room_for = room_for | placed & (support & ~built)
            support = built
        growth |= union(where_above(outside, 0, 0, room_for | only(CELLS)))
    return growth


@kernel
def fit_display(state: State, cards: Cards, room: Room) -> None:
    for slot in range(SCULPTURE_SLOTS):
        card = state.sculptures[slot]
        if card == NONE or room.dice > cards.sculptures[card].dice:
            room.growth[slot], room.missing[slot] = 0, NONE
        elif room.dice == 0:
            room.growth[slot], room.missing[slot] = only(ORIGIN), cards.sculptures[card].dice
        else:
            growth = growth_in(room, cards.sculptures[card])
            room.growth[slot] = growth & EVERY_CELL
            room.missing[slot] = cards.sculptures[card].dice - room.dice if growth else NONE


@small_kernel
def is_live(room: Room) -> bool:
    return max(room.missing[0], room.missing[1], room.missing[2]) != NONE


@small_kernel
def live_growth(room: Room) -> int:
    """The cells where one more die leaves a workroom live."""
    return room.growth[0] | room.growth[1] | room.growth[2]
