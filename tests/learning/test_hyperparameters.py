"""Each hyperparameter is a field, a flag, an entry in config.json and a line of the log."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from cubist_agents import make
from cubist_agents.learning import TrainConfig, learner, resume, train
from cubist_agents.learning.hyperparameters import HYPERPARAMETERS, METHODS
from cubist_agents.networks.weights import Weights
from cubist_env import CubistError

SAMPLES = Path(__file__).parents[1] / "samples"
TINY = {
    "ppo": {"num_envs": 16, "n_steps": 16, "imitation_envs": 4, "imitation_batches": 1},
    "value": {"tasks": 1, "games_per_task": 1, "search_budget": 20},
    "master": {"tasks": 1, "games_per_task": 1, "search_budget": 2, "max_rounds": 4},
}


def tiny(out, method="ppo", **settings):
    usual = {"out": out, "method": method, "steps": 1, "checks": 1, "check_games": 1, "workers": 1}
    return usual | TINY[method] | settings


def flags(settings):
    for name, value in settings.items():
        for each in value if isinstance(value, list | tuple) else [value]:
            yield "--" + name.replace("_", "-")
            yield from [each] * (each is not True)


def used_by(method):
    return {name: each for name, each in HYPERPARAMETERS.items() if method in each.defaults}


def limits(declared):
    return [float(each.replace(",", "")) for each in declared.check.span.split(" to ")]


def another_value(declared, method):
    if (kind := declared.check.kind) is list:
        return ["random"]
    if kind is bool:
        return True
    values = declared.check.choices or map(kind, limits(declared))
    return next(value for value in values if value != declared.defaults[method])


def saved(folder):
    return json.loads((folder / "config.json").read_text())


@pytest.mark.parametrize("method", METHODS)
def test_every_flag_reaches_the_config_and_its_file(method, cubist, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "cubist_agents.learning.train", lambda config, **_: config.save(tmp_path / "config.json")
    )
    asked = {name: another_value(each, method) for name, each in used_by(method).items()}
    status, text = cubist(f"train --method {method}", *flags(asked))
    assert status == 0, text
    assert {
        name: value for name, value in saved(tmp_path).items() if name in HYPERPARAMETERS
    } == asked
    assert json.loads(json.dumps(TrainConfig.load(tmp_path / "config.json").to_dict())) == saved(
        tmp_path
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_value_out_of_range_or_for_the_other_method_is_refused(method):
    for name, declared in HYPERPARAMETERS.items():
        if method not in declared.defaults:
            usual, *_ = declared.defaults.values()
            with pytest.raises(CubistError, match=f"the {method} method takes no {name},"):
                TrainConfig(method=method, **{name: usual})
            continue
        TrainConfig(method=method, **{name: declared.defaults[method]})
        wrongs = [3]
        if declared.check.kind in (int, float):
            wrongs = [*np.add(limits(declared), [-1, 1]), np.nan]
        for wrong in wrongs:
            with pytest.raises(CubistError, match=f"{name} must be"):
                TrainConfig(method=method, **{name: wrong})


@pytest.mark.parametrize("method", METHODS)
def test_a_run_reads_records_and_logs_every_hyperparameter(method, tmp_path, monkeypatch):
    read, hyperparameters_of = {"check_games", "generated_decks"}, learner.hyperparameters_of

    class Spy:
        def __init__(self, config):
            self.values = hyperparameters_of(config)

        def __getattr__(self, name):
            read.add(name)
            return getattr(self.values, name)

    monkeypatch.setattr(learner, "hyperparameters_of", Spy)
    longer = {"steps": 1500, "imitation_share": 0.01} if method == "ppo" else {"steps": 100}
    train(tiny(tmp_path, method, generated_decks=0.5, deck_pool=2, **longer))
    assert read >= used_by(method).keys()
    log = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    lines = log.Tensors("config/text_summary")[0].tensor_proto.string_val[0].decode().splitlines()
    for name in used_by(method):
        assert f"    {name}: {json.dumps(saved(tmp_path)[name])}" in lines


@pytest.mark.parametrize("method", ["ppo", "value"])
def test_a_run_of_release_0_1_keeps_the_values_that_it_had(method, tmp_path):
    """If a default has changed, add its former value to `FORMER_VALUES`."""

    def interrupt(*_):
        raise KeyboardInterrupt

    folder = shutil.copytree(SAMPLES / f"run-1-{method}", tmp_path / "run")
    old = saved(folder)
    with pytest.raises(KeyboardInterrupt):
        resume(folder, report=interrupt)
    # This sample is the same run, written while the defaults were still 0.1's.
    assert saved(folder) == json.loads((SAMPLES / f"run-2-{method}.json").read_text())
    (folder / "config.json").write_text(json.dumps(old | {"width": None}))
    loaded = TrainConfig.load(folder / "config.json")
    assert loaded.to_dict()["width"] == {"ppo": 128, "value": 256}[method]


@pytest.mark.parametrize(("method", "start"), [("ppo", "ppo"), ("value", "champion")])
def test_a_start_changed_no_value_in_release_0_1_but_the_widths(method, start, tmp_path):
    old = saved(SAMPLES / f"run-1-{method}") | {"start": start, "width": None}
    (tmp_path / "config.json").write_text(json.dumps(old))
    TrainConfig.load(tmp_path / "config.json").save(tmp_path / "config.json")
    expected = json.loads((SAMPLES / f"run-2-{method}.json").read_text()) | {"start": start}
    del expected["width"], expected["last_width"]
    assert saved(tmp_path) == expected


@pytest.mark.parametrize(
    "settings",
    [
        {"teacher": None, "batch_size": 31},  # one of a rollout's 32 examples is left over
        {"teacher": None, "league_agents": [], "league_versions": 2, "league_interval": 1},
        {"imitation_share": 1, "imitation_own_moves": 1},
        {"method": "value", "replay_size": 1, "last_width": 2},
        {"method": "master", "replay_size": 1, "policy_last_width": 2, "search_budget": 1},
    ],
)
def test_values_at_the_edge_of_their_range_train(settings, tmp_path):
    assert Weights.load(train(tiny(tmp_path, **settings))).problem() is None


def test_ppo_takes_smaller_steps_from_a_start_unless_it_is_given_a_rate():
    settings = {}, {"start": "ppo"}, {"start": "ppo", "learning_rate": 0.1}
    rates = [TrainConfig(**each).to_dict()["learning_rate"] for each in settings]
    assert rates == [8e-3, 6e-4, 0.1]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    settings = tiny(tmp_path_factory.mktemp("run"), teacher=None, width=16, gamma=0.9)
    return train(settings).parent


def test_a_resume_takes_the_runs_own_flags_and_names_each_that_differs(finished, cubist):
    same = tiny(finished, teacher="none", width=16, gamma=0.9, deck="standard")
    assert cubist("train --resume --rule mirrors=false", *flags(same))[0] == 0
    status, text = cubist(
        "train --resume --seed 4 --rule mirrors=true", *flags(same | {"gamma": 0.5})
    )
    assert status == 2
    assert "its gamma is 0.9, not 0.5; its mirrors is False, not True; its seed is 0, not 4" in text


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"width": 32}, "width is 16 in the checkpoint and 32 in the config"),
        ({"last_width": 3}, "last_width is .* and 3 in the config"),
        ({"league_versions": 9}, "league_versions is .* and 9 in the config"),
        ({"league_agents": ["random"]}, "number of league_agents is .* and 1 in the config"),
        ({"method": "value"}, "the value method takes no num_envs"),
    ],
)
def test_a_config_edited_so_that_the_checkpoint_does_not_fit_is_named(
    change, words, finished, tmp_path
):
    folder = shutil.copytree(finished, tmp_path / "run")
    (folder / "config.json").write_text(json.dumps(saved(folder) | change))
    with pytest.raises(CubistError, match=words):
        resume(folder)


def test_numpy_numbers_whole_floats_and_paths_are_saved_as_plain_values(finished, tmp_path):
    config = TrainConfig(
        players=np.array([2, 3]),
        num_envs=64.0,
        n_epochs=np.int8(3),
        gamma=np.float32(0.5),
        ent_coef=0,
        opponents=finished,
        device=torch.device("cpu"),
    )
    config.save(str(tmp_path / "config.json"))
    names = "players", "num_envs", "n_epochs", "gamma", "ent_coef", "opponents", "device"
    expected = [[2, 3], 64, 3, 0.5, 0.0, [str(finished)], "cpu"]
    assert repr([saved(tmp_path)[name] for name in names]) == repr(expected)
    assert TrainConfig.load(str(tmp_path / "config.json")).to_dict() == config.to_dict()
    assert resume(str(finished), steps=np.float64(1)) == finished / "policy.safetensors"


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda _: TrainConfig(opponents=make("greedy")), "such as 'bot.py:MyBot'"),
        (lambda _: TrainConfig(teacher=make("greedy")), "such as 'bot.py:MyBot'"),
        (lambda _: TrainConfig(opponents=lambda game: "end"), "must be a name or a path"),
        (lambda _: TrainConfig(out=3), "out must be the path of a folder"),
        (lambda _: train({"learning_rat": 0.1}), "did you mean 'learning_rate'"),
        (lambda run: train(run / "config.json"), "TrainConfig.load reads"),
        (lambda run: train({"out": run}, report=True), "report must be a function"),
        (lambda run: resume(run, executor=4), "executor must be"),
        (lambda run: resume(run, executor=ThreadPoolExecutor), "executor must be"),
        (lambda run: resume(run / "policy.safetensors"), "pass the run's folder"),
        (lambda _: resume(TrainConfig()), "out must be the path of a run's folder"),
        (lambda run: resume(run, minutes=1, steps=5), "not both"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_told_what_to_pass(call, words, finished):
    with pytest.raises(CubistError, match=words):
        call(finished)
