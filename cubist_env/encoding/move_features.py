"""A row of features for each unmasked move: what it is, and what it would leave.

The move is made without its luck, so a row never shows a roll or a draw that has not happened.
"""

import numpy as np

from ..kernels.bits import count, has, members, mix, only
from ..kernels.jit import kernel, small_kernel
from ..kernels.memory import clear, copy, scratch, view, word
from ..kernels.structs import Bytes, Codes, Ints, Matrix, Struct, Vector, field
from ..rules import actions
from ..rules.actions import (
    KIND_OF,
    OTHER_OF,
    PLACE_OF,
    ROOM_OF,
    VALUE_OF,
    MoveSet,
    move_count,
    pop_move,
)
from ..rules.hand import artists_afforded, held_dice, museum_fits, total
from ..rules.moves import make_move
from ..rules.scoring import lead_of, share_of_win
from ..rules.shapes import ORIGIN, dead_dice
from ..rules.state import NONE, ROOMS, Cards, Header, Player, Room, State
from . import projects
from .fields import Fields, feature
from .projects import Outlook, Ranked, RoomProjects, SeatProjects
from .recipes import Fits, RecipeCache, find_fits, hand_of, is_complete, make_space, name_fits

# No position has more moves than this. With B bonus dice, T in the tray and so at most 20 - B - T
# columns, there are at most 5 builds a column and 12 more, 6 B fixes, 1 + T (T + 1) / 2 ends
# (28 from T = 7 on), 42 museum moves, 24 bids and 12 others: 199.
MAX_MOVES = 200


class MoveRow:
    kind = feature(
        (),
        13,
        "1 to 13 for build, museum, adjust, fix, remove, lift, end, bid, copy, complete, gain, "
        "use and abandon; 0 in an unused row",
    )
    action = feature(
        (2,),
        127,
        "the *action number* is the first number plus 128 × the second. No network reads it",
    )
    effect = feature(
        (),
        6,
        "1 to 6 for gain, choose, remove, move, adjust and copy: the effect of the artist that "
        "the move bids on or uses, or that was pending before it; otherwise 0",
    )
    value = feature(
        (),
        6,
        "V in `build V`, `museum V`, `adjust bonus V`, `fix I V`, `end V`, `end V W`, `bid V`, "
        "`copy V` and `gain V`; otherwise 0",
    )
    outbids = feature(
        (),
        1,
        "1 if it is a bid that sends an opponent's dice home, by outbidding them or by filling "
        "the fourth artist",
    )
    result = feature(
        (),
        1,
        "if the move ends the game, 1 if the mover wins or shares the win and -1 if not; "
        "otherwise 0",
        -1,
    )
    points = feature((), 50, "the rise in the mover's *score*")
    returned = feature(
        (), 20, "the mover's *supply* *then* less that before the move, or 0 if it fell"
    )
    bonus_spent = feature(
        (), 8, "the mover's number of bonus dice before the move, less that *then*", -2
    )
    held = feature((), 20, "the number of dice *then* *held*")
    held_faces = feature((), 6, "the number of different values *then* *held*")
    held_middle = feature(
        (), 40, "over the dice *then* *held*, the sum of 1 for a 2 or a 5, and 2 for a 3 or a 4"
    )
    salvage = feature((), 20, "the number of dice *then* in salvage")
    bonus_dice = feature((), 8, "the mover's number of bonus dice *then*")
    bonus_faces = feature(
        (), 48, "the number of faces of each of the mover's bonus dice *then*, summed"
    )
    museum_fits = feature(
        (), 8, "the number of the mover's bonus dice that *then* have a *museum value* as a face"
    )
    bids = feature((), 4, "the number of artists that *then* hold the mover's bid")
    can_bid = feature(
        (), 4, "the number of artists that *held* dice and salvage together can *then* *pay for*"
    )
    can_salvage = feature(
        (),
        2,
        "the number of the mover's workrooms that *then* would let *held* dice and salvage *pay "
        "for* more artists, if each column's bottom die joined them, and its top die too where it"
        " has two or more",
    )
    dead_dice = feature(
        (), 20, "the number of dice *then* in the mover's workrooms that *fit* no card on display"
    )
    room_dice = feature((2,), 20, "*by workroom*: the number of dice *then* in it")
    new_bids = feature((), 4, "the number of the mover's bids that are *then* not ready")
    supply = feature((), 6, "the mover's *supply* *then*, up to 6")
    sculptures = feature((), 5, "the number of sculpture cards that the mover has *then* won")
    lead = feature((), 30, "the mover's *lead* *then*, kept from -30 to 30", -30)
    museum_missing = feature(
        (), 12, "the number of dice that the museum *then* lacks of its plan, up to 12"
    )
    museum_faces = feature((), 6, "the number of *museum values* *then*")
    rival_sculptures = feature((), 4, "the most sculpture cards that any one opponent has won")
    rival_bonus = feature((), 8, "the most bonus dice that any one opponent has")
    rival_fits = feature(
        (),
        8,
        "the most bonus dice that any one opponent *then* has with a *museum value* as a face",
    )
    rival_bids = feature((), 4, "the number of artists that *then* hold an opponent's bid")
    rivals = feature((), 3, "the number of opponents")


MOVE = Fields(MoveRow, *projects.project_fields(3, " *then*"))
_MOVE, _FIRST_PROJECT = MOVE.record, Fields(MoveRow).size
_ACTION = MOVE.entries("action").tolist()


def action_numbers(rows: Codes) -> Ints:
    return rows[:, _ACTION[0]] + 128 * rows[:, _ACTION[1]].astype(np.int64)


_HANDS = 64


class _Work(Struct):
    """What is kept from one move of a position to the next."""

    hands: Vector[SeatProjects] = field(SeatProjects, _HANDS)  # a hash table
    known: Vector[int] = field("i1", _HANDS)  # the workrooms that are surveyed there
    fits: Vector[Fits] = field(Fits, 2 * ROOMS)  # before the move, and after it
    salvage: Vector[int] = field("i8", 2 * ROOMS)


# By action, the workrooms whose projects it changes whatever the hand.
_IN_A_ROOM = (
    KIND_OF[:, None] == (actions.BUILD, actions.REMOVE, actions.LIFT, actions.ABANDON)
).any(axis=1)
_IN_A_ROOM |= (KIND_OF == actions.ADJUST) & (VALUE_OF == 0)
_ROOMS_TOUCHED = np.where(KIND_OF == actions.COMPLETE, 3, _IN_A_ROOM << ROOM_OF).astype(np.int8)
# By action: a number for each value and workroom of a build away from 0,0, and otherwise 0.
_BESIDE = ((KIND_OF == actions.BUILD) & (PLACE_OF != ORIGIN)) * (VALUE_OF + 8 * ROOM_OF)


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
    for artist in state.artists:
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
    slot = OTHER_OF[action] if kind in (actions.BID, actions.USE) else before.pending
    if slot != NONE:
        row.effect = 1 + cards.artists[before.artists[slot].card].effect
    for other in range(before.players if kind == actions.BID else 0):
        row.outbids |= other != seat and after.seats[other].supply > before.seats[other].supply
    if after.over:
        row.result = 1 if share_of_win(after, seat) else -1
    was, now = before.seats[seat], after.seats[seat]
    row.points, row.returned = now.points - was.points, max(now.supply - was.supply, 0)
    row.bonus_spent = was.bonus_dice - now.bonus_dice


@small_kernel
def _start_again(after: State, state: State) -> None:
    """Copy all but the empty seats, which are much of a state."""
    copy(view(after, Header), state)  # type: ignore[arg-type]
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
        room, fits, into = player.rooms[index], work.fits[index], kept.rooms[index]
        if has(touched, index):
            fits, into = work.fits[ROOMS + index], changed[index]
            find_fits(state, cards, room, cache, fits)
        projects.survey_room(state, cards, player, room, hand, fits, cache, into)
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
    after, outlook, work = scratch(State), scratch(Outlook), scratch(_Work)
    before, cache = state.seats[seat].rooms, view(recipes, RecipeCache)
    for index in range(ROOMS):
        name_fits(state, cards, before[index], cache, work.fits[index])
        work.salvage[index] = _salvage(before[index])
    for other in range(state.players):
        if other != seat:
            outlook.seats[other].key = 0
            projects.survey_projects(state, cards, other, recipes, outlook.seats[other])
    rivals = projects.nearest_rivals(state, outlook, seat)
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
        main = projects.rank_projects(a, b, rivals, 3, view(rows[place][_FIRST_PROJECT:], Ranked))
        row.room_dice[0], row.room_dice[1] = player.rooms[main].dice, player.rooms[1 - main].dice
        if _BESIDE[action] and is_complete(work.fits[ROOMS + in_b].blocks):
            twin, twin_place = action, place
    return number
