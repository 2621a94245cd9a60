"""A live SB3 model as an agent, and as its own opponent."""

import pickle

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from cubist_agents.arena import evaluate
from cubist_agents.learning import CubistVecEnv, MoveScorerPolicy, PackedRolloutBuffer, as_agent
from cubist_env import CubistError, Move, States

ID, END = "cubist_env:Cubist-v0", int(Move.parse("end"))


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def trained(policy, envs):
    settings = {"n_steps": 4, "batch_size": 8, "n_epochs": 1, "policy_kwargs": {"net_arch": [8]}}
    buffer = PackedRolloutBuffer if policy is MoveScorerPolicy else None
    model = MaskablePPO(policy, envs, 0.05, seed=0, rollout_buffer_class=buffer, **settings)
    return model.learn(16)


@pytest.mark.parametrize(
    ("policy", "options", "normalised"),
    [
        ("MlpPolicy", {}, None),
        ("MlpPolicy", {"observation": "float"}, {"clip_obs": 2, "epsilon": 0.01}),
        ("MlpPolicy", {"observation": "float"}, {"norm_obs": False}),
        ("MultiInputPolicy", {"observation": "planes"}, None),
        ("MultiInputPolicy", {"observation": "planes"}, {"norm_obs_keys": ["vector"]}),
        ("MultiInputPolicy", {"observation": "planes", "move_features": True}, {}),
        ("MultiInputPolicy", {"move_features": True, "mask": "legal"}, None),
        (MoveScorerPolicy, {"move_features": "packed"}, None),
        (MoveScorerPolicy, {"move_features": "packed", "observation": "float"}, None),
        (MoveScorerPolicy, {"move_features": "packed", "observation": "planes"}, None),
    ],
)
def test_it_shows_the_model_what_its_env_does_even_after_more_training(
    policy, options, normalised, monkeypatch
):
    envs = CubistVecEnv(4, **options)
    envs = envs if normalised is None else VecNormalize(envs, **normalised)
    model = trained(policy, envs)
    agent = as_agent(model, mask=options.get("mask", "sensible"))
    seen = []
    model.learn(16, lambda own, _: seen.append(own["new_obs"]) or True, reset_num_timesteps=False)
    expected, _ = model.predict(seen[-1], deterministic=True, action_masks=envs.action_masks())
    copied = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(agent))))
    assert (copied.act_batch(envs.states) == expected).all()
    given, predict = [], model.policy.predict
    monkeypatch.setattr(model.policy, "predict", lambda o, **k: given.append(o) or predict(o, **k))
    assert (agent.act_batch(envs.states) == expected).all()
    np.testing.assert_equal(given, seen[-1:])


def test_a_frozen_agent_keeps_its_weights_and_statistics():
    model = trained("MlpPolicy", VecNormalize(CubistVecEnv(4, observation="float")))
    live, frozen, states = as_agent(model), as_agent(model, frozen=True), States.deal(64, seed=0)
    before = live.act_batch(states)
    model.learn(64)
    assert (frozen.act_batch(states) == before).all() and (live.act_batch(states) != before).any()


def test_a_saved_model_that_is_loaded_with_its_statistics_plays_as_it_did(tmp_path):
    envs, states = VecNormalize(CubistVecEnv(4, observation="float")), States.deal(64, seed=0)
    (model := trained("MlpPolicy", envs)).save(tmp_path / "model.zip")
    envs.save(tmp_path / "statistics")
    envs = VecNormalize.load(tmp_path / "statistics", CubistVecEnv(1, observation="float"))
    loaded = as_agent(MaskablePPO.load(tmp_path / "model.zip", envs))
    assert (loaded.act_batch(states) == as_agent(model).act_batch(states)).all()


def test_it_draws_moves_if_asked_and_has_none_where_chance_is_due():
    model = trained(MoveScorerPolicy, CubistVecEnv(4, move_features="packed"))
    states, agent = States.deal(1, seed=0)[[0] * 50], as_agent(model, deterministic=False)
    assert len(set(agent.act_batch(states))) > 1 == len(set(as_agent(model).act_batch(states)))
    waiting = states[:2].apply([END, -1])
    assert (agent.act_batch(waiting) < 0).tolist() == [True, False]
    assert agent.act_batch(waiting[:1]).tolist() == [-1]


def test_drawn_moves_follow_their_seeds_and_the_policys_chances():
    envs = CubistVecEnv(4, move_features="packed")
    model, seeds = trained(MoveScorerPolicy, envs), np.arange(2000)
    agent, seen = as_agent(model, deterministic=False), envs.reset()
    states, torchs = envs.states[[0] * 2000], torch.get_rng_state()
    drawn = agent.act_batch(states, seeds)
    assert (agent.act_batch(states[:9], seeds[5:14]) == drawn[5:14]).all()
    assert torch.equal(torchs, torch.get_rng_state())
    chances = model.policy.get_distribution(model.policy.obs_to_tensor(seen)[0]).distribution.probs
    assert np.bincount(drawn, minlength=672) / 2000 == pytest.approx(chances[0].tolist(), abs=0.04)


def test_a_model_learns_against_itself_and_then_plays_a_match():
    envs = VecNormalize(CubistVecEnv(4, observation="planes", max_rounds=2))
    model = trained("MultiInputPolicy", envs)
    envs.set_opponents([as_agent(model), as_agent(model, frozen=True)])
    met = []
    model.learn(256, lambda seen, _: met.extend(i.get("opponents") for i in seen["infos"]) or True)
    assert [0] in met and [1] in met
    assert not evaluate([as_agent(model), "random"], games=2, max_rounds=2).forfeits


@pytest.mark.parametrize(
    ("make", "change"),
    [
        (lambda: CubistVecEnv(2), lambda envs, pool: envs.set_opponents(pool)),
        (lambda: gymnasium.make_vec(ID, 2), lambda envs, pool: envs.set_opponents(pool)),
        (
            lambda: gymnasium.make_vec(ID, 2, "sync"),
            lambda envs, pool: envs.call("set_opponents", pool),
        ),
        (
            lambda: DummyVecEnv([lambda: gymnasium.make(ID)] * 2),
            lambda envs, pool: envs.env_method("set_opponents", pool),
        ),
    ],
)
def test_in_every_vector_env_a_new_opponent_takes_over_the_games_in_play(make, change, monkeypatch):
    model, envs, asked = trained("MlpPolicy", CubistVecEnv(4)), make(), []
    agent = as_agent(model)
    observe = agent._observe
    monkeypatch.setattr(
        agent, "_observe", lambda states: asked.extend(states.turn) or observe(states)
    )
    envs.reset()
    envs.step([END, END])
    change(envs, agent)
    envs.step([END, END])
    assert asked and min(asked) >= 3


def test_what_it_cannot_play_is_refused():
    for model in ("model.zip", PPO("MlpPolicy", CubistVecEnv(1), n_steps=64)):
        with pytest.raises(CubistError, match="takes a MaskablePPO model"):
            as_agent(model)
    with pytest.raises(CubistError, match="mask must be"):
        as_agent(trained("MlpPolicy", CubistVecEnv(4)), mask="all")
