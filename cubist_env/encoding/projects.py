"""A player's projects: each is a workroom and a card on display that it can still become.

A *survey* finds the projects of one workroom and hand. Positions that follow one another share most
of theirs, so each thread keeps the latest. They are asked for first and then made together, a stage
at a time, since the processor can overlap short stages but not whole surveys.
"""

from dataclasses import replace

import numpy as np

from ..kernels.bits import count, mix
from ..kernels.jit import kernel, small_kernel
from ..kernels.lanes import LANES
from ..kernels.memory import clear, copy, scratch, view, word
from ..kernels.structs import Bytes, Struct, Vector, field
from ..rules.state import NONE, ROOMS, SCULPTURE_SLOTS, SEATS, Cards, Room, State
from . import recipes
from .fields import Field, Fields, feature
from .recipes import FAR, NO_FIT, SURVEYS, RecipeCache, find_recipes, gifts_of, hand_of, room_key


class Project:
    promise = feature((), 127, "its *promise*, a rough worth by which projects are ranked")
    points = feature((), 50, "its card's points")
    bonus = feature((), 2, "the number of bonus dice that its card gives")
    missing = feature((), 12, "its card's dice less its workroom's")
    unaided = feature((), FAR, "its *unaided*: the dice lacking if no bonus die is spent")
    short = feature((), FAR, "its *short*: the dice lacking after bonus dice are spent")
    faces = feature((), 6, "the number of *helpful* values")
    ways = feature((), 24, "the number of *ways* to finish it, up to 24")
    odds = feature((), 36, "its *odds*: about how many of the 36 rolls would finish it")
    rival = feature(
        (),
        FAR,
        "the least *short* for its card of any opponent's workroom, up to 9. In a move's row, the"
        " opponents are taken as they were before the move",
    )


PROJECT = Fields(Project)


def project_fields(ranks: int, when: str = "") -> list[Field]:
    """The fields of a seat's main projects, which `rank_projects` writes."""
    return [
        replace(f, name=f"{rank}_{f.name}", meaning=f"the *{rank} project*{when}: {f.meaning}")
        for rank in ("first", "second", "third", "fourth")[:ranks]
        for f in PROJECT.fields
    ]


class Ranked(Struct):
    """Those fields in a row of features, which may end after the third project."""

    projects: Vector[Project] = field(PROJECT.record, 4)


class RoomProjects(Struct):
    slots: Vector[Project] = field(PROJECT.record, SCULPTURE_SLOTS + 1)  # the last is always empty
    best: Vector[int] = field("i1", 2)  # the two most promising slots, or else the empty one


class Survey(Struct):
    projects: RoomProjects = field(RoomProjects)
    dice: int = field("i1")  # in the workroom
    dead_dice: int = field("i1")  # the same, if it fits no card
    places: Vector[int] = field("i4", SCULPTURE_SLOTS)  # of the recipes
    key: int = field("i8")  # a hash of all but the hand and the bonus dice
    hand: int = field("i8")
    bonus: int = field("i8")


class SeatProjects(Struct):
    key: int = field("i8")  # a hash of what they rest on
    rooms: Vector[RoomProjects] = field(RoomProjects, ROOMS)


class Outlook(Struct):
    seats: Vector[SeatProjects] = field(SeatProjects, SEATS)


_SHORT, _FACES, _WAYS = np.ogrid[: FAR + 1, :7, :25]
_NEARNESS = 6 * 0.6 ** np.arange(FAR + 1) * (np.arange(FAR + 1) < FAR)
_EASE = np.where(_SHORT, 0.7 + 0.06 * _FACES, 1.0)[..., 0].copy()
_ODDS = np.select(
    [_SHORT <= 1, _SHORT == 2], [36 - _SHORT * (6 - _FACES) ** 2, np.minimum(2 * _WAYS, _FACES**2)]
).astype(np.int8)


@small_kernel
def prepare_survey(
    state: State, cards: Cards, room: Room, key: int, cache: RecipeCache, survey: Survey
) -> None:
    """Fill in what does not depend on the hand, for a workroom with this `room_key`."""
    clear(survey)
    places = facts = is_live = 0
    for slot, number in enumerate(state.sculptures):
        card, project = cards.sculptures[max(number, 0)], survey.projects.slots[slot]
        place = NO_FIT if number == NONE else find_recipes(room, key, cards, number, cache)
        fits, survey.places[slot] = place != NO_FIT, place
        is_live |= fits
        project.points = points = card.points * fits
        project.bonus = bonus = card.bonus_dice * fits
        project.missing = missing = (card.dice - room.dice) * fits
        places, facts = places << 20 | place, facts << 20 | points << 12 | missing << 4 | bonus
    empty = survey.projects.slots[SCULPTURE_SLOTS]
    empty.unaided = empty.short = FAR
    survey.dice, survey.dead_dice = room.dice, room.dice * (not is_live)
    survey.key = mix(mix(places, 2), facts)


@small_kernel
def ask_survey(prepared: Survey, hand: int, bonus: int, cache: RecipeCache) -> int:
    """The number of a survey, which `make_surveys` will make unless it is known.

    It is written down either way, because a branch here would often be mispredicted.
    """
    key = prepared.key ^ recipes.means_key(hand, bonus, cache)
    slot, survey = key & SURVEYS - 1, view(cache.surveys[cache.asked], Survey)
    copy(survey, prepared)
    survey.hand, survey.bonus = hand, bonus
    is_new = (cache.survey_slots[slot] ^ key) & -SURVEYS != 0
    number = cache.asked * is_new | cache.survey_slots[slot] & (SURVEYS - 1) * (not is_new)
    cache.survey_slots[slot], cache.asked = key & -SURVEYS | number, cache.asked + is_new
    return number


@small_kernel
def surveyed(number: int, cache: RecipeCache) -> RoomProjects:
    return view(cache.surveys[number], Survey).projects


@small_kernel
def _assess(project: Project) -> int:
    """Finish a project whose `faces` is still a set, and give its promise."""
    unaided, short, missing = project.unaided, project.short, project.missing
    faces, ways = count(project.faces), min(project.ways & 0xFF, 24)
    worth = project.points + 2 + project.bonus - 0.9 * (unaided - short) - 0.1 * missing
    promise = worth * _EASE[short, faces] * _NEARNESS[short]
    project.promise = int(min(max(promise, 0.0) + 1, 127.0)) - (short == FAR)
    project.faces, project.ways, project.odds = faces, ways, _ODDS[short, faces, ways]
    if short * min(missing, 1) == FAR:  # one that does not fit is empty already
        clear(project)
        project.unaided = project.short = FAR
    return project.promise


@kernel
def make_surveys(first: int, cache: RecipeCache) -> None:
    """Make those that have been asked for, from this number on."""
    lack = scratch(recipes.Shortfalls)
    for number in range(first, cache.asked):
        survey = view(cache.surveys[number], Survey)
        recipes.shortfalls(survey.places, survey.hand, survey.bonus, cache, lack)
        for slot in range(SCULPTURE_SLOTS):
            project, lane = survey.projects.slots[slot], LANES * slot
            project.unaided, project.short = lack.unaided[lane], lack.short[lane]
            project.faces, project.ways = lack.helpful[lane], lack.ways[lane]
    for number in range(first, cache.asked):
        projects, best, next_best = surveyed(number, cache), 0, 0
        for slot in range(SCULPTURE_SLOTS):
            merit = 4 * _assess(projects.slots[slot]) + 3 - slot
            best, next_best = max(best, merit), max(next_best, min(best, merit))
        projects.best[0] = 3 - best * (best > 3) & 3
        projects.best[1] = 3 - next_best * (next_best > 3) & 3


@kernel
def survey_projects(state: State, cards: Cards, seat: int, kept: Bytes, own: SeatProjects) -> None:
    """Bring a seat's projects up to date. `own` is cleared, or from the same deck."""
    hand, player = hand_of(state, seat, gifts_of(state, cards, seat)), state.seats[seat]
    display = state.sculptures[0] + (state.sculptures[1] << 8) + (state.sculptures[2] << 16)
    keys, bonus = (room_key(player.rooms[0]), room_key(player.rooms[1])), word(player.bonus, 0)
    key = mix(mix(keys[0], keys[1]), mix(mix(mix(hand, 0), bonus), display))
    if key == own.key:
        return
    own.key, cache, survey = key, view(kept, RecipeCache), scratch(Survey)
    first = recipes.make_space(cache)
    prepare_survey(state, cards, player.rooms[0], keys[0], cache, survey)
    a = ask_survey(survey, hand, bonus, cache)
    prepare_survey(state, cards, player.rooms[1], keys[1], cache, survey)
    b = ask_survey(survey, hand, bonus, cache)
    make_surveys(first, cache)
    copy(own.rooms[0], surveyed(a, cache))
    copy(own.rooms[1], surveyed(b, cache))


@kernel
def nearest_rivals(state: State, outlook: Outlook, seat: int) -> int:
    """A byte for each slot and for the empty one: the least `short` of any opponent."""
    packed = 0
    for slot in range(SCULPTURE_SLOTS + 1):
        nearest = FAR
        for other in range(state.players):
            if other != seat:
                rooms = outlook.seats[other].rooms
                nearest = min(nearest, rooms[0].slots[slot].short, rooms[1].slots[slot].short)
        packed |= nearest << 8 * slot
    return packed


@small_kernel
def ranked_slots(a: RoomProjects, b: RoomProjects) -> tuple[int, tuple[int, int, int, int]]:
    """The workroom of a seat's first project, and the slots of its four main ones.

    They are the best of all, the other workroom's best for another card, and then the next best
    of each of those workrooms.
    """
    room = int(b.slots[b.best[0]].promise > a.slots[a.best[0]].promise)
    main, other = (b, a) if room else (a, b)
    taken = int(other.best[0] == main.best[0])
    return room, (main.best[0], other.best[taken], main.best[1], other.best[1 - taken])


@small_kernel
def rank_projects(a: RoomProjects, b: RoomProjects, rivals: int, ranks: int, ranked: Ranked) -> int:
    """Write so many of a seat's main projects, and give the workroom of the first."""
    room, slots = ranked_slots(a, b)
    for rank in range(ranks):
        project = ranked.projects[rank]
        copy(project, (b if room ^ rank & 1 else a).slots[slots[rank]])
        project.rival = rivals >> 8 * slots[rank] & 0xFF
    return room
