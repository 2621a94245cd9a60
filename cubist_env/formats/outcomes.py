"""Rolls and draws as users write them: a sorted tuple of values, or a card's id."""

from typing import Any, TypeAlias

import numpy as np

from ..checks import IllegalMove, quote
from ..kernels.structs import Bytes, Floats, Ints
from ..rules.chance import ROLL, SCULPTURE, name_roll, number_roll
from ..rules.transitions import MAX_OUTCOMES, list_outcomes
from .decks import Deck

Outcome: TypeAlias = tuple[int, ...] | str

_VALUES = ("", "one value", "two values", "three values")


def name_outcome(deck: Deck, chance: int, outcome: int) -> Outcome:
    if chance == ROLL:
        return name_roll(outcome)
    return (deck.sculptures if chance == SCULPTURE else deck.artists)[outcome].id


def next_outcomes(states: Bytes, decks: Bytes) -> tuple[Ints, Ints, Floats]:
    """For all that each row's next roll or draw can bring: the row, its number and its odds."""
    rows, outcomes = np.empty((2, len(states) * MAX_OUTCOMES), np.int64)
    length = list_outcomes(states, decks, rows, outcomes, odds := np.empty(len(rows)))
    return rows[:length].copy(), outcomes[:length].copy(), odds[:length].copy()


def possible_outcomes(
    states: Bytes, decks: Bytes, deck: Deck, chance: int
) -> list[tuple[Outcome, float]]:
    _, outcomes, odds = next_outcomes(states, decks)
    names = [name_outcome(deck, chance, outcome) for outcome in outcomes.tolist()]
    return list(zip(names, odds.tolist(), strict=True))


def given_roll(given: Any, seeded: int) -> int:
    """The engine's number for a roll that a caller dictates in place of the seed's."""
    dice = len(name_roll(seeded))
    is_listed = isinstance(given, list | tuple) and len(given) == dice
    if is_listed and all(
        (type(v) is int or isinstance(v, np.integer)) and 0 < v < 7 for v in given
    ):
        return number_roll(given)
    raise IllegalMove(
        f"a roll comes next, which is {_VALUES[dice]} from 1 to 6, not {quote(given)}"
    )


def given_card(given: Any, states: Bytes, decks: Bytes, deck: Deck, chance: int) -> int:
    """The same for a card, which must be among those to come."""
    to_come = next_outcomes(states, decks)[1].tolist()
    cards = {name_outcome(deck, chance, card): card for card in to_come}
    if isinstance(given, str) and given.strip().lower() in cards:
        return cards[given.strip().lower()]
    pile = "a sculpture" if chance == SCULPTURE else "an artist"
    raise IllegalMove(f"{pile} is drawn next, and {quote(given)} is not among those to come")
