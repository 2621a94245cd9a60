"""Why a move is illegal.

A move is judged alone, die by die, apart from the sets that legal.py works with. invariants.py
holds the two to the same answer.
"""

from functools import partial

from ..kernels.bits import has, members, only
from ..kernels.jit import entry, kernel
from ..kernels.memory import view
from ..kernels.structs import Bytes
from . import actions, shapes
from .actions import parts_of
from .hand import fixable_faces
from .scoring import seat_after
from .shapes import CELL_OF, HEIGHT, ORIGIN, SQUARE_OF, SQUARES
from .state import ADJUSTS, CHOOSES, COPIES, LIFTS, NONE, REMOVES, Cards, Room, State


def numbered(texts: list[str], text: str) -> int:
    """Add a message to a list, and give the number by which a kernel reports it."""
    texts.append(text)
    return len(texts) - 1


# A fault is a reason's number and one detail. Reasons are formatted with the move's parts.
REASONS = [""]
_reason = partial(numbered, REASONS)

LEGAL = 0
_OVER = _reason("the game is over")
_PENDING = _reason("the artist in slot {detail} must be finished first, with a '{finish}' move")
_NOT_PENDING = _reason("'{kind}' only finishes an artist's effect, and none is pending")
_NOT_ROLLED = _reason("you must recover dice until your supply has two to roll")
_MUST_COMPLETE = _reason("a workroom has a card's shape, and must be completed at once")
_NO_DIE = _reason("neither your tray nor your bonus dice have a {value}")
_NO_BONUS = _reason("none of your bonus dice can show a {value}")
_ONLY_BONUS = _reason("only bonus dice go in the museum, and none of yours can show a {value}")
_NOT_AT_ORIGIN = _reason("the first die in a workroom goes at 0,0")
_WRONG_TOP = _reason("a {value} cannot go on top of a {detail}")
_TOO_HIGH = _reason("a column cannot be higher than 4")
_TOO_WIDE = _reason("a sculpture must stay within 4 by 4 cells")
_APART = _reason("a die must stand edge to edge with a column, and {cell} touches none")
_WRONG_NEIGHBOUR = _reason("a {value} cannot stand beside a {detail}")
_OFF_PLAN = _reason("the museum's plan has no room for another die at {cell}")
_DEAD_END = _reason("with a {value} at {cell} the museum could never be finished")
_WRONG_SHAPE = _reason("workroom {room} does not have the shape of the card in slot {other}")
_EMPTY_ROOM = _reason("workroom {room} is empty")
_OWN_BID = _reason("you cannot outbid your own dice")
_LOW_BID = _reason("a bid of {value}s cannot displace {detail}s")
_TOO_DEAR = _reason("that artist costs {detail} equal dice, and you have too few {value}s")
_NO_BID = _reason("you have no dice on the artist in slot {other}")
_NOT_READY = _reason("an artist cannot be used in the turn of the bid")
_NO_SUCH_BONUS = _reason("you have no bonus die number {other}")
_CANNOT_FIX = _reason(
    "a bonus die is fixed only if it and a different one both have several faces including {value}"
)
_CANNOT_KEEP = _reason("your tray has too few {detail}s to keep")
_NO_COLUMN = _reason("workroom {room} has no die at {cell}")
_SPLITS = _reason("the sculpture would fall into two pieces")
_NOWHERE = _reason("that die would have nowhere else to go")
_NOT_LIFTED = _reason("the lifted die is a {detail}")
_SAME_PLACE = _reason("the lifted die cannot go back where it came from")
_OUT_OF_RANGE = _reason("a die cannot show {detail}")
_NO_SUCH_SEAT = _reason("nobody else sits {other} seats after you")
_NOT_STORED = _reason("that player's storeroom has no {value}")
_NO_SUPPLY = _reason("your supply is empty")


@kernel
def _finishing_kind(state: State, cards: Cards) -> int:
    """The kind of move that the pending artist waits for."""
    effect = cards.artists[state.artists[state.pending].card].effect
    if effect == LIFTS:
        return actions.BUILD if state.lifted else actions.LIFT
    if effect == REMOVES:
        return actions.REMOVE
    if effect == ADJUSTS:
        return actions.ADJUST
    return actions.GAIN if effect == CHOOSES else actions.COPY if effect == COPIES else NONE


@kernel
def _neighbours_fault(cards: Cards, value: int, bottoms: int) -> tuple[int, int]:
    """`bottoms` is the set of values at the foot of the columns that a new die touches."""
    if bottoms == 0:
        return _APART, 0
    suits = only(value - 1) | only(value + 1)
    if not (cards.any_neighbour and bottoms & suits):
        for bottom in members(bottoms & ~suits):
            return _WRONG_NEIGHBOUR, bottom
    return LEGAL, 0


@kernel
def _placing_fault(cards: Cards, room: Room, cell: int, value: int) -> tuple[int, int]:
    if room.dice == 0:
        return (LEGAL if cell == ORIGIN else _NOT_AT_ORIGIN), 0
    if has(room.layers[0], cell):
        if shapes.top_die(room, cell) != value:
            return _WRONG_TOP, shapes.top_die(room, cell)
        return (_TOO_HIGH if shapes.height_at(room.layers, cell) == HEIGHT else LEGAL), 0
    if has(shapes.too_far(room.layers[0]), cell):
        return _TOO_WIDE, 0
    bottoms = 0
    for column in members(room.layers[0]):
        if has(shapes.beside(only(column)), cell):
            bottoms |= only(shapes.die_at(room, column, 0))
    return _neighbours_fault(cards, value, bottoms)


@kernel
def _museum_fault(state: State, cards: Cards, cell: int, value: int) -> tuple[int, int]:
    museum, square = state.museum, SQUARE_OF[cell]
    if state.seats[state.current].showing[value] == 0:
        return _ONLY_BONUS, 0
    if museum.heights[square] == cards.museums[museum.card].plan[square]:
        return _OFF_PLAN, 0
    if museum.heights[square] == 0:
        bottoms = 0
        for other in range(SQUARES):
            if museum.heights[other] and has(shapes.beside(only(CELL_OF[other])), cell):
                bottoms |= only(museum.values[other])
        reason, detail = _neighbours_fault(cards, value, bottoms)
        if reason != LEGAL:
            return reason, detail
    elif museum.values[square] != value:
        return _WRONG_TOP, int(museum.values[square])
    return (LEGAL if has(museum.spots[value], cell) else _DEAD_END), 0


@kernel
def _bid_fault(state: State, cards: Cards, slot: int, value: int) -> tuple[int, int]:
    artist, player = state.artists[slot], state.seats[state.current]
    if artist.bidder == state.current:
        return _OWN_BID, 0
    if artist.bidder != NONE and artist.value > value:
        return _LOW_BID, int(artist.value)
    cost = int(cards.artists[artist.card].cost)
    means = state.salvage[value] + state.tray[value] + player.showing[value]
    return (_TOO_DEAR if means < cost else LEGAL), cost


@kernel
def _effect_fault(state: State, cards: Cards, action: int) -> tuple[int, int]:
    kind, value, index, cell, other = parts_of(action)
    player = state.seats[state.current]
    room = player.rooms[index]
    if kind != _finishing_kind(state, cards):
        return _PENDING, int(state.pending)
    if kind == actions.BUILD:
        if value != state.lifted:
            return _NOT_LIFTED, int(state.lifted)
        if index == state.lifted_room and cell == state.lifted_cell:
            return _SAME_PLACE, 0
        return _placing_fault(cards, room, cell, value)
    if kind == actions.COPY:
        if other >= state.players:
            return _NO_SUCH_SEAT, 0
        if state.seats[seat_after(state, state.current, other)].storeroom[value] == 0:
            return _NOT_STORED, 0
    if kind in (actions.COPY, actions.GAIN):
        return (LEGAL if player.supply else _NO_SUPPLY), 0
    if value and player.showing[value] == 0:
        return _NO_BONUS, 0
    if not value and not has(room.layers[0], cell):
        return _NO_COLUMN, 0
    if kind == actions.ADJUST:
        step = cards.artists[state.artists[state.pending].card].amount
        result = (value if value else shapes.top_die(room, cell)) + other * step
        return (LEGAL if 1 <= result <= 6 else _OUT_OF_RANGE), result
    is_alone = shapes.height_at(room.layers, cell) == 1
    if is_alone and not shapes.is_connected(room.layers[0] & ~only(cell)):
        return _SPLITS, 0
    if kind == actions.LIFT and not has(shapes.liftable(player, index, cards.any_neighbour), cell):
        return _NOWHERE, 0
    return LEGAL, 0


@kernel
def fault_of(state: State, cards: Cards, action: int) -> tuple[int, int]:
    """The reason against a move, which is LEGAL if there is none, and its detail."""
    kind, value, index, cell, other = parts_of(action)
    player = state.seats[state.current]
    room = player.rooms[index]
    if state.over:
        return _OVER, 0
    if state.pending != NONE:
        return _effect_fault(state, cards, action)
    if cards.complete_at_once and state.rolled and kind != actions.COMPLETE:
        for slot, missing in enumerate(player.rooms[0].missing):
            if missing == 0 or player.rooms[1].missing[slot] == 0:
                return _MUST_COMPLETE, 0
    if kind == actions.BUILD:
        if state.tray[value] + player.showing[value] == 0:
            return _NO_DIE, 0
        return _placing_fault(cards, room, cell, value)
    if kind == actions.MUSEUM:
        return _museum_fault(state, cards, cell, value)
    if kind == actions.BID:
        return _bid_fault(state, cards, other, value)
    if kind == actions.COMPLETE:
        return (LEGAL if room.missing[other] == 0 else _WRONG_SHAPE), 0
    if kind == actions.ABANDON:
        return (LEGAL if room.dice else _EMPTY_ROOM), 0
    if kind == actions.USE:
        if state.artists[other].bidder != state.current:
            return _NO_BID, 0
        return (LEGAL if state.artists[other].ready else _NOT_READY), 0
    if kind == actions.FIX:
        if other >= player.bonus_dice:
            return _NO_SUCH_BONUS, 0
        return (LEGAL if has(fixable_faces(player, other), value) else _CANNOT_FIX), 0
    if kind == actions.END:
        if not state.rolled:
            return _NOT_ROLLED, 0
        for kept in (value, other):
            if kept and state.tray[kept] < 1 + (value == other):
                return _CANNOT_KEEP, int(kept)
        return LEGAL, 0
    return _NOT_PENDING, 0


@entry
def judge_move(states: Bytes, decks: Bytes, action: int) -> tuple[int, int, int]:
    """A move's fault and its detail, and the kind of move that a pending artist waits for."""
    state, cards = view(states, State), view(decks, Cards)
    reason, detail = fault_of(state, cards, action)
    return reason, detail, _finishing_kind(state, cards) if state.pending != NONE else NONE
