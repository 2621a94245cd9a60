"""What each move does.

A move here involves no luck. It leaves a slot empty or the roll undone, and chance.py then
supplies them. A search that stops short of that step cannot see what is to come.
"""

from ..kernels.bits import members, only
from ..kernels.jit import kernel
from ..kernels.memory import clear, copy
from . import actions
from .actions import KIND_OF, OTHER_OF, PLACE_OF, ROOM_OF, VALUE_OF
from .artists import bid, dismiss_artist, seat_after, use
from .hand import add_bonus, fix_bonus, gain, spend, spend_bonus, total
from .museum import contribute
from .shapes import HEIGHT, fit_display
from .state import ARTIST_SLOTS, MAX_BONUS, NONE, ROOMS, Cards, Room, State
from .workrooms import die_at, place_die, stack_die, take_die, top_die, unstack_die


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
        for index in range(ROOMS):
            state.seats[seat].rooms[index].growth[slot] = 0
            state.seats[seat].rooms[index].missing[slot] = NONE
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
                state.salvage[die_at(room, cell, level)] += 1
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
    for slot in range(ARTIST_SLOTS):
        state.artists[slot].ready = state.artists[slot].bidder != NONE

    state.turn += 1
    state.current = seat_after(state, state.current, 1)
    state.rolled = False
    copy(state.tray, state.seats[state.current].storeroom)
    clear(state.seats[state.current].storeroom)


@kernel
def _carry_out_effect(state: State, cards: Cards, action: int) -> None:
    kind, value, cell, other = KIND_OF[action], VALUE_OF[action], PLACE_OF[action], OTHER_OF[action]
    player = state.seats[state.current]
    room = player.rooms[ROOM_OF[action]]
    if kind == actions.LIFT:
        state.lifted, state.lifted_room = top_die(room, cell), ROOM_OF[action]
        state.lifted_cell = take_die(room, cell)
        return
    if kind == actions.BUILD:
        place_die(room, cell, value)
    elif kind == actions.REMOVE:
        take_die(room, cell)
        player.supply += 1
    elif kind == actions.ADJUST:
        change = other * cards.artists[state.artists[state.pending].card].amount
        if value:
            spend_bonus(player, value)
            add_bonus(player, only(value + change))
        else:
            stack_die(room, cell, unstack_die(room, cell) + change)
    elif kind == actions.COPY:
        rival = state.seats[seat_after(state, state.current, other)]
        rival.storeroom[value] -= 1
        rival.supply += 1
        gain(state, player, value)
    elif kind == actions.GAIN:
        gain(state, player, value)
    dismiss_artist(state)


@kernel
def make_move(state: State, cards: Cards, action: int) -> None:
    """Make a move that is known to be legal."""
    kind, value, cell, other = KIND_OF[action], VALUE_OF[action], PLACE_OF[action], OTHER_OF[action]
    player = state.seats[state.current]
    room = player.rooms[ROOM_OF[action]]
    dice_before = room.dice
    if state.pending != NONE:
        _carry_out_effect(state, cards, action)
    elif kind == actions.END:
        _end(state, value, other)
    elif kind == actions.BUILD:
        spend(state, player, value)
        place_die(room, cell, value)
    elif kind == actions.ABANDON:
        _abandon(state, room)
    elif kind == actions.BID:
        bid(state, cards, other, value)
    elif kind == actions.USE:
        use(state, cards, other)
    elif kind == actions.COMPLETE:
        _complete(state, cards, room, other)
    elif kind == actions.MUSEUM:
        spend_bonus(player, value)
        contribute(state, cards, cell, value)
    elif kind == actions.FIX:
        fix_bonus(player, other, value)
    if room.dice != dice_before:
        fit_display(state, cards, room)
