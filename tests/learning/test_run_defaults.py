"""What a run does without being asked: it repeats, resumes, and leaves its caller alone."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
import torch

from cubist_agents.learning import TrainConfig, resume, train
from cubist_agents.learning.learner import Learner
from cubist_agents.networks import weights
from cubist_agents.registry import shipped_weights
from cubist_env import CubistError

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SEARCH = {"tasks": 1, "games_per_task": 1, "search_budget": 2, "check_budget": 2}
TINY = {
    "ppo": {"num_envs": 3, "imitation_envs": 2, "imitation_steps": 1, "imitation_batches": 1},
    "value": SEARCH,
    "master": SEARCH,
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tiny(method="ppo", **settings):
    usual = {"out": "run", "steps": 8, "max_rounds": 2, "checks": 1, "check_games": 1, "workers": 1}
    return TrainConfig(method=method, **usual | TINY[method] | settings)


@pytest.mark.parametrize("method", TINY)
def test_generated_decks_have_no_held_out_shape(method):
    decks = Learner(tiny(method, generated_decks=1)).decks(3)
    assert [deck.name.partition("-")[0] for deck in decks] == ["training"] * 3


@pytest.mark.parametrize("method", ["ppo", "value"])
def test_a_run_and_its_caller_do_not_disturb_each_others_generators(method):
    def draw(*_):
        draws.append([random.random(), np.random.rand(), torch.rand(1).item()])

    def seed(number):
        random.seed(number), np.random.seed(number), torch.manual_seed(number)

    draws, threads = [], torch.get_num_threads()
    quiet = train(tiny(method, out="quiet", generated_decks=0.5, workers=threads + 1))
    seed(5)
    drawing = train(tiny(method, generated_decks=0.5, workers=threads + 1), report=draw)
    draw()
    assert quiet.read_bytes() == drawing.read_bytes() and torch.get_num_threads() == threads
    during, draws = draws, []
    seed(5)
    for _ in during:
        draw()
    assert draws == during


def test_equal_weights_are_saved_as_the_same_bytes():
    files = set()
    for _ in range(12):
        shipped_weights("ppo").save("policy.safetensors")
        files.add(Path("policy.safetensors").read_bytes())
    assert len(files) == 1


def test_weights_that_could_not_be_read_are_not_written(monkeypatch):
    large = shipped_weights("ppo")
    monkeypatch.setattr(weights, "MAX_BYTES", 1000)
    with pytest.raises(CubistError, match="the limit is 1,000"):
        large.save("policy.safetensors")
    assert not Path("policy.safetensors").exists()


def test_a_checkpoint_that_is_larger_than_any_weights_file_resumes():
    train(tiny(width=1024, last_width=1024, league_versions=12, teacher=None, steps=1))
    assert Path("run/checkpoint.safetensors").stat().st_size > weights.MAX_BYTES
    assert resume("run").exists()


def test_resuming_restores_the_checkpoints_weights_and_never_starts_over_them():
    last = train(tiny())
    expected = last.read_bytes()
    for lose in (last.unlink, lambda: shipped_weights("ppo").save(last)):
        lose()
        assert resume("run").read_bytes() == expected
    Path("run/checkpoint.safetensors").unlink()
    with pytest.raises(CubistError, match="--start run"):
        resume("run")
    assert last.read_bytes() == expected


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"method": "master", "check_budget": 10_001}, "check_budget must be"),
        ({"players": (2, 3, 4), "teacher": None, "num_envs": 2}, "num_envs must be at least"),
        ({"check_against": "planer"}, "did you mean"),
    ],
)
def test_a_run_that_cannot_play_takes_no_folder(settings, cause):
    with pytest.raises(CubistError, match=cause):
        train(tiny(**settings))
    assert not Path("run").exists()


def test_a_run_may_have_the_name_of_an_agent_that_it_uses(cubist):
    words = "train --steps 8 --num-envs 2 --imitation-envs 2 --imitation-steps 1 --max-rounds 2"
    words += " --imitation-batches 1 --checks 2 --check-games 1 --workers 1"
    status, text = cubist(words, "--out", "planner")
    assert status == 0 and text.rstrip().endswith(" builtin:planner")
    train(tiny(out="ppo", start="ppo"))
    train(tiny(out="greedy", opponents="greedy", teacher="builtin:planner", checks=2))
    assert json.loads(Path("greedy/config.json").read_text())["teacher"] == "planner"
    assert cubist("train --resume --out greedy --opponents greedy --steps 20")[0] == 0
    assert cubist(words, "--out", "other")[0] == 0
    assert cubist("exploit builtin:greedy --steps 1 --games 2 --workers 1 --out more")[0] == 0
    for option in ("--teacher planner", "--start ppo", "--league-agents greedy"):
        status, text = cubist(f"{words} {option}")
        assert status == 2 and f"./{option.split()[1]}" in text
