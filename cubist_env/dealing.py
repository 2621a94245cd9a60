"""Rows for new games, with their table sizes and decks."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .checks import CubistError, whole_number
from .formats.decks import DeckLike, as_deck
from .formats.packing import variants_of
from .packed import Packed, deal_games
from .rules.options import Rules
from .rules.state import SEATS, STATE
from .seeds import Seeds, row_seeds

Players: TypeAlias = int | Sequence[int]
Decks: TypeAlias = DeckLike | Sequence[DeckLike]

MAX_GAMES = 1 << 22
_SURE_TO_FIT = 1 << 26  # bytes


def several(value: Any) -> list[Any]:
    """A list, from one thing or from many."""
    listed = isinstance(value, Sequence) and not isinstance(value, str)
    return list(value) if (listed or getattr(value, "ndim", False)) and len(value) else [value]


def game_count(count: int) -> int:
    return whole_number("the number of games", count, 1, MAX_GAMES)


def require_memory(count: int, bytes_a_row: int) -> None:
    """Refuse so many rows of this size if they would not fit."""
    if (needed := count * bytes_a_row) > _SURE_TO_FIT:
        import psutil

        if needed > (free := psutil.virtual_memory().available):
            raise CubistError(
                f"{count:,} games need about {needed / 1e9:,.1f} GB of memory, and "
                f"{free / 1e9:,.1f} GB is free: use {free // bytes_a_row:,} games at most"
            )


def require_rows(count: int, players: Players, deck: Decks) -> None:
    """A row keeps its table size and deck, so a pairing that gets no row is never played."""
    sizes, decks = several(players), several(deck)
    if len(sizes) * len(decks) <= count:
        return
    sizes = [whole_number("players", size, 2, SEATS) for size in sizes]
    pairings = [(each, size) for each in map(as_deck, decks) for size in sizes]
    wanted, played = dict.fromkeys(pairings), set(pairings[:count])
    if unplayed := [pairing for pairing in wanted if pairing not in played]:
        first, size = unplayed[0]
        raise CubistError(
            f"{len(unplayed):,} of the {len(wanted):,} pairings of deck and table size would never "
            f"be played, such as {first.label} with {size} players, since each row keeps one. "
            f"Playing them all takes a batch of {len(pairings):,} games, not {count:,}."
        )


def undealt(count: int, players: Players, deck: Decks, rules: Rules) -> Packed:
    """The rows take each table size with the first deck, then each with the next, and so on."""
    count = game_count(count)
    require_memory(count, 2 * STATE.itemsize)  # whoever deals them also keeps a copy
    sizes = [whole_number("players", size, 2, SEATS) for size in several(players)]
    decks = [as_deck(each) for each in several(deck)]
    places = {each: place for place, each in enumerate(dict.fromkeys(decks))}
    for each in places:
        for size in set(sizes):
            each.check_players(size)
    variants = variants_of(*((each, rules) for each in places))
    games = Packed(np.zeros((count, STATE.itemsize), np.uint8), variants, max(sizes))
    laps, size_places = np.divmod(games.rows, len(sizes))
    games.fields["players"] = np.array(sizes)[size_places]
    games.fields["deck"] = np.array([places[each] for each in decks])[laps % len(decks)]
    return games


def dealt(count: int, players: Players, deck: Decks, rules: Rules, seed: Seeds) -> Packed:
    games = undealt(count, players, deck, rules)
    require_rows(len(games.rows), players, deck)
    series = row_seeds(seed, len(games.rows))
    deal_games(games.states, games.variants.cards, games.rows, series, np.zeros_like(series), 0)
    return games
