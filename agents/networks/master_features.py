"""What master's value network reads of each seat, after the champion's features."""

from cubist_env.encoding.fields import Fields, feature
from cubist_env.encoding.projects import (
    Outlook,
    project_fields,
    ranked_slots,
)
from cubist_env.kernels.bits import count, has, members, mix, only
from cubist_env.kernels.jit import kernel, small_kernel
from cubist_env.kernels.memory import clear, view, word
from cubist_env.kernels.structs import Struct, Vector, field
from cubist_env.rules.hand import (
    faces_with,
    held_dice,
    total,
)
from cubist_env.rules.shapes import growth_in, live_growth, spots
from cubist_env.rules.state import (
    CHOOSES,
    COPIES,
    GAINS,
    NONE,
    ROOMS,
    SCULPTURE_SLOTS,
    Cards,
    Room,
    State,
)

from .seat_features import SEAT, SeatRow, within


class _Further:
    has_rolled = feature((), 1, "1 if it is the seat's turn and the turn's roll has been made")
    is_pending = feature((), 1, "1 if it is the seat's turn and an artist is pending")
    salvage = feature((), 20, "the number of dice in salvage if it is the seat's turn; otherwise 0")
    museum_lead = feature(
        (),
        4,
        "the seat's dice in the museum less the most of any one opponent, kept from -4 to 4",
        -4,
    )
    held_values = feature((6,), 7, "for each value from 1 to 6: the dice *held* that show it")
    held_pairs = feature((), 3, "the number of values of which two or more dice are *held*")
    open_values = feature((), 6, "the number of *open values*")
    held_open = feature((), 7, "the number of *held* dice that show an *open value*")
    bonus_open = feature(
        (), 8, "the number of the seat's bonus dice that have an *open value* as a face"
    )
    rivals_open = feature(
        (), 6, "the number of the seat's *open values* that are among any opponent's *held* dice"
    )
    room_values = feature(
        (2,),
        6,
        "*by workroom*: the number of values that it can *take* toward any card on display; 0 if "
        "it is empty",
    )
    room_height = feature(
        (2,), 4, "*by workroom*: the height of its tallest column; 0 if it is empty"
    )
    room_pile = feature(
        (2,),
        20,
        "*by workroom*: 20 × the share of the undrawn sculpture cards that it *fits*, rounded "
        "down; 0 if it or the pile is empty",
    )
    room_near = feature(
        (2,),
        20,
        "*by workroom*: 20 × the share of the undrawn sculpture cards that it *fits* and that "
        "have at most two dice more than it, rounded down; 0 if it or the pile is empty",
    )
    next_values = feature(
        (4,), 6, "*by project*: the number of values that its workroom can *take* toward its card"
    )
    next_held = feature(
        (4,),
        7,
        "*by project*: the number of *held* dice with a value that its workroom can *take* toward"
        " its card",
    )
    new_columns = feature(
        (4,), 12, "*by project*: its card's number of columns less its workroom's"
    )
    rival_odds = feature(
        (4,),
        36,
        "*by project*: the highest *odds* of any opponent's *project* for the same card, or 0",
    )
    rival_promise = feature(
        (4,),
        127,
        "*by project*: the highest *promise* of any opponent's *project* for the same card, or 0",
    )
    open_artists = feature(
        (2, 2),
        4,
        "the number of artists on display without the seat's bid, a pending one included. Four "
        "counts: gain, choose or copy artists that cost up to 2, those that cost more, other "
        "artists that cost up to 2, and those that cost more",
    )
    outbiddable = feature(
        (),
        4,
        "the number of artists with the seat's bid that some one opponent could *pay for*, with "
        "its *held* dice and its bonus dice, each as any of its faces",
    )
    pile_points = feature(
        (),
        100,
        "4 × the mean points of the undrawn sculpture cards, rounded down, up to 100; 0 if there "
        "are none",
    )
    pile_dice = feature(
        (),
        48,
        "4 × the mean number of dice in the undrawn sculpture cards' shapes, rounded down; 0 if "
        "there are none",
    )


_FURTHER = Fields(_Further)
MASTER_SEAT = Fields(SeatRow, *project_fields(4), *_FURTHER.fields)
_ROW, _FIRST_FURTHER = _FURTHER.record, SEAT.size
_SLOTS = 128


class _Fitting(Struct):
    key: int = field("i8")
    cards: int = field("i4")
    near: int = field("i4")


class Piles(Struct):
    """What has been counted in the undrawn sculpture cards of one deck. It starts as zeros."""

    rooms: Vector[_Fitting] = field(_Fitting, _SLOTS)  # a hash table, by shape and pile
    pile: int = field("i8")  # of which these are the sums
    points: int = field("i8")
    dice: int = field("i8")
    bonus_dice: int = field("i8")
    bonus_faces: int = field("i8")


@small_kernel
def _values_for(room: Room, cells: int, cards: Cards) -> int:
    """The set of values that can be built on any of these cells."""
    values = 0
    for value in range(1, 7):
        values |= only(value) * (spots(room, value, cards.any_neighbour) & cells != 0)
    return values


@small_kernel
def _dice_of(held: int, values: int) -> int:
    dice = 0
    for value in range(1, 7):
        dice += (held >> 8 * value & 0xFF) * has(values, value)
    return dice


@kernel
def _describe_room(
    state: State, cards: Cards, room: Room, rank: int, piles: Piles, row: _Further
) -> int:
    """Gives the set of values that it can take, or none if it is empty."""
    if room.dice == 0:
        return 0
    values = _values_for(room, live_growth(room), cards)
    row.room_values[rank] = count(values)
    for layer in room.layers:
        row.room_height[rank] += layer != 0
    key = mix(mix(word(room.layers, 0), 0), word(room.layers, 1)) ^ mix(state.sculpture_pile, 0)
    fits = piles.rooms[key & _SLOTS - 1]
    if fits.key != key:
        fits.key, fits.cards, fits.near = key, 0, 0
        for number in members(state.sculpture_pile):
            card = cards.sculptures[number]
            if card.dice >= room.dice and growth_in(room, card):
                fits.cards += 1
                fits.near += card.dice <= room.dice + 2
    pile = max(count(state.sculpture_pile), 1)
    row.room_pile[rank], row.room_near[rank] = 20 * fits.cards // pile, 20 * fits.near // pile
    return values


@kernel
def _describe_rivals(
    state: State, outlook: Outlook, seat: int, slot: int, rank: int, row: _Further
) -> None:
    for other in range(state.players):
        for index in range(ROOMS if other != seat else 0):
            project = outlook.seats[other].rooms[index].slots[slot]
            row.rival_odds[rank] = max(row.rival_odds[rank], project.odds)
            row.rival_promise[rank] = max(row.rival_promise[rank], project.promise)


@kernel
def _describe_artists(state: State, cards: Cards, seat: int, row: _Further) -> None:
    for artist in state.artists:
        if artist.card == NONE:
            continue
        card = cards.artists[artist.card]
        if artist.bidder != seat:
            gives = card.effect in (GAINS, CHOOSES, COPIES)
            row.open_artists[1 - gives, int(card.cost > 2)] += 1
            continue
        values = 0
        for other in range(state.players):
            means = held_dice(state, other)[0] + word(state.seats[other].showing, 0)
            values |= faces_with(means, card.cost) * (other != seat)
        row.outbiddable += values >> artist.value != 0


@kernel
def _sum_pile(state: State, cards: Cards, piles: Piles) -> None:
    piles.pile = state.sculpture_pile
    piles.points = piles.dice = piles.bonus_dice = piles.bonus_faces = 0
    for number in members(state.sculpture_pile):
        card = cards.sculptures[number]
        piles.points += card.points
        piles.dice += card.dice
        piles.bonus_dice += card.bonus_dice
        piles.bonus_faces += count(card.bonus[0]) + count(card.bonus[1])


@kernel
def describe_for_master(
    state: State, cards: Cards, outlook: Outlook, seat: int, piles: Piles, features: Vector[int]
) -> None:
    """Write the part of a seat's row that follows the champion's."""
    row, player = view(features[_FIRST_FURTHER:], _ROW), state.seats[seat]
    held = held_dice(state, seat)[0]
    clear(row)
    if seat == state.current:
        row.has_rolled, row.is_pending = state.rolled != 0, state.pending != NONE
        row.salvage = total(state.salvage)
    for value in range(1, 7):
        row.held_values[value - 1] = held >> 8 * value & 0xFF
    row.held_pairs = count(faces_with(held, 2))

    own, values = outlook.seats[seat].rooms, 0
    main, slots = ranked_slots(own[0], own[1])
    for rank in range(ROOMS):
        values |= _describe_room(state, cards, player.rooms[main ^ rank], rank, piles, row)
    row.open_values, row.held_open = count(values), _dice_of(held, values)
    for die in range(player.bonus_dice):
        row.bonus_open += player.bonus[die] & values != 0
    for rank in range(4):
        room, slot = player.rooms[main ^ rank & 1], slots[rank]
        if slot < SCULPTURE_SLOTS:
            toward = _values_for(room, room.growth[slot], cards)
            row.next_values[rank], row.next_held[rank] = count(toward), _dice_of(held, toward)
            columns = cards.sculptures[state.sculptures[slot]].columns
            row.new_columns[rank] = columns - count(room.layers[0])
            _describe_rivals(state, outlook, seat, slot, rank, row)

    theirs = most = 0
    for other in range(state.players):
        if other != seat:
            theirs |= faces_with(held_dice(state, other)[0], 1)
            most = max(most, state.seats[other].museum_dice)
    row.rivals_open = count(theirs & values)
    row.museum_lead = within(player.museum_dice - most, 4)
    _describe_artists(state, cards, seat, row)
    if piles.pile != state.sculpture_pile:
        _sum_pile(state, cards, piles)
    pile = max(count(state.sculpture_pile), 1)
    row.pile_points, row.pile_dice = min(4 * piles.points // pile, 100), 4 * piles.dice // pile
