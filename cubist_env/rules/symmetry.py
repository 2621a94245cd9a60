"""Keys of equal positions, and equivalent ones: workrooms turned or swapped, and cards moved.

A *pose* has a bit for each step that is taken: reverse X, reverse Y, and then exchange them. Two
steps make a turn, and one or three a mirror image. The museum's card fixes its cells.
"""

from ..kernels.bits import below, has, members, mix
from ..kernels.jit import entry, kernel
from ..kernels.memory import clear, copy, scratch, view, word
from ..kernels.structs import Bytes, Ints, Matrix, Struct, Vector, field
from . import shapes
from .actions import ACTIONS, FIRST
from .shapes import CELL_OF, CELLS, ROW, SQUARE_OF, SQUARES
from .state import (
    ARTIST_SLOTS,
    NONE,
    POSITION_START,
    ROOMS,
    SCULPTURE_SLOTS,
    SEATS,
    Cards,
    Room,
    State,
)

# Streams 0 to 3 are the seats' workrooms.
_SCULPTURES, _ARTISTS = range(SEATS, SEATS + 2)
_STATE_WORDS = State.size // 8


class _Shuffle(Struct):
    """Where each thing goes. The first three are for one seat."""

    rooms: Vector[int] = field("i8", ROOMS)
    cells: Matrix[int] = field("i8", ROOMS, CELLS)  # by the workroom that they come from
    squares: Matrix[int] = field("i8", ROOMS, SQUARES)
    sculptures: Vector[int] = field("i8", SCULPTURE_SLOTS)
    artists: Vector[int] = field("i8", ARTIST_SLOTS)


@kernel
def _draw_order(seed: int, order: Vector[int]) -> None:
    for place in range(len(order)):
        other = below(mix(seed, place), place + 1)
        order[place] = order[other]
        order[other] = place


@kernel
def _reversed(place: int, length: int, least: int) -> int:
    """A place with no counterpart stays, so that the map is one to one. No move is legal there."""
    return length - 1 - place if least <= length - 1 - place <= 3 else place


@kernel
def _posed(cell: int, width: int, depth: int, pose: int, least: int) -> int:
    x, y = cell % ROW - 1, cell // ROW - 1
    x = _reversed(x, width, least) if has(pose, 0) else x
    y = _reversed(y, depth, least) if has(pose, 1) else y
    return (x + 1) * ROW + y + 1 if has(pose, 2) else (y + 1) * ROW + x + 1


@kernel
def _turn(room: Room, pose: int, cells: Vector[int], squares: Vector[int], turned: Room) -> None:
    width = depth = 1
    for cell in members(room.layers[0]):
        width, depth = max(width, cell % ROW), max(depth, cell // ROW)
    for cell in range(CELLS):
        cells[cell] = _posed(cell, width, depth, pose, -1)
    for square in range(SQUARES):
        squares[square] = SQUARE_OF[_posed(CELL_OF[square], width, depth, pose, 0)]
    clear(turned)
    for cell in members(room.layers[0]):
        for level in range(shapes.height_at(room.layers, cell)):
            shapes.stack_die(turned, cells[cell], shapes.die_at(room, cell, level))


@kernel
def _move_cards(state: State, to: _Shuffle, twin: State) -> None:
    for slot, card in enumerate(state.sculptures):
        twin.sculptures[to.sculptures[slot]] = card
    for slot, artist in enumerate(state.artists):
        copy(twin.artists[to.artists[slot]], artist)
    if state.pending != NONE:
        twin.pending = to.artists[state.pending]


@kernel
def _send(actions: Ints, first: int, run: int, new_run: int, places: Vector[int]) -> None:
    """Map one run of a kind of action, with an action for each place, to another run."""
    for place in range(len(places)):
        actions[first + run * len(places) + place] = first + new_run * len(places) + places[place]


@kernel
def _map_actions(to: _Shuffle, actions: Ints) -> None:
    for action in range(ACTIONS):
        actions[action] = action
    for room in range(ROOMS):
        new = to.rooms[room]
        for value in range(6):
            _send(actions, FIRST.build, 6 * room + value, 6 * new + value, to.cells[room])
        for way in range(2):
            _send(actions, FIRST.adjust, 2 * room + way, 2 * new + way, to.squares[room])
        _send(actions, FIRST.remove, room, new, to.squares[room])
        _send(actions, FIRST.lift, room, new, to.squares[room])
        _send(actions, FIRST.complete, room, new, to.sculptures)
    _send(actions, FIRST.abandon, 0, 0, to.rooms)
    _send(actions, FIRST.use, 0, 0, to.artists)
    for slot in range(ARTIST_SLOTS):
        for value in range(6):
            actions[FIRST.bid + 6 * slot + value] = FIRST.bid + 6 * to.artists[slot] + value


@entry
def shuffle_positions(states: Bytes, decks: Bytes, seeds: Ints, twins: Bytes, maps: Ints) -> None:
    """Write an equivalent of each position, and what each of its mover's actions becomes."""
    to = scratch(_Shuffle)
    for row in range(len(states)):
        copy(twins[row], states[row])
        state, twin = view(states[row], State), view(twins[row], State)
        cards = view(decks[state.deck], Cards)
        _draw_order(mix(seeds[row], _SCULPTURES), to.sculptures)
        _draw_order(mix(seeds[row], _ARTISTS), to.artists)
        _move_cards(state, to, twin)
        for seat in range(state.players):
            seed = mix(seeds[row], seat)
            _draw_order(seed, to.rooms)
            for room in range(ROOMS):
                pose = below(mix(seed, ROOMS + room), 8)
                if not cards.mirrors:
                    pose = pose & 3 | ((pose ^ pose >> 1) & 1) << 2
                turned = twin.seats[seat].rooms[to.rooms[room]]
                _turn(state.seats[seat].rooms[room], pose, to.cells[room], to.squares[room], turned)
            if seat == state.current:
                _map_actions(to, maps[row])
                if state.lifted:
                    twin.lifted_room = to.rooms[state.lifted_room]
                    twin.lifted_cell = to.cells[state.lifted_room, state.lifted_cell]
        shapes.fit_all_rooms(twin, cards)


@entry
def hash_positions(states: Bytes, variant_keys: Ints, keys: Ints) -> None:
    for row in range(len(states)):
        key = variant_keys[view(states[row], State).deck]
        for index in range(POSITION_START // 8, _STATE_WORDS):
            key ^= mix(word(states[row], index), index)
        keys[row] = mix(key, 0)
