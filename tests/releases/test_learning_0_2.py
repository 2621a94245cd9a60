"""The runs and SB3 models that release 0.2 stored go on, and play as they did."""

import json
import shutil
from pathlib import Path

import pytest

from cubist_agents import make
from cubist_agents.learning import TrainConfig, resume
from cubist_agents.learning.learner import Learner
from cubist_agents.networks.weights import Weights
from cubist_env import States

RELEASE = Path(__file__).with_name("0.2")
RECORDED = json.loads((RELEASE / "learning.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("method", ["ppo", "value", "master"])
def test_a_run_resumes_with_its_weights_settings_and_decks(method, tmp_path):
    stored = RELEASE / f"run-{method}"
    folder = shutil.copytree(stored, tmp_path / "run")
    Weights.load(stored / "policy.safetensors").save(old := tmp_path / "old.safetensors")
    seen = []
    weights = resume(folder, report=lambda _, history: seen.append(history.steps))
    assert weights.read_bytes() == old.read_bytes()
    now, then = (json.loads((each / "config.json").read_text()) for each in (folder, stored))
    added = {"optimizer": "adamw", "seat_features": "master", "house_rules": 0.0}
    added |= {"imitation_rounds": 0, "quick_share": 0.0, "quick_budget": 8, "prune": False}
    assert now == then | (added if method == "master" else {})
    assert resume(folder, steps=seen[0] + 1).read_bytes() != old.read_bytes()
    decks = Learner(TrainConfig.load(folder / "config.json")).decks(4)
    assert [deck.label for deck in decks] == RECORDED[method]["decks"]


@pytest.mark.parametrize("model", ["plain", "normalised", "packed"])
def test_an_sb3_model_plays_as_it_did(model):
    agent = make(f"sb3:{RELEASE / model}.zip")
    assert agent.act_batch(States.deal(24, seed=0)).tolist() == RECORDED[model]
