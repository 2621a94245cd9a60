"""A row of features for each unmasked move: what it is, and what it would leave.

The move is made without its luck, so a row never shows a roll or a draw that has not happened.
"""

import numpy as np

from ..kernels.bits import count, members, only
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
from ..rules.hand import artist_price, held_dice, meets_price, museum_fits, total
from ..rules.moves import move_pieces
from ..rules.scoring import lead_of, share_of_win
from ..rules.shapes import ORIGIN
from ..rules.state import ARTIST_SLOTS, NONE, ROOMS, Cards, Header, Player, Room, State
from . import projects
from .fields import Fields, feature
from .projects import Outlook, Ranked, Survey, ask_survey, prepare_survey, surveyed
from .recipes import (
    RecipeCache,
    gifts_of,
    hand_of,
    make_space,
    may_be_cut_off,
    prefetch_recipes,
    room_key,
)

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


class _Holdings(Struct):
    """What a player has before its workrooms."""

    bytes: Vector[int] = field("u1", Player.size - ROOMS * Room.size)


class _Artists(Struct):
    gifts: int = field("i8")
    prices: Vector[int] = field("i8", ARTIST_SLOTS)


class _Work(Struct):
    """What is kept from one move of a position to the next."""

    rooms: Vector[Survey] = field(Survey, 2 * ROOMS)  # before the move, and after it
    salvage: Vector[int] = field("i8", 2 * ROOMS)
    keys: Vector[int] = field("i8", 2 * ROOMS)
    moves: Matrix[int] = field("i2", MAX_MOVES, ROOMS)  # the numbers of their surveys


# By action, the workrooms whose projects it changes whatever the hand.
_IN_A_ROOM = np.isin(KIND_OF, (actions.BUILD, actions.REMOVE, actions.LIFT, actions.ABANDON))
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
    state: State, seat: int, prices: Vector[int], rooms: tuple[int, int], row: MoveRow
) -> None:
    player = state.seats[seat]
    held, row.held, row.held_faces, row.held_middle = held_dice(state, seat)
    row.supply, row.salvage = min(player.supply, 6), total(state.salvage)
    row.bonus_dice, row.bonus_faces = player.bonus_dice, total(player.showing)
    row.museum_fits = museum_fits(state, seat)
    row.room_dice[0], row.room_dice[1] = player.rooms[0].dice, player.rooms[1].dice
    means, can_bid, with_a, with_b = held + word(state.salvage, 0), 0, 0, 0
    for slot in range(ARTIST_SLOTS):
        can_bid += meets_price(means, prices[slot])
        with_a += meets_price(means + rooms[0], prices[slot])
        with_b += meets_price(means + rooms[1], prices[slot])
    row.can_bid, row.can_salvage = can_bid, int(with_a > can_bid) + int(with_b > can_bid)


@small_kernel
def _describe_bids(state: State, cards: Cards, seat: int, row: MoveRow, kept: _Artists) -> None:
    bids = new_bids = every_bid = 0
    kept.gifts = gifts_of(state, cards, seat)
    for slot, artist in enumerate(state.artists):
        kept.prices[slot] = artist_price(state, cards, seat, slot)
        bids += artist.bidder == seat
        new_bids += (artist.bidder == seat) & (artist.ready == 0)
        every_bid += artist.bidder != NONE
    row.bids, row.new_bids, row.rival_bids = bids, new_bids, every_bid - bids


@kernel
def _describe_race(state: State, seat: int, row: MoveRow) -> None:
    row.sculptures = state.seats[seat].sculptures
    row.lead, row.rivals = min(max(lead_of(state, seat), -30), 30), state.players - 1
    row.museum_missing, row.museum_faces = min(state.museum.missing, 12), count(state.museum.faces)
    sculptures = bonus_dice = fits = 0
    for other in range(state.players):
        if other != seat:
            sculptures = max(sculptures, state.seats[other].sculptures)
            bonus_dice = max(bonus_dice, state.seats[other].bonus_dice)
            fits = max(fits, museum_fits(state, other))
    row.rival_sculptures, row.rival_bonus, row.rival_fits = sculptures, bonus_dice, fits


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
    """Copy all but the other seats' workrooms, which no move reads."""
    copy(view(after, Header), state)  # type: ignore[arg-type]
    for seat in range(state.players):
        copy(view(after.seats[seat], _Holdings), state.seats[seat])  # type: ignore[arg-type]
    for index, room in enumerate(after.seats[state.current].rooms):
        copy(room, state.seats[state.current].rooms[index])


@small_kernel
def _turned_alike(state: State, cards: Cards, action: int, twin: int) -> bool:
    """Whether two moves put one value on different sides of a lone column, and so share a row.

    Where any neighbour will do, the recipes that are listed depend on how a shape is turned.
    """
    is_lone = state.seats[state.current].rooms[ROOM_OF[action]].layers[0] == only(ORIGIN)
    is_alike = (twin != NONE) & (_BESIDE[action] == _BESIDE[max(twin, 0)])
    return is_lone & is_alike & (cards.any_neighbour == 0)


@small_kernel
def _look_at_room(
    state: State, cards: Cards, room: Room, at: int, cache: RecipeCache, work: _Work
) -> None:
    work.keys[at], work.salvage[at] = room_key(room), _salvage(room)
    prefetch_recipes(state, cards, work.keys[at], cache)


@small_kernel
def _try_moves(
    state: State, cards: Cards, moves: MoveSet, cache: RecipeCache, work: _Work, rows: Matrix[int]
) -> None:
    """Write all of each row but its projects, and ask for the surveys that those need.

    What a kind of move cannot change is worked out once, for the position.
    """
    seat, after, unchanged = state.current, scratch(State), scratch(_MOVE)
    artists_before, artists_after = scratch(_Artists), scratch(_Artists)
    clear(unchanged)
    _describe_race(state, seat, unchanged)
    _describe_bids(state, cards, seat, unchanged, artists_before)
    player, twin, twin_place = after.seats[seat], NONE, 0
    for place in range(len(rows)):
        action, row = pop_move(moves), view(rows[place], _MOVE)
        if _turned_alike(state, cards, action, twin):
            copy(row, rows[twin_place])
            copy(work.moves[place], work.moves[twin_place])
            row.action[0], row.action[1] = action & 127, action >> 7
            continue
        _start_again(after, state)
        move_pieces(after, cards, action)
        copy(row, unchanged)
        kind, touched, artists = KIND_OF[action], _ROOMS_TOUCHED[action], artists_before
        for index in members(touched):
            _look_at_room(after, cards, player.rooms[index], ROOMS + index, cache, work)
        if kind in (actions.MUSEUM, actions.COMPLETE):
            _describe_race(after, seat, row)
        if kind in (actions.END, actions.BID, actions.USE) or state.pending != NONE:
            artists = artists_after
            _describe_bids(after, cards, seat, row, artists)
        a, b = ROOMS * (touched & 1), ROOMS * (touched >> 1) + 1
        _describe_change(state, after, cards, action, row)
        _describe_holdings(after, seat, artists.prices, (work.salvage[a], work.salvage[b]), row)
        for index in members(touched):
            key, survey = work.keys[ROOMS + index], work.rooms[ROOMS + index]
            prepare_survey(after, cards, player.rooms[index], key, cache, survey)
            if _BESIDE[action] and not may_be_cut_off(survey.places):
                twin, twin_place = action, place
        row.dead_dice = work.rooms[a].dead_dice + work.rooms[b].dead_dice
        hand, bonus = hand_of(after, seat, artists.gifts), word(player.bonus, 0)
        work.moves[place, 0] = ask_survey(work.rooms[a], hand, bonus, cache)
        work.moves[place, 1] = ask_survey(work.rooms[b], hand, bonus, cache)


@kernel
def describe_moves(
    state: State, cards: Cards, moves: MoveSet, recipes: Bytes, rows: Matrix[int]
) -> int:
    """Write a row for each move in a set, lowest action first, and empty it. Gives the count."""
    seat, number = state.current, min(move_count(moves), MAX_MOVES)
    outlook, work, cache = scratch(Outlook), scratch(_Work), view(recipes, RecipeCache)
    for index in range(ROOMS):
        _look_at_room(state, cards, state.seats[seat].rooms[index], index, cache, work)
    for other in members(only(state.players) - 1 - only(seat)):
        outlook.seats[other].key = 0
        projects.survey_projects(state, cards, other, recipes, outlook.seats[other])
    rivals, first = projects.nearest_rivals(state, outlook, seat), make_space(cache)
    for index, room in enumerate(state.seats[seat].rooms):
        prepare_survey(state, cards, room, work.keys[index], cache, work.rooms[index])
    _try_moves(state, cards, moves, cache, work, rows[:number])
    projects.make_surveys(first, cache)
    for place in range(number):
        a, b = surveyed(work.moves[place, 0], cache), surveyed(work.moves[place, 1], cache)
        main = projects.rank_projects(a, b, rivals, 3, view(rows[place][_FIRST_PROJECT:], Ranked))
        dice = view(rows[place], _MOVE).room_dice
        dice[0], dice[1] = dice[main], dice[1 - main]
    return number
