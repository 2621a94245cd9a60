"""What each move does.

A move here involves no luck. It leaves a slot empty or the roll undone, and transitions.py
then supplies them. A search that stops short of that step cannot see what is to come.
"""

from ..kernels.bits import members, only
from ..kernels.jit import kernel, small_kernel
from ..kernels.memory import clear, copy, scratch
from . import actions, shapes
from .actions import ROOM_OF, MoveSet, move_count, parts_of
from .hand import add_bonus, drop_bonus, gain, spend, spend_bonus, total
from .legal import offer_finishes
from .scoring import seat_after
from .shapes import HEIGHT, SQUARE_OF
from .state import ARTIST_SLOTS, GAINS, MAX_BONUS, NONE, Cards, Room, State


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
def _bid(state: State, cards: Cards, slot: int, value: int) -> None:
    artist = state.artists[slot]
    for _ in range(cards.artists[artist.card].cost):
        if state.salvage[value]:
            state.salvage[value] -= 1
        else:
            spend(state, state.seats[state.current], value)
    _return_bid(state, cards, slot)
    artist.bidder, artist.value = state.current, value
    for each in state.artists:
        if each.bidder == NONE:
            return
    for other in range(ARTIST_SLOTS):
        _return_bid(state, cards, other)
        _discard(state, other)


@kernel
def _dismiss_artist(state: State) -> None:
    """The pending artist's work is done."""
    _discard(state, state.pending)
    state.pending = NONE
    state.lifted = state.lifted_room = state.lifted_cell = 0


@kernel
def _use(state: State, cards: Cards, slot: int) -> None:
    card = cards.artists[state.artists[slot].card]
    _return_bid(state, cards, slot)
    state.pending = slot
    if card.effect == GAINS:
        gain(state, state.seats[state.current], card.amount)
    finishes = scratch(MoveSet)
    clear(finishes)
    offer_finishes(state, cards, finishes)
    if move_count(finishes) == 0:
        _dismiss_artist(state)


@kernel
def _contribute(state: State, cards: Cards, cell: int, value: int) -> None:
    """The mover's die goes into the museum, and ends the game if it is the last."""
    player, square = state.seats[state.current], SQUARE_OF[cell]
    player.museum_levels[square] |= only(state.museum.heights[square])
    player.museum_dice += 1
    player.points += cards.museum_points
    shapes.add_to_museum(state, cards, cell, value)
    state.over = state.museum.missing == 0


@kernel
def _complete(state: State, cards: Cards, room: Room, slot: int) -> None:
    player, card = state.seats[state.current], cards.sculptures[state.sculptures[slot]]
    player.supply += room.dice
    clear(room)
    player.won |= only(state.sculptures[slot])
    player.points += card.points
    player.sculptures += 1
    state.sculptures[slot] = NONE
    for seat in range(state.players):
        for each in state.seats[seat].rooms:
            each.growth[slot], each.missing[slot] = 0, NONE
    if player.sculptures == cards.sculptures_to_end:
        state.over = True
        return
    # Only a position that was set up by hand can reach the bound.
    for die in range(min(card.bonus_dice, MAX_BONUS - player.bonus_dice)):
        player.supply -= 1
        add_bonus(player, card.bonus[die])


@kernel
def _abandon(state: State, room: Room) -> None:
    if state.rolled:
        for level in range(HEIGHT):
            for cell in members(room.layers[level]):
                state.salvage[shapes.die_at(room, cell, level)] += 1
    else:
        state.seats[state.current].supply += room.dice
    clear(room)


@kernel
def _end(state: State, first: int, second: int) -> None:
    player = state.seats[state.current]
    player.supply += total(state.tray) + total(state.salvage) + total(player.storeroom)
    player.supply -= (first > 0) + (second > 0)
    clear(player.storeroom)
    player.storeroom[first] += first > 0
    player.storeroom[second] += second > 0
    clear(state.salvage)
    for artist in state.artists:
        artist.ready = artist.bidder != NONE

    state.turn += 1
    state.current = seat_after(state, state.current, 1)
    state.rolled = False
    copy(state.tray, state.seats[state.current].storeroom)
    clear(state.seats[state.current].storeroom)


@kernel
def _carry_out_effect(state: State, cards: Cards, action: int) -> None:
    kind, value, index, cell, other = parts_of(action)
    player = state.seats[state.current]
    room = player.rooms[index]
    if kind == actions.LIFT:
        state.lifted, state.lifted_room = shapes.top_die(room, cell), index
        state.lifted_cell = shapes.take_die(room, cell)
        return
    if kind == actions.BUILD:
        shapes.place_die(room, cell, value)
    elif kind == actions.REMOVE:
        shapes.take_die(room, cell)
        player.supply += 1
    elif kind == actions.ADJUST:
        change = other * cards.artists[state.artists[state.pending].card].amount
        if value:
            spend_bonus(player, value)
            add_bonus(player, only(value + change))
        else:
            shapes.stack_die(room, cell, shapes.unstack_die(room, cell) + change)
    elif kind == actions.COPY:
        rival = state.seats[seat_after(state, state.current, other)]
        rival.storeroom[value] -= 1
        rival.supply += 1
        gain(state, player, value)
    elif kind == actions.GAIN:
        gain(state, player, value)
    _dismiss_artist(state)


@small_kernel
def move_pieces(state: State, cards: Cards, action: int) -> None:
    """As `make_move`, but a workroom's `growth` and `missing` may be left out of date."""
    kind, value, index, cell, other = parts_of(action)
    player = state.seats[state.current]
    room = player.rooms[index]
    if state.pending != NONE:
        _carry_out_effect(state, cards, action)
    elif kind == actions.END:
        _end(state, value, other)
    elif kind == actions.BUILD:
        spend(state, player, value)
        shapes.place_die(room, cell, value)
    elif kind == actions.ABANDON:
        _abandon(state, room)
    elif kind == actions.BID:
        _bid(state, cards, other, value)
    elif kind == actions.USE:
        _use(state, cards, other)
    elif kind == actions.COMPLETE:
        _complete(state, cards, room, other)
    elif kind == actions.MUSEUM:
        spend_bonus(player, value)
        _contribute(state, cards, cell, value)
    elif kind == actions.FIX:
        drop_bonus(player, other)
        add_bonus(player, only(value))


@kernel
def make_move(state: State, cards: Cards, action: int) -> None:
    """Make a move that is known to be legal."""
    room = state.seats[state.current].rooms[ROOM_OF[action]]
    dice_before = room.dice
    move_pieces(state, cards, action)
    if room.dice != dice_before:
        shapes.fit_display(state, cards, room)
