"""Solitaire as a part of the game: its cards, its table and its moves.

It is played from seat 0 of a game for two, in which the other seat only ends its turns.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from cubist_env import CubistError, Deck
from cubist_env.checks import quote, suggest
from cubist_env.formats.decks import DeckLike, Sculpture, as_deck
from cubist_env.formats.decks.cards import MIN_ARTISTS, sculptures_needed
from cubist_env.formats.decks.reading import sculpture_shape
from cubist_env.formats.notation import MOVES

MOST_DICE = 9
MOST_TURNS = 100

# By action: whether solitaire has it.
ALLOWED = np.array(
    [
        move.kind == "end" or (move.kind in ("build", "abandon", "complete") and move.room == "A")
        for move in MOVES
    ]
)

CardsLike: TypeAlias = Sculpture | str | Iterable[Sculpture | str] | None


def read_card(card: Any, deck: Deck) -> Sculpture:
    """A card that can be solved, from itself or from its id in a deck."""
    if isinstance(card, str):
        by_id = {each.id: each for each in deck.sculptures}
        if (name := " ".join(card.lower().split())) not in by_id:
            hint = suggest(name, by_id)
            raise CubistError(f"the deck {quote(deck.name)} has no sculpture {quote(card)}{hint}")
        card = by_id[name]
    if not isinstance(card, Sculpture):
        raise CubistError(f"a card is a Sculpture or the id of one, not {quote(card)}")
    card = replace(card, shape=sculpture_shape(f"sculpture {quote(card.id)}, shape:", card.shape))
    if card.dice > MOST_DICE:
        raise CubistError(
            f"sculpture {quote(card.id)} has {card.dice} dice, and only cards of up to "
            f"{MOST_DICE} can be solved"
        )
    return card


def read_cards(cards: CardsLike, deck: DeckLike) -> list[Sculpture]:
    """One card or several, each once. None is all of the deck's."""
    deck = as_deck(deck)
    found: dict[str, Sculpture] = {}
    given: Any = deck.sculptures if cards is None else cards
    for each in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        card = read_card(each, deck)
        if found.setdefault(str(card.id), card) != card:
            raise CubistError(f"two different cards have the id {quote(card.id)}")
    if not found:
        raise CubistError("cards is empty: name at least one, or leave it out for the whole deck")
    return list(found.values())


def deck_of(card: Sculpture) -> Deck:
    """A deck whose sculptures are all this card, so that no other is ever on display."""
    standard = Deck.standard()
    names = (f"{card.id!s:.70} #{number + 1}" for number in range(sculptures_needed(2)))
    copies = [replace(card, id=name) for name in names]
    museum = next(each for each in standard.museums if each.players == 2)
    return Deck("solitaire", tuple(copies), standard.artists[:MIN_ARTISTS], (museum,))


def workroom_a(states: Any) -> Any:
    """The solitaire player's workroom in each of some state records, as a view."""
    return states["seats"]["rooms"][:, 0, 0]
