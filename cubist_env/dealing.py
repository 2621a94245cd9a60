"""Rows for new games, with their table sizes and decks."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .arguments import whole_number
from .encoding.entries import deal_games
from .formats.decks import DeckLike, as_deck
from .formats.packing import variants_of
from .packed import Packed
from .rules.options import Rules
from .rules.state import SEATS, STATE
from .seeds import Seeds, row_seeds

Players: TypeAlias = int | Sequence[int]
Decks: TypeAlias = DeckLike | Sequence[DeckLike]

MAX_GAMES = 1 << 22


def several(value: Any) -> list[Any]:
    """A list, from one thing or from many."""
    listed = isinstance(value, Sequence) and not isinstance(value, str)
    return list(value) if (listed or getattr(value, "ndim", False)) and len(value) else [value]


def undealt(count: int, players: Players, deck: Decks, rules: Rules) -> Packed:
    """The rows take each table size with the first deck, then each with the next, and so on."""
    count = whole_number("the number of games", count, 1, MAX_GAMES)
    sizes = [whole_number("players", size, 2, SEATS) for size in several(players)]
    decks = [as_deck(each) for each in several(deck)]
    places = {each: place for place, each in enumerate(dict.fromkeys(decks))}
    for each in places:
        for size in set(sizes):
            each.check_players(size)
    variants = variants_of(*((each, rules) for each in places))
    games = Packed(np.zeros((count, STATE.itemsize), np.uint8), variants, max(sizes))
    games.fields["players"] = np.resize(sizes, count)
    games.fields["deck"] = np.resize(np.repeat([places[each] for each in decks], len(sizes)), count)
    return games


def dealt(count: int, players: Players, deck: Decks, rules: Rules, seed: Seeds) -> Packed:
    games = undealt(count, players, deck, rules)
    series = row_seeds(seed, len(games.rows))
    deal_games(games.states, games.variants.cards, games.rows, series, np.zeros_like(series), 0)
    return games
