"""A deck and the rule options, as the record that kernels read."""

import hashlib
from functools import lru_cache
from typing import Any

import numpy as np

from ..errors import CubistError
from ..messages import quote
from ..rules.shapes import HEIGHT, ROW, cell_at
from ..rules.state import CARDS, EFFECTS, SIZE_CLASSES, Array
from .decks import Deck, Sculpture

NEIGHBOURS = ("all", "any")


def as_set(members: Any) -> int:
    """Card numbers or faces as the bits of an int64."""
    bits = sum({1 << int(member) for member in members})
    return bits - (bits >> 63 << 64)


def members_of(bits: int) -> list[int]:
    return [member for member in range(64) if int(bits) >> member & 1]


def check_rule_options(neighbours: object, mirrors: object) -> None:
    if not isinstance(neighbours, str) or neighbours not in NEIGHBOURS:
        raise CubistError(f"neighbours must be 'all' or 'any', not {quote(neighbours)}")
    if not isinstance(mirrors, bool | np.bool_):
        raise CubistError(f"mirrors must be True or False, not {quote(mirrors)}")


@lru_cache(maxsize=128)
def pack_deck(deck: Deck, neighbours: str, mirrors: bool) -> Array:
    """One row of bytes. It is shared between games, and nothing writes to it."""
    packed = np.zeros((1, CARDS.itemsize), np.uint8)
    cards = packed.view(CARDS)[0, 0]
    cards["any_neighbour"], cards["mirrors"] = neighbours == "any", mirrors
    cards["all_sculptures"] = as_set(range(len(deck.sculptures)))
    cards["all_artists"] = as_set(range(len(deck.artists)))
    for number, sculpture in enumerate(deck.sculptures):
        card = cards["sculptures"][number]
        _pack_sculpture(card, sculpture, neighbours, mirrors)
        cards["of_size"][np.clip(card["dice"] - 4, 0, SIZE_CLASSES - 1)] |= as_set([number])
    for number, artist in enumerate(deck.artists):
        effect = EFFECTS.index(artist.effect)
        cards["artists"][number] = effect, artist.cost, artist.value or artist.step
        cards["with_effect"][effect] |= as_set([number])
    for number, museum in enumerate(deck.museums):
        plan = _padded(museum.plan)
        cells, cornerstone = _layers(plan, 0, 0)[0], cell_at(*museum.cornerstone)
        cards["museums"][number] = plan.ravel(), cells, plan.sum(), cornerstone
        cards["museums_for"][museum.players] |= as_set([number])
    return packed


def _pack_sculpture(card: Any, sculpture: Sculpture, neighbours: str, mirrors: bool) -> None:
    shape = np.array(sculpture.shape)
    card["shape"], card["points"] = _padded(shape).ravel(), sculpture.points
    card["dice"], card["columns"] = shape.sum(), np.count_nonzero(shape)
    card["bonus_dice"] = len(sculpture.bonus)
    for die, faces in enumerate(sculpture.bonus):
        card["bonus"][die] = as_set(faces)
        card["bonus_faces"][die, np.array(faces) - 1] = 1
    digest = hashlib.blake2b(repr((sculpture.shape, neighbours, bool(mirrors))).encode()).digest()
    card["shape_key"] = int.from_bytes(digest[:8], "little", signed=True)

    sides = (shape, shape[::-1]) if mirrors else (shape,)
    turned = [np.rot90(side, turns) for side in sides for turns in range(4)]
    poses = {_padded(pose).tobytes(): pose for pose in turned}.values()
    index = 0
    for number, pose in enumerate(poses):
        card["poses"][number] = _layers(pose, 0, 0)
        for y, x in np.ndindex(pose.shape):
            card["placements"][:, index] = _layers(pose, x, y)
            card["placement_pose"][index], card["placement_slide"][index] = number, x + ROW * y
            index += 1
    card["placement_count"] = index


def _padded(heights: Any) -> Array:
    squares = np.zeros((4, 4), np.int8)
    squares[: len(heights), : len(heights[0])] = heights
    return squares


def _layers(heights: Array, x: int, y: int) -> list[int]:
    """By level, the cells of a height map that is slid so that its square X,Y lies at 0,0."""
    layers = [0] * HEIGHT
    for row, line in enumerate(heights.tolist()):
        for column, height in enumerate(line):
            if min(column - x, row - y) >= -1:
                for level in range(height):
                    layers[level] |= 1 << cell_at(column - x, row - y)
    return layers
