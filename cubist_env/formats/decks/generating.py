"""Random decks: plausible ones to train on, and wild ones to test the rules with."""

from collections.abc import Callable, Container
from dataclasses import replace
from itertools import count
from random import Random
from zlib import crc32

from ...rules.state import EFFECTS, MAX_CARDS
from .cards import (
    MAX_POINTS,
    MAX_SCULPTURE_DICE,
    MIN_ARTISTS,
    PLAYER_COUNTS,
    SIDE,
    Artist,
    Heights,
    Museum,
    Piles,
    Sculpture,
    adjacent,
    columns,
    count_dice,
    map_rows,
    sculptures_needed,
    to_heights,
)

_PAINTERS = {
    "gain": "Kazimir Malevich",
    "choose": "Franz Marc",
    "remove": "Juan Gris",
    "move": "Jules Pascin",
    "adjust": "Lyubov Popova",
    "copy": "Olga Rozanova",
}
_TRIES = 20
_FEWEST_SCULPTURES = sculptures_needed(max(PLAYER_COUNTS))


def plausible_cards(rng: Random, allowed: Callable[[Heights], bool] = bool) -> Piles:
    """Cards that a designer might draw. Each deck has a taste of its own in size and reward."""
    size, stacking = rng.uniform(4.3, 6.5), rng.uniform(0.15, 0.55)
    base, slope = rng.uniform(1.5, 4.0), rng.uniform(0.8, 2.0)
    generosity, looseness = rng.uniform(0.6, 1.7), rng.uniform(1.3, 3.5)
    sculptures = []
    for number in range(rng.randint(_FEWEST_SCULPTURES, 32)):
        dice = _near(rng, size, 1.2, 3 if rng.random() < 0.2 else 4, 9)
        shape = _allowed_shape(rng, dice, stacking, allowed)
        dice = count_dice(shape)
        # A stacked die has one value that fits, where a die on the table has up to two.
        difficulty = dice - 4 + 0.3 * (dice - len(columns(shape)))
        points = _near(rng, base + slope * difficulty, 0.8, 1, 16)
        bonus = _near(rng, generosity + 0.25 * difficulty, 0.45, 0, 2)
        faces = [
            6 if rng.random() < 0.12 else _near(rng, looseness, 0.8, 1, 5) for _ in range(bonus)
        ]
        sculptures.append(Sculpture(f"sculpture-{number:02}", shape, points, _bonus(rng, faces)))

    mix, price = [rng.uniform(0.2, 1) for _ in EFFECTS], rng.uniform(1.6, 2.7)
    artists = [
        _artist(rng, number, effect, _near(rng, price, 0.5, 1, 4), rng.choice((1, 1, 2, 2, 3)))
        for number, effect in enumerate(rng.choices(EFFECTS, mix, k=rng.randint(12, 32)))
    ]
    grandeur = rng.uniform(1, 5.5)
    museums = [
        _museum(rng, f"{players}-{number}", players, _near(rng, grandeur + 2 * players, 1, 4, 18))
        for players in PLAYER_COUNTS
        for number in range(rng.randint(1, 4))
    ]
    return tuple(sculptures), tuple(artists), tuple(museums)


def wild_cards(rng: Random) -> Piles:
    """Anything that the rules allow at every table size, with the extremes made common."""
    largest = rng.choice((1, 2, 4, 6, MAX_SCULPTURE_DICE, MAX_SCULPTURE_DICE))
    sculptures = []
    for number in range(_extreme(rng, _FEWEST_SCULPTURES, MAX_CARDS)):
        dice = _extreme(rng, 1, largest)
        faces = [rng.randint(1, 6) for _ in range(rng.randint(0, min(2, dice)))]
        shape, points = _grow(rng, dice, rng.random()), _extreme(rng, 0, MAX_POINTS)
        sculptures.append(Sculpture(f"sculpture-{number:02}", shape, points, _bonus(rng, faces)))

    effects = rng.choice((EFFECTS, rng.sample(EFFECTS, rng.randint(1, len(EFFECTS)))))
    artists = [
        _artist(rng, number, rng.choice(effects), rng.randint(1, 4), rng.randint(1, 5))
        for number in range(_extreme(rng, MIN_ARTISTS, MAX_CARDS))
    ]
    grandest = rng.choice((2, 5, 12, SIDE**3))
    extra = rng.choices(PLAYER_COUNTS, k=_extreme(rng, 0, MAX_CARDS - len(PLAYER_COUNTS)))
    museums = [
        _off_centre(rng, _museum(rng, f"{number:02}", players, _extreme(rng, 2, grandest)))
        for number, players in enumerate([*PLAYER_COUNTS, *extra])
    ]
    return tuple(sculptures), tuple(artists), tuple(museums)


def _near(rng: Random, mean: float, spread: float, low: int, high: int) -> int:
    return min(max(round(rng.gauss(mean, spread)), low), high)


def _extreme(rng: Random, low: int, high: int) -> int:
    return rng.choice((low, high)) if rng.random() < 0.4 else rng.randint(low, high)


def _grow(rng: Random, dice: int, stacking: float) -> Heights:
    """A shape built die by die, each on a column with chance `stacking`, else beside one."""
    built = {(0, 0): 1}
    for _ in range(dice - 1):
        xs, ys = zip(*built, strict=True)
        across = range(max(xs) - SIDE + 1, min(xs) + SIDE)
        down = range(max(ys) - SIDE + 1, min(ys) + SIDE)
        tops = [cell for cell, height in built.items() if height < SIDE]
        edge = [
            (x, y)
            for cell in built
            for x, y in adjacent(cell)
            if (x, y) not in built and x in across and y in down
        ]
        cell = rng.choice((tops or edge) if rng.random() < stacking else (edge or tops))
        built[cell] = built.get(cell, 0) + 1
    return to_heights(built)


def _allowed_shape(
    rng: Random, dice: int, stacking: float, allowed: Callable[[Heights], bool]
) -> Heights:
    """A small size has few shapes, and perhaps none that is allowed: then it takes a die more."""
    shapes = (_grow(rng, dice + tries // _TRIES, stacking) for tries in count())
    return next(filter(allowed, shapes))


def _bonus(rng: Random, face_counts: list[int]) -> tuple[tuple[int, ...], ...]:
    return tuple(tuple(rng.sample(range(1, 7), count)) for count in face_counts)


def _artist(rng: Random, number: int, effect: str, cost: int, step: int) -> Artist:
    value = rng.randint(1, 6) if effect == "gain" else 0
    step = step if effect == "adjust" else 0
    return Artist(f"{effect}-{number:02}", _PAINTERS[effect], cost, effect, value, step)


def _museum(rng: Random, tag: str, players: int, dice: int) -> Museum:
    plan = _grow(rng, dice, rng.uniform(0.05, 0.5))
    return Museum(f"museum-{tag}", players, plan, rng.choice(list(columns(plan))))


def _off_centre(rng: Random, museum: Museum) -> Museum:
    """A plan may have empty rows above it and empty columns to its left."""
    right = rng.randint(0, SIDE - len(museum.plan[0]))
    down = rng.randint(0, SIDE - len(museum.plan))
    moved = {(x + right, y + down): height for (x, y), height in columns(museum.plan).items()}
    x, y = museum.cornerstone
    return replace(museum, plan=to_heights(moved, shift=False), cornerstone=(x + right, y + down))


def canonical(shape: Heights) -> Heights:
    """The same for a shape however it is turned or mirrored."""
    views = []
    for _ in range(4):
        shape = tuple(zip(*shape[::-1], strict=True))
        views += [shape, shape[::-1]]
    return min(views)


def is_held_out(shape: Heights, trained_on: Container[Heights]) -> bool:
    """Set aside for tests: a third of all shapes, chosen by a hash, less some canonical ones."""
    shape = canonical(shape)
    return crc32("/".join(map_rows(shape)).encode()) % 3 == 0 and shape not in trained_on
