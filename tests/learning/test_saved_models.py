"""A saved SB3 model plays as it was trained, or is refused."""

import base64
import json
import random
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import NormalizeObservation, RescaleObservation
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.vec_env import VecNormalize

from cubist_agents import make
from cubist_agents.learning import CubistVecEnv, MoveScorerPolicy, as_agent, save_policy
from cubist_env import CubistError, States

ID, STATES = "cubist_env:Cubist-v0", States.deal(32, seed=0)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(envs, policy="MlpPolicy", rate=0.05, callback=None, seed=0, **options):
    settings = {"n_steps": 8, "batch_size": 8, "policy_kwargs": {"net_arch": [4], **options}}
    model = MaskablePPO(policy, envs, rate, n_epochs=1, seed=seed, **settings).learn(16, callback)
    model.save("model.zip")
    return model


def moves(agent):
    return (make(agent) if isinstance(agent, str) else agent).act_batch(STATES).tolist()


@pytest.mark.parametrize(
    ("form", "file"),
    [
        ("int8", "model.pkl"),
        ("float", "model_vecnormalize.pkl"),
        ("unscaled", "model/vecnormalize.pkl"),
        ("unscaled", "vec_normalize.pkl"),
        ("float", "vecnormalize.pkl"),
        ("planes", "vecnormalize.pkl"),
    ],
)
def test_statistics_are_found_beside_the_model(form, file):
    envs = VecNormalize(CubistVecEnv(2, observation=form), clip_obs=3)
    model = saved(envs, "MultiInputPolicy" if form == "planes" else "MlpPolicy")
    with pytest.raises(CubistError, match=r"not found.*sb3:model\.zip,normalize=FILE"):
        make("sb3:model.zip")
    Path("model").mkdir()
    envs.save(file)
    assert moves("sb3:model.zip") == moves(as_agent(model))


def test_a_checkpoints_statistics_are_found():
    keeper = CheckpointCallback(8, "kept", save_vecnormalize=True)
    saved(VecNormalize(CubistVecEnv(2)), callback=keeper)
    name = "sb3:kept/rl_model_16_steps.zip"
    assert moves(name) == moves(f"{name},normalize=kept/rl_model_vecnormalize_16_steps.pkl")


def test_statistics_can_be_named_and_a_loaded_model_needs_them():
    expected = moves(as_agent(saved(envs := VecNormalize(CubistVecEnv(2)))))
    envs.save("a, b")
    assert moves("sb3:model.zip, Normalize = a, b") == expected
    for env in (None, CubistVecEnv(1), VecNormalize(CubistVecEnv(1))):
        with pytest.raises(CubistError, match=r"as_agent\(model, normalize=FILE\)"):
            as_agent(model := MaskablePPO.load("model.zip", env))
        assert moves(as_agent(model, normalize="a, b")) == expected
    model.save("again.zip")
    with pytest.raises(CubistError, match="statistics were not found"):
        make("sb3:again.zip")


def test_another_models_statistics_are_not_taken():
    saved(other := VecNormalize(CubistVecEnv(2)), seed=9)
    other.save("vecnormalize.pkl")
    saved(VecNormalize(CubistVecEnv(2)))
    with pytest.raises(CubistError, match="statistics were not found"):
        make("sb3:model.zip")
    expected = moves(as_agent(saved(CubistVecEnv(2))))
    assert moves("sb3:model.zip") == expected
    with pytest.raises(CubistError, match="was not trained on normalised"):
        make("sb3:model.zip,normalize=vecnormalize.pkl")


def test_a_wrong_option_or_file_is_named():
    saved(VecNormalize(CubistVecEnv(2)))
    VecNormalize(CubistVecEnv(2, observation="float")).save("float.pkl")
    for option, cause in {
        "normalize=float.pkl": "of other observations",
        "normalize=model.zip": "not a saved VecNormalize",
        "normalize=lost.pkl": "lost.pkl: No such file",
        "normalize=": "needs the file",
        "budget=3": "the one option",
    }.items():
        with pytest.raises(CubistError, match=cause):
            make(f"sb3:model.zip,{option}")


@pytest.mark.parametrize("form", ["unscaled", "float"])
@pytest.mark.parametrize("wrap", [NormalizeObservation, lambda e: RescaleObservation(e, 0, 1)])
def test_a_change_that_cannot_be_repeated_is_refused(wrap, form):
    model = saved(wrap(gymnasium.make(ID, observation=form)))
    for play in (lambda: as_agent(model), lambda: make("sb3:model.zip")):
        with pytest.raises(CubistError, match="normalises or rescales"):
            play()


def test_opening_a_model_leaves_the_callers_generators_as_they_were():
    saved(CubistVecEnv(2))
    draws = []
    for meanwhile in (lambda: None, lambda: make("sb3:model.zip")):
        random.seed(5), np.random.seed(5), torch.manual_seed(5)
        meanwhile()
        draws.append([random.random(), np.random.rand(), torch.rand(1).item()])
    assert draws[0] == draws[1]


def as_from_another_python():
    """Its schedules are made unreadable, as another version's bytecode may be."""
    with zipfile.ZipFile("model.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    unreadable = {":serialized:": base64.b64encode(b"foreign").decode()}
    schedules = dict.fromkeys(("learning_rate", "lr_schedule", "clip_range"), unreadable)
    files["data"] = json.dumps(json.loads(files["data"]) | schedules)
    with zipfile.ZipFile("model.zip", "w") as archive:
        for name, data in (files | {"system_info.txt": "- Python: 3.7.1"}).items():
            archive.writestr(name, data)


def test_a_model_from_another_python_plays_unless_its_policy_holds_bytecode():
    expected = moves(as_agent(saved(CubistVecEnv(2), rate=lambda left: left / 20)))
    as_from_another_python()
    assert moves("sb3:model.zip") == expected
    saved(CubistVecEnv(2), activation_fn=lambda: torch.nn.ReLU())
    as_from_another_python()
    with pytest.raises(CubistError, match=r"only under Python 3\.7"):
        make("sb3:model.zip")


def test_a_compiled_policy_plays_and_is_saved_as_the_plain_one():
    model = saved(CubistVecEnv(2, move_features=True), MoveScorerPolicy)
    expected = moves(as_agent(model))
    model.policy = torch.compile(model.policy, backend="eager")
    model.save("model.zip"), save_policy(model, "policy.safetensors")
    assert moves(as_agent(model, frozen=True)) == moves("sb3:model.zip") == expected
    assert moves("policy.safetensors") == expected
