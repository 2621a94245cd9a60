"""*Recipes*, the bags of dice that would finish a card from a workroom, and what a hand lacks.

They take microseconds to list, so each thread keeps a cache of them. There they lie in blocks of
32, with a row of counts for each face, so that a hand is held against a whole block at once.
"""

import threading

import numpy as np

from ..kernels.bits import has, lowest, members, mix, only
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
from ..kernels.memory import clear, prefetch, scratch, view, word
from ..kernels.structs import Bytes, Matrix, Struct, Vector, field
from ..rules.shapes import HEIGHT, beside, height_at, table_spots, top_die
from ..rules.state import (
    CHOOSES,
    GAINS,
    NONE,
    SCULPTURE_SLOTS,
    Cards,
    Player,
    Room,
    SculptureCard,
    State,
)

_MAX_RECIPES = 144
_NEVER = 60  # dice of one face, to fill out the last lanes of a block
_SLOTS, _BLOCKS = 1 << 16, 1 << 14
_SPARE = 3200  # as many blocks or keys as all the moves of one position can need
_PLACE_BITS = 20  # of a slot: the first block times 8, plus their number. The rest is the key's.
_COVERS = 1 << 10
FAR = 9  # stands for this many dice or more, and for never

# By set of faces and then by face: lanes that let a count through if the face is in the set.
_IN_SET = np.repeat(-(np.arange(64)[:, None] >> np.arange(6) & 1), BYTE_LANES).astype(np.int8)


class _Block(Struct):
    counts: Matrix[int] = field("i1", 6, BYTE_LANES)  # by face and recipe


class _Cover(Struct):
    """The sets of faces that some bonus dice may cover badly, smallest first."""

    bonus: int = field("i8")  # the dice, as one `word`
    sets: int = field("i8")
    faces: Matrix[int] = field("i1", 64, 2)  # each set, and the dice that can show a face in it


class RecipeCache(Struct):
    blocks: Vector[_Block] = field(_Block, _BLOCKS)
    slots: Vector[int] = field("i8", _SLOTS)  # a hash table of workrooms, and of lists
    covers: Vector[_Cover] = field(_Cover, _COVERS)
    used: int = field("i8")  # blocks
    keys: int = field("i8")


class _Slot(Struct):
    contents: int = field("i8")


class _List(Struct):
    length: int = field("i8")
    recipes: Vector[int] = field("i4", _MAX_RECIPES)  # five bits of count for each face


class _Stack(Struct):
    """A depth-first search over the values of new columns, a column at each depth."""

    bottoms: Vector[int] = field("i8", 8)  # by value: the cells whose bottom die shows it
    cells: Vector[int] = field("i8", 13)
    built: Vector[int] = field("i8", 13)
    values: Vector[int] = field("i8", 13)


class Fits(Struct):
    """By slot, where a workroom's recipes for that card are in the cache."""

    keys: Vector[int] = field("i8", SCULPTURE_SLOTS)  # 0 for a card that it does not fit
    first: Vector[int] = field("i8", SCULPTURE_SLOTS)
    blocks: Vector[int] = field("i8", SCULPTURE_SLOTS)  # at least 1


class Shortfalls(Struct):
    """By slot, how near the nearest recipes are."""

    unaided: Vector[int] = field("i8", SCULPTURE_SLOTS)  # the dice lacking, without bonus dice
    short: Vector[int] = field("i8", SCULPTURE_SLOTS)  # those lacking with them
    helpful: Vector[int] = field("i8", SCULPTURE_SLOTS)  # the faces that would make that one fewer
    ways: Vector[int] = field("i8", SCULPTURE_SLOTS)  # the recipes that are so near


class _Work(Struct):
    """A lane for each recipe of a block."""

    lacking: Matrix[int] = field("i1", 6 * SCULPTURE_SLOTS, BYTE_LANES)  # by slot and face
    worst: Matrix[int] = field("i1", SCULPTURE_SLOTS, BYTE_LANES)
    wanted: Matrix[int] = field("i1", SCULPTURE_SLOTS, BYTE_LANES)


_per_thread = threading.local()


def recipe_cache() -> Bytes:
    if not hasattr(_per_thread, "cache"):
        spare = np.zeros(RecipeCache.size + 64, np.uint8)
        _per_thread.cache = spare[-spare.ctypes.data % 64 :]  # so that no row straddles two lines
    return _per_thread.cache


@small_kernel
def room_key(room: Room) -> int:
    key = 0
    for index in range(0, 8, 2):
        key ^= mix(mix(word(room.columns, index), index), word(room.columns, index + 1))
    return key


@kernel
def _add_recipe(found: _List, recipe: int) -> None:
    for index in range(found.length):
        if found.recipes[index] == recipe:
            return
    found.recipes[found.length] = recipe
    found.length += 1


@kernel
def _list_recipes(
    room: Room, pose: Vector[int], slide: int, any_neighbour: int, found: _List
) -> None:
    """Try every value for each new column of one placement, working outward from the old ones."""
    stack = scratch(_Stack)
    recipe = 0
    for cell in members(room.layers[0]):
        dice = height_at(pose, cell + slide) - height_at(room.layers, cell)
        recipe += dice << 5 * (top_die(room, cell) - 1)
    for value in range(8):
        stack.bottoms[value] = room.bottoms[value] << slide
    columns, built = 0, room.layers[0] << slide
    while built != pose[0]:
        stack.built[columns] = built
        stack.cells[columns] = lowest((beside(built) if built else -1) & pose[0] & ~built)
        built |= only(stack.cells[columns])
        columns += 1

    depth = stack.values[0] = 0
    while depth >= 0 and found.length < _MAX_RECIPES:
        if depth == columns:
            _add_recipe(found, recipe)
            depth -= 1
            continue
        cell, built, value = stack.cells[depth], stack.built[depth], stack.values[depth]
        if value:
            stack.bottoms[value] &= ~only(cell)
            recipe -= height_at(pose, cell) << 5 * (value - 1)
        value += 1
        while value <= 6 and built:
            suited = stack.bottoms[value - 1] | stack.bottoms[value + 1]
            if has(table_spots(built, suited, any_neighbour), cell):
                break
            value += 1
        if value > 6:
            depth -= 1
            continue
        stack.bottoms[value] |= only(cell)
        recipe += height_at(pose, cell) << 5 * (value - 1)
        stack.values[depth], stack.values[depth + 1] = value, 0
        depth += 1


@small_kernel
def _look_up(key: int, cache: RecipeCache) -> tuple[int, int]:
    """A key's slot and its place, or a free slot and 0."""
    slot = key & _SLOTS - 1
    while (cache.slots[slot] ^ key) >> _PLACE_BITS and cache.slots[slot]:
        slot = slot + 1 & _SLOTS - 1
    return slot, cache.slots[slot] & only(_PLACE_BITS) - 1


@kernel
def _add(key: int, place: int, cache: RecipeCache) -> int:
    cache.slots[_look_up(key, cache)[0]] = key & -only(_PLACE_BITS) | place
    cache.keys += 1
    return place


@kernel
def _store_recipes(
    room: Room, card: SculptureCard, fits: bool, any_neighbour: int, cache: RecipeCache
) -> int:
    found = scratch(_List)
    found.length = 0
    for index in range(fits * (card.placement_count if room.dice else 1)):
        outside = 0
        for level in range(HEIGHT):
            outside |= room.layers[level] & ~card.placements[level, index]
        if outside == 0:
            pose, slide = card.poses[card.placement_pose[index]], card.placement_slide[index]
            _list_recipes(room, pose, slide, any_neighbour, found)
    # Many workrooms have the same recipes, and fewer blocks stay nearer to the processor.
    key = mix(found.length, 0)
    for index in range(found.length):
        key ^= mix(found.recipes[index], 1)
    _, place = _look_up(key, cache)
    if place:
        return place
    first, blocks = cache.used, max(-(-found.length // BYTE_LANES), 1)
    for index in range(blocks * BYTE_LANES):
        counts, lane = cache.blocks[first + index // BYTE_LANES].counts, index % BYTE_LANES
        for face in range(6):
            is_real = index < found.length
            counts[face, lane] = found.recipes[index] >> 5 * face & 31 if is_real else 0
        counts[0, lane] += _NEVER * (index >= found.length)
    cache.used += blocks
    return _add(key, first << 3 | blocks, cache)


@small_kernel
def is_complete(blocks: Vector[int]) -> bool:
    """Whether three lists of so many blocks are too short for any to have been cut off."""
    return max(blocks[0], blocks[1], blocks[2]) * BYTE_LANES < _MAX_RECIPES


@small_kernel
def make_space(cache: RecipeCache) -> None:
    """Call this before each position. Until the next call, no recipe moves."""
    if cache.used > _BLOCKS - _SPARE or cache.keys > _SLOTS // 2 - _SPARE:
        clear(cache.slots)
        cache.used = cache.keys = 0


@kernel
def name_fits(state: State, cards: Cards, room: Room, cache: RecipeCache, fits: Fits) -> None:
    """The first half of `find_fits`. Other work between the two hides the wait for memory."""
    key = room_key(room)
    for slot, number in enumerate(state.sculptures):
        card = cards.sculptures[max(number, 0)]
        fits.keys[slot] = mix(key, card.shape_key) * (room.missing[slot] != NONE)
        prefetch(view(cache.slots[fits.keys[slot] & _SLOTS - 1 :], _Slot))


@kernel
def find_fits(state: State, cards: Cards, room: Room, cache: RecipeCache, fits: Fits) -> None:
    for slot, number in enumerate(state.sculptures):
        key, card = fits.keys[slot], cards.sculptures[max(number, 0)]
        place = _look_up(key, cache)[1]
        if place == 0:
            stored = _store_recipes(room, card, key != 0, cards.any_neighbour, cache)
            place = _add(key, stored, cache)
        fits.first[slot], fits.blocks[slot] = place >> 3, place & 7


@small_kernel
def hand_of(state: State, cards: Cards, seat: int) -> int:
    """A byte for each value: the dice that a seat has for building, apart from bonus dice.

    An artist that gives a die counts as that die, and one that gives any die as a value of 0.
    """
    moving = seat == state.current
    dice = word(state.seats[seat].storeroom, 0)
    dice += (word(state.tray, 0) + (only(8 * state.lifted) & -2)) * moving
    for slot, artist in enumerate(state.artists):
        card = cards.artists[max(artist.card, 0)]
        hired = (artist.bidder == seat) | (moving & (slot == state.pending))
        gives = (card.effect == GAINS) | (card.effect == CHOOSES)
        dice += only(8 * card.amount) * (hired & gives)
    return dice


@kernel
def _list_sets(player: Player, cover: _Cover) -> None:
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
def _worst_gaps(hand: int, cover: _Cover, work: _Work) -> None:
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
def shortfalls(fits: Fits, hand: int, player: Player, cache: RecipeCache, lack: Shortfalls) -> None:
    """How a hand and its bonus dice stand to each card. Together they take few branches."""
    bonus, bonus_dice, work = word(player.bonus, 0), player.bonus_dice, scratch(_Work)
    cover = cache.covers[mix(bonus, 0) & _COVERS - 1]
    if cover.bonus != bonus:
        _list_sets(player, cover)
    for slot in range(SCULPTURE_SLOTS):
        lack.unaided[slot] = lack.short[slot] = FAR
        lack.helpful[slot] = lack.ways[slot] = 0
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
            kept, short = least(worst) >= lack.short[slot], min(lack.short[slot], least(worst))
            ways = added(where_above(worst, short, 0, 1)) * (block < fits.blocks[slot])
            helpful = union(where_above(worst, short, 0, wanted))
            lack.unaided[slot], lack.short[slot] = min(lack.unaided[slot], least(every)), short
            lack.helpful[slot] = lack.helpful[slot] * kept | helpful
            lack.ways[slot] = lack.ways[slot] * kept + ways
