"""A row of features for each unmasked move: what it is, and what it would leave.

The move is made without its luck, so a row never shows a roll or a draw that has not happened.
"""

import numpy as np

from ..kernels.bits import count, has, members, only
from ..kernels.jit import kernel, small_kernel
from ..kernels.memory import clear, copy, prefetch, scratch, view, word
from ..kernels.structs import Bytes, Codes, Ints, Matrix, Struct, Vector, field
from ..rules import actions
from ..rules.actions import KIND_OF, OTHER_OF, PLACE_OF, ROOM_OF, VALUE_OF, MoveSet
from ..rules.hand import artist_price, held_dice, meets_price, museum_fits, total
from ..rules.moves import move_pieces
from ..rules.scoring import lead_of, share_of_win
from ..rules.shapes import ORIGIN
from ..rules.state import ARTIST_SLOTS, NONE, ROOMS, Cards, Header, Player, Room, State
from . import projects, recipes
from .fields import Fields, feature
from .projects import Outlook, Ranked, Survey, ask_survey, prepare_survey, surveyed
from .recipes import MAX_MOVES, RecipeCache, gifts_of, hand_of, room_key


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
_MOVE, _ROW_SIZE, _FIRST_PROJECT = MOVE.record, MOVE.size, Fields(MoveRow).size
_ACTION = MOVE.entries("action").tolist()


def action_numbers(rows: Codes) -> Ints:
    return rows[:, _ACTION[0]] + 128 * rows[:, _ACTION[1]].astype(np.int64)


class _Holdings(Struct):
    """What a player has before its workrooms."""

    bytes: Vector[int] = field("u1", Player.size - ROOMS * Room.size)


class _Tried(Struct):
    """A move that has been made, and what is left to do for its row."""

    place: int = field("i4")
    touched: int = field("i4")
    hand: int = field("i8")
    bonus: int = field("i8")
    keys: Vector[int] = field("i8", ROOMS)
    surveys: Vector[int] = field("i4", ROOMS)


class _Work(Struct):
    tried: Vector[_Tried] = field(_Tried, MAX_MOVES)
    twins: Matrix[int] = field("i2", MAX_MOVES, 3)  # a row, the row that it equals, and its action
    unchanged: MoveRow = field(_MOVE)
    # These hold what is so before the move, and then what is so after it.
    prices: Matrix[int] = field("i8", 2, ARTIST_SLOTS)
    rooms: Vector[Survey] = field(Survey, 2 * ROOMS)
    salvage: Vector[int] = field("i8", 2 * ROOMS)


# By action, the workrooms that it reads or whose projects it changes whatever the hand.
_IN_A_ROOM = np.isin(KIND_OF, (actions.BUILD, actions.REMOVE, actions.LIFT, actions.ABANDON))
_IN_A_ROOM |= (KIND_OF == actions.ADJUST) & (VALUE_OF == 0)
_IN_BOTH = np.isin(KIND_OF, (actions.COMPLETE, actions.USE))
_ROOMS_TOUCHED = np.where(_IN_BOTH, 3, _IN_A_ROOM << ROOM_OF).astype(np.int8)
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
    means, can_bid, with_a, with_b = held + word(state.salvage, 0), 0, 0, 0
    for slot in range(ARTIST_SLOTS):
        can_bid += meets_price(means, prices[slot])
        with_a += meets_price(means + rooms[0], prices[slot])
        with_b += meets_price(means + rooms[1], prices[slot])
    row.can_bid, row.can_salvage = can_bid, int(with_a > can_bid) + int(with_b > can_bid)


@small_kernel
def _describe_bids(
    state: State, cards: Cards, seat: int, row: MoveRow, prices: Vector[int]
) -> None:
    bids = new_bids = every_bid = 0
    for slot, artist in enumerate(state.artists):
        prices[slot] = artist_price(state, cards, seat, slot)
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
def _copy_for_move(after: State, state: State, rooms: int) -> None:
    """Of the workrooms, copy only this set of the mover's. No move reads another seat's."""
    copy(view(after, Header), state)  # type: ignore[arg-type]
    for seat in range(state.players):
        copy(view(after.seats[seat], _Holdings), state.seats[seat])  # type: ignore[arg-type]
    for index in members(rooms):
        copy(after.seats[state.current].rooms[index], state.seats[state.current].rooms[index])


@small_kernel
def _is_symmetric(room: Room, cards: Cards, survey: Survey) -> bool:
    """Whether moves that put one value on different sides of a workroom have the same row.

    The recipes that are listed depend on how a shape is turned where any neighbour will do, and
    where a list is cut off. A further column never makes a list longer.
    """
    is_lone = room.layers[0] == only(ORIGIN)
    return is_lone & (cards.any_neighbour == 0) & (not recipes.may_be_cut_off(survey.places))


@small_kernel
def _try_moves(
    state: State, cards: Cards, moves: MoveSet, cache: RecipeCache, work: _Work, rows: Matrix[int]
) -> int:
    """Make each move that is no earlier one's twin, and give their number.

    This writes the features that need no survey. What a kind of move cannot change is copied.
    """
    seat, symmetric = state.current, 0
    clear(work.unchanged)
    _describe_race(state, seat, work.unchanged)
    _describe_bids(state, cards, seat, work.unchanged, work.prices[0])
    gifts_before = gifts_of(state, cards, seat)
    for index, room in enumerate(state.seats[seat].rooms):
        symmetric |= _is_symmetric(room, cards, work.rooms[index]) << index
    number, twin, twin_place = 0, NONE, 0
    for place in range(min(actions.move_count(moves), MAX_MOVES)):
        action, row = actions.pop_move(moves), view(rows[place], _MOVE)
        if _BESIDE[action] == twin:
            noted = work.twins[place - number]
            noted[0], noted[1], noted[2] = place, twin_place, action
            continue
        kind, touched, gifts, when = KIND_OF[action], _ROOMS_TOUCHED[action], gifts_before, 0
        if (_BESIDE[action] != 0) & (touched & symmetric != 0):
            twin, twin_place = _BESIDE[action], place
        after, tried, number = cache.tried[number], work.tried[number], number + 1
        _copy_for_move(after, state, touched)
        move_pieces(after, cards, action)
        copy(row, work.unchanged)
        for index in members(touched):
            room = after.seats[seat].rooms[index]
            tried.keys[index], work.salvage[ROOMS + index] = room_key(room), _salvage(room)
            recipes.prefetch_recipes(state, cards, tried.keys[index], cache)
        if kind in (actions.MUSEUM, actions.COMPLETE):
            _describe_race(after, seat, row)
        if kind in (actions.END, actions.BID, actions.USE) or state.pending != NONE:
            gifts, when = gifts_of(after, cards, seat), 1
            _describe_bids(after, cards, seat, row, work.prices[1])
        salvage = work.salvage[ROOMS * (touched & 1)], work.salvage[ROOMS * (touched >> 1) + 1]
        _describe_change(state, after, cards, action, row)
        _describe_holdings(after, seat, work.prices[when], salvage, row)
        tried.place, tried.touched = place, touched
        tried.hand, tried.bonus = hand_of(after, seat, gifts), word(after.seats[seat].bonus, 0)
    return number


@kernel
def describe_moves(
    state: State, cards: Cards, moves: MoveSet, kept: Bytes, rows: Matrix[int]
) -> int:
    """Write a row for each move in a set, lowest action first, and empty it. Gives the count.

    `kept` is the thread's `recipe_cache`. Each stage fetches what the next will look up there.
    """
    seat, number = state.current, min(actions.move_count(moves), MAX_MOVES)
    outlook, work, cache = scratch(Outlook), scratch(_Work), view(kept, RecipeCache)
    before, keys = state.seats[seat].rooms, work.tried[0].keys
    for index, room in enumerate(before):
        keys[index], work.salvage[index] = room_key(room), _salvage(room)
        recipes.prefetch_recipes(state, cards, keys[index], cache)
    for other in members(only(state.players) - 1 - only(seat)):
        outlook.seats[other].key = 0
        projects.survey_projects(state, cards, other, kept, outlook.seats[other])
    rivals, first = projects.nearest_rivals(state, outlook, seat), recipes.make_space(cache)
    for index, room in enumerate(before):
        prepare_survey(state, cards, room, keys[index], cache, work.rooms[index])
    prefetch(rows, number * _ROW_SIZE)
    made = work.tried[: _try_moves(state, cards, moves, cache, work, rows)]
    for place, tried in enumerate(made):
        after, row = cache.tried[place], view(rows[tried.place], _MOVE)
        for index in members(tried.touched):
            room, survey = after.seats[seat].rooms[index], work.rooms[ROOMS + index]
            prepare_survey(after, cards, room, tried.keys[index], cache, survey)
        for index in range(ROOMS):
            survey = work.rooms[ROOMS * has(tried.touched, index) + index]
            tried.surveys[index] = ask_survey(survey, tried.hand, tried.bonus, cache)
            row.room_dice[index], row.dead_dice = survey.dice, row.dead_dice + survey.dead_dice
    projects.make_surveys(first, cache)
    for tried in made:
        a, b = surveyed(tried.surveys[0], cache), surveyed(tried.surveys[1], cache)
        codes, dice = rows[tried.place], view(rows[tried.place], _MOVE).room_dice
        main = projects.rank_projects(a, b, rivals, 3, view(codes[_FIRST_PROJECT:], Ranked))
        dice[0], dice[1] = dice[main], dice[1 - main]
    for index in range(number - len(made)):
        row, action = view(rows[work.twins[index, 0]], _MOVE), work.twins[index, 2]
        copy(row, rows[work.twins[index, 1]])
        row.action[0], row.action[1] = action & 127, action >> 7
    return number
