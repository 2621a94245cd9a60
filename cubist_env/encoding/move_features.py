"""A row of features for each unmasked move: what it is, and what it would leave.

The move is made without its luck, so a row never shows a roll or a draw that has not happened.
"""

from dataclasses import replace

import numpy as np

from ..kernels.bits import count, has, members, mix, only
from ..kernels.jit import kernel, small_kernel
from ..kernels.memory import clear, copy, scratch, view, word
from ..kernels.structs import Bytes, Codes, Ints, Matrix, Vector, field, layout
from ..rules.actions import (
    ABANDON,
    ADJUST,
    BID,
    BUILD,
    COMPLETE,
    KIND_OF,
    LIFT,
    OTHER_OF,
    PLACE_OF,
    REMOVE,
    ROOM_OF,
    USE,
    VALUE_OF,
    MoveSet,
    move_count,
    pop_move,
)
from ..rules.hand import total
from ..rules.moves import make_move
from ..rules.scoring import share_of_win
from ..rules.shapes import ORIGIN
from ..rules.state import ARTIST_SLOTS, HEADER, NONE, ROOMS, STATE, Cards, Player, Room, State
from .fields import Fields, feature
from .holdings import artists_afforded, dead_dice, held_dice, lead_of, museum_fits
from .projects import (
    OUTLOOK,
    PROJECT,
    SEAT_PROJECTS,
    RoomProjects,
    SeatProjects,
    find_fits,
    name_fits,
    nearest_rivals,
    rank_projects,
    survey_projects,
    survey_room,
)
from .recipes import RECIPE_CACHE, RecipeCache, is_complete, make_space
from .shortfall import FITS, Fits, hand_of

# No position has more moves than this. With B bonus dice, T in the tray and so at most 20 - B - T
# columns, there are at most 5 builds a column and 12 more, 6 B fixes, 1 + T (T + 1) / 2 ends
# (28 from T = 7 on), 42 museum moves, 24 bids and 12 others: 199.
MAX_MOVES = 200


class MoveRow:
    kind = feature((), 13, "1 + the kind of move, in the order of the actions; 0 in an unused row")
    action = feature((2,), 127, "the action is the first number plus 128 × the second")
    effect = feature((), 6, "for a bid, a use or its finish, the effect, as in the observation")
    value = feature((), 6, "the move's V")
    outbids = feature((), 1, "whether an opponent loses a bid")
    result = feature((), 1, "if the game ends, 1 for a share of the win and -1 for none", -1)
    points = feature((), 50, "the points gained")
    returned = feature((), 20, "the dice that go back to the supply")
    bonus_spent = feature((), 8, "the fall in the number of bonus dice", -2)
    held = feature((), 20, "the dice then in the tray, or after `end` in the storeroom")
    held_faces = feature((), 6, "their different values")
    held_middle = feature((), 40, "their steps from 1 or 6, whichever is nearer, summed")
    salvage = feature((), 20, "the dice then in salvage")
    bonus_dice = feature((), 8, "the bonus dice then in hand")
    bonus_faces = feature((), 48, "their faces, summed")
    museum_fits = feature((), 8, "how many of them could then go in the museum")
    bids = feature((), 4, "the artists that then hold the mover's dice")
    can_bid = feature((), 4, "the artists that held dice and salvage could then pay for")
    can_salvage = feature((), 2, "the workrooms that, abandoned, would pay for an artist with them")
    dead_dice = feature((), 20, "the dice then in workrooms that fit no card")
    room_dice = feature((2,), 20, "the dice in the first project's workroom, and in the other")
    new_bids = feature((), 4, "the mover's bids that cannot be used in this turn")
    supply = feature((), 6, "the mover's supply then, up to 6")
    sculptures = feature((), 5, "the mover's cards then")
    lead = feature((), 30, "the mover's points then, less the best opponent's, within 30", -30)
    museum_missing = feature((), 12, "the dice that would then finish the museum, up to 12")
    museum_faces = feature((), 6, "the values that could then go in it")
    rival_sculptures = feature((), 4, "the most cards that an opponent has")
    rival_bonus = feature((), 8, "the most bonus dice that an opponent has")
    rival_fits = feature((), 8, "the most that an opponent could then put in the museum")
    rival_bids = feature((), 4, "the artists that then hold opponents' dice")
    rivals = feature((), 3, "the number of opponents")


MOVE = Fields(
    MoveRow,
    *(
        replace(part, name=f"{rank}_{part.name}", meaning=f"the {rank} project: see below")
        for rank in ("first", "second", "third")
        for part in PROJECT.fields
    ),
)
_MOVE = MOVE.record
_ACTION = MOVE.entries("action").tolist()


def actions_of(rows: Codes) -> Ints:
    return rows[:, _ACTION[0]] + 128 * rows[:, _ACTION[1]].astype(np.int64)


class _Row:
    plain: Vector[int] = field("i1", MOVE.size - 3 * PROJECT.size)
    projects: Matrix[int] = field("i1", 3, PROJECT.size)


_HANDS = 64


class _Work:
    """What is kept from one move of a position to the next."""

    hands: Vector[SeatProjects] = field(SEAT_PROJECTS, _HANDS)  # a hash table
    known: Vector[int] = field("i1", _HANDS)  # the workrooms that are surveyed there
    fits: Vector[Fits] = field(FITS, 2 * ROOMS)  # before the move, and after it
    salvage: Vector[int] = field("i8", 2 * ROOMS)


_ROW, _WORK = layout(_Row), layout(_Work)

# By action, the workrooms whose projects it changes whatever the hand.
_IN_A_ROOM = (KIND_OF[:, None] == (BUILD, REMOVE, LIFT, ABANDON)).any(axis=1)
_IN_A_ROOM |= (KIND_OF == ADJUST) & (VALUE_OF == 0)
_ROOMS_TOUCHED = np.where(KIND_OF == COMPLETE, 3, _IN_A_ROOM << ROOM_OF).astype(np.int8)
# By action: a number for each value and workroom of a build away from 0,0, and otherwise 0.
_BESIDE = ((KIND_OF == BUILD) & (PLACE_OF != ORIGIN)) * (VALUE_OF + 8 * ROOM_OF)


@small_kernel
def _salvage(room: Room) -> int:
    """A byte for each value: the dice at the bottom or on the top of a column."""
    salvage = 0
    for value in range(1, 7):
        dice = count(room.bottoms[value]) + count(room.tops[value] & room.layers[1])
        salvage += dice << 8 * value
    return salvage


@small_kernel
def _describe_holdings(
    state: State, cards: Cards, seat: int, rooms: tuple[int, int], row: MoveRow
) -> None:
    player = state.seats[seat]
    held, row.held, row.held_faces, row.held_middle = held_dice(state, seat)
    row.salvage = total(state.salvage)
    row.bonus_dice, row.bonus_faces = player.bonus_dice, total(player.showing)
    row.museum_fits, row.dead_dice = museum_fits(state, seat), dead_dice(state, seat)
    bids = new_bids = every_bid = 0
    for slot in range(ARTIST_SLOTS):
        artist = state.artists[slot]
        bids += artist.bidder == seat
        new_bids += (artist.bidder == seat) & (artist.ready == 0)
        every_bid += artist.bidder != NONE
    row.bids, row.new_bids, row.rival_bids = bids, new_bids, every_bid - bids
    means = held + word(state.salvage, 0)
    can_bid = artists_afforded(state, cards, seat, means)
    with_a = artists_afforded(state, cards, seat, means + rooms[0]) > can_bid
    with_b = artists_afforded(state, cards, seat, means + rooms[1]) > can_bid
    row.can_bid, row.can_salvage = can_bid, int(with_a) + int(with_b)


@small_kernel
def _describe_race(state: State, seat: int, row: MoveRow) -> None:
    row.supply, row.sculptures = min(state.seats[seat].supply, 6), state.seats[seat].sculptures
    row.lead, row.rivals = min(max(lead_of(state, seat), -30), 30), state.players - 1
    row.museum_missing, row.museum_faces = min(state.museum.missing, 12), count(state.museum.faces)
    for other in range(state.players):
        if other != seat:
            row.rival_sculptures = max(row.rival_sculptures, state.seats[other].sculptures)
            row.rival_bonus = max(row.rival_bonus, state.seats[other].bonus_dice)
            row.rival_fits = max(row.rival_fits, museum_fits(state, other))


@small_kernel
def _describe_change(before: State, after: State, cards: Cards, action: int, row: MoveRow) -> None:
    kind, seat = KIND_OF[action], before.current
    row.kind, row.value = kind + 1, VALUE_OF[action]
    row.action[0], row.action[1] = action & 127, action >> 7
    slot = OTHER_OF[action] if kind in (BID, USE) else before.pending
    if slot != NONE:
        row.effect = 1 + cards.artists[before.artists[slot].card].effect
    for other in range(before.players if kind == BID else 0):
        row.outbids |= other != seat and after.seats[other].supply > before.seats[other].supply
    if after.over:
        row.result = 1 if share_of_win(after, seat) else -1
    was, now = before.seats[seat], after.seats[seat]
    row.points, row.returned = now.points - was.points, max(now.supply - was.supply, 0)
    row.bonus_spent = was.bonus_dice - now.bonus_dice


@small_kernel
def _start_again(after: State, state: State) -> None:
    """Copy all but the empty seats, which are much of a state."""
    copy(view(after, HEADER), state)  # type: ignore[arg-type]
    for seat in range(state.players):
        copy(after.seats[seat], state.seats[seat])


@small_kernel
def _turned_alike(state: State, cards: Cards, action: int, twin: int) -> bool:
    """Whether two moves put one value on different sides of a lone column, and so share a row.

    Where any neighbour will do, the recipes that are listed depend on how a shape is turned.
    """
    is_lone = state.seats[state.current].rooms[ROOM_OF[action]].layers[0] == only(ORIGIN)
    is_alike = (twin != NONE) & (_BESIDE[action] == _BESIDE[max(twin, 0)])
    return is_lone & is_alike & (cards.any_neighbour == 0)


@small_kernel
def _survey_after(
    state: State,
    cards: Cards,
    player: Player,
    hand: int,
    touched: int,
    cache: RecipeCache,
    work: _Work,
    changed: Vector[RoomProjects],
) -> SeatProjects:
    """Survey the touched workrooms into `changed`, and give the projects of those left alone."""
    key = mix(mix(hand, 0), word(player.bonus, 0))
    slot = key & _HANDS - 1
    kept, known = work.hands[slot], work.known[slot] * (work.hands[slot].key == key)
    kept.key, work.known[slot] = key, known | 3 & ~touched
    for index in members(touched | 3 & ~known):
        room, fits, projects = player.rooms[index], work.fits[index], kept.rooms[index]
        if has(touched, index):
            fits, projects = work.fits[ROOMS + index], changed[index]
            find_fits(state, cards, room, cache, fits)
        survey_room(state, cards, player, room, hand, fits, cache, projects)
    return kept


@kernel
def describe_moves(
    state: State, cards: Cards, moves: MoveSet, recipes: Bytes, rows: Matrix[int]
) -> int:
    """Write a row for each move in a set, lowest action first, and empty it. Gives the count.

    A move changes one workroom at most, and many moves leave the same hand. So what a hand can do
    in a workroom that is left alone is worked out once.
    """
    seat, number = state.current, min(move_count(moves), MAX_MOVES)
    after, outlook, work = scratch(STATE), scratch(OUTLOOK), scratch(_WORK)
    before, cache = state.seats[seat].rooms, view(recipes, RECIPE_CACHE)
    for index in range(ROOMS):
        name_fits(state, cards, before[index], cache, work.fits[index])
        work.salvage[index] = _salvage(before[index])
    for other in range(state.players):
        if other != seat:
            outlook.seats[other].key = 0
            survey_projects(state, cards, other, recipes, outlook.seats[other])
    rivals = nearest_rivals(state, outlook, seat)
    make_space(cache)
    for index in range(ROOMS):
        find_fits(state, cards, before[index], cache, work.fits[index])
    clear(work.known)
    player, changed = after.seats[seat], outlook.seats[seat].rooms
    twin, twin_place = NONE, 0
    for place in range(number):
        action, row = pop_move(moves), view(rows[place], _MOVE)
        if _turned_alike(state, cards, action, twin):
            copy(row, rows[twin_place])
            row.action[0], row.action[1] = action & 127, action >> 7
            continue
        _start_again(after, state)
        make_move(after, cards, action)
        touched = _ROOMS_TOUCHED[action]
        for index in members(touched):
            name_fits(after, cards, player.rooms[index], cache, work.fits[ROOMS + index])
            work.salvage[ROOMS + index] = _salvage(player.rooms[index])
        in_a, in_b = touched & 1, touched >> 1
        clear(row)
        _describe_change(state, after, cards, action, row)
        salvage = work.salvage[ROOMS * in_a], work.salvage[ROOMS * in_b + 1]
        _describe_holdings(after, cards, seat, salvage, row)
        _describe_race(after, seat, row)
        hand = hand_of(after, cards, seat)
        kept = _survey_after(after, cards, player, hand, touched, cache, work, changed).rooms
        a, b = (changed if in_a else kept)[0], (changed if in_b else kept)[1]
        main = rank_projects(a, b, rivals, view(rows[place], _ROW).projects)
        row.room_dice[0], row.room_dice[1] = player.rooms[main].dice, player.rooms[1 - main].dice
        if _BESIDE[action] and is_complete(work.fits[ROOMS + in_b].blocks):
            twin, twin_place = action, place
    return number
