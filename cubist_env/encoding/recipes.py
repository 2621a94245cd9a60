"""How far a workroom is from a card, values and all.

A *recipe* is a bag of dice that would finish the card, held as five bits of count for each face.
A workroom's recipes take microseconds to list, so each thread keeps a cache of recent ones.
"""

import threading

import numpy as np

from ..kernels.bits import count, has, lowest, members, mix, only
from ..kernels.jit import kernel, small_kernel
from ..kernels.lanes import LANES, added, integers, least, load, union, where_above
from ..kernels.memory import scratch, view, word
from ..kernels.structs import Bytes, Vector, field, layout
from ..rules.shapes import HEIGHT, beside, height_at, table_spots
from ..rules.state import (
    ARTIST_SLOTS,
    CHOOSES,
    GAINS,
    Cards,
    Room,
    SculptureCard,
    State,
)
from ..rules.workrooms import top_die

FAR = 9  # stands for this many dice or more, and for never

_CACHE_SIZE, _MAX_RECIPES = 1 << 14, 9 * LANES
_ONE_OF_EACH = sum(1 << 5 * face for face in range(6))
_CARRIES = 16 * _ONE_OF_EACH
_NEVER = 15 * 33  # thirty dice, to fill out the last lanes of an entry
_COUNTS_OF = np.array([sum(15 << 5 * f for f in range(6) if s >> f & 1) for s in range(64)])


class _Entry:
    """The recipes for one workroom and one card."""

    key: int = field("i8")
    length: int = field("i8")
    recipes: Vector[int] = field("i4", _MAX_RECIPES)


class _Stack:
    """A depth-first search over the values of new columns, a column at each depth."""

    bottoms: Vector[int] = field("i8", 8)  # by value: the cells whose bottom die shows it
    cells: Vector[int] = field("i8", 13)
    built: Vector[int] = field("i8", 13)
    values: Vector[int] = field("i8", 13)


class Hand:
    """By Hall's theorem, it is as short of a recipe as in the set of faces that it covers worst."""

    dice: int = field("i8")
    sets: int = field("i8")
    faces: Vector[int] = field("i8", 64)  # the sets worth trying, smallest first
    cover: Vector[int] = field("i8", 64)  # their bonus dice


_ENTRY, _STACK, HAND = layout(_Entry), layout(_Stack), layout(Hand)

_per_thread = threading.local()


def recipe_cache() -> Bytes:
    if not hasattr(_per_thread, "cache"):
        _per_thread.cache = np.zeros((_CACHE_SIZE, _ENTRY.itemsize), np.uint8)
    return _per_thread.cache


@small_kernel
def room_key(room: Room) -> int:
    key = 0
    for index in range(0, 8, 2):
        key ^= mix(mix(word(room.columns, index), index), word(room.columns, index + 1))
    return key


@kernel
def _add_recipe(entry: _Entry, recipe: int) -> None:
    for index in range(entry.length):
        if entry.recipes[index] == recipe:
            return
    entry.recipes[entry.length] = recipe
    entry.length += 1


@kernel
def _list_recipes(
    room: Room, pose: Vector[int], slide: int, any_neighbour: int, entry: _Entry
) -> None:
    """Try every value for each new column of one placement, working outward from the old ones."""
    stack = scratch(_STACK)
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
    while depth >= 0 and entry.length < _MAX_RECIPES:
        if depth == columns:
            _add_recipe(entry, recipe)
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


@kernel
def _fill_entry(room: Room, card: SculptureCard, any_neighbour: int, entry: _Entry) -> None:
    entry.length = 0
    for index in range(card.placement_count if room.dice else 1):
        outside = 0
        for level in range(HEIGHT):
            outside |= room.layers[level] & ~card.placements[level, index]
        if outside == 0:
            pose, slide = card.poses[card.placement_pose[index]], card.placement_slide[index]
            _list_recipes(room, pose, slide, any_neighbour, entry)
    for index in range(entry.length, entry.length + -entry.length % LANES):
        entry.recipes[index] = _NEVER


@kernel
def read_hand(state: State, cards: Cards, seat: int, hand: Hand) -> None:
    """The dice that a seat has for building. An artist that gives a die counts as that die."""
    player = state.seats[seat]
    moving = seat == state.current
    hand.dice = wild = 0
    for value in range(1, 7):
        dice = player.storeroom[value] + moving * (state.tray[value] + (state.lifted == value))
        hand.dice += min(dice, 11) << 5 * (value - 1)
    for slot in range(ARTIST_SLOTS):
        if state.artists[slot].bidder == seat or (moving and slot == state.pending):
            card = cards.artists[state.artists[slot].card]
            wild += card.effect == CHOOSES
            if card.effect == GAINS:
                hand.dice += only(5 * (card.amount - 1))
    uncovered = only(63)
    for die in range(player.bonus_dice):
        for faces in members(uncovered):
            uncovered |= only(faces & ~(player.bonus[die] >> 1))
    hand.sets = 0
    for faces in members(uncovered):
        cover = wild
        for die in range(player.bonus_dice):
            cover += faces & player.bonus[die] >> 1 != 0
        hand.faces[hand.sets], hand.cover[hand.sets] = _COUNTS_OF[faces], cover
        hand.sets += 1


@kernel
def shortfall(
    room: Room, key: int, card: SculptureCard, any_neighbour: int, hand: Hand, cache: Bytes
) -> tuple[int, int, int, int]:
    """How a hand stands to a card that the workroom fits. `key` is the workroom's.

    Gives the dice still lacking without bonus dice, those lacking with them, the number of faces
    that would make that one fewer, and the number of recipes that are so near.
    """
    key = mix(key, card.shape_key)
    entry = view(cache[key & _CACHE_SIZE - 1], _ENTRY)
    if entry.key != key:
        entry.key = key
        _fill_entry(room, card, any_neighbour, entry)

    unaided = short = FAR
    helpful = ways = 0
    for first in range(0, entry.length, LANES):
        rest = (load(entry.recipes, first) | _CARRIES) - hand.dice
        lacking = rest & (rest & _CARRIES) - ((rest & _CARRIES) >> 4)
        unaided = min(unaided, least(lacking * _ONE_OF_EACH >> 25 & 31))
        worst = wanted = integers(0)
        for index in range(hand.sets):
            part = lacking & hand.faces[index]
            gap = (part * _ONE_OF_EACH >> 25 & 31) - hand.cover[index]
            wanted = where_above(gap, worst, part, wanted)
            worst = where_above(gap, worst, gap, worst)
        if least(worst) < short:
            short, helpful, ways = least(worst), 0, 0
        helpful |= union(where_above(worst, short, 0, wanted))
        ways += added(where_above(worst, short, 0, 1))
    return unaided, short, count(helpful + 15 * _ONE_OF_EACH & _CARRIES), ways
