"""A player's projects: each is a workroom and a card on display that it can still become."""

import numpy as np

from ..kernels.bits import mix
from ..kernels.jit import kernel, small_kernel
from ..kernels.memory import clear, copy, scratch, view, word
from ..kernels.structs import Bytes, Matrix, Vector, field, layout
from ..rules.state import NONE, ROOMS, SCULPTURE_SLOTS, SEATS, Cards, SculptureCard, State
from .fields import Fields, feature
from .recipes import FAR, HAND, read_hand, room_key, shortfall


class Project:
    promise = feature((), 127, "a rough worth of the project, by which they are ranked")
    points = feature((), 50, "the card's points")
    bonus = feature((), 2, "the card's bonus dice")
    missing = feature((), 12, "the dice still to be placed")
    unaided = feature((), FAR, "how many of those the dice in hand lack, values considered")
    short = feature((), FAR, "the same, after spending bonus dice")
    faces = feature((), 6, "the faces that would bring `short` down")
    ways = feature((), 24, "the different sets of dice that finish it, `short` being what it is")
    odds = feature((), 36, "about how many of the 36 rolls would finish it")
    rival = feature((), FAR, "the least `short` of any opponent for the same card")


PROJECT = Fields(Project)
_PROJECT = PROJECT.record
_PAIRS = ROOMS * SCULPTURE_SLOTS


class SeatProjects:
    key: int = field("i8")  # a hash of what they rest on
    projects: Vector[Project] = field(_PROJECT, _PAIRS + 1)  # by workroom and slot; an empty one


class Outlook:
    seats: Vector[SeatProjects] = field(layout(SeatProjects), SEATS)


OUTLOOK = layout(Outlook)

_NEARNESS = 6 * 0.6 ** np.arange(FAR + 1)


@small_kernel
def _assess(
    project: Project, card: SculptureCard, missing: int, lack: tuple[int, int, int, int]
) -> None:
    unaided, short, faces, ways = lack
    if short == FAR:
        return
    project.points, project.bonus, project.missing = card.points, card.bonus_dice, missing
    project.unaided, project.short, project.faces = unaided, short, faces
    project.ways = min(ways, 24)
    if short <= 1:
        project.odds = 36 - short * (6 - faces) ** 2
    elif short == 2:
        project.odds = min(2 * ways, faces * faces)
    worth = card.points + 2 + card.bonus_dice - 0.9 * (unaided - short) - 0.1 * missing
    ease = 0.7 + 0.06 * faces if short else 1.0
    project.promise = min(max(worth * ease * _NEARNESS[short], 0) + 1, 127)


@kernel
def survey_projects(state: State, cards: Cards, seat: int, cache: Bytes, own: SeatProjects) -> None:
    """Bring a seat's projects up to date. `own` is cleared, or from the same deck."""
    hand, player = scratch(HAND), state.seats[seat]
    read_hand(state, cards, seat, hand)
    keys = room_key(player.rooms[0]), room_key(player.rooms[1])
    display = state.sculptures[0] + (state.sculptures[1] << 8) + (state.sculptures[2] << 16)
    dice = mix(hand.dice | hand.cover[hand.sets - 1] << 32, word(player.bonus, 0))
    key = mix(mix(mix(keys[0], 0), keys[1]), mix(dice, display))
    if key == own.key:
        return
    clear(own)
    own.key = key
    for pair in range(_PAIRS + 1):
        own.projects[pair].unaided = own.projects[pair].short = FAR
    for index in range(ROOMS):
        room = player.rooms[index]
        for slot in range(SCULPTURE_SLOTS):
            if room.missing[slot] != NONE:
                card = cards.sculptures[state.sculptures[slot]]
                lack = shortfall(room, keys[index], card, cards.any_neighbour, hand, cache)
                project = own.projects[index * SCULPTURE_SLOTS + slot]
                _assess(project, card, room.missing[slot], lack)


@small_kernel
def _best(own: SeatProjects, room: int, passed_over: int) -> int:
    """The slot of a workroom's most promising project, leaving one slot aside."""
    best, promise = NONE, 0
    for slot in range(SCULPTURE_SLOTS):
        project = own.projects[room * SCULPTURE_SLOTS + slot]
        if slot != passed_over and project.promise > promise:
            best, promise = slot, project.promise
    return best


@kernel
def rank_projects(state: State, outlook: Outlook, seat: int, ranked: Matrix[int]) -> int:
    """Fill up to four rows with a seat's main projects, and give the workroom of the first.

    They are the best of all, the other workroom's best for another card, and then the next best
    of each of those workrooms.
    """
    own = outlook.seats[seat]
    main = 0
    for pair in range(_PAIRS):
        if own.projects[pair].promise > own.projects[main].promise:
            main = pair
    room, slot = divmod(main, SCULPTURE_SLOTS)
    second = _best(own, 1 - room, slot)
    slots = slot, second, _best(own, room, slot), _best(own, 1 - room, second)
    for rank in range(len(ranked)):
        project, chosen = view(ranked[rank], _PROJECT), slots[rank]
        pair = (room + rank) % ROOMS * SCULPTURE_SLOTS + chosen
        copy(project, own.projects[_PAIRS if chosen == NONE else pair])
        project.rival = FAR
        for other in range(state.players if project.promise else 0):
            if other != seat:
                theirs = outlook.seats[other].projects
                nearest = min(theirs[chosen].short, theirs[SCULPTURE_SLOTS + chosen].short)
                project.rival = min(project.rival, nearest)
    return room
