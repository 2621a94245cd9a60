"""A deck and the rule options, as the record that kernels read."""

from functools import cached_property, lru_cache
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from ..kernels.structs import Bytes, Codes, Ints
from ..rules.options import ALWAYS_WRITTEN, OPTIONS, Rules
from ..rules.shapes import HEIGHT, ROW, cell_at
from ..rules.state import CARDS, EFFECTS, SIZE_CLASSES
from ..seeds import hash_seed
from .decks import Deck, Sculpture


def as_set(members: Any) -> int:
    """Card numbers or faces as the bits of an int64."""
    bits = sum({1 << int(member) for member in members})
    return bits - (bits >> 63 << 64)


@lru_cache(maxsize=1024)  # a pile seldom changes
def members_of(bits: int) -> tuple[int, ...]:
    return (*(member for member, bit in enumerate(f"{int(bits) % 2**64:b}"[::-1]) if bit == "1"),)


class Variant(NamedTuple):
    deck: Deck
    rules: Rules


class Variants:
    """The decks and rules of some positions. A state's `deck` is its place among them."""

    def __init__(self, listed: tuple[Variant, ...]) -> None:
        self.listed = listed
        self._packs = [_pack_of(each) for each in listed]
        packs = self._packs or [np.zeros((0, CARDS.itemsize), np.uint8)]
        self.cards: Bytes = np.concatenate(packs) if len(packs) > 1 else packs[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return variants_of, tuple(map(tuple, self.listed))

    @cached_property
    def names(self) -> list[str]:
        """For each, text that no other has. The keys of positions hash it."""
        names = []
        for deck, rules in self.listed:
            options = rules.to_dict()
            first = [options.pop(name) for name in ALWAYS_WRITTEN]
            names.append(f"{deck.label} {(*first, *options.items())}")
        return names

    @cached_property
    def keys(self) -> Ints:
        return np.array([hash_seed(name) for name in self.names], np.int64)

    def joined(self, other: "Variants") -> tuple["Variants", Ints]:
        """These and then any more of the other's, and the new place of each of the other's."""
        if other is self:
            return self, np.arange(len(self.listed))
        places = {each: at for at, each in enumerate(dict.fromkeys(self.listed + other.listed))}
        both = self if len(places) == len(self.listed) else variants_of(*places)
        return both, np.array([places[each] for each in other.listed], np.int64)


@lru_cache(maxsize=16)
def variants_of(*listed: tuple[Deck, Rules]) -> Variants:
    return Variants(tuple(map(Variant._make, listed)))


_IN_USE: WeakValueDictionary[Variant, Bytes] = WeakValueDictionary()


def _pack_of(variant: Variant) -> Bytes:
    """Packing is slow, so a deck in use is never packed again, however many there are."""
    if (pack := _IN_USE.get(variant)) is None:
        pack = _IN_USE[variant] = pack_deck(*variant)
    return pack


@lru_cache(maxsize=128)
def pack_deck(deck: Deck, rules: Rules) -> Bytes:
    """One row of bytes. It is shared between games, and nothing writes to it."""
    packed = np.zeros((1, CARDS.itemsize), np.uint8)
    cards = packed.view(CARDS)[0, 0]
    for name, option in OPTIONS.items():
        cards[option.kernel_field or name] = option.for_kernels(getattr(rules, name))
    cards["all_sculptures"] = as_set(range(len(deck.sculptures)))
    cards["all_artists"] = as_set(range(len(deck.artists)))
    for number, sculpture in enumerate(deck.sculptures):
        card = cards["sculptures"][number]
        _pack_sculpture(card, sculpture, rules)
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


def _pack_sculpture(card: Any, sculpture: Sculpture, rules: Rules) -> None:
    shape = np.array(sculpture.shape)
    card["shape"], card["points"] = _padded(shape).ravel(), sculpture.points
    card["dice"], card["columns"] = shape.sum(), np.count_nonzero(shape)
    card["bonus_dice"] = len(sculpture.bonus)
    for die, faces in enumerate(sculpture.bonus):
        card["bonus"][die] = as_set(faces)
        card["bonus_faces"][die, np.array(faces) - 1] = 1
    card["shape_key"] = hash_seed(sculpture.shape, rules.neighbours, rules.mirrors)

    sides = (shape, shape[::-1]) if rules.mirrors else (shape,)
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


def _padded(heights: Any) -> Codes:
    squares = np.zeros((4, 4), np.int8)
    squares[: len(heights), : len(heights[0])] = heights
    return squares


def _layers(heights: Codes, x: int, y: int) -> list[int]:
    """By level, the cells of a height map that is slid so that its square X,Y lies at 0,0."""
    layers = [0] * HEIGHT
    for row, line in enumerate(heights.tolist()):
        for column, height in enumerate(line):
            if min(column - x, row - y) >= -1:
                for level in range(height):
                    layers[level] |= 1 << cell_at(column - x, row - y)
    return layers
