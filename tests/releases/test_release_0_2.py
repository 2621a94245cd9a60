"""What is new in release 0.2 plays the same, and its pickles open."""

import gzip
import json
import pickle
from pathlib import Path

import guided_play
import pytest
from test_release_0_1 import assert_same

from cubist_env import Deck, Game, Move, Rules, States

CASES = guided_play.cases()
PLAYED = json.loads((Path(__file__).with_name("0.2") / "play.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", PLAYED | CASES)
def test_master_and_search_with_play_the_same(case):
    assert_same(PLAYED[case], CASES[case]())


def test_a_pickled_game_states_and_rules_open_and_play_on():
    sample = Path(__file__).with_name("0.2") / "positions.pickle.gz"
    saved = pickle.loads(gzip.decompress(sample.read_bytes()))
    game = Game(3, 7, rules=Rules(neighbours="any"))
    for _ in range(5):
        game.play("end")
    waiting = States.deal(1, seed=1, deck=Deck.generate(2, shapes="all")).apply(
        [int(Move.parse("end"))]
    )
    states = States.concatenate([States.of(game), waiting])
    assert (saved["states"].sample(0).observe() == states.sample(0).observe()).all()
    assert saved["rules"] == saved["game"].rules == game.rules
    assert saved["game"].play("end") == game.play("end")
    assert saved["game"].record().dumps() == game.record().dumps()
