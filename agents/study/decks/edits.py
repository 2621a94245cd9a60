"""What differs between the two sides of a comparison, and which cards are the same card."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cubist_env import Deck, Rules
from cubist_env.formats.decks import Artist, Museum, Sculpture
from cubist_env.formats.decks.cards import map_rows
from cubist_env.rules.options import OPTIONS

Card = Sculpture | Artist | Museum
_PILES = {"sculptures": "Sculpture", "artists": "Artist", "museums": "Museum"}
_OTHER_DEALS = "Since cards went or came, the two sides share their rolls but not all their deals."


class Edits(NamedTuple):
    deck: Deck  # the second side's, with renamed cards under their old ids, which order the piles
    new_ids: dict[str, str]  # by the old one
    lines: tuple[str, ...]


def find_edits(base: Deck, other: Deck, base_rules: Rules, other_rules: Rules) -> Edits:
    lines = [
        f"Rule {name}: {option.spell(old)} becomes {option.spell(new)}."
        for name, option in OPTIONS.items()
        if (old := getattr(base_rules, name)) != (new := getattr(other_rules, name))
    ]
    taken = {card.id for pile in _PILES for card in getattr(other, pile)}
    piles, new_ids, is_reordered = dict[str, Any](), dict[str, str](), False
    for pile, noun in _PILES.items():
        olds, news = getattr(base, pile), getattr(other, pile)
        pairs = _pair(olds, news, taken)
        new_ids |= {old.id: new.id for new, old in pairs.items() if old.id != new.id}
        piles[pile] = [replace(card, id=pairs.get(card, card).id) for card in news]
        for new, old in pairs.items():
            if changes := "; ".join(_changes(old, new)):
                lines.append(f"{noun} {old.id}: {changes}.")
        unpaired = [f"{noun} {card.id} went." for card in olds if card not in pairs.values()]
        unpaired += [f"{noun} {card.id} came." for card in news if card not in pairs]
        lines += unpaired
        is_reordered |= bool(unpaired)
    lines += [_OTHER_DEALS] * is_reordered
    return Edits(replace(other, **piles) if new_ids else other, new_ids, tuple(lines))


def _pair(olds: list[Card], news: list[Card], taken: set[str]) -> dict[Card, Card]:
    """For each new card its old self: by its id, or else by all that is on it, or by what it is."""
    by_id = {card.id: card for card in olds}
    pairs = {card: by_id[card.id] for card in news if card.id in by_id}
    gone = [card for card in olds if card.id not in taken]
    for key in (lambda card: replace(card, id="", name=""), _nature):
        for card in news:
            if card not in pairs and (alike := [old for old in gone if key(old) == key(card)]):
                pairs[card] = alike[0]
                gone.remove(alike[0])
    return pairs


def _nature(card: Card) -> object:
    if isinstance(card, Artist):
        return card.effect, card.value, card.step
    if isinstance(card, Museum):
        return card.players, card.plan
    return min(np.rot90(card.shape, turns).tolist() for turns in range(4))


def _changes(old: Card, new: Card) -> Iterator[str]:
    for field in vars(new):
        if (was := getattr(old, field)) != (now := getattr(new, field)):
            yield f"{field} {_spelt(field, was)} becomes {_spelt(field, now)}"


def _spelt(field: str, value: Any) -> str:
    if field in ("shape", "plan"):
        return "/".join(map_rows(value))
    if field == "bonus":
        return str([list(faces) for faces in value])
    return str(value) or "(none)"
