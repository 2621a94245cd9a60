"""Checks on the arguments that the game, the envs and the agents share."""

import operator
import os
import secrets
from collections.abc import Collection
from typing import Any, TypeAlias

from .errors import CubistError
from .formats.decks import Deck
from .formats.files import quote, suggest

DeckLike: TypeAlias = Deck | str | os.PathLike[str] | None

SEEDS = 1 << 63


def whole_number(name: str, value: Any, least: int, most: int | None = None) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        number = least - 1
    if isinstance(value, bool) or number < least or (most is not None and number > most):
        span = f"of {least} or more" if most is None else f"from {least:,} to {most:,}"
        raise CubistError(f"{name} must be a whole number {span}, not {quote(value)}")
    return number


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        listed, hint = " or ".join(map(repr, choices)), suggest(str(value), choices)
        raise CubistError(f"{name} must be {listed}, not {quote(value)}{hint}")
    return value


def as_seed(seed: Any) -> int:
    """A seed that fits the engine. None gives one that nobody can guess."""
    return secrets.randbelow(SEEDS) if seed is None else whole_number("seed", seed, 0) % SEEDS


def as_deck(deck: DeckLike) -> Deck:
    if isinstance(deck, Deck):
        return deck
    return Deck.standard() if deck is None else Deck.load(deck)
