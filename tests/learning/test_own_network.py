"""`cubist train --network`."""

import json
import pickle
import runpy
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

from cubist_agents import make
from cubist_agents.arena import evaluate
from cubist_agents.bots import modules
from cubist_agents.judges import as_judge
from cubist_agents.learning import TrainConfig, resume, train
from cubist_agents.learning.own_network import NetworkLearner
from cubist_agents.networks.weights import Weights, read_stamped, stamped_bytes
from cubist_env import CubistError, Game, Rules, States

SOURCE = Path(__file__).parents[1] / "data" / "small_network.py"
SMALL = {"tasks": 1, "games_per_task": 3, "search_budget": 2, "max_rounds": 3, "workers": 1}
SMALL |= {"steps": 60, "imitation_rounds": 1, "batch_size": 8, "replay_size": 100}
SMALL |= {"checks": 1, "check_games": 1, "check_budget": 1, "check_against": "greedy"}
STATES = States.deal(4, [2, 3], seed=0)
Small = runpy.run_path(str(SOURCE))["Small"]


def tensors(run):
    return Weights.load(Path(run, "policy.safetensors")).tensors


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A run, and the module that it was given."""
    torch.manual_seed(0)
    return train(
        SMALL | {"network": (given := Small()), "out": tmp_path_factory.mktemp("run")}
    ).parent, given


@pytest.fixture
def strangers(trained, tmp_path, monkeypatch):
    """The same run, for a user who did not train it."""
    monkeypatch.setenv("CUBIST_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setattr(modules, "_makers", {})
    return shutil.copytree(trained[0], tmp_path / "run")


def test_a_copy_of_the_module_learns_and_keeps_its_buffers(trained):
    run, given = trained
    torch.manual_seed(0)
    first, learnt = Small().state_dict(), tensors(run)
    assert all(torch.equal(part, first[name]) for name, part in given.state_dict().items())
    assert all((learnt[name] != part.numpy()).any() for name, part in first.items())
    assert given.training and learnt["body.1.num_batches_tracked"].dtype == np.int64


def test_a_run_repeats_on_an_executor_that_pickles_and_then_resumes(trained, tmp_path):
    class Pickling(ThreadPoolExecutor):
        def submit(self, job):
            return super().submit(pickle.loads(pickle.dumps(job)))

    with Pickling(1) as pool:
        again = train(SMALL | {"network": trained[1], "out": tmp_path}, executor=pool)
    np.testing.assert_equal(before := tensors(tmp_path), tensors(trained[0]))
    assert resume(tmp_path, steps=120) == again
    assert 0 < np.abs(tensors(tmp_path)["policy.bias"] - before["policy.bias"]).max() < 0.05


def test_the_folder_plays_and_judges_from_what_the_data_folder_keeps(trained, monkeypatch):
    monkeypatch.setattr(modules, "_makers", {})
    (module := Small()).load_state_dict(
        {k: torch.tensor(v) for k, v in tensors(trained[0]).items()}
    )
    agent = make(f"{trained[0]},budget=0")
    assert agent.priors(STATES) == pytest.approx(module.eval().priors(STATES).detach().numpy())
    assert agent.act(game := Game(seed=0)) in game.legal_moves()
    hot = make(f"{trained[0]},budget=0,temperature=5")
    assert hot.plan_batch(STATES) != agent.plan_batch(STATES)
    assert as_judge(trained[0]).values(STATES).sum(axis=1) == pytest.approx(1)
    assert "mirrors" in as_judge(trained[0]).objection(Rules(mirrors=True), 2)
    match = evaluate([f"{trained[0]},budget=2", "random"], games=2, max_rounds=2, workers=1)
    assert not match.forfeits and match.agents[0].name == f"{trained[0]},budget=2"


def test_a_strangers_run_needs_its_class_named(strangers, cubist):
    with pytest.raises(CubistError, match=r"name it: .*run,network=FILE\.py:CLASS"):
        make(strangers)
    assert make(f"{strangers},network={SOURCE}:Small,budget=1").plan_batch(STATES)[0]
    with pytest.raises(CubistError, match="its weights do not fit the network"):
        make(f'{strangers},network="{SOURCE}:Small,width=5"')
    status, text = cubist("train --resume --steps 100 --out", strangers)
    assert status == 2 and "--network FILE.py:CLASS" in text
    assert (
        cubist("train --resume --steps 100 --out", strangers, "--network", f"{SOURCE}:Small")[0]
        == 0
    )
    assert make(strangers).plan_batch(STATES)[0]


def test_a_strangers_files_cannot_name_code(strangers):
    (strangers / "code.py").write_text("open(__file__ + '.ran', 'w')")
    named, weights = f"{strangers / 'code.py'}:Net", strangers / "policy.safetensors"
    stamp, found = read_stamped(weights, ["cubist-weights/2"])
    weights.write_bytes(stamped_bytes(stamp | {"network": named}, found))
    config = json.loads((strangers / "config.json").read_text())
    (strangers / "config.json").write_text(json.dumps(config | {"network": named}))
    for call in (make, resume):
        with pytest.raises(CubistError, match="label"):
            call(strangers)
    assert not (strangers / "code.py.ran").exists()


def test_a_class_takes_options_and_each_seed_makes_its_own(tmp_path):
    config = TrainConfig(network=f"{SOURCE}:Small,width=5", **SMALL)
    assert config.method == "master" and config.to_dict()["optimizer"] == "adamw"
    first, second = (NetworkLearner(TrainConfig(**vars(config) | {"seed": n})) for n in (0, 1))
    assert first.module.policy.in_features == 5
    assert not torch.equal(first.module.policy.weight, second.module.policy.weight)


def test_a_run_starts_from_another_of_its_network(trained):
    learner = NetworkLearner(TrainConfig(network=Small, start=trained[0], **SMALL))
    np.testing.assert_equal(learner.weights().tensors, tensors(trained[0]))


def faulty(method, change):
    return type("Faulty", (Small,), {method: lambda *given: change(getattr(Small, method)(*given))})


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"network": faulty("priors", torch.log)}, "priors must be probabilities"),
        ({"network": faulty("values", lambda out: out[:, 0])}, r"shape \(5, 2\), not \(5,\)"),
        ({"network": faulty("values", torch.detach)}, "values has no gradient"),
        ({"network": faulty("priors", lambda out: out.missing)}, "priors failed: AttributeError"),
        ({"network": torch.nn.Linear(1, 1)}, "and Linear is not"),
        ({"network": 3}, "must be a torch module"),
        ({"network": f"{SOURCE}:Small,widht=3"}, "did you mean 'width'"),
        ({"optimizer": "soap"}, "soap needs every parameter"),
        ({"width": 32}, "takes no width"),
        ({"method": "value"}, "takes no network"),
        ({"start": "master"}, "needs network weights"),
    ],
)
def test_a_network_that_cannot_learn_is_refused_before_it_has_a_folder(settings, words, tmp_path):
    with pytest.raises(CubistError, match=words):
        train(SMALL | {"network": Small, "out": tmp_path / "run"} | settings)
    assert not (tmp_path / "run").exists()


def test_its_weights_are_refused_where_only_ours_will_do(trained, cubist, tmp_path):
    with pytest.raises(CubistError, match="cannot be quantised"):
        make(f"{trained[0]},quantised=true")
    with pytest.raises(CubistError, match="it takes no network"):
        make(f"master,network={SOURCE}:Small")
    assert "exported" in cubist("export", trained[0], "--out", tmp_path / "net.onnx")[1]
    assert "own network" in cubist("train --method master --start", trained[0])[1]
