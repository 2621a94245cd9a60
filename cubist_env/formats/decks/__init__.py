"""Decks: the cards as data, read from and written to TOML."""

from .cards import Artist, Heights, Museum, Sculpture
from .deck import SHIPPED, Deck, DeckLike, as_deck

__all__ = ["SHIPPED", "Artist", "Deck", "DeckLike", "Heights", "Museum", "Sculpture", "as_deck"]
