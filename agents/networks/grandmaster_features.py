"""What grandmaster's value network reads after master's features: all rule options, and threats."""

from cubist_env.encoding.fields import Fields, feature
from cubist_env.encoding.projects import Outlook, ranked_slots
from cubist_env.kernels.bits import count
from cubist_env.kernels.jit import kernel
from cubist_env.kernels.memory import clear, copy, view
from cubist_env.kernels.structs import Vector
from cubist_env.rules.hand import museum_fits
from cubist_env.rules.scoring import lead_of
from cubist_env.rules.state import ROOMS, SCULPTURE_SLOTS, Cards, State

from .master_features import MASTER_SEAT, Piles
from .seat_features import within
from .threats import THREATS, TableThreats


class _Row:
    complete_at_once = feature((), 1, "1 if `complete` is `at-once`")
    fewer_to_end = feature((), 4, "5 less `sculptures_to_end`")
    museum_points = feature((), 3, "`museum_points` less 2", -2)
    first_roll = feature((), 1, "the dice of the seat's next roll, less 2", -1)
    cards_to_end = feature(
        (3,), 1, "1 if the seat is at most 1, 2 and 3 cards from ending the game"
    )
    rival_to_end = feature((3,), 1, "the same for the opponent with the most cards")
    full_lead = feature(
        (),
        8,
        "the seat's *lead*, plus `museum_points` for each of its bonus dice that has a *museum "
        "value* as a face and that the museum lacks, kept from -8 to 8",
        -8,
    )
    museum_full_lead = feature(
        (),
        4,
        "the seat's *lead* plus `museum_points` for each die that the museum lacks, kept from -4 "
        "to 4, if that is at most 2 more than its bonus dice; otherwise 0",
        -4,
    )
    last_lead = feature(
        (4,),
        4,
        "*by project*, if its card would end the game: the seat's *lead* plus the card's points, "
        "kept from -4 to 4; otherwise 0",
        -4,
    )
    winning_near = feature(
        (),
        4,
        "4 less the least *short* of a *project* whose card would end the game with the seat's "
        "*lead* plus its points above 0, or 0 if that is negative",
    )
    project_rolls = feature((4,), 36, "*by project*: the *finishing rolls* for it")
    rival_rolls = feature(
        (4,),
        36,
        "*by project*: the most *finishing rolls* of any opponent's *project* for its card",
    )
    project_faces = feature((4,), 12, "*by project*: the faces of its card's bonus dice, summed")
    project_museum = feature(
        (4,), 2, "*by project*: its card's bonus dice that have a *museum value* as a face"
    )
    pile_bonus = feature(
        (2,),
        48,
        "24 × the mean number of bonus dice of the undrawn sculpture cards, and 4 × the mean "
        "number of their faces, each rounded down; 0 if there are none",
    )


_OWN = Fields(_Row)
GRANDMASTER_SEAT = Fields(object, *MASTER_SEAT.fields, *_OWN.fields, *THREATS.fields)
_ROW, _THREATS = _OWN.record, THREATS.record
_FIRST, _FIRST_THREAT = MASTER_SEAT.size, MASTER_SEAT.size + _OWN.size


@kernel
def _describe_rules(state: State, cards: Cards, seat: int, row: _Row) -> None:
    row.complete_at_once, row.museum_points = cards.complete_at_once, cards.museum_points - 2
    row.fewer_to_end, most = 5 - cards.sculptures_to_end, 0
    if state.turn + (state.rolled != 0) <= seat:
        row.first_roll = cards.first_roll[seat] - 2
    for other in range(state.players):
        most = max(most, state.seats[other].sculptures * (other != seat))
    for index in range(3):
        row.cards_to_end[index] = (
            state.seats[seat].sculptures + index + 1 >= cards.sculptures_to_end
        )
        row.rival_to_end[index] = most + index + 1 >= cards.sculptures_to_end


@kernel
def describe_for_grandmaster(
    state: State,
    cards: Cards,
    outlook: Outlook,
    threats: TableThreats,
    seat: int,
    piles: Piles,
    features: Vector[int],
) -> None:
    row, own = view(features[_FIRST:], _ROW), outlook.seats[seat].rooms
    clear(row)
    copy(view(features[_FIRST_THREAT:], _THREATS), threats.seats[seat].row)
    _describe_rules(state, cards, seat, row)
    lead, missing = lead_of(state, seat), state.museum.missing
    row.full_lead = within(lead + cards.museum_points * min(museum_fits(state, seat), missing), 8)
    if missing <= state.seats[seat].bonus_dice + 2:
        row.museum_full_lead = within(lead + cards.museum_points * missing, 4)
    for index in range(ROOMS * row.cards_to_end[0]):
        for project in own[index].slots:
            if project.promise and lead + project.points > 0:
                row.winning_near = max(row.winning_near, 4 - project.short)
    main, slots = ranked_slots(own[0], own[1])
    for rank in range(4):
        slot = slots[rank]
        if slot == SCULPTURE_SLOTS:
            continue
        card = cards.sculptures[state.sculptures[slot]]
        row.last_lead[rank] = within(lead + card.points, 4) * row.cards_to_end[0]
        row.project_rolls[rank] = threats.seats[seat].rolls[main ^ rank & 1, slot]
        for other in range(state.players):
            rolls = max(threats.seats[other].rolls[0, slot], threats.seats[other].rolls[1, slot])
            row.rival_rolls[rank] = max(row.rival_rolls[rank], rolls * (other != seat))
        for faces in card.bonus:
            row.project_faces[rank] += count(faces)
            row.project_museum[rank] += faces & state.museum.faces != 0
    pile = max(count(state.sculpture_pile), 1)
    row.pile_bonus[0], row.pile_bonus[1] = (
        24 * piles.bonus_dice // pile,
        4 * piles.bonus_faces // pile,
    )
