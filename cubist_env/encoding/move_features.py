"""A row of features for each unmasked move: what it is, and what it would leave.

The move is made without its luck, so a row never shows a roll or a draw that has not happened.
"""

from dataclasses import replace

from ..kernels.bits import count
from ..kernels.jit import kernel
from ..kernels.memory import clear, copy, scratch, view, word
from ..kernels.structs import Bytes, Matrix, Vector, field, layout
from ..rules.actions import (
    BID,
    KIND_OF,
    OTHER_OF,
    USE,
    VALUE_OF,
    MoveSet,
    move_count,
    pop_move,
)
from ..rules.hand import total
from ..rules.moves import make_move
from ..rules.scoring import share_of_win
from ..rules.state import ARTIST_SLOTS, NONE, ROOMS, STATE, Cards, State
from .fields import Fields, feature
from .holdings import artists_afforded, dead_dice, held_dice, lead_of, museum_fits
from .projects import OUTLOOK, PROJECT, rank_projects, survey_projects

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


class _Row:
    plain: Vector[int] = field("i1", MOVE.size - 3 * PROJECT.size)
    projects: Matrix[int] = field("i1", 3, PROJECT.size)


_ROW = layout(_Row)


@kernel
def _describe_holdings(state: State, cards: Cards, seat: int, row: MoveRow) -> None:
    player = state.seats[seat]
    held, row.held, row.held_faces, row.held_middle = held_dice(state, seat)
    row.salvage = total(state.salvage)
    row.bonus_dice, row.bonus_faces = player.bonus_dice, total(player.showing)
    row.museum_fits, row.dead_dice = museum_fits(state, seat), dead_dice(state, seat)
    for slot in range(ARTIST_SLOTS):
        artist = state.artists[slot]
        row.bids += artist.bidder == seat
        row.new_bids += artist.bidder == seat and not artist.ready
        row.rival_bids += artist.bidder not in (seat, NONE)
    means = held + word(state.salvage, 0)
    row.can_bid = artists_afforded(state, cards, seat, means)
    for index in range(ROOMS):
        room, salvage = player.rooms[index], 0
        for value in range(1, 7):
            dice = count(room.bottoms[value]) + count(room.tops[value] & room.layers[1])
            salvage += dice << 8 * value
        row.can_salvage += artists_afforded(state, cards, seat, means + salvage) > row.can_bid


@kernel
def _describe_race(state: State, seat: int, row: MoveRow) -> None:
    row.supply, row.sculptures = min(state.seats[seat].supply, 6), state.seats[seat].sculptures
    row.lead, row.rivals = min(max(lead_of(state, seat), -30), 30), state.players - 1
    row.museum_missing, row.museum_faces = min(state.museum.missing, 12), count(state.museum.faces)
    for other in range(state.players):
        if other != seat:
            row.rival_sculptures = max(row.rival_sculptures, state.seats[other].sculptures)
            row.rival_bonus = max(row.rival_bonus, state.seats[other].bonus_dice)
            row.rival_fits = max(row.rival_fits, museum_fits(state, other))


@kernel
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


@kernel
def describe_moves(
    state: State, cards: Cards, moves: MoveSet, cache: Bytes, rows: Matrix[int]
) -> int:
    """Write a row for each move in a set, lowest action first, and empty it. Gives the count."""
    seat, number = state.current, min(move_count(moves), MAX_MOVES)
    after, outlook = scratch(STATE), scratch(OUTLOOK)
    clear(outlook)
    for other in range(state.players):
        if other != seat:
            survey_projects(state, cards, other, cache, outlook.seats[other])
    for index in range(number):
        action, row = pop_move(moves), view(rows[index], _MOVE)
        copy(after, state)
        make_move(after, cards, action)
        clear(row)
        _describe_change(state, after, cards, action, row)
        _describe_holdings(after, cards, seat, row)
        _describe_race(after, seat, row)
        survey_projects(after, cards, seat, cache, outlook.seats[seat])
        main = rank_projects(after, outlook, seat, view(rows[index], _ROW).projects)
        rooms = after.seats[seat].rooms
        row.room_dice[0], row.room_dice[1] = rooms[main].dice, rooms[1 - main].dice
    return number
