"""What `make` and the arena take for an agent."""

import base64
import json
import os
import pickle
import pickletools
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest

from cubist_agents import make
from cubist_agents.arena import evaluate
from cubist_agents.bots.bot import Bot
from cubist_env import CubistError, Game

ROOT = Path(__file__).parents[2]
WEIGHTS = ROOT / "tests" / "samples" / "weights-1-value.safetensors"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


class Passer:
    def __init__(self, seed=None, notes=None):
        self.seed, self.notes = seed, notes

    def act(self, game):
        return "end"


@pytest.mark.parametrize("folder", ["width=128,seed=0", "ppo,seed=0", "Zoë's run, again", "run"])
def test_any_folder_can_hold_a_run_or_a_bot(folder):
    Path(folder).mkdir()
    Path(folder.split(",")[0]).mkdir(exist_ok=True)
    shutil.copy(WEIGHTS, f"{folder}/policy.safetensors")
    shutil.copy(ROOT / "examples" / "bots" / "starter.py", folder)
    shutil.copy(WEIGHTS, "plain.safetensors")

    def play(agent):
        game, moves = Game(2, 0), []
        while game.turn < 6:
            moves.append(agent.act(game))
            game.play(moves[-1])
        return moves

    options = ", budget=2,deny=artists"
    usual, hasty = (play(make("plain.safetensors" + more)) for more in ("", options))
    assert usual != hasty
    for name in (folder, f"{folder}/policy.safetensors"):
        for form in (str, Path, os.fsencode):
            assert play(make(form(name))) == usual
        assert play(make(name + options)) == hasty
    for form in (str, Path):
        assert type(make(form(f"{folder}/starter.py:Starter"))).__name__ == "Starter"


def test_a_folder_of_results_does_not_hide_a_built_in_agent():
    Path("planner,budget=3").mkdir()
    assert make("planner,budget=3").name == "planner,budget=3"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("width=128,seed=1", "no agent or file 'width=128,seed=1'"),
        ("width=128,seed=1,budget=5", "no agent or file 'width=128,seed=1'"),
        ("champon,budget=5", "did you mean 'champion'"),
        ("champion,budgt=5", "budget"),
        ("a,b/bot.py", "as a,b/bot.py:MyBot"),
        (Path("bot.js"), "as cmd:node bot.js$"),
        ("my bot.MJS", 'as cmd:node "my bot.MJS"$'),
        (None, "from a class, a name or a path, not None"),
        (dict, "is no agent: it has no method act"),
        (lambda game: "end", "needs the argument 'game'.* an object with act"),
        (lambda: "greedy", "made 'greedy', which has no method act"),
    ],
)
def test_what_is_no_agent_is_refused_with_what_to_pass(name, message):
    with pytest.raises(CubistError, match=message):
        make(name)


def test_a_class_or_a_function_makes_an_agent_and_an_agent_is_kept():
    for maker in (Passer, partial(Passer, notes=1), lambda seed: Passer(seed)):
        assert make(maker, seed=7).seed == 7
    agent = Passer()
    assert make(agent) is make(lambda: agent) is agent


def test_the_arena_refuses_a_function_of_the_game_before_it_forfeits():
    with pytest.raises(CubistError, match="needs the argument 'game'"):
        evaluate([lambda game: "end", "random"], games=2)


def test_a_bot_travels_with_no_path_of_this_system():
    sys.path.append(Path("elsewhere"))
    named, copied = Bot.named(str(Path("bots", "mine.py:Bot"))), Bot.of(Passer(notes=Path("a/b")))
    assert json.loads(json.dumps(named.python))["spec"] == "bots/mine.py:Bot"
    pickled = base64.b64decode(json.loads(json.dumps(copied.python))["pickle"])
    texts = {text for _, text, _ in pickletools.genops(pickled)}
    assert "a/b" in texts and type(Path()).__name__ not in texts
    assert pickle.loads(pickled).notes == Path("a/b")
