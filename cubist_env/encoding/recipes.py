"""*Recipes*, the bags of dice that would finish a card from a workroom, and what a hand lacks.

They take microseconds to list, so each thread keeps a cache of them. There they lie in blocks of
16, with a row of counts for each face. A hand is held against a block of each card's at once.
"""

import threading

import numpy as np

from ..kernels import lanes
from ..kernels.bits import has, lowest, members, mix, only
from ..kernels.jit import kernel, small_kernel
from ..kernels.lanes import BYTE_LANES, LANES, excess, load, small_integers, store, where_above
from ..kernels.memory import clear, prefetch, scratch, word
from ..kernels.structs import Bytes, Matrix, Struct, Vector, field
from ..rules.shapes import HEIGHT, beside, height_at, table_spots, top_die
from ..rules.state import CHOOSES, GAINS, SCULPTURE_SLOTS, Cards, Room, SculptureCard, State

# No position has more moves than this. With B bonus dice, T in the tray and so at most 20 - B - T
# columns, there are at most 5 builds a column and 12 more, 6 B fixes, 1 + T (T + 1) / 2 ends
# (28 from T = 7 on), 42 museum moves, 24 bids and 12 others: 199.
MAX_MOVES = 200
_MAX_RECIPES = 144
_NEVER = 60  # dice of one face, to fill out the last lanes of a block
_SLOTS, _BLOCKS = 1 << 16, 1 << 15
_PLACE_BITS = 20  # of a slot: the first block times 16, plus their number. The rest is the key's.
_COVERS, SURVEYS = 1 << 10, 1 << 11
_SPARE = 2 * MAX_MOVES + 8  # as many surveys as one position and all its moves can need
_SPARE_BLOCKS = _SPARE * SCULPTURE_SLOTS * _MAX_RECIPES // LANES
NO_FIT = 1  # the place of block 0, which has no recipes
FAR = 9  # stands for this many dice or more, and for never


class _Block(Struct):
    counts: Matrix[int] = field("i1", 6, LANES)  # by face and recipe


class _Cover(Struct):
    """The sets of faces that some bonus dice may cover badly, smallest first."""

    bonus: int = field("i8")  # the dice, as one `word`
    dice: int = field("i4")
    sets: int = field("i4")
    faces: Matrix[int] = field("i1", 64, 2)  # each set, and the dice that can show a face in it


class RecipeCache(Struct):
    slots: Vector[int] = field("i8", _SLOTS)  # a hash table of workrooms, and of lists
    surveys: Matrix[int] = field("i1", SURVEYS, 80)  # see projects.py
    survey_slots: Vector[int] = field("i8", SURVEYS)  # a hash table of their numbers
    covers: Vector[_Cover] = field(_Cover, _COVERS)
    tried: Vector[State] = field(State, MAX_MOVES)  # see move_features.py
    blocks: Vector[_Block] = field(_Block, _BLOCKS)
    used: int = field("i8")  # blocks
    keys: int = field("i8")
    asked: int = field("i8")  # surveys


class RecipeList(Struct):
    length: int = field("i8")
    recipes: Vector[int] = field("i4", _MAX_RECIPES)  # five bits of count for each face


class _Stack(Struct):
    """A depth-first search over the values of new columns, a column at each depth."""

    bottoms: Vector[int] = field("i8", 8)  # by value: the cells whose bottom die shows it
    cells: Vector[int] = field("i8", 13)
    built: Vector[int] = field("i8", 13)
    values: Vector[int] = field("i8", 13)


class Shortfalls(Struct):
    """How near the nearest recipes are, in a group of lanes for each slot."""

    unaided: Vector[int] = field("i1", BYTE_LANES)  # the dice lacking, without bonus dice
    short: Vector[int] = field("i1", BYTE_LANES)  # those lacking with them
    helpful: Vector[int] = field("i1", BYTE_LANES)  # the faces that would make that one fewer
    ways: Vector[int] = field("i1", BYTE_LANES)  # the recipes that are so near, modulo 256


class _Sums(Struct):
    """For each recipe, the dice lacking in each set of the faces 1 to 3, and 4 to 6."""

    low: Matrix[int] = field("i1", 8, BYTE_LANES)
    high: Matrix[int] = field("i1", 8, BYTE_LANES)


_HUGE_PAGE = 1 << 21  # numpy asks Linux for these, and one holds all that is in frequent use
_per_thread = threading.local()


def recipe_cache() -> Bytes:
    if not hasattr(_per_thread, "cache"):
        spare = np.zeros(RecipeCache.size + _HUGE_PAGE, np.uint8)
        _per_thread.cache = spare[-spare.ctypes.data % _HUGE_PAGE :]
    return _per_thread.cache


@small_kernel
def room_key(room: Room) -> int:
    key = 0
    for index in range(0, 8, 2):  # a value takes half a byte, so two words fit in one
        key ^= mix(word(room.columns, index) | word(room.columns, index + 1) << 4, index)
    return key


@kernel
def _add_recipe(found: RecipeList, recipe: int) -> None:
    """They are kept sorted, so that workrooms which share a list agree on its order."""
    place = 0
    while place < found.length and found.recipes[place] < recipe:
        place += 1
    if place == found.length or found.recipes[place] != recipe:
        for index in range(found.length, place, -1):
            found.recipes[index] = found.recipes[index - 1]
        found.recipes[place] = recipe
        found.length += 1


@kernel
def list_recipes(
    room: Room, pose: Vector[int], slide: int, any_neighbour: int, found: RecipeList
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
def _store_recipes(room: Room, card: SculptureCard, any_neighbour: int, cache: RecipeCache) -> int:
    found = scratch(RecipeList)
    found.length = fits = 0
    for index in range(card.placement_count if room.dice else 1):
        outside = 0
        for level in range(HEIGHT):
            outside |= room.layers[level] & ~card.placements[level, index]
        if outside == 0:
            pose, slide = card.poses[card.placement_pose[index]], card.placement_slide[index]
            list_recipes(room, pose, slide, any_neighbour, found)
            fits = 1
    if not fits:
        return NO_FIT
    # Many workrooms have the same recipes, and fewer blocks stay nearer to the processor.
    key = mix(found.length, 0)
    for index in range(found.length):
        key ^= mix(found.recipes[index], 1)
    _, place = _look_up(key, cache)
    if place:
        return place
    first, blocks = cache.used, -(-found.length // LANES)
    for index in range(blocks * LANES):
        counts, lane = cache.blocks[first + index // LANES].counts, index % LANES
        for face in range(6):
            is_real = index < found.length
            counts[face, lane] = found.recipes[index] >> 5 * face & 31 if is_real else 0
        counts[0, lane] += _NEVER * (index >= found.length)
    cache.used += blocks
    return _add(key, first << 4 | blocks, cache)


@small_kernel
def make_space(cache: RecipeCache) -> int:
    """Give the next survey's number. Until the next call, no recipe or survey moves."""
    if not 0 < cache.used < _BLOCKS - _SPARE_BLOCKS or cache.keys > _SLOTS // 2:
        clear(cache.slots)
        cache.used, cache.keys, cache.asked = 1, 0, SURVEYS
        for lane in range(LANES):
            cache.blocks[0].counts[0, lane] = _NEVER
    if cache.asked > SURVEYS - _SPARE:
        clear(cache.survey_slots)
        cache.asked = 0
    return cache.asked


@small_kernel
def prefetch_recipes(state: State, cards: Cards, key: int, cache: RecipeCache) -> None:
    for number in state.sculptures:
        slot = (key ^ cards.sculptures[max(number, 0)].shape_key) & _SLOTS - 1
        prefetch(cache.slots[slot:], 1)


@small_kernel
def find_recipes(room: Room, key: int, cards: Cards, number: int, cache: RecipeCache) -> int:
    """The place of a sculpture card's recipes for a workroom with this `room_key`."""
    key ^= cards.sculptures[number].shape_key
    place = _look_up(key, cache)[1]
    if place == 0:
        stored = _store_recipes(room, cards.sculptures[number], cards.any_neighbour, cache)
        place = _add(key, stored, cache)
    prefetch(cache.blocks[place >> 4], 6 * LANES)
    return place


@small_kernel
def may_be_cut_off(places: Vector[int]) -> bool:
    return max(places[0] & 15, places[1] & 15, places[2] & 15) * LANES >= _MAX_RECIPES


@small_kernel
def gifts_of(state: State, cards: Cards, seat: int) -> int:
    """A byte for each value: the dice that a seat's artists give, with any die as a value of 0."""
    dice = 0
    for slot, artist in enumerate(state.artists):
        card = cards.artists[max(artist.card, 0)]
        hired = (artist.bidder == seat) | ((seat == state.current) & (slot == state.pending))
        gives = (card.effect == GAINS) | (card.effect == CHOOSES)
        dice += only(8 * card.amount) * (hired & gives)
    return dice


@small_kernel
def hand_of(state: State, seat: int, gifts: int) -> int:
    """A byte for each value: the dice that a seat has for building, apart from bonus dice."""
    in_play = word(state.tray, 0) + (only(8 * state.lifted) & -2)
    return gifts + word(state.seats[seat].storeroom, 0) + in_play * (seat == state.current)


@kernel
def _list_sets(bonus: int, cover: _Cover) -> None:
    """By Hall's theorem, a hand is as short as it is in the set of faces that it covers worst."""
    uncovered, cover.bonus, cover.dice, cover.sets = only(63), bonus, 0, 0
    left = bonus
    while left:
        for faces in members(uncovered):
            uncovered |= only(faces & ~(left >> 1))
        left, cover.dice = left >> 8, cover.dice + 1
    for faces in members(uncovered & ~only(0) & ~only(63)):
        dice = 0
        for die in range(cover.dice):
            dice += faces & bonus >> 8 * die + 1 != 0
        cover.faces[cover.sets, 0], cover.faces[cover.sets, 1] = faces, dice
        cover.sets += 1


@small_kernel
def means_key(hand: int, bonus: int, cache: RecipeCache) -> int:
    """A hash of a hand and some bonus dice, which `shortfalls` will soon be given."""
    prefetch(cache.covers[mix(bonus, 0) & _COVERS - 1], 1)
    return mix(bonus, 0) ^ mix(hand, 1)


@small_kernel
def _block_of(place: int, number: int, cache: RecipeCache) -> _Block:
    """Past the end of a list it is block 0."""
    return cache.blocks[((place >> 4) + number) * (number < place & 15)]


@small_kernel
def _sum_lacking(
    places: Vector[int], block: int, hand: int, cache: RecipeCache, sums: _Sums
) -> None:
    a, b = _block_of(places[0], block, cache).counts, _block_of(places[1], block, cache).counts
    c = _block_of(places[2], block, cache).counts
    store(sums.low[0], 0, small_integers(0))
    store(sums.high[0], 0, small_integers(0))
    for face in range(3):
        low = lanes.load_groups(a[face], b[face], c[face])
        high = lanes.load_groups(a[face + 3], b[face + 3], c[face + 3])
        low, high = excess(low, hand >> 8 * (face + 1)), excess(high, hand >> 8 * (face + 4))
        for others in range(only(face)):
            store(sums.low[only(face) + others], 0, load(sums.low[others], 0) + low)
            store(sums.high[only(face) + others], 0, load(sums.high[others], 0) + high)


@small_kernel
def shortfalls(
    places: Vector[int], hand: int, bonus: int, cache: RecipeCache, lack: Shortfalls
) -> None:
    """How a hand and some bonus dice, as one `word`, stand to each card.

    Each lane keeps the nearest of its own recipes, so lanes are compared only once.
    """
    wild, sums, cover = hand & 0xFF, scratch(_Sums), cache.covers[mix(bonus, 0) & _COVERS - 1]
    if cover.bonus != bonus:
        _list_sets(bonus, cover)
    unaided = nearest = small_integers(FAR)
    helpful = ways = small_integers(0)
    for block in range(max(places[0] & 15, places[1] & 15, places[2] & 15)):
        _sum_lacking(places, block, hand, cache, sums)
        needed = short = wanted = small_integers(0)
        for face in range(3):
            needed = needed | where_above(load(sums.low[only(face)], 0), 0, only(face), 0)
            needed = needed | where_above(load(sums.high[only(face)], 0), 0, only(face + 3), 0)
        every = load(sums.low[7], 0) + load(sums.high[7], 0)
        for index in range(cover.sets):
            faces = cover.faces[index, 0]
            part = load(sums.low[faces & 7], 0) + load(sums.high[faces >> 3 & 7], 0)
            gap = excess(part, cover.faces[index, 1] + wild)
            wanted = where_above(gap, short, faces, wanted)
            short = where_above(gap, short, gap, short)
        gap = excess(every, cover.dice + wild)
        wanted = where_above(gap, short, needed, wanted & needed)
        short = where_above(gap, short, gap, short)
        wanted = where_above(nearest, short, 0, helpful) | wanted
        helpful = where_above(short, nearest, helpful, wanted)
        ways = where_above(short, nearest, ways, where_above(nearest, short, 0, ways) + 1)
        nearest = where_above(nearest, short, short, nearest)
        unaided = where_above(unaided, every, every, unaided)
    fewest = lanes.group_least(nearest)
    store(lack.unaided, 0, lanes.group_least(unaided))
    store(lack.short, 0, fewest)
    store(lack.helpful, 0, lanes.group_union(where_above(nearest, fewest, 0, helpful)))
    store(lack.ways, 0, lanes.group_sum(where_above(nearest, fewest, 0, ways)))
