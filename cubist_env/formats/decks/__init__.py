"""Decks: the cards as data, read from and written to TOML."""

from .cards import Artist, Heights, Museum, Sculpture
from .deck import SHIPPED, Deck

__all__ = ["SHIPPED", "Artist", "Deck", "Heights", "Museum", "Sculpture"]
