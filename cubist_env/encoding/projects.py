"""A player's projects: each is a workroom and a card on display that it can still become."""

import numpy as np

from ..kernels.bits import count, mix
from ..kernels.jit import kernel, small_kernel
from ..kernels.memory import clear, copy, scratch, view, word
from ..kernels.structs import Bytes, Matrix, Vector, field, layout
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
from .fields import Fields, feature
from .recipes import (
    FAR,
    FITS,
    RECIPE_CACHE,
    SHORTFALLS,
    Fits,
    RecipeCache,
    Shortfalls,
    cover_of,
    find_recipes,
    hand_of,
    make_space,
    recipes_key,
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
_PROJECT = PROJECT.record


class RoomProjects:
    slots: Vector[Project] = field(_PROJECT, SCULPTURE_SLOTS + 1)  # the last is always empty


class SeatProjects:
    key: int = field("i8")  # a hash of what they rest on
    rooms: Vector[RoomProjects] = field(layout(RoomProjects), ROOMS)


class Outlook:
    seats: Vector[SeatProjects] = field(layout(SeatProjects), SEATS)


SEAT_PROJECTS, OUTLOOK = layout(SeatProjects), layout(Outlook)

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
def name_fits(state: State, cards: Cards, room: Room, cache: RecipeCache, fits: Fits) -> None:
    """The first half of `find_fits`. Other work between the two hides the wait for memory."""
    key = room_key(room)
    for slot in range(SCULPTURE_SLOTS):
        card = cards.sculptures[max(state.sculptures[slot], 0)]
        fits.keys[slot] = recipes_key(key, card, room.missing[slot] != NONE, cache)


@kernel
def find_fits(state: State, cards: Cards, room: Room, cache: RecipeCache, fits: Fits) -> None:
    for slot in range(SCULPTURE_SLOTS):
        card = cards.sculptures[max(state.sculptures[slot], 0)]
        place = find_recipes(room, fits.keys[slot], card, cards.any_neighbour, cache)
        fits.first[slot], fits.blocks[slot] = place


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
    lack = scratch(SHORTFALLS)
    shortfalls(fits, hand, player.bonus_dice, cover_of(player, cache), cache, lack)
    for slot in range(SCULPTURE_SLOTS):
        card = cards.sculptures[max(state.sculptures[slot], 0)]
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
    own.key, cache, fits = key, view(recipes, RECIPE_CACHE), scratch(FITS)
    make_space(cache)
    for index in range(ROOMS):
        room = player.rooms[index]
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
def rank_projects(a: RoomProjects, b: RoomProjects, rivals: int, ranked: Matrix[int]) -> int:
    """Fill up to four rows with a seat's main projects, and give the workroom of the first."""
    room, slots = ranked_slots(a, b)
    for rank in range(len(ranked)):
        project = view(ranked[rank], _PROJECT)
        copy(project, (b if room ^ rank & 1 else a).slots[slots[rank]])
        project.rival = rivals >> 8 * slots[rank] & 0xFF
    return room
