"""Rolls and draws as users write them: a pair of values, or a card's id."""

from itertools import combinations_with_replacement
from typing import Any, TypeAlias

import numpy as np

from ..errors import IllegalMove
from ..kernels.structs import Bytes, Floats, Ints
from ..messages import quote
from ..rules.chance import ROLL, SCULPTURE
from ..rules.transitions import MAX_OUTCOMES, list_outcomes
from .decks import Deck

Outcome: TypeAlias = tuple[int, int] | str

_ROLLS = {(a, b): 6 * (a - 1) + b - 1 for a, b in combinations_with_replacement(range(1, 7), 2)}


def name_outcome(deck: Deck, chance: int, outcome: int) -> Outcome:
    if chance == ROLL:
        a, b = divmod(outcome, 6)
        return min(a, b) + 1, max(a, b) + 1
    return (deck.sculptures if chance == SCULPTURE else deck.artists)[outcome].id


def next_outcomes(states: Bytes) -> tuple[Ints, Ints, Floats]:
    """For all that each row's next roll or draw can bring: the row, its number and its odds."""
    rows, outcomes = np.empty((2, len(states) * MAX_OUTCOMES), np.int64)
    length = list_outcomes(states, rows, outcomes, odds := np.empty(len(rows)))
    return rows[:length].copy(), outcomes[:length].copy(), odds[:length].copy()


def possible_outcomes(states: Bytes, deck: Deck, chance: int) -> list[tuple[Outcome, float]]:
    _, outcomes, odds = next_outcomes(states)
    names = [name_outcome(deck, chance, outcome) for outcome in outcomes.tolist()]
    return list(zip(names, odds.tolist(), strict=True))


def number_outcome(states: Bytes, deck: Deck, chance: int, given: Any) -> int:
    """The engine's number for an outcome that a caller dictates, which must be possible."""
    if chance == ROLL:
        pair = isinstance(given, list | tuple) and len(given) == 2
        if pair and all(type(die) is int or isinstance(die, np.integer) for die in given):
            roll = min(given), max(given)
            if roll in _ROLLS:
                return _ROLLS[roll]
        raise IllegalMove(f"a roll comes next, which is two values from 1 to 6, not {quote(given)}")
    cards = {name_outcome(deck, chance, card): card for card in next_outcomes(states)[1].tolist()}
    if isinstance(given, str) and given.strip().lower() in cards:
        return cards[given.strip().lower()]
    pile = "a sculpture" if chance == SCULPTURE else "an artist"
    raise IllegalMove(f"{pile} is drawn next, and {quote(given)} is not among those to come")
