"""`solve`: value iteration over the kind of workroom and the dice in hand.

The workrooms that fit a card are found by making the engine's own moves. Two are of one *kind* if
the same values lead from them to the same kinds. They then take equally long to finish. That merges
a shape with its turns, and with many others too.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement, product
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from cubist_env import Deck, Rules, States
from cubist_env.formats.decks import Heights, Sculpture
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.structs import Floats, Ints
from cubist_env.packed import packed
from cubist_env.rules.options import as_rules
from cubist_env.seeds import derive_seeds

from .task import ALLOWED, MOST_DICE, deck_of, read_card, workroom_a

BARGAIN, DUD = 1.2, 0.8  # times a deck's median points a turn
FINISHED = 0  # the kind of a workroom that has the card's shape

_PRECISION = 1e-12
_BUILDS = np.flatnonzero(ALLOWED & [move.kind == "build" for move in MOVES])
_BUILT_FACES = np.array([MOVES[action].value for action in _BUILDS]) - 1
_AT_ONCE = 1024  # workrooms, since each build on one takes a whole state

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


class Workrooms(NamedTuple):
    keys: Ints  # of every workroom that fits, sorted
    kinds: Ints  # by place among the keys
    builds: Ints  # rows of a kind, a face from 0 to 5, and a kind that this can lead to
    empty: int  # the last kind

    def kinds_of(self, rooms: Any) -> Ints:
        """One that does not fit can only be abandoned, which is free, so it counts as empty."""
        keys = _keys(rooms)
        places = self.keys.searchsorted(keys) % len(self.keys)
        return np.where(self.keys[places] == keys, self.kinds[places], self.empty)


class _Stage(NamedTuple):
    """The workrooms of so many dice, and the builds on them."""

    keys: Ints
    before: Ints  # by build: a place among these keys
    faces: Ints
    after: Ints  # a place among the next stage's


def _keys(rooms: Any) -> Ints:
    words = np.ascontiguousarray(rooms["columns"]).view(np.int64)
    return np.bitwise_xor.reduce(derive_seeds(words, np.arange(words.shape[1])), axis=1)


def _build_on(start: States, rooms: Any, first: int) -> tuple[Ints, Ints, Any]:
    """Each build that keeps one of a run of workrooms fitting: its place, face and result."""
    run = rooms[first : first + _AT_ONCE]
    states = start[np.zeros(len(run), np.int64)]
    workroom_a(packed(states).fields)[:] = run
    rows, builds = states.action_mask("sensible")[:, _BUILDS].nonzero()
    after = states[rows].apply(_BUILDS[builds])
    return first + rows, _BUILT_FACES[builds], workroom_a(packed(after).fields).copy()


def _stages(card: Sculpture, rules: Rules) -> list[_Stage]:
    start = States.deal(1, seed=0, deck=deck_of(card), rules=rules)
    packed(start).fields["tray"][0, 1:7] = 1
    rooms, stages = workroom_a(packed(start).fields), []
    keys = _keys(rooms)
    for _ in range(card.dice):
        runs = [_build_on(start, rooms, first) for first in range(0, len(rooms), _AT_ONCE)]
        before, faces, built = map(np.concatenate, zip(*runs, strict=True))
        next_keys, firsts, after = np.unique(_keys(built), return_index=True, return_inverse=True)
        stages.append(_Stage(keys, before, faces, after))
        rooms, keys = built[firsts], next_keys
    none = np.zeros(0, np.int64)
    return [*stages, _Stage(keys, none, none, none)]


def list_workrooms(card: Sculpture, rules: Rules) -> Workrooms:
    stages = _stages(card, rules)[::-1]
    kinds, builds, count = [np.full(len(stages[0].keys), FINISHED)], [], 1
    for stage in stages[1:]:
        # A build as one number, so that those with one face and one kind of result merge.
        numbers = np.unique((stage.before * 6 + stage.faces) * count + kinds[-1][stage.after])
        before, ways = np.divmod(numbers, 6 * count)
        hashes = np.zeros(len(stage.keys), np.int64)
        np.bitwise_xor.at(hashes, before, derive_seeds(ways, 0))
        _, firsts, kind = np.unique(hashes, return_index=True, return_inverse=True)
        kept = firsts[kind[before]] == before
        builds.append(np.column_stack([count + kind[before[kept]], *np.divmod(ways[kept], count)]))
        kinds.append(count + kind)
        count += len(firsts)
    keys = np.concatenate([stage.keys for stage in stages])
    order = keys.argsort()
    return Workrooms(keys[order], np.concatenate(kinds)[order], np.concatenate(builds), count - 1)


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


class RatedCard(NamedTuple):
    card: Sculpture
    turns: float
    points_a_turn: float
    mark: str  # "bargain", "dud" or nothing


def rate_cards(deck: Deck, rules: Rules) -> list[RatedCard]:
    """The sculptures that are small enough to solve, the fastest scorer first."""
    turns = {card: solve(card, rules).turns for card in deck.sculptures if card.dice <= MOST_DICE}
    rates = {card: card.points / turns[card] for card in turns}
    usual = median(rates.values() or [0])

    def mark(rate: float) -> str:
        return "bargain" if rate > BARGAIN * usual else "dud" if rate < DUD * usual else ""

    ranked = sorted(rates, key=lambda card: -rates[card])
    return [RatedCard(card, turns[card], rates[card], mark(rates[card])) for card in ranked]
