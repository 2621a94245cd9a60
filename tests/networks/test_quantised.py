"""Networks in integers."""

import os
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

from cubist_agents import make
from cubist_agents.networks.policy import INPUTS, score_moves
from cubist_agents.networks.weights import Weights
from cubist_agents.play.runner import play_games
from cubist_agents.registry import shipped_weights
from cubist_env import BatchEnv, CubistError


@pytest.fixture(scope="module")
def states():
    batch = BatchEnv(120, [2, 3, 4], mask="sensible")
    batch.reset(0)
    for _ in range(70):
        batch.step(make("greedy").act(batch))
    return batch.states


def policy_of(widths, spread=1.0):
    dice, tensors = np.random.default_rng(0), {"input_scale": np.full(INPUTS, 0.2)}
    for layer, (inputs, outputs) in enumerate(pairwise([INPUTS, *widths, 1])):
        tensors[f"layers.{layer}.weight"] = dice.normal(0, spread / inputs**0.5, (outputs, inputs))
        tensors[f"layers.{layer}.bias"] = dice.normal(0, spread / 4, outputs)
    return Weights("policy", {name: each.astype(np.float32) for name, each in tensors.items()})


def by_numpy(weights, rows):
    numbers = np.c_[np.eye(13)[rows[:, 0] - 1], np.eye(7)[rows[:, 3]], rows[:, 4:]].astype(np.int64)
    *hidden, last = weights.layers()
    for weight, bias, shift in hidden:
        numbers = np.clip(numbers @ weight.T + bias >> shift, 0, 32767)
    return (numbers @ last.weight[0] + last.bias) * 2.0 ** -int(last.shift[0])


@pytest.mark.parametrize("widths", [[2], [65, 3], [129, 191, 64], [1024, 1024], [64] * 6])
def test_the_kernels_give_exactly_the_integer_sums_in_any_order(widths, states):
    weights, rows = policy_of(widths).quantised(), states.move_features()[2][:60]
    expected = by_numpy(weights, rows)
    assert (score_moves(weights.network(), rows) == expected).all()
    assert (score_moves(weights.network(), rows[::-1].copy()) == expected[::-1]).all()


@pytest.mark.parametrize("spread", [0.01, 1.4, 100])
@pytest.mark.parametrize("widths", [[16], [256, 64], [64] * 6])
def test_weights_of_any_size_and_depth_keep_their_scores(widths, spread, states):
    weights, rows = policy_of(widths, spread), states.move_features()[2]
    exact, rounded = (score_moves(each.network(), rows) for each in (weights, weights.quantised()))
    assert np.abs(rounded - exact).mean() < 0.02 * np.abs(exact).mean()


def test_a_processor_with_no_wide_vectors_gets_the_same_sums(states, tmp_path):
    np.save(tmp_path / "rows.npy", rows := states.move_features()[2])
    (weights := shipped_weights("ppo").quantised()).save(tmp_path / "ppo")
    program = """if True:
        import numpy as np
        from cubist_agents.networks import policy, weights
        network = weights.Weights.load("ppo").network()
        np.save("scores", policy.score_moves(network, np.load("rows.npy")))"""
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=plain, check=True)
    assert (np.load(tmp_path / "scores.npy") == score_moves(weights.network(), rows)).all()


@pytest.mark.parametrize("name", ["master,budget=8", "hard"])
def test_chances_are_near_the_float_ones_and_do_not_depend_on_the_other_rows(name, states):
    agent = make(f"{name},quantised=true")
    chances = agent.values(states)
    assert 0 < np.abs(chances - make(name).values(states)).mean() < 0.004
    assert (agent.values(states[::-3]) == chances[::-3]).all()


def test_a_quantised_master_plays_the_same_games_on_every_processor():
    played = play_games([make("master,budget=20,quantised=true")] * 3, range(4))
    assert played.scores.tolist() == [[29, 28, 12], [21, 9, 5], [16, 9, 10], [23, 18, 17]]


@pytest.mark.parametrize(
    ("name", "tensor", "words"),
    [
        ("layers.0.shift", np.array([32], np.int32), "'layers.0.shift' must be from 0 to 31"),
        ("layers.1.shift", np.array([-999], np.int32), "must be from -200 to 200"),
        ("layers.0.bias", np.zeros(16, np.float32), "must hold int32"),
        ("layers.1.weight", np.zeros((1, 15), np.int16), r"has the shape \(1, 15\)"),
    ],
)
def test_a_quantised_file_that_does_not_fit_is_refused(name, tensor, words, tmp_path):
    Weights("policy", policy_of([16]).quantised().tensors | {name: tensor}).save(tmp_path / "bad")
    with pytest.raises(CubistError, match=words):
        make(tmp_path / "bad")


def test_only_a_network_can_be_quantised():
    with pytest.raises(CubistError, match="it takes no quantised"):
        make("planner,quantised=true")
