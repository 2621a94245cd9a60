"""Positions set up by hand, and whole games, for the tests of pictures, studies and the table."""

from dataclasses import replace
from functools import cache

import cubist_agents
from cubist_env import Deck, Game

MARKUP = "<script>alert(1)</script>"


def puzzle(
    tray=(),
    a=None,
    b=None,
    bonus=(),
    cards=(),
    display=("bench", "podium", "twins"),
    artist=None,
    stored=(),
    rival_cards=(),
    rival_a=None,
    deck=None,
):
    """Seat 0 to move against one rival. Its dice wait on `artist`, and the rival has `stored`."""
    deck = deck or Deck.standard()
    taken = {*display, *cards, *rival_cards}
    others = [name for name in ("marc-2", "gris-2", "popova-2", "pascin-2") if name != artist]
    artists = [artist, *others][:4] if artist else others
    bid = {"player": 0, "value": 3, "ready": True} if artist else None
    return {
        "format": "cubist-position/1",
        "deck": deck.label,
        "rules": {"neighbours": "all", "mirrors": False},
        "turn": 10,
        "current": 0,
        "rolled": True,
        "over": False,
        "tray": sorted(tray),
        "salvage": [],
        "pending": None,
        "players": [
            _player([], a, b, bonus, cards),
            _player(stored, rival_a, None, (), rival_cards),
        ],
        "museum": {"card": "pavilion", "columns": {"1,0": {"value": 4, "owners": [None]}}},
        "sculptures": {
            "display": list(display),
            "deck": [card.id for card in deck.sculptures if card.id not in taken],
        },
        "artists": {
            "display": [
                {"card": card, "bid": None if i else bid} for i, card in enumerate(artists)
            ],
            "deck": [card.id for card in deck.artists if card.id not in artists],
            "discard": [],
        },
    }


def race():
    """Both seats are one die from a fifth card. The mover holds it; the rival has it stored."""
    return puzzle(
        tray=[4, 6],
        a={"0,0": [1], "1,0": [2], "2,0": [3]},
        cards=["anvil", "corner", "gate", "wave"],
        stored=[5],
        rival_a={"0,0": [4, 4], "1,0": [5]},
        rival_cards=["figure", "horseshoe", "plinth", "swan"],
    )


def _player(stored, a, b, bonus, cards):
    return {
        "storeroom": sorted(stored),
        "workrooms": {"A": a or {}, "B": b or {}},
        "bonus": [list(faces) for faces in bonus],
        "sculptures": sorted(cards),
    }


def deck_with_markup():
    """The standard deck, with markup as its own name, a sculpture's and every artist's."""
    deck = Deck.standard()
    sculptures = [replace(c, id=MARKUP) if c.id == "bench" else c for c in deck.sculptures]
    artists = [replace(card, name="<img src=x>&") for card in deck.artists]
    return Deck(MARKUP, tuple(sculptures), tuple(artists), deck.museums)


@cache
def played(players=2, seed=1, deck=None, agent="planner", moves=400):
    """The record of a game between equal agents."""
    game, bot = Game(players, seed=seed, deck=deck), cubist_agents.make(agent, seed=seed)
    for _ in range(moves):
        if not game.is_over:
            game.play(bot.act(game))
    return game.record(names=[agent] * players)
