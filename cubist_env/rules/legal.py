"""Which moves are legal, and which of them are sensible."""

import numpy as np

from ..kernels.bits import members, only
from ..kernels.jit import kernel, small_kernel
from ..kernels.memory import clear, word
from .actions import (
    FIRST_ABANDON,
    FIRST_BID,
    FIRST_BUILD,
    FIRST_COMPLETE,
    FIRST_END,
    FIRST_FIX,
    FIRST_MUSEUM,
    FIRST_USE,
    OTHER_OF,
    VALUE_OF,
    MoveSet,
    offer,
)
from .artists import high_enough, offer_finishes
from .hand import faces_in, faces_with, fixable_faces, means_to_bid, total
from .shapes import CELLS, EVERY_CELL, SQUARES, is_live, live_growth, squares_of
from .state import ARTIST_SLOTS, COPIES, NONE, ROOMS, SCULPTURE_SLOTS, Cards, Player, State
from .workrooms import spots

# Sets of `end` moves. The first two are indexed by a set of faces, halved.
_KEEPING_DIFFERENT, _KEEPING_A_PAIR = np.zeros((2, 64), np.int32)
_KEEPING_AT_LEAST = np.zeros(3, np.int32)
for _end in range(FIRST_BID - FIRST_END):
    _kept = [int(v) for v in (VALUE_OF[FIRST_END + _end], OTHER_OF[FIRST_END + _end]) if v]
    _needs = sum({1 << value - 1 for value in _kept})
    _table = _KEEPING_A_PAIR if len(set(_kept)) < len(_kept) else _KEEPING_DIFFERENT
    _table[np.arange(64) & _needs == _needs] |= 1 << _end
    _KEEPING_AT_LEAST[: len(_kept) + 1] |= 1 << _end


@small_kernel
def _matches(player: Player) -> int:
    """The set of `complete` moves."""
    matches = 0
    for index in range(ROOMS):
        for slot in range(SCULPTURE_SLOTS):
            matches |= int(player.rooms[index].missing[slot] == 0) << index * SCULPTURE_SLOTS + slot
    return matches


@small_kernel
def may_end(state: State, cards: Cards) -> bool:
    """Whether the mover may end the turn, in a game that is not over."""
    is_free = state.rolled != 0 and state.pending == NONE
    return is_free and not (cards.complete_at_once and _matches(state.seats[state.current]))


@small_kernel
def _offer_workroom_moves(state: State, cards: Cards, sensible: bool, moves: MoveSet) -> None:
    player = state.seats[state.current]
    for value in members(faces_in(state.tray) | faces_in(player.showing)):
        for index in range(ROOMS):
            room = player.rooms[index]
            cells = spots(room, value, cards.any_neighbour)
            cells &= live_growth(room) if sensible else EVERY_CELL
            offer(moves, FIRST_BUILD + (6 * index + value - 1) * CELLS, cells)
    abandon = 0
    for index in range(ROOMS):
        room = player.rooms[index]
        expendable = (not is_live(room)) | (room.dice <= 2) & (total(state.tray) > 0)
        abandon |= int((room.dice > 0) & (expendable | (not sensible))) << index
    offer(moves, FIRST_ABANDON, abandon)


@kernel
def _offer_bonus_moves(state: State, moves: MoveSet) -> None:
    player = state.seats[state.current]
    for value in members(faces_in(player.showing) & state.museum.faces):
        offer(moves, FIRST_MUSEUM + (value - 1) * SQUARES, squares_of(state.museum.spots[value]))
    if player.bonus_dice > 1:
        for die in range(player.bonus_dice):
            offer(moves, FIRST_FIX + 6 * die, fixable_faces(player, die) >> 1)


@kernel
def offer_moves(state: State, cards: Cards, sensible: bool, moves: MoveSet) -> None:
    """Fill a set with the legal moves or, if `sensible`, with those that waste no dice."""
    clear(moves)
    if state.over:
        return
    if state.pending != NONE:
        offer_finishes(state, cards, moves)
        return
    sensible &= state.rolled != 0
    player = state.seats[state.current]
    offer(moves, FIRST_COMPLETE, _matches(player))
    if state.rolled and not may_end(state, cards):
        return
    _offer_workroom_moves(state, cards, sensible, moves)
    if player.bonus_dice:
        _offer_bonus_moves(state, moves)

    means = means_to_bid(state, player)
    bids = uses = 0
    may_be_copied = False
    for slot in range(ARTIST_SLOTS):
        artist = state.artists[slot]
        card, own = cards.artists[max(artist.card, 0)], artist.bidder == state.current
        bids |= (
            (faces_with(means, card.cost) & high_enough(state, state.current, slot))
            >> 1
            << 6 * slot
        )
        uses |= only(slot) if own & (artist.ready != 0) else 0
        may_be_copied |= (card.effect == COPIES) & (artist.bidder != NONE) & (not own)
    offer(moves, FIRST_BID, bids)
    offer(moves, FIRST_USE, uses)

    if state.rolled:
        pairs = faces_with(word(state.tray, 0), 2)
        ends = _KEEPING_DIFFERENT[faces_in(state.tray) >> 1] | _KEEPING_A_PAIR[pairs >> 1]
        least = min(total(state.tray), 2) if sensible & (not may_be_copied) else 0
        offer(moves, FIRST_END, ends & _KEEPING_AT_LEAST[least])
