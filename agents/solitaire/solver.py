"""`solve`: value iteration over the kind of workroom and the dice in hand."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement, product
from typing import Any, NamedTuple

import numpy as np

from cubist_env import Deck, Rules
from cubist_env.formats.decks import Heights, Sculpture
from cubist_env.kernels.structs import Floats
from cubist_env.rules.options import as_rules

from .task import read_card
from .workrooms import FINISHED, Workrooms, list_workrooms

_PRECISION = 1e-12

# A hand is a sorted tuple of faces from 0 to 5: up to two stored dice, and then two rolled ones.
_BY_SIZE = [list(combinations_with_replacement(range(6), size)) for size in range(5)]
_HANDS = [hand for hands in _BY_SIZE for hand in hands]
_STORED = len(_BY_SIZE[0] + _BY_SIZE[1] + _BY_SIZE[2])

_FACE_CODES = 5 ** np.arange(6)
_HAND_OF = np.zeros(5**6, np.int64)  # by the count of each face, in base 5
_HAND_OF[[_FACE_CODES[list(hand)].sum() for hand in _HANDS]] = range(len(_HANDS))


def _trays(stored: tuple[int, ...], dice: int) -> Floats:
    """The chance of each hand, after a roll of so many dice beside those stored."""
    chances = np.zeros(len(_HANDS))
    for roll in product(range(6), repeat=dice):
        chances[_HAND_OF[_FACE_CODES[[*stored, *roll]].sum()]] += 1 / 6**dice
    return chances


_ROLLS = np.array([_trays(stored, 2) for stored in _HANDS[:_STORED]])

# By size, for each die of each hand: its face, and the place of the rest among the size below.
_FACES = [np.array(hands, np.int64).T for hands in _BY_SIZE]
_RESTS = [
    np.array([[_BY_SIZE[size - 1].index(h[:n] + h[n + 1 :]) for h in hands] for n in range(size)])
    for size, hands in enumerate(_BY_SIZE)
]


@dataclass(frozen=True)
class Solution:
    """What the best play achieves when one card is built alone.

    Attributes:
        turns: The mean number of turns that it takes, counting the one that completes the card.
    """

    turns: float


class Optimum(NamedTuple):
    """The turns that best play still needs, counting the present one, by hand and by kind."""

    workrooms: Workrooms
    before_roll: Floats
    after_roll: Floats

    def turns_left(self, rooms: Any, dice: Any, rolled: Any) -> Floats:
        """For some workrooms, each with a tray or a storeroom as a state holds it."""
        kinds, hands = self.workrooms.kinds_of(rooms), _HAND_OF[dice[:, 1:7] @ _FACE_CODES]
        waiting = self.before_roll[np.where(rolled, 0, hands), kinds]
        return np.where(rolled, self.after_roll[hands, kinds], waiting)


def solve(card: Sculpture | str, rules: Rules | None = None) -> Solution:
    """Work out the best play for one card, with one workroom, no artists and no bonus dice.

    The answer is exact, and is kept for later cards of the same shape.

    Args:
        card: One of a deck's `sculptures`, or the id of a standard card. It has at most 9 dice.
        rules: The rule options. The first roll is that of seat 0.

    Raises:
        CubistError: If there is no such card, or it has too many dice.
    """
    rules = as_rules(rules)
    best = optimum(read_card(card, Deck.standard()).shape, rules)
    first = _trays((), rules.first_roll[0]) @ best.after_roll[:, best.workrooms.empty]
    return Solution(float(first))


def optimum(shape: Heights, rules: Rules) -> Optimum:
    turned = (tuple(map(tuple, np.rot90(shape, turns).tolist())) for turns in range(4))
    return _optimum(min(turned), Rules(neighbours=rules.neighbours, mirrors=rules.mirrors))


@lru_cache(maxsize=128)
def _optimum(shape: Heights, rules: Rules) -> Optimum:
    workrooms = list_workrooms(Sculpture("card", shape, 0), rules)
    count = workrooms.empty + 1
    # A die may also be left unused, which keeps the kind. So every kind and face has a result.
    faces, kinds = np.divmod(np.arange(6 * count), count)
    ways = np.concatenate([workrooms.builds, np.column_stack([kinds, faces, kinds])])
    groups = ways[:, 1] * count + ways[:, 0]
    order = groups.argsort()
    results, starts = ways[order, 2], groups[order].searchsorted(np.arange(6 * count))

    before_roll = np.zeros((_STORED, count))
    while True:
        after_roll = _best_turn(before_roll, results, starts)
        earlier, before_roll = before_roll, _ROLLS @ after_roll
        if np.abs(before_roll - earlier).max() < _PRECISION:
            return Optimum(workrooms, before_roll, after_roll)


def _best_turn(before_roll: Floats, results: Any, starts: Any) -> Floats:
    """The turns left with each tray, from those of the next turn. Small trays come first."""
    turns, count = np.full((len(_HANDS), before_roll.shape[1]), np.inf), before_roll.shape[1]
    turns[:_STORED] = 1 + before_roll  # end
    turns[:, FINISHED] = 1  # complete
    first, smaller = 0, turns[:0]
    for size, hands in enumerate(_BY_SIZE):
        these = turns[first : first + len(hands)]
        if size:
            built = np.minimum.reduceat(smaller[:, results], starts, axis=1).reshape(-1, 6, count)
            np.minimum(these, built[_RESTS[size], _FACES[size]].min(axis=0), out=these)
        np.minimum(these, these[:, -1:], out=these)  # abandon
        first, smaller = first + len(hands), these
    return turns
