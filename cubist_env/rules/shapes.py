"""The shapes that dice make: in a workroom, against a card, and in the museum.

A die can be placed at X and Y from -1 to 3. Those 25 *cells* are numbered row by row, and a set
of them is one number. Dice come to rest on the 16 *squares* from 0,0 to 3,3.
"""

from typing import Any, TypeVar

import numpy as np

from ..kernels.bits import has, members, only
from ..kernels.jit import kernel, small_kernel
from ..kernels.lanes import LANES, integers, load, rotated, store, union, where_above
from ..kernels.memory import clear, copy, scratch
from ..kernels.structs import Struct, Vector, field
from .state import NONE, Cards, Player, Room, SculptureCard, State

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

_Cells = TypeVar("_Cells", int, Any)  # a set of cells, or one in each lane


def cell_at(x: int, y: int) -> int:
    return (y + 1) * ROW + x + 1


def place_of(cell: int) -> tuple[int, int]:
    return cell % ROW - 1, cell // ROW - 1


CELL_OF = np.array([cell_at(square % 4, square // 4) for square in range(SQUARES)], np.int8)
SQUARE_OF = np.zeros(CELLS, np.int8)
SQUARE_OF[CELL_OF] = range(SQUARES)


@small_kernel
def beside(cells: _Cells) -> _Cells:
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
    for slot, card in enumerate(state.sculptures):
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


@small_kernel
def dead_dice(state: State, seat: int) -> int:
    dice = 0
    for room in state.seats[seat].rooms:
        dice += 0 if is_live(room) else room.dice
    return dice


@kernel
def fit_all_rooms(state: State, cards: Cards) -> None:
    for seat in range(state.players):
        for room in state.seats[seat].rooms:
            fit_display(state, cards, room)


@small_kernel
def die_at(room: Room, cell: int, level: int) -> int:
    return room.columns[SQUARE_OF[cell]] >> 8 * level & 0xFF


@small_kernel
def top_die(room: Room, cell: int) -> int:
    return die_at(room, cell, height_at(room.layers, cell) - 1)


@small_kernel
def too_far(built: int) -> int:
    """The cells that would make a sculpture wider or longer than four."""
    return (LEFT_RIM if built & LAST_COLUMN else 0) | (TOP_RIM if built & LAST_ROW else 0)


@small_kernel
def spots(room: Room, value: int, any_neighbour: int) -> int:
    """The cells where a die of this value may be placed."""
    built = room.layers[0]
    suited = room.bottoms[value - 1] | room.bottoms[value + 1]
    on_table = table_spots(built, suited, any_neighbour) & ~too_far(built)
    on_top = room.tops[value] & ~room.layers[HEIGHT - 1]
    return on_table | on_top | (0 if built else only(ORIGIN))


@kernel
def _shift(room: Room, right: int, down: int) -> None:
    """Slide a sculpture by up to one cell each way. The cells that it enters are empty."""
    cells, squares = right + ROW * down, right + 4 * down
    up, back = max(cells, 0), max(-cells, 0)
    for level in range(HEIGHT):
        room.layers[level] = room.layers[level] << up >> back
    for value in range(8):
        room.bottoms[value] = room.bottoms[value] << up >> back
        room.tops[value] = room.tops[value] << up >> back
    store(room.columns, 0, rotated(load(room.columns, 0), squares))


@small_kernel
def stack_die(room: Room, cell: int, value: int) -> None:
    """Put a die on a square, or on the column there."""
    level, here = height_at(room.layers, cell), only(cell)
    if level == 0:
        room.bottoms[value] |= here
    else:
        room.tops[die_at(room, cell, level - 1)] &= ~here
    room.tops[value] |= here
    room.layers[level] |= here
    room.columns[SQUARE_OF[cell]] |= value << 8 * level
    room.dice += 1


@kernel
def unstack_die(room: Room, cell: int) -> int:
    """Take the top die off a column and give its value. The sculpture does not shift."""
    level, here = height_at(room.layers, cell) - 1, only(cell)
    value = die_at(room, cell, level)
    room.tops[value] &= ~here
    if level == 0:
        room.bottoms[value] &= ~here
    else:
        room.tops[die_at(room, cell, level - 1)] |= here
    room.layers[level] &= ~here
    room.columns[SQUARE_OF[cell]] &= ~(0xFF << 8 * level)
    room.dice -= 1
    return value


@kernel
def place_die(room: Room, cell: int, value: int) -> None:
    right, down = int(has(LEFT_RIM, cell)), int(has(TOP_RIM, cell))
    if right or down:
        _shift(room, right, down)
    stack_die(room, cell + right + ROW * down, value)


@kernel
def take_die(room: Room, cell: int) -> int:
    """Take the top die off a column, and give its cell in the workroom as it has now shifted."""
    unstack_die(room, cell)
    built = room.layers[0]
    if built == 0:
        return ORIGIN
    left, up = int(built & FIRST_COLUMN == 0), int(built & FIRST_ROW == 0)
    if left or up:
        _shift(room, -left, -up)
    return cell - left - ROW * up


@kernel
def removable(room: Room) -> int:
    """The columns whose top die can go without splitting the sculpture."""
    cells = room.layers[1]
    for cell in members(room.layers[0] & ~room.layers[1]):
        if is_connected(room.layers[0] & ~only(cell)):
            cells |= only(cell)
    return cells


@kernel
def liftable(player: Player, index: int, any_neighbour: int) -> int:
    """The removable columns whose top die has somewhere else to go."""
    cells = 0
    after = scratch(Room)
    for cell in members(removable(player.rooms[index])):
        copy(after, player.rooms[index])
        value = top_die(after, cell)
        origin = take_die(after, cell)
        in_the_same_room = spots(after, value, any_neighbour) & ~only(origin)
        if in_the_same_room or spots(player.rooms[1 - index], value, any_neighbour):
            cells |= only(cell)
    return cells


class _Survey(Struct):
    columns: Vector[int] = field("i4", LANES)  # sets of cells, by value
    dead_ends: Vector[int] = field("i4", LANES)


@kernel
def survey_museum(state: State, cards: Cards) -> None:
    """Work out where each value may go now."""
    museum, card = state.museum, cards.museums[state.museum.card]
    survey = scratch(_Survey)
    clear(survey)
    built = full = 0
    for square in range(SQUARES):
        cell = only(CELL_OF[square]) * (museum.heights[square] != 0)
        survey.columns[museum.values[square]] |= cell
        built, full = built | cell, full | cell * (museum.heights[square] == card.plan[square])

    # Values change by one a step, so a column rules out distant values in the cells near it.
    can_finish = True
    if not cards.any_neighbour:
        columns = near = load(survey.columns, 0)
        dead_ends = integers(0)
        for gap in range(2, 6):
            near = near | beside(near) & card.cells
            dead_ends = dead_ends | rotated(near, gap) | rotated(near, -gap)
        store(survey.dead_ends, 0, dead_ends)
        can_finish = union(columns & dead_ends) == 0

    museum.faces = 0
    for value in range(1, 7):
        suited = survey.columns[value - 1] | survey.columns[value + 1]
        on_table = table_spots(built, suited, cards.any_neighbour) & card.cells
        cells = on_table & ~survey.dead_ends[value] | survey.columns[value] & ~full
        museum.spots[value] = cells if can_finish else 0
        museum.faces |= (museum.spots[value] != 0) << value


@kernel
def add_to_museum(state: State, cards: Cards, cell: int, value: int) -> None:
    museum, square = state.museum, SQUARE_OF[cell]
    museum.values[square] = value
    museum.heights[square] += 1
    museum.missing -= 1
    survey_museum(state, cards)
