"""Bidding on artists, and their effects."""

from ..kernels.bits import members, only
from ..kernels.jit import kernel, small_kernel
from ..kernels.memory import clear, scratch
from .actions import (
    FIRST_ADJUST,
    FIRST_ADJUST_BONUS,
    FIRST_BUILD,
    FIRST_COPY,
    FIRST_GAIN,
    FIRST_LIFT,
    FIRST_REMOVE,
    MOVE_SET,
    MoveSet,
    move_count,
    offer,
)
from .hand import faces_in, gain, spend
from .shapes import CELLS, SQUARES, squares_of
from .state import (
    ADJUSTS,
    ALL_FACES,
    ARTIST_SLOTS,
    CHOOSES,
    COPIES,
    GAINS,
    LIFTS,
    NONE,
    REMOVES,
    ROOMS,
    Cards,
    State,
)
from .workrooms import liftable, removable, spots


@small_kernel
def seat_after(state: State, seat: int, distance: int) -> int:
    later = seat + distance
    return later - state.players if later >= state.players else later


@small_kernel
def high_enough(state: State, seat: int, slot: int) -> int:
    """The values with which a seat may bid on a slot. A free card's value is 0."""
    artist = state.artists[slot]
    closed = artist.card == NONE or artist.bidder == seat
    return 0 if closed else ALL_FACES & -only(artist.value)


@kernel
def _return_bid(state: State, cards: Cards, slot: int) -> None:
    artist = state.artists[slot]
    if artist.bidder != NONE:
        state.seats[artist.bidder].supply += cards.artists[artist.card].cost
    artist.bidder, artist.value, artist.ready = NONE, 0, False


@kernel
def _discard(state: State, slot: int) -> None:
    state.artist_discard |= only(state.artists[slot].card)
    state.artists[slot].card = NONE


@kernel
def bid(state: State, cards: Cards, slot: int, value: int) -> None:
    artist = state.artists[slot]
    for _ in range(cards.artists[artist.card].cost):
        if state.salvage[value]:
            state.salvage[value] -= 1
        else:
            spend(state, state.seats[state.current], value)
    _return_bid(state, cards, slot)
    artist.bidder, artist.value = state.current, value
    for other in range(ARTIST_SLOTS):
        if state.artists[other].bidder == NONE:
            return
    for other in range(ARTIST_SLOTS):
        _return_bid(state, cards, other)
        _discard(state, other)


@kernel
def _offer_adjustments(state: State, step: int, moves: MoveSet) -> None:
    player = state.seats[state.current]
    for downward in range(2):
        in_range = ALL_FACES & (ALL_FACES << step if downward else ALL_FACES >> step)
        for room in range(ROOMS):
            cells = 0
            for value in members(in_range):
                cells |= player.rooms[room].tops[value]
            offer(moves, FIRST_ADJUST + (2 * room + downward) * SQUARES, squares_of(cells))
        offer(moves, FIRST_ADJUST_BONUS + 6 * downward, (faces_in(player.showing) & in_range) >> 1)


@kernel
def offer_finishes(state: State, cards: Cards, moves: MoveSet) -> None:
    """Add the moves that carry out the pending artist's effect."""
    player, card = state.seats[state.current], cards.artists[state.artists[state.pending].card]
    if state.lifted:
        for room in range(ROOMS):
            cells = spots(player.rooms[room], state.lifted, cards.any_neighbour)
            if room == state.lifted_room:
                cells &= ~only(state.lifted_cell)
            offer(moves, FIRST_BUILD + (6 * room + state.lifted - 1) * CELLS, cells)
    elif card.effect == REMOVES:
        for room in range(ROOMS):
            offer(moves, FIRST_REMOVE + room * SQUARES, squares_of(removable(player.rooms[room])))
    elif card.effect == LIFTS:
        for room in range(ROOMS):
            cells = liftable(player, room, cards.any_neighbour)
            offer(moves, FIRST_LIFT + room * SQUARES, squares_of(cells))
    elif card.effect == ADJUSTS:
        _offer_adjustments(state, card.amount, moves)
    elif card.effect == CHOOSES and player.supply:
        offer(moves, FIRST_GAIN, ALL_FACES >> 1)
    elif card.effect == COPIES and player.supply:
        for distance in range(1, state.players):
            stored = state.seats[seat_after(state, state.current, distance)].storeroom
            offer(moves, FIRST_COPY + 6 * (distance - 1), faces_in(stored) >> 1)


@kernel
def dismiss_artist(state: State) -> None:
    """The pending artist's work is done."""
    _discard(state, state.pending)
    state.pending = NONE
    state.lifted = state.lifted_room = state.lifted_cell = 0


@kernel
def use(state: State, cards: Cards, slot: int) -> None:
    card = cards.artists[state.artists[slot].card]
    _return_bid(state, cards, slot)
    state.pending = slot
    if card.effect == GAINS:
        gain(state, state.seats[state.current], card.amount)
    finishes = scratch(MOVE_SET)
    clear(finishes)
    offer_finishes(state, cards, finishes)
    if move_count(finishes) == 0:
        dismiss_artist(state)
