"""Solitaire as a part of the game: its cards, its table and its moves.

It is played from seat 0 of a game for two, in which the other seat only ends its turns.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from cubist_env import CubistError, Deck
from cubist_env.formats.decks import Sculpture, fields
from cubist_env.formats.decks.cards import MIN_ARTISTS, sculptures_needed
from cubist_env.formats.notation import MOVES
from cubist_env.messages import quote, suggest

MOST_DICE = 9

BUILDS = np.array([move.kind == "build" and move.room == "A" for move in MOVES])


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
    try:
        card = replace(card, shape=fields.shape(card.shape))
    except CubistError as error:
        raise CubistError(f"sculpture {quote(card.id)}, shape: {error}") from None
    if card.dice > MOST_DICE:
        raise CubistError(
            f"sculpture {quote(card.id)} has {card.dice} dice, and only cards of up to "
            f"{MOST_DICE} can be solved"
        )
    return card


def deck_of(card: Sculpture) -> Deck:
    """A deck whose sculptures are all this card, so that no other is ever on display."""
    standard = Deck.standard()
    copies = [replace(card, id=f"copy-{number}") for number in range(sculptures_needed(2))]
    museum = next(each for each in standard.museums if each.players == 2)
    return Deck("solitaire", tuple(copies), standard.artists[:MIN_ARTISTS], (museum,))


def workroom_a(states: Any) -> Any:
    """The solitaire player's workroom in each of some state records, as a view."""
    return states["seats"]["rooms"][:, 0, 0]
