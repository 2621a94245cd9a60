"""Rolls and draws as users write them: a pair of values, or a card's id."""

from itertools import combinations_with_replacement
from typing import Any, TypeAlias

import numpy as np

from ..errors import IllegalMove
from ..messages import quote
from ..rules.chance import ROLL, SCULPTURE
from ..rules.state import STATE, Array
from .decks import Deck
from .packing import members_of

Outcome: TypeAlias = tuple[int, int] | str

_ROLLS = {(a, b): 6 * (a - 1) + b - 1 for a, b in combinations_with_replacement(range(1, 7), 2)}
_ROLL_CHANCES = [(roll, (1 if roll[0] == roll[1] else 2) / 36) for roll in _ROLLS]


def name_outcome(deck: Deck, chance: int, outcome: int) -> Outcome:
    if chance == ROLL:
        a, b = divmod(outcome, 6)
        return min(a, b) + 1, max(a, b) + 1
    return (deck.sculptures if chance == SCULPTURE else deck.artists)[outcome].id


def _cards_to_come(states: Array, deck: Deck, chance: int) -> dict[Outcome, int]:
    state = states.view(STATE)[0, 0]
    artists = state["artist_pile"] or state["artist_discard"]
    pile = members_of(state["sculpture_pile"] if chance == SCULPTURE else artists)
    return {name_outcome(deck, chance, card): card for card in pile}


def possible_outcomes(states: Array, deck: Deck, chance: int) -> list[tuple[Outcome, float]]:
    if chance == ROLL:
        return list(_ROLL_CHANCES)
    cards = _cards_to_come(states, deck, chance)
    return [(card, 1 / len(cards)) for card in cards]


def number_outcome(states: Array, deck: Deck, chance: int, given: Any) -> int:
    """The engine's number for an outcome that a caller dictates, which must be possible."""
    if chance == ROLL:
        pair = isinstance(given, list | tuple) and len(given) == 2
        if pair and all(type(die) is int or isinstance(die, np.integer) for die in given):
            roll = min(given), max(given)
            if roll in _ROLLS:
                return _ROLLS[roll]
        raise IllegalMove(f"a roll comes next, which is two values from 1 to 6, not {quote(given)}")
    cards = _cards_to_come(states, deck, chance)
    if isinstance(given, str) and given.strip().lower() in cards:
        return cards[given.strip().lower()]
    pile = "a sculpture" if chance == SCULPTURE else "an artist"
    raise IllegalMove(f"{pile} is drawn next, and {quote(given)} is not among those to come")
