"""What a value network reads of each seat, in a position where a turn is about to begin.

The champion's reads `SEAT`. Master's and then grandmaster's go on with further fields.
"""

from cubist_env.encoding.fields import Fields, feature
from cubist_env.encoding.projects import (
    Outlook,
    Ranked,
    nearest_rivals,
    project_fields,
    rank_projects,
)
from cubist_env.kernels.bits import count
from cubist_env.kernels.jit import kernel, small_kernel
from cubist_env.kernels.memory import clear, view
from cubist_env.kernels.structs import Vector
from cubist_env.rules.hand import (
    artists_afforded,
    faces_in,
    held_dice,
    museum_fits,
    total,
)
from cubist_env.rules.options import PUBLISHED
from cubist_env.rules.scoring import lead_of, seat_after
from cubist_env.rules.shapes import dead_dice
from cubist_env.rules.state import (
    NONE,
    ROOMS,
    Cards,
    State,
)

# The features are the same under other values of these options. Grandmaster's follow them.
_MUSEUM_POINTS, _SCULPTURES_TO_END = PUBLISHED.museum_points, PUBLISHED.sculptures_to_end


class SeatRow:
    wait = feature(
        (4,),
        1,
        "1 at index (the seat - the seat to move) modulo the number of players, and 0 elsewhere",
    )
    rivals = feature((3,), 1, "1 at index 0, 1 or 2 for 2, 3 or 4 players, and 0 elsewhere")
    rules = feature((2,), 1, "1 if `neighbours` is `any`; 1 if `mirrors` is true")
    points = feature((), 100, "the seat's *score*, up to 100")
    lead = feature((), 40, "the seat's *lead*, kept from -40 to 40", -40)
    wins_tie = feature((), 1, "1 if the seat has more dice in the museum than every opponent")
    sculptures = feature((4,), 1, "1 if the seat has won at least 1, 2, 3 and 4 sculpture cards")
    rival_sculptures = feature(
        (4,), 1, "1 if some opponent has won at least 1, 2, 3 and 4 sculpture cards"
    )
    museum_missing = feature(
        (), 12, "the number of dice that the museum lacks of its plan, up to 12"
    )
    museum_near = feature((3,), 1, "1 if the museum lacks at most 1, 2 and 3 dice of its plan")
    museum_faces = feature((), 6, "the number of *museum values*")
    museum_fits = feature(
        (), 8, "the number of the seat's bonus dice that have a *museum value* as a face"
    )
    museum_ending = feature(
        (),
        4,
        "the seat's *lead* plus 2 for each die that the museum lacks, kept from -4 to 4, if it "
        "has at least that many bonus dice and one has a *museum value* as a face; otherwise 0",
        -4,
    )
    bonus_dice = feature((), 8, "the seat's number of bonus dice")
    bonus_any = feature((2,), 1, "1 if the seat has at least 1 and 2 bonus dice")
    bonus_faces = feature((), 48, "the number of faces of each of the seat's bonus dice, summed")
    bonus_values = feature(
        (), 6, "the number of values that are a face of any of the seat's bonus dice"
    )
    held = feature((), 7, "the number of dice *held*")
    held_faces = feature((), 6, "the number of different values *held*")
    held_middle = feature(
        (), 14, "over the dice *held*, the sum of 1 for a 2 or a 5, and 2 for a 3 or a 4"
    )
    supply_short = feature((), 5, "5 less the seat's *supply*, or 0 if that is negative")
    bids = feature((6,), 4, "*by effect*: the number of artists that hold the seat's bid")
    bid_risk = feature((), 24, "7 less the value of each of the seat's bids, summed")
    rival_bids = feature((), 4, "the number of artists that hold an opponent's bid")
    can_bid = feature((), 4, "the number of artists that the *held* dice alone can *pay for*")
    free_artists = feature(
        (6,), 4, "*by effect*: the number of artists on display with no bid, a pending one included"
    )
    undrawn = feature(
        (2,), 4, "the number of empty sculpture slots on display; the number of empty artist slots"
    )
    display_points = feature(
        (), 100, "the points of the sculpture cards on display, summed, up to 100"
    )
    display_dice = feature(
        (), 36, "the dice in the shapes of the sculpture cards on display, summed"
    )
    display_bonus = feature(
        (), 6, "the number of bonus dice that the sculpture cards on display give, summed"
    )
    dead_dice = feature(
        (), 20, "the number of dice in the seat's workrooms that *fit* no card on display"
    )
    room_dice = feature((2,), 20, "*by workroom*: the number of dice in it")
    room_columns = feature((2,), 16, "*by workroom*: the number of columns in it")
    room_middle = feature((2,), 1, "*by workroom*: 1 if the bottom die of any column is a 3 or a 4")
    room_fits = feature((2,), 3, "*by workroom*: the number of cards on display that it *fits*")
    fifth_lead = feature(
        (4,),
        6,
        "*by project*, if the seat has won exactly 4 cards: its *lead*, kept from -40 to 40, plus"
        " the card's points, kept from -6 to 6; otherwise 0",
        -6,
    )


SEAT = Fields(SeatRow, *project_fields(4))
_SEAT, _FIRST_PROJECT = SEAT.record, Fields(SeatRow).size


@small_kernel
def within(number: int, bound: int) -> int:
    return min(max(number, -bound), bound)


@kernel
def _describe_race(state: State, seat: int, row: SeatRow) -> None:
    player, lead = state.seats[seat], lead_of(state, seat)
    row.wait[seat_after(state, seat, state.players - state.current)] = 1
    row.rivals[state.players - 2] = 1
    row.points, row.lead, row.wins_tie = min(player.points, 100), within(lead, 40), True
    most = 0
    for other in range(state.players):
        if other != seat:
            most = max(most, state.seats[other].sculptures)
            row.wins_tie &= player.museum_dice > state.seats[other].museum_dice
    for index in range(4):
        row.sculptures[index], row.rival_sculptures[index] = player.sculptures > index, most > index
    missing = state.museum.missing
    row.museum_missing, row.museum_faces = min(missing, 12), count(state.museum.faces)
    for index in range(3):
        row.museum_near[index] = missing <= index + 1
    row.museum_fits = museum_fits(state, seat)
    if row.museum_fits and missing <= player.bonus_dice:
        row.museum_ending = within(lead + _MUSEUM_POINTS * missing, 4)


@kernel
def _describe_dice(state: State, seat: int, row: SeatRow) -> None:
    player = state.seats[seat]
    row.bonus_dice, row.bonus_faces = player.bonus_dice, total(player.showing)
    row.bonus_any[0], row.bonus_any[1] = player.bonus_dice > 0, player.bonus_dice > 1
    row.bonus_values = count(faces_in(player.showing))
    _, row.held, row.held_faces, row.held_middle = held_dice(state, seat)
    row.supply_short, row.dead_dice = max(5 - player.supply, 0), dead_dice(state, seat)


@kernel
def _describe_cards(state: State, cards: Cards, seat: int, row: SeatRow) -> None:
    row.rules[0], row.rules[1] = cards.any_neighbour, cards.mirrors
    row.can_bid = artists_afforded(state, cards, seat, held_dice(state, seat)[0])
    for artist in state.artists:
        if artist.card == NONE:
            row.undrawn[1] += 1
        elif artist.bidder == NONE:
            row.free_artists[cards.artists[artist.card].effect] += 1
        elif artist.bidder == seat:
            row.bids[cards.artists[artist.card].effect] += 1
            row.bid_risk += 7 - artist.value
        else:
            row.rival_bids += 1
    for number in state.sculptures:
        if number == NONE:
            row.undrawn[0] += 1
        else:
            card = cards.sculptures[number]
            row.display_points = min(row.display_points + card.points, 100)
            row.display_dice += card.dice
            row.display_bonus += card.bonus_dice


@kernel
def describe_seat(
    state: State, cards: Cards, outlook: Outlook, seat: int, features: Vector[int]
) -> None:
    """`outlook` holds every seat's projects."""
    row, ranked = view(features, _SEAT), view(features[_FIRST_PROJECT:], Ranked)
    clear(row)
    _describe_race(state, seat, row)
    _describe_dice(state, seat, row)
    _describe_cards(state, cards, seat, row)
    own, rivals = outlook.seats[seat].rooms, nearest_rivals(state, outlook, seat)
    main = rank_projects(own[0], own[1], rivals, 4, ranked)
    for rank in range(ROOMS):
        room = state.seats[seat].rooms[main ^ rank]
        row.room_dice[rank], row.room_columns[rank] = room.dice, count(room.layers[0])
        row.room_middle[rank] = room.bottoms[3] | room.bottoms[4] != 0
        for missing in room.missing:
            row.room_fits[rank] += missing != NONE
    for rank in range(4 if state.seats[seat].sculptures == _SCULPTURES_TO_END - 1 else 0):
        project = ranked.projects[rank]
        if project.promise:
            row.fifth_lead[rank] = within(row.lead + project.points, 6)
