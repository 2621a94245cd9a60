"""Positions and games that tests share."""

import random
from dataclasses import replace
from functools import cache

import numpy as np

from cubist_agents import make
from cubist_env import Deck, Game, Rules, States
from cubist_env.rules.options import OPTIONS

HOUSE_RULES = Rules(
    first_roll=(1, 3, 2, 3), complete="at-once", sculptures_to_end=3, museum_points=5
)
# Each option by itself.
CHANGED = [
    Rules(**{name: getattr(replace(HOUSE_RULES, neighbours="any", mirrors=True), name)})
    for name in OPTIONS
]


def position(players=2, *, A=None, B=None, bonus=(), shown=None, artists=None, **changes):
    """A fresh table with the mover's pieces, the cards on display and any top-level keys set."""
    rules = {key: changes.pop(key) for key in OPTIONS if key in changes}
    table = (
        Game(players, seed=0, rules=changes.pop("rules", rules)).to_dict() | {"tray": []} | changes
    )
    table["players"][0] |= {"workrooms": {"A": A or {}, "B": B or {}}, "bonus": list(bonus)}
    if shown:
        cards = table["sculptures"]["display"] + table["sculptures"]["deck"]
        table["sculptures"] = {"display": shown, "deck": sorted(set(cards) - set(shown))}
    if artists:
        cards = [slot["card"] for slot in table["artists"]["display"]] + table["artists"]["deck"]
        table["artists"]["deck"] = sorted(set(cards) - set(artists))
        table["artists"]["display"] = [
            {"card": card, "bid": bid and dict(zip(("player", "value", "ready"), bid, strict=True))}
            for card, bid in artists.items()
        ]
    return table


def game_at(*arguments, **options):
    return Game.from_dict(position(*arguments, **options), seed=0)


def award(table, seat, *cards):
    """Give a player sculpture cards from the pile."""
    table["players"][seat]["sculptures"] = sorted(cards)
    table["sculptures"]["deck"] = [c for c in table["sculptures"]["deck"] if c not in cards]
    return table


def wander(game, seed, moves=400):
    """Yield a game before each of its moves: mostly good ones, so that things really happen."""
    dice, greedy = random.Random(seed), make("greedy")
    for _ in range(moves):
        if game.is_over:
            return
        roll = dice.random()
        mask = "legal" if roll < 0.1 else "sensible"
        move = dice.choice(game.legal_moves(mask)) if roll < 0.35 else greedy.act(game)
        yield move
        game.play(move)


def any_allowed(masks, dice):
    """A uniform choice from a mask, or from each row of masks."""
    return (dice.random(masks.shape) * masks).argmax(-1)


@cache
def varied_states():
    """Positions of every kind, at every table size, on wild decks too and under all the rules."""
    starts, dice, greedy = [], np.random.default_rng(0), make("greedy")
    for number in range(8):
        rules = Rules(neighbours=["all", "any"][number % 2], mirrors=number % 4 > 1)
        deck = Deck.generate(number, wild=True) if number > 3 else Game().deck
        starts.append(States.deal(9, list(deck.player_counts), number, deck=deck, rules=rules))
    states, found = States.concatenate(starts), []
    for move in range(200):
        anything, sensible = (
            any_allowed(states.action_mask(m), dice) for m in ("legal", "sensible")
        )
        moves = np.stack([anything, sensible, greedy.act_batch(states)])
        choice = dice.choice(3, len(states), p=[0.15, 0.3, 0.55])
        after = states.apply(moves[choice, np.arange(len(states))])
        states = after.sample(move)
        found += [after, states[after.is_chance]]
        states = states[states.action_mask().any(axis=1)]
    return States.concatenate(found)
