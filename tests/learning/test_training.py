import errno
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from positions import wander
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from scipy.special import softmax

from cubist_agents import make
from cubist_agents.learning import (
    CubistVecEnv,
    MoveScorerPolicy,
    TrainConfig,
    ppo,
    resume,
    save_policy,
    train,
)
from cubist_agents.learning.buffer import PackedRolloutBuffer
from cubist_agents.learning.calibration import refit, sharpen
from cubist_agents.learning.config import hyperparameters_of
from cubist_agents.learning.learner import Learner
from cubist_agents.learning.networks import ValueNetwork, hidden_widths, load_weights
from cubist_agents.learning.self_play import ValueLearner
from cubist_agents.learning.training import FORMAT
from cubist_agents.networks.seat_features import SEAT
from cubist_agents.networks.value import describe_seats, estimate_chances
from cubist_agents.networks.weights import read_stamped
from cubist_agents.play.runner import play_games
from cubist_agents.registry import shipped_weights
from cubist_env import CubistError, Game
from cubist_env.packed import packed

SAMPLES = Path(__file__).parents[1] / "samples"


# Short rounds, so that a run of several takes a moment.
SMALL = {
    "ppo": {"num_envs": 32, "imitation_envs": 16, "imitation_batches": 8},
    "value": {"games_per_task": 1},
}
DEFAULTS = {method: hyperparameters_of(TrainConfig(method=method)) for method in SMALL}


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def config(out, method="ppo", **settings):
    usual = {"out": out, "method": method, "steps": 3000, "check_games": 4, "workers": 1}
    return TrainConfig(**usual | {"checks": 4} | SMALL[method] | settings)


def checkpoint(folder):
    stamp, tensors = read_stamped(folder / "checkpoint.safetensors", [FORMAT])
    return json.loads(stamp["history"]), tensors


def test_a_saved_policy_chooses_the_moves_that_it_chose_with_torch(tmp_path):
    envs = CubistVecEnv(8, opponents="greedy", move_features=True, max_rounds=3)
    model = MaskablePPO(MoveScorerPolicy, envs, n_steps=16, n_epochs=1, seed=0)
    model.learn(
        256,
        MaskableEvalCallback(CubistVecEnv(1, move_features=True), eval_freq=30, n_eval_episodes=1),
    )
    save_policy(model, tmp_path / "policy.safetensors")
    model.save(tmp_path / "model.zip")
    without, with_torch = make(tmp_path / "policy.safetensors"), make(f"sb3:{tmp_path}/model.zip")
    game = Game(3, seed=0)
    assert sum(without.act(game) != with_torch.act(game) for _ in wander(game, 0, 200)) == 0


def test_any_maskable_model_can_be_an_agent_but_only_a_move_scorer_is_weights(tmp_path):
    model = MaskablePPO("MlpPolicy", CubistVecEnv(2), n_steps=8, batch_size=16)
    model.save(tmp_path / "flat.zip")
    game = Game(seed=0)
    assert make(f"sb3:{tmp_path}/flat.zip").act(game) in game.legal_moves()
    with pytest.raises(CubistError, match="sb3:FILE"):
        save_policy(model, tmp_path / "flat.safetensors")
    with pytest.raises(CubistError, match="move_features=True"):
        MaskablePPO(MoveScorerPolicy, CubistVecEnv(2))


def test_the_policy_honours_a_narrower_mask_and_its_distribution_agrees_with_it():
    envs = CubistVecEnv(5, move_features=True)
    policy = MaskablePPO(MoveScorerPolicy, envs, n_steps=64, seed=0).policy
    observations, masks = policy.obs_to_tensor(envs.reset())[0], envs.action_masks()
    masks[range(5), masks.argmax(1)] = False
    actions, _, log_chances = policy(observations, action_masks=masks)
    distribution = policy.get_distribution(observations, masks)
    assert ((distribution.distribution.probs > 1e-9).numpy() == masks).all()
    assert torch.allclose(distribution.log_prob(actions), log_chances, atol=1e-5)


def test_the_packed_buffer_gives_the_policy_what_it_saw():
    envs = CubistVecEnv(6, move_features=True)
    model = MaskablePPO(
        MoveScorerPolicy,
        envs,
        learning_rate=0,
        n_steps=10,
        batch_size=20,
        n_epochs=1,
        rollout_buffer_class=PackedRolloutBuffer,
    ).learn(60)
    for batch in model.rollout_buffer.get(20):
        values, log_chances, _ = model.policy.evaluate_actions(batch.observations, batch.actions)
        assert torch.allclose(log_chances, batch.old_log_prob, atol=1e-5)
        assert torch.allclose(values[:, 0], batch.old_values, atol=1e-5)


def test_the_value_network_is_the_same_in_torch_and_in_the_kernels():
    weights = shipped_weights("champion")
    module = ValueNetwork(hidden_widths(weights), SEAT)
    load_weights(module, weights)
    for players in (2, 3, 4):
        game = Game(players, seed=1)
        for _ in wander(game, 1, 60):
            features = describe_seats(weights.network(), packed(game))[0]
            chances = estimate_chances(weights.network(), packed(game))[0]
        in_torch = module(torch.tensor(features)[None]).softmax(1)[0].detach().numpy()
        assert in_torch == pytest.approx(chances, abs=1e-4)


@pytest.mark.parametrize("truth", [0.7, 1.0, 1.4])
def test_the_sharpness_settles_where_the_chances_match_the_results(truth):
    random, found = np.random.default_rng(0), 1.0
    for _ in range(300):
        scores = random.normal(size=(500, 3))
        winners = (truth * scores + random.gumbel(size=scores.shape)).argmax(axis=1)
        found = refit(found, [(softmax(scores, axis=1), np.eye(3)[winners])], DEFAULTS["value"])
    assert found == pytest.approx(truth, abs=0.03)


def test_sharpened_weights_give_the_chances_raised_to_that_power():
    weights, game = shipped_weights("champion"), Game(3, seed=1)
    plain, sharp = (
        estimate_chances(each.network(), packed(game))[0] for each in (weights, sharpen(weights, 2))
    )
    assert sharp == pytest.approx(plain**2 / (plain**2).sum(), abs=1e-5)


def test_a_resumed_value_learner_has_the_sharpened_weights_that_it_had():
    first, second = (ValueLearner(config(None, method="value")) for _ in range(2))
    first.advance(0)
    second.restore(*first.state())
    first.close(), second.close()
    assert first.state()[1]["sharpness"] != 1
    for name, tensor in first.weights().tensors.items():
        assert (second.weights().tensors[name] == tensor).all()


def test_the_command_leaves_a_whole_run_and_never_overwrites_one(cubist, tmp_path):
    command = "train --steps 2500 --players 2,3 --checks 2 --check-games 4 --workers 1"
    command += " --num-envs 32 --imitation-envs 16 --imitation-batches 8 --out"
    status, text = cubist(command, tmp_path / "run")
    assert status == 0 and "of 4 against planner" in text
    names = {path.name for path in (tmp_path / "run").iterdir()}
    assert names >= {
        "policy.safetensors",
        "best.safetensors",
        "config.json",
        "curve.png",
        "curve.csv",
    }
    assert list((tmp_path / "run" / "tensorboard").glob("events.*"))
    before = (tmp_path / "run" / "policy.safetensors").read_bytes()
    status, text = cubist(command, tmp_path / "run")
    assert status == 2 and "--resume" in text
    assert (tmp_path / "run" / "policy.safetensors").read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--minutes 0", "minutes must be"),
        ("--minutes nan", "minutes must be"),
        ("--minutes 1 --steps 5", "not both"),
        ("--players 2,5", "players must be"),
        ("--opponents planer", "did you mean 'planner'"),
        ("--device abacus", "the device 'abacus' cannot be used"),
        ("--method value --start ppo", "needs value weights"),
        ("--start ppo --width 32", "only one of them"),
        ("--method value --teacher greedy", "takes no teacher"),
        ("--resume", "no run to resume"),
        ("--method value --gamma 1", "the value method takes no gamma"),
        ("--td-lambda 0.7", "the ppo method takes no td_lambda"),
        ("--gamma 1.5", "gamma must be a number from 0 to 1"),
        ("--league-agents planer", "did you mean 'planner'"),
        ("--num-envs 16384 --n-steps 4096", "num_envs times n_steps is 67,108,864"),
    ],
)
def test_bad_settings_are_refused_before_a_folder_is_made(flags, words, cubist, tmp_path):
    status, text = cubist(f"train {flags} --out", tmp_path / "run")
    assert (status, words in text, (tmp_path / "run").exists()) == (2, True, False)


@pytest.mark.parametrize("method", ["ppo", "value"])
def test_a_run_of_so_many_steps_repeats_exactly(method, tmp_path):
    first, second = (train(config(tmp_path / name, method=method, steps=600)) for name in "ab")
    for name, tensor in safetensors_of(first).items():
        assert (safetensors_of(second)[name] == tensor).all()


def safetensors_of(path):
    return read_stamped(path, ["cubist-weights/2"])[1]


@pytest.mark.parametrize("method", ["ppo", "value"])
def test_after_ctrl_c_a_run_goes_on_with_its_optimiser_league_and_curve(method, tmp_path):
    def interrupt(progress, history):
        if progress > 0.5:
            raise KeyboardInterrupt

    steps = 3000 if method == "ppo" else 900
    with pytest.raises(KeyboardInterrupt):
        train(config(tmp_path, method=method, steps=steps), report=interrupt)
    before, old = checkpoint(tmp_path)
    seen = []
    resume(tmp_path, report=lambda progress, history: seen.append(history.steps))
    after, new = checkpoint(tmp_path)
    assert seen[0] == before["steps"] < steps <= after["steps"]
    assert after["curve"][: len(before["curve"])] == before["curve"] != after["curve"]
    assert old["optimizer/0/step"] < new["optimizer/0/step"] < 2 * old["optimizer/0/step"] + 20
    if method == "ppo":
        assert (new["league/1/layers.0.bias"] == old["league/1/layers.0.bias"]).all()


def test_a_full_disk_leaves_the_last_good_checkpoint(tmp_path, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill_disk(progress, history):
        if progress > 0.3:
            saved.append(checkpoint(tmp_path)[0])
            monkeypatch.setattr(os, "fsync", no_space)

    saved = []
    with pytest.raises(OSError, match="No space"):
        train(config(tmp_path), report=fill_disk)
    assert checkpoint(tmp_path)[0] == saved[0]
    assert make(tmp_path).act(Game(seed=0))


def test_a_little_training_already_plays_the_game(tmp_path):
    policy = make(train(config(tmp_path, steps=14_000, checks=1, opponents="greedy")))
    assert play_games([policy, make("random")], range(30)).scores[:, 0].mean() > 12


def test_the_pool_favours_those_whom_the_learner_loses_to():
    pool = ppo.OpponentPool([make("greedy")] * 4, shipped_weights("ppo"), DEFAULTS["ppo"])
    for _ in range(500):
        pool.record([0], 1.0), pool.record([1], 0.0)
    beaten, beating, even, *_ = pool.chances()
    assert beaten < even < beating and np.isclose(pool.chances().sum(), 1)


@pytest.mark.parametrize("method", ["ppo", "value"])
def test_the_stored_sample_of_a_run_resumes(method, tmp_path):
    shutil.copytree(SAMPLES / f"run-1-{method}", tmp_path / "run")
    steps = checkpoint(tmp_path / "run")[0]["steps"]
    resume(tmp_path / "run", steps=steps + 1)
    assert checkpoint(tmp_path / "run")[0]["steps"] > steps


def test_a_small_share_of_generated_decks_is_not_rounded_away():
    learner = Learner(TrainConfig(generated_decks=0.1))
    decks = [deck for number in range(100) for deck in learner.decks(4, number)]
    assert 28 < sum(deck.name != "standard" for deck in decks) < 52


def test_a_run_killed_before_its_config_does_not_block_its_folder(tmp_path):
    (tmp_path / ".lock").touch()
    (tmp_path / ".0123456789ab.tmp").touch()
    assert train(config(tmp_path, steps=1)).exists()
