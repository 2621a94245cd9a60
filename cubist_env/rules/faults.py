"""Why a move is illegal, and why a position is impossible.

A move is judged alone, die by die, apart from the sets that legal.py works with. One of the
invariants holds the two to the same answer. Tests check games with them, and the reader positions.
"""

from functools import partial

from ..kernels.bits import count, has, members, only
from ..kernels.jit import entry, kernel
from ..kernels.memory import scratch, view
from ..kernels.structs import Bytes
from . import actions, shapes
from .actions import ACTIONS, MoveSet, is_offered, move_count, parts_of
from .hand import fixable_faces, total
from .legal import offer_moves
from .scoring import seat_after
from .shapes import CELL_OF, FIRST_COLUMN, FIRST_ROW, HEIGHT, ORIGIN, SQUARE_OF, SQUARES
from .state import ADJUSTS, CHOOSES, COPIES, DICE, LIFTS, NONE, REMOVES, Cards, Room, State


def _numbered(texts: list[str], text: str) -> int:
    """Add a message to a list, and give the number by which a kernel reports it."""
    texts.append(text)
    return len(texts) - 1


# A fault is a reason's number and one detail. Reasons are formatted with the move's parts.
REASONS = [""]
_reason = partial(_numbered, REASONS)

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
def _fault(state: State, cards: Cards, action: int) -> tuple[int, int]:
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
    reason, detail = _fault(state, cards, action)
    return reason, detail, _finishing_kind(state, cards) if state.pending != NONE else NONE


BREACHES = [""]
_breach = partial(_numbered, BREACHES)

SOUND = 0
_DICE = _breach("players[{detail}]: a player has 20 dice, no more and no fewer")
_SCORE = _breach("players[{detail}]: the score is not that of the player's cards and museum dice")
_SPLIT = _breach("players[{detail}].workrooms: a sculpture's columns must be joined edge to edge")
_OFF_ORIGIN = _breach("players[{detail}].workrooms: a sculpture's least X and least Y must be 0")
_SPLIT_MUSEUM = _breach("museum.columns: the columns must be joined edge to edge")
_SCULPTURES = _breach("sculptures: each card must be in exactly one place")
_ARTISTS = _breach("artists: each card must be in exactly one place")
_ENDING = _breach(
    "over: a game is over exactly when a player has enough sculptures or the museum is finished"
)
_STUCK = _breach("the game is not over, but no move is legal (is the roll still to be made?)")
_MASK = _breach("the mask and the rules disagree about action {detail}")
_SENSIBLE = _breach("the sensible mask is empty, or offers the illegal action {detail}")


@kernel
def _dice_in_play(state: State, cards: Cards, seat: int) -> int:
    """A player's dice that are not in the supply."""
    player = state.seats[seat]
    dice = total(player.storeroom) + player.bonus_dice
    for levels in player.museum_levels:
        dice += count(levels)
    for room in player.rooms:
        for layer in room.layers:
            dice += count(layer)
    for artist in state.artists:
        if artist.bidder == seat:
            dice += cards.artists[artist.card].cost
    if seat == state.current:
        dice += total(state.tray) + total(state.salvage) + (state.lifted > 0)
    return dice


@kernel
def _points_held(state: State, cards: Cards, seat: int) -> int:
    points = cards.museum_points * state.seats[seat].museum_dice
    for card in members(state.seats[seat].won):
        points += cards.sculptures[card].points
    return points


@kernel
def _player_breach(state: State, cards: Cards, seat: int) -> int:
    player = state.seats[seat]
    if player.supply < 0 or player.supply + _dice_in_play(state, cards, seat) != DICE:
        return _DICE
    if player.points != _points_held(state, cards, seat):
        return _SCORE
    for room in player.rooms:
        built = room.layers[0]
        if not shapes.is_connected(built):
            return _SPLIT
        if built and not (built & FIRST_COLUMN and built & FIRST_ROW):
            return _OFF_ORIGIN
    return SOUND


@kernel
def _cards_breach(state: State, cards: Cards) -> int:
    seen, number = state.sculpture_pile, count(state.sculpture_pile)
    for seat in range(state.players):
        seen |= state.seats[seat].won
        number += state.seats[seat].sculptures
    for card in state.sculptures:
        if card != NONE:
            seen |= only(card)
            number += 1
    if seen != cards.all_sculptures or number != count(seen):
        return _SCULPTURES
    seen = state.artist_pile | state.artist_discard
    number = count(state.artist_pile) + count(state.artist_discard) + len(state.artists)
    for artist in state.artists:
        seen |= only(artist.card)
    return _ARTISTS if seen != cards.all_artists or number != count(seen) else SOUND


@kernel
def _moves_breach(state: State, cards: Cards) -> tuple[int, int]:
    legal, sensible = scratch(MoveSet), scratch(MoveSet)
    offer_moves(state, cards, False, legal)
    offer_moves(state, cards, True, sensible)
    for action in range(ACTIONS):
        if is_offered(legal, action) != (_fault(state, cards, action)[0] == LEGAL):
            return _MASK, action
        if is_offered(sensible, action) and not is_offered(legal, action):
            return _SENSIBLE, action
    if not state.over and move_count(sensible) == 0:
        return (_SENSIBLE if move_count(legal) else _STUCK), NONE
    return SOUND, 0


@kernel
def breach(state: State, cards: Cards) -> tuple[int, int]:
    """The first invariant that a state breaks, which is SOUND if there is none, and its detail."""
    ended = state.museum.missing == 0
    for seat in range(state.players):
        if _player_breach(state, cards, seat) != SOUND:
            return _player_breach(state, cards, seat), seat
        ended |= state.seats[seat].sculptures >= cards.sculptures_to_end
    built = 0
    for square in range(SQUARES):
        if state.museum.heights[square]:
            built |= only(CELL_OF[square])
    if not shapes.is_connected(built):
        return _SPLIT_MUSEUM, 0
    if _cards_breach(state, cards) != SOUND:
        return _cards_breach(state, cards), 0
    if ended != (state.over != 0):
        return _ENDING, 0
    return _moves_breach(state, cards)


@entry
def work_out_the_rest(states: Bytes, decks: Bytes) -> None:
    """Fill in what a written position leaves unsaid."""
    state, cards = view(states, State), view(decks, Cards)
    for seat in range(state.players):
        state.seats[seat].supply = max(DICE - _dice_in_play(state, cards, seat), NONE)
        state.seats[seat].points = _points_held(state, cards, seat)
    shapes.survey_museum(state, cards)
    shapes.fit_all_rooms(state, cards)


@entry
def check_invariants(states: Bytes, decks: Bytes) -> tuple[int, int]:
    return breach(view(states, State), view(decks, Cards))
