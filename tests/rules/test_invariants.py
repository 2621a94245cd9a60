from collections import Counter

import pytest
from positions import wander

from benchmarks.stress.rules import varied_rules
from cubist_env import Deck, Game
from cubist_env.packed import packed
from cubist_env.rules.invariants import BREACHES, check_invariants


def breach(game):
    return BREACHES[check_invariants(game._states, game._decks)[0]]


@pytest.mark.parametrize("decks", ["standard", "plausible", "wild"])
def test_the_invariants_hold_in_games_where_everything_happens(decks):
    seen = Counter()
    for seed in range(90):
        deck = Deck.standard() if decks == "standard" else Deck.generate(seed, decks == "wild")
        players = deck.player_counts[seed % len(deck.player_counts)]
        game = Game(players, seed, deck=deck, rules=varied_rules(seed))
        for number, move in enumerate(wander(game, seed, 900)):
            assert breach(game) == "", (seed, game.to_dict())
            seen[move.kind] += 1
            if number % 60 == 0:  # whatever a state keeps up to date agrees with a fresh reading
                assert Game.from_dict(game.to_dict(), deck=deck).key() == game.key()
        assert breach(game) == ""
        if game.is_over:
            seen[
                "by museum" if packed(game).fields[0]["museum"]["missing"] == 0 else "by sculptures"
            ] += 1
    assert len(seen) == 13 + 2, seen


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        (lambda state: state["seats"]["supply"], 19, "20 dice"),
        (lambda state: state["seats"]["points"], 3, "score"),
        (lambda state: state["sculptures"], 0, "sculptures: each card"),
        (lambda state: state["artists"]["card"], 0, "artists: each card"),
        (lambda state: state["museum"]["spots"], -1, "mask and the rules disagree"),
    ],
)
def test_the_checker_notices_a_corrupted_state(field, value, words):
    game = Game(2, seed=1)
    position = game.to_dict()
    position["players"][0]["bonus"] = [[1, 2, 3, 4, 5, 6]]
    game = Game.from_dict(position)
    field(packed(game).fields[0])[:] = value
    assert words in breach(game)
