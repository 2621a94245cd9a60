"""A player's projects: each is a workroom and a card on display that it can still become."""

from dataclasses import replace

import numpy as np

from ..kernels.bits import count, mix
from ..kernels.jit import kernel, small_kernel
from ..kernels.memory import clear, copy, scratch, view, word
from ..kernels.structs import Bytes, Struct, Vector, field
from ..rules.state import (
    NONE,
    ROOMS,
    SCULPTURE_SLOTS,
    SEATS,
    Cards,
    Player,
    Room,
    SculptureCard,
    State,
)
from .fields import Field, Fields, feature
from .recipes import (
    FAR,
    Fits,
    RecipeCache,
    Shortfalls,
    find_fits,
    hand_of,
    make_space,
    name_fits,
    room_key,
    shortfalls,
)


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


class SeatProjects(Struct):
    key: int = field("i8")  # a hash of what they rest on
    rooms: Vector[RoomProjects] = field(RoomProjects, ROOMS)


class Outlook(Struct):
    seats: Vector[SeatProjects] = field(SeatProjects, SEATS)


_NEARNESS = 6 * 0.6 ** np.arange(FAR + 1)
_EASE = np.array([[1.0] * 7, 0.7 + 0.06 * np.arange(7)])  # by whether any die is short, and faces


@small_kernel
def _assess(
    project: Project, card: SculptureCard, missing: int, lack: Shortfalls, slot: int
) -> None:
    """A project that is FAR from finished is empty. That is done by products, not by a branch."""
    unaided, short, ways = lack.unaided[slot], lack.short[slot], lack.ways[slot]
    faces, is_near = count(lack.helpful[slot]), short < FAR
    project.points, project.bonus = card.points * is_near, card.bonus_dice * is_near
    project.missing, project.unaided, project.short = missing * is_near, unaided, short
    project.faces, project.ways = faces * is_near, min(ways, 24) * is_near
    by_one_die, by_two = 36 - short * (6 - faces) * (6 - faces), min(2 * ways, faces * faces)
    project.odds = by_one_die * (short <= 1) + by_two * (short == 2)
    worth = card.points + 2 + card.bonus_dice - 0.9 * (unaided - short) - 0.1 * missing
    promise = worth * _EASE[min(short, 1), faces] * _NEARNESS[short]
    project.promise = int(min(max(promise, 0.0) + 1, 127.0)) * is_near


@kernel
def survey_room(
    state: State,
    cards: Cards,
    player: Player,
    room: Room,
    hand: int,
    fits: Fits,
    cache: RecipeCache,
    projects: RoomProjects,
) -> None:
    lack = scratch(Shortfalls)
    shortfalls(fits, hand, player, cache, lack)
    for slot, number in enumerate(state.sculptures):
        card = cards.sculptures[max(number, 0)]
        _assess(projects.slots[slot], card, room.missing[slot], lack, slot)
    empty = projects.slots[SCULPTURE_SLOTS]
    clear(empty)
    empty.unaided = empty.short = FAR


@kernel
def survey_projects(
    state: State, cards: Cards, seat: int, recipes: Bytes, own: SeatProjects
) -> None:
    """Bring a seat's projects up to date. `own` is cleared, or from the same deck."""
    hand, player = hand_of(state, cards, seat), state.seats[seat]
    display = state.sculptures[0] + (state.sculptures[1] << 8) + (state.sculptures[2] << 16)
    rooms = mix(mix(room_key(player.rooms[0]), 0), room_key(player.rooms[1]))
    key = mix(rooms, mix(mix(mix(hand, 0), word(player.bonus, 0)), display))
    if key == own.key:
        return
    own.key, cache, fits = key, view(recipes, RecipeCache), scratch(Fits)
    make_space(cache)
    for index, room in enumerate(player.rooms):
        name_fits(state, cards, room, cache, fits)
        find_fits(state, cards, room, cache, fits)
        survey_room(state, cards, player, room, hand, fits, cache, own.rooms[index])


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
def _best(projects: RoomProjects, passed_over: int) -> int:
    """The slot of the most promising project but for one slot's, or else the empty slot."""
    best = 0
    for slot in range(SCULPTURE_SLOTS):
        promise = projects.slots[slot].promise * (slot != passed_over)
        best = max(best, (4 * promise + 3 - slot) * (promise > 0))
    return 3 - best & 3


@small_kernel
def ranked_slots(a: RoomProjects, b: RoomProjects) -> tuple[int, tuple[int, int, int, int]]:
    """The workroom of a seat's first project, and the slots of its four main ones.

    They are the best of all, the other workroom's best for another card, and then the next best
    of each of those workrooms.
    """
    in_a, in_b = _best(a, NONE), _best(b, NONE)
    room = int(b.slots[in_b].promise > a.slots[in_a].promise)
    main, other, slot = (b, a, in_b) if room else (a, b, in_a)
    second = _best(other, slot)
    return room, (slot, second, _best(main, slot), _best(other, second))


@small_kernel
def rank_projects(a: RoomProjects, b: RoomProjects, rivals: int, ranks: int, ranked: Ranked) -> int:
    """Write so many of a seat's main projects, and give the workroom of the first."""
    room, slots = ranked_slots(a, b)
    for rank in range(ranks):
        project = ranked.projects[rank]
        copy(project, (b if room ^ rank & 1 else a).slots[slots[rank]])
        project.rival = rivals >> 8 * slots[rank] & 0xFF
    return room
