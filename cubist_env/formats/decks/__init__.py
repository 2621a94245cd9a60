"""Decks: the cards as data, read from and written to TOML."""

from .cards import EFFECTS, Artist, Heights, Museum, Sculpture
from .deck import SHIPPED, Deck

__all__ = ["EFFECTS", "SHIPPED", "Artist", "Deck", "Heights", "Museum", "Sculpture"]
