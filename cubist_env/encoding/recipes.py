"""How far a workroom is from a card, values and all.

A *recipe* is a bag of dice that would finish the card, held as five bits of count for each face.
A workroom's recipes take microseconds to list, so each thread keeps a book of recent ones.
"""

import threading

import numpy as np

from ..kernels.bits import count, has, lowest, members, mix, only
from ..kernels.jit import kernel, small_kernel
from ..kernels.lanes import LANES, added, integers, least, load, union, where_above
from ..kernels.memory import scratch, view, word
from ..rules.shapes import HEIGHT, beside, height_at, table_spots
from ..rules.state import (
    ARTIST_SLOTS,
    CHOOSES,
    GAINS,
    Array,
    Cards,
    Player,
    Room,
    State,
    untyped_layout,
)
from ..rules.workrooms import top_die

FAR = 9  # stands for this many dice or more, and for never

_PAGES, _PAGE_LENGTH = 1 << 14, 9 * LANES
_PAGE = untyped_layout(key="i8", length="i8", recipes=("i4", _PAGE_LENGTH))
_ONE_OF_EACH = sum(1 << 5 * face for face in range(6))
_CARRIES = 16 * _ONE_OF_EACH
_NEVER = 15 * 33  # thirty dice, to fill out the last lanes of a page
_COUNTS_OF = np.array([sum(15 << 5 * f for f in range(6) if s >> f & 1) for s in range(64)])

_WALK = untyped_layout(bottoms=("i8", 8), cells=("i8", 13), built=("i8", 13), values=("i8", 13))

# By Hall's theorem, a hand is as short of a recipe as it is in the set of faces that it covers
# worst. `faces` lists the sets worth trying, smallest first, and `cover` their bonus dice.
HAND = untyped_layout(dice="i8", sets="i8", faces=("i8", 64), cover=("i8", 64))

_books = threading.local()


def recipe_cache() -> Array:
    if not hasattr(_books, "book"):
        _books.book = np.zeros((_PAGES, _PAGE.itemsize), np.uint8)
    return _books.book


@small_kernel
def room_key(room: Room) -> int:
    key = 0
    for index in range(0, 8, 2):
        key ^= mix(mix(word(room.columns, index), index), word(room.columns, index + 1))
    return key


@kernel
def _note(page: Array, recipe: int) -> None:
    for index in range(page.length):
        if page.recipes[index] == recipe:
            return
    page.recipes[page.length] = recipe
    page.length += 1


@kernel
def _list_recipes(room: Room, pose: Array, slide: int, any_neighbour: int, page: Array) -> None:
    """Try every value for each new column of one placement, working outward from the old ones."""
    walk = scratch(_WALK)
    recipe = 0
    for cell in members(room.layers[0]):
        dice = height_at(pose, cell + slide) - height_at(room.layers, cell)
        recipe += dice << 5 * (top_die(room, cell) - 1)
    for value in range(8):
        walk.bottoms[value] = room.bottoms[value] << slide
    columns, built = 0, room.layers[0] << slide
    while built != pose[0]:
        walk.built[columns] = built
        walk.cells[columns] = lowest((beside(built) if built else -1) & pose[0] & ~built)
        built |= only(walk.cells[columns])
        columns += 1

    depth = walk.values[0] = 0
    while depth >= 0 and page.length < _PAGE_LENGTH:
        if depth == columns:
            _note(page, recipe)
            depth -= 1
            continue
        cell, built, value = walk.cells[depth], walk.built[depth], walk.values[depth]
        if value:
            walk.bottoms[value] &= ~only(cell)
            recipe -= height_at(pose, cell) << 5 * (value - 1)
        value += 1
        while value <= 6 and built:
            suited = walk.bottoms[value - 1] | walk.bottoms[value + 1]
            if has(table_spots(built, suited, any_neighbour), cell):
                break
            value += 1
        if value > 6:
            depth -= 1
            continue
        walk.bottoms[value] |= only(cell)
        recipe += height_at(pose, cell) << 5 * (value - 1)
        walk.values[depth], walk.values[depth + 1] = value, 0
        depth += 1


@kernel
def _write_page(room: Room, card: Cards, any_neighbour: int, page: Array) -> None:
    page.length = 0
    for index in range(card.placement_count if room.dice else 1):
        outside = 0
        for level in range(HEIGHT):
            outside |= room.layers[level] & ~card.placements[level, index]
        if outside == 0:
            pose, slide = card.poses[card.placement_pose[index]], card.placement_slide[index]
            _list_recipes(room, pose, slide, any_neighbour, page)
    for index in range(page.length, page.length + -page.length % LANES):
        page.recipes[index] = _NEVER


@kernel
def read_hand(state: State, cards: Cards, seat: int, hand: Array) -> None:
    """The dice that a seat has for building. An artist that gives a die counts as that die."""
    player: Player = state.seats[seat]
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
    room: Room, key: int, card: Cards, any_neighbour: int, hand: Array, book: Array
) -> tuple[int, int, int, int]:
    """How a hand stands to a card that the workroom fits. `key` is the workroom's.

    Gives the dice still lacking without bonus dice, those lacking with them, the number of faces
    that would make that one fewer, and the number of recipes that are so near.
    """
    key = mix(key, card.shape_key)
    page = view(book[key & _PAGES - 1], _PAGE)
    if page.key != key:
        page.key = key
        _write_page(room, card, any_neighbour, page)

    unaided = short = FAR
    helpful = ways = 0
    for first in range(0, page.length, LANES):
        rest = (load(page.recipes, first) | _CARRIES) - hand.dice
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
