"""Which moves are legal, and which of them are sensible."""

import numpy as np

from ..kernels.bits import members, only
from ..kernels.jit import kernel, small_kernel
from ..kernels.memory import clear, scratch, word
from . import shapes
from .actions import (
    ACTIONS,
    FIRST,
    FIRST_ADJUST_BONUS,
    OTHER_OF,
    VALUE_OF,
    MoveSet,
    is_offered,
    offer,
)
from .hand import faces_in, faces_with, fixable_faces, total
from .scoring import seat_after
from .shapes import CELLS, EVERY_CELL, SQUARES
from .state import (
    ADJUSTS,
    ALL_FACES,
    CHOOSES,
    COPIES,
    LIFTS,
    NONE,
    REMOVES,
    ROOMS,
    SCULPTURE_SLOTS,
    Cards,
    Player,
    State,
)

# Sets of `end` moves. The first two are indexed by a set of faces, halved.
_KEEPING_DIFFERENT, _KEEPING_A_PAIR = np.zeros((2, 64), np.int32)
_KEEPING_AT_LEAST = np.zeros(3, np.int32)
for _end in range(FIRST.bid - FIRST.end):
    _kept = [int(v) for v in (VALUE_OF[FIRST.end + _end], OTHER_OF[FIRST.end + _end]) if v]
    _needs = sum({1 << value - 1 for value in _kept})
    _table = _KEEPING_A_PAIR if len(set(_kept)) < len(_kept) else _KEEPING_DIFFERENT
    _table[np.arange(64) & _needs == _needs] |= 1 << _end
    _KEEPING_AT_LEAST[: len(_kept) + 1] |= 1 << _end


@small_kernel
def _matches(player: Player) -> int:
    """The set of `complete` moves."""
    matches = 0
    for index, room in enumerate(player.rooms):
        for slot, missing in enumerate(room.missing):
            matches |= int(missing == 0) << index * SCULPTURE_SLOTS + slot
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
        for index, room in enumerate(player.rooms):
            cells = shapes.spots(room, value, cards.any_neighbour)
            cells &= shapes.live_growth(room) if sensible else EVERY_CELL
            offer(moves, FIRST.build + (6 * index + value - 1) * CELLS, cells)
    abandon = 0
    for index, room in enumerate(player.rooms):
        expendable = (not shapes.is_live(room)) | (room.dice <= 2) & (total(state.tray) > 0)
        abandon |= int((room.dice > 0) & (expendable | (not sensible))) << index
    offer(moves, FIRST.abandon, abandon)


@kernel
def _offer_bonus_moves(state: State, moves: MoveSet) -> None:
    player = state.seats[state.current]
    for value in members(faces_in(player.showing) & state.museum.faces):
        squares = shapes.squares_of(state.museum.spots[value])
        offer(moves, FIRST.museum + (value - 1) * SQUARES, squares)
    if player.bonus_dice > 1:
        for die in range(player.bonus_dice):
            offer(moves, FIRST.fix + 6 * die, fixable_faces(player, die) >> 1)


@kernel
def _offer_adjustments(state: State, step: int, moves: MoveSet) -> None:
    player = state.seats[state.current]
    for downward in range(2):
        in_range = ALL_FACES & (ALL_FACES << step if downward else ALL_FACES >> step)
        for index, room in enumerate(player.rooms):
            cells = 0
            for value in members(in_range):
                cells |= room.tops[value]
            offer(moves, FIRST.adjust + (2 * index + downward) * SQUARES, shapes.squares_of(cells))
        offer(moves, FIRST_ADJUST_BONUS + 6 * downward, (faces_in(player.showing) & in_range) >> 1)


@kernel
def offer_finishes(state: State, cards: Cards, moves: MoveSet) -> None:
    """Add the moves that carry out the pending artist's effect."""
    player, card = state.seats[state.current], cards.artists[state.artists[state.pending].card]
    if state.lifted:
        for index, room in enumerate(player.rooms):
            cells = shapes.spots(room, state.lifted, cards.any_neighbour)
            if index == state.lifted_room:
                cells &= ~only(state.lifted_cell)
            offer(moves, FIRST.build + (6 * index + state.lifted - 1) * CELLS, cells)
    elif card.effect == REMOVES:
        for index, room in enumerate(player.rooms):
            offer(moves, FIRST.remove + index * SQUARES, shapes.squares_of(shapes.removable(room)))
    elif card.effect == LIFTS:
        for index in range(ROOMS):
            cells = shapes.liftable(player, index, cards.any_neighbour)
            offer(moves, FIRST.lift + index * SQUARES, shapes.squares_of(cells))
    elif card.effect == ADJUSTS:
        _offer_adjustments(state, card.amount, moves)
    elif card.effect == CHOOSES and player.supply:
        offer(moves, FIRST.gain, ALL_FACES >> 1)
    elif card.effect == COPIES and player.supply:
        for distance in range(1, state.players):
            stored = state.seats[seat_after(state, state.current, distance)].storeroom
            offer(moves, FIRST.copy + 6 * (distance - 1), faces_in(stored) >> 1)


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
    offer(moves, FIRST.complete, _matches(player))
    if state.rolled and not may_end(state, cards):
        return
    _offer_workroom_moves(state, cards, sensible, moves)
    if player.bonus_dice:
        _offer_bonus_moves(state, moves)

    means = word(state.salvage, 0) + word(state.tray, 0) + word(player.showing, 0)  # to bid with
    bids = uses = 0
    may_be_copied = False
    for slot, artist in enumerate(state.artists):
        card, own = cards.artists[max(artist.card, 0)], artist.bidder == state.current
        # A free card's value is 0.
        high_enough = -only(artist.value) * ((artist.card != NONE) & (not own))
        bids |= (faces_with(means, card.cost) & high_enough) >> 1 << 6 * slot
        uses |= only(slot) if own & (artist.ready != 0) else 0
        may_be_copied |= (card.effect == COPIES) & (artist.bidder != NONE) & (not own)
    offer(moves, FIRST.bid, bids)
    offer(moves, FIRST.use, uses)

    if state.rolled:
        pairs = faces_with(word(state.tray, 0), 2)
        ends = _KEEPING_DIFFERENT[faces_in(state.tray) >> 1] | _KEEPING_A_PAIR[pairs >> 1]
        least = min(total(state.tray), 2) if sensible & (not may_be_copied) else 0
        offer(moves, FIRST.end, ends & _KEEPING_AT_LEAST[least])


@kernel
def is_legal(state: State, cards: Cards, action: int) -> bool:
    if not 0 <= action < ACTIONS:
        return False
    moves = scratch(MoveSet)
    offer_moves(state, cards, False, moves)
    return is_offered(moves, action)
