"""How far the dice in a hand are from a workroom's recipes."""

import numpy as np

from ..kernels.bits import members, mix, only
from ..kernels.jit import kernel, small_kernel
from ..kernels.lanes import (
    BYTE_LANES,
    added,
    excess,
    least,
    load,
    small_integers,
    store,
    union,
    where_above,
)
from ..kernels.memory import clear, scratch, word
from ..kernels.structs import Matrix, Vector, field, layout
from ..rules.state import ARTIST_SLOTS, CHOOSES, GAINS, SCULPTURE_SLOTS, Cards, Player, State
from .recipes import COVERS, Cover, RecipeCache

FAR = 9  # stands for this many dice or more, and for never

# By set of faces and then by face: lanes that let a count through if the face is in the set.
_IN_SET = np.repeat(-(np.arange(64)[:, None] >> np.arange(6) & 1), BYTE_LANES).astype(np.int8)


class Fits:
    """By slot, where a workroom's recipes for that card are in the cache."""

    keys: Vector[int] = field("i8", SCULPTURE_SLOTS)
    first: Vector[int] = field("i8", SCULPTURE_SLOTS)
    blocks: Vector[int] = field("i8", SCULPTURE_SLOTS)


class Shortfalls:
    """By slot, how near the nearest recipes are."""

    unaided: Vector[int] = field("i8", SCULPTURE_SLOTS)  # the dice lacking, without bonus dice
    short: Vector[int] = field("i8", SCULPTURE_SLOTS)  # those lacking with them
    helpful: Vector[int] = field("i8", SCULPTURE_SLOTS)  # the faces that would make that one fewer
    ways: Vector[int] = field("i8", SCULPTURE_SLOTS)  # the recipes that are so near


class _Work:
    """A lane for each recipe of a block."""

    lacking: Matrix[int] = field("i1", 6 * SCULPTURE_SLOTS, BYTE_LANES)  # by slot and face
    worst: Matrix[int] = field("i1", SCULPTURE_SLOTS, BYTE_LANES)
    wanted: Matrix[int] = field("i1", SCULPTURE_SLOTS, BYTE_LANES)


FITS, SHORTFALLS, _WORK = layout(Fits), layout(Shortfalls), layout(_Work)


@small_kernel
def hand_of(state: State, cards: Cards, seat: int) -> int:
    """A byte for each value: the dice that a seat has for building, apart from bonus dice.

    An artist that gives a die counts as that die, and one that gives any die as a value of 0.
    """
    moving = seat == state.current
    dice = word(state.seats[seat].storeroom, 0)
    dice += (word(state.tray, 0) + (only(8 * state.lifted) & -2)) * moving
    for slot in range(ARTIST_SLOTS):
        card = cards.artists[max(state.artists[slot].card, 0)]
        hired = (state.artists[slot].bidder == seat) | (moving & (slot == state.pending))
        gives = (card.effect == GAINS) | (card.effect == CHOOSES)
        dice += only(8 * card.amount) * (hired & gives)
    return dice


@kernel
def _list_sets(player: Player, cover: Cover) -> None:
    """By Hall's theorem, a hand is as short as it is in the set of faces that it covers worst."""
    uncovered = only(63)
    for die in range(player.bonus_dice):
        for faces in members(uncovered):
            uncovered |= only(faces & ~(player.bonus[die] >> 1))
    cover.bonus, cover.sets = word(player.bonus, 0), 0
    for faces in members(uncovered & ~only(0) & ~only(63)):
        dice = 0
        for die in range(player.bonus_dice):
            dice += faces & player.bonus[die] >> 1 != 0
        cover.faces[cover.sets, 0], cover.faces[cover.sets, 1] = faces, dice
        cover.sets += 1


@small_kernel
def cover_of(player: Player, cache: RecipeCache) -> Cover:
    """It lasts until the next call."""
    bonus = word(player.bonus, 0)
    cover = cache.covers[mix(bonus, 0) & COVERS - 1]
    if cover.bonus != bonus:
        _list_sets(player, cover)
    return cover


@small_kernel
def _worst_gaps(hand: int, cover: Cover, work: _Work) -> None:
    """For each recipe, its worst shortage in any of the cover's sets of faces, and that set."""
    wild = hand & 0xFF
    clear(work.worst)
    clear(work.wanted)
    for index in range(cover.sets):
        faces = cover.faces[index, 0]
        for slot in range(SCULPTURE_SLOTS):
            part = small_integers(0)
            for face in range(6):
                in_set = load(_IN_SET, (6 * faces + face) * BYTE_LANES)
                part = part + (load(work.lacking[6 * slot + face], 0) & in_set)
            gap, worst = excess(part, cover.faces[index, 1] + wild), load(work.worst[slot], 0)
            store(work.wanted[slot], 0, where_above(gap, worst, faces, load(work.wanted[slot], 0)))
            store(work.worst[slot], 0, where_above(gap, worst, gap, worst))


@small_kernel
def shortfalls(
    fits: Fits, hand: int, bonus_dice: int, cover: Cover, cache: RecipeCache, found: Shortfalls
) -> None:
    """How a hand and its bonus dice stand to each card. Together they take few branches."""
    work = scratch(_WORK)
    for slot in range(SCULPTURE_SLOTS):
        found.unaided[slot] = found.short[slot] = FAR
        found.helpful[slot] = found.ways[slot] = 0
    for block in range(max(fits.blocks[0], fits.blocks[1], fits.blocks[2])):
        for slot in range(SCULPTURE_SLOTS):
            counts = cache.blocks[fits.first[slot] + min(block, fits.blocks[slot] - 1)].counts
            for face in range(6):
                lacking = excess(load(counts[face], 0), hand >> 8 + 8 * face)
                store(work.lacking[6 * slot + face], 0, lacking)
        _worst_gaps(hand, cover, work)
        for slot in range(SCULPTURE_SLOTS):
            every = faces = small_integers(0)
            for face in range(6):
                lacking = load(work.lacking[6 * slot + face], 0)
                every, faces = every + lacking, faces | where_above(lacking, 0, only(face), 0)
            gap, worst = excess(every, bonus_dice + (hand & 0xFF)), load(work.worst[slot], 0)
            wanted = where_above(gap, worst, faces, load(work.wanted[slot], 0) & faces)
            worst = where_above(gap, worst, gap, worst)
            kept, short = least(worst) >= found.short[slot], min(found.short[slot], least(worst))
            ways = added(where_above(worst, short, 0, 1)) * (block < fits.blocks[slot])
            helpful = union(where_above(worst, short, 0, wanted))
            found.unaided[slot], found.short[slot] = min(found.unaided[slot], least(every)), short
            found.helpful[slot] = found.helpful[slot] * kept | helpful
            found.ways[slot] = found.ways[slot] * kept + ways
