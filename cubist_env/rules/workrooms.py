"""Placing dice in a workroom, and taking them out again."""

from ..kernels.bits import has, members, only
from ..kernels.jit import kernel, small_kernel
from ..kernels.lanes import load, rotated, store
from ..kernels.memory import copy, scratch
from .shapes import (
    FIRST_COLUMN,
    FIRST_ROW,
    HEIGHT,
    LAST_COLUMN,
    LAST_ROW,
    LEFT_RIM,
    ORIGIN,
    ROW,
    SQUARE_OF,
    TOP_RIM,
    height_at,
    is_connected,
    table_spots,
)
from .state import ROOM, Player, Room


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
    after = scratch(ROOM)
    for cell in members(removable(player.rooms[index])):
        copy(after, player.rooms[index])
        value = top_die(after, cell)
        origin = take_die(after, cell)
        in_the_same_room = spots(after, value, any_neighbour) & ~only(origin)
        if in_the_same_room or spots(player.rooms[1 - index], value, any_neighbour):
            cells |= only(cell)
    return cells
