"""A user's class takes options, wherever it is named."""

import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from cubist_agents import make
from cubist_agents.arena import NeverPlayed, evaluate
from cubist_agents.judges import as_judge
from cubist_env import CubistError, States

BOT = """
class Bot:
    def __init__(self, move="end", depth=1, seed=None):
        self.move, self.depth, self.seed = move, depth, seed

    def act(self, game):
        return self.move

    def values(self, states):
        return [[self.depth / 10, 1 - self.depth / 10]] * len(states)

class Needy(Bot):
    def __init__(self, depth, **rest):
        super().__init__(depth=(depth, rest))

ready = Bot()
"""


@pytest.fixture(autouse=True)
def beside_a_bot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("bot.py").write_text(BOT)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("3", 3), (" -1e-3 ", -0.001), ("TRUE", True), ("none", None), ("'3'", "3"), ("", "")],
        *[("[1, 2]", [1, 2]), ('"a,b=c"', "a,b=c"), ("Zoë's", "Zoë's"), ("007", "007")],
        *[("http://127.0.0.1:80/v1?a=b",) * 2, ("other.py:Bot",) * 2, ("exit()",) * 2],
    ],
)
def test_a_value_is_a_literal_or_else_text(text, value):
    bot = make(f"bot.py:Bot, depth={text},move=x", seed=7)
    assert (bot.depth, type(bot.depth), bot.move, bot.seed) == (value, type(value), "x", 7)


def test_an_option_may_be_one_that_the_class_needs_or_the_seed():
    assert make("bot.py:Needy,depth=2,other=3").depth == (2, {"other": 3})
    assert make("bot.py:Bot,seed=5", seed=7).seed == 5


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("bot.py:Bot,dept=3", "no option 'dept'; did you mean 'depth'"),
        ("bot.py:Bot,x=3", "it takes move, depth, seed"),
        ("bot.py:Bot,depth=3,fast", "'fast' is no option"),
        ("bot.py:Bot,depth=3,depth=4", "given twice"),
        ("bot.py:ready,depth=3", "takes no options"),
        ("bot.py:Needy,other=3", "needs the argument 'depth'"),
        ("json:JSONDecoder,strict=true", "has no method act"),
    ],
)
def test_a_wrong_option_is_explained(name, message):
    with pytest.raises(CubistError, match=message):
        make(name)


def test_options_reach_a_refereed_bot():
    with pytest.raises(NeverPlayed) as raised:
        evaluate(["bot.py:Bot,move=resign", "random"], games=2, max_rounds=1)
    assert ["resign" in forfeit.detail for forfeit in raised.value.result.forfeits] == [True, True]


def test_options_reach_a_judge():
    values = as_judge("bot.py:Bot,depth=3").values(States.deal(1))
    assert values == pytest.approx(np.array([[0.3, 0.7]]))


def test_options_reach_an_opponent():
    env = gymnasium.make("cubist_env:Cubist-v0", opponents="bot.py:Bot,move=resign", seat=1)
    with pytest.raises(CubistError, match="resign"):
        env.reset(seed=0)
