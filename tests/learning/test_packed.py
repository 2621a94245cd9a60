"""Packed move features under SB3, and the shortlist that the `ppo` learner cuts them to."""

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

from cubist_agents import make
from cubist_agents.learning import CubistVecEnv, MoveScorerPolicy, PackedRolloutBuffer
from cubist_agents.learning.ppo import Shortlist
from cubist_agents.networks.policy import first_twins
from cubist_agents.registry import shipped_weights
from cubist_env import BatchEnv, CubistError, States, cubist_v0


def model_of(envs, policy=MoveScorerPolicy, buffer=PackedRolloutBuffer):
    settings = {"n_steps": 24, "batch_size": 24, "n_epochs": 1, "policy_kwargs": {"net_arch": [8]}}
    return MaskablePPO(policy, envs, rollout_buffer_class=buffer, seed=0, device="cpu", **settings)


def by_game(rows, offsets):
    return np.split(rows, offsets[1:-1])


@pytest.mark.parametrize("form", ["int8", "float"])
def test_a_packed_env_gives_the_rows_in_use_of_a_padded_one(form):
    both = [
        CubistVecEnv(5, (2, 3), move_features=layout, observation=form, max_rounds=2)
        for layout in (True, "packed")
    ]
    for envs in both:
        envs.seed(0)
    endings, (padded, packed) = 0, (envs.reset() for envs in both)
    for _ in range(30):
        games = by_game(packed["move_features"], packed["move_offsets"])
        np.testing.assert_equal(games, [rows[rows[:, 0] != 0] for rows in padded["move_features"]])
        actions = both[0].action_masks().argmax(1)
        (padded, _, dones, wide), (packed, _, _, narrow) = (envs.step(actions) for envs in both)
        for row in dones.nonzero()[0]:
            rows, last = (infos[row]["terminal_observation"] for infos in (wide, narrow))
            rows = rows["move_features"]
            np.testing.assert_equal(last["move_features"], rows[rows[:, 0] != 0])
            endings += both[1].observation_space.contains(last)
    assert endings > 5


@pytest.mark.parametrize("form", ["int8", "float"])
def test_either_layout_trains_the_same_model_which_plays_with_both(form, tmp_path):
    both = [
        CubistVecEnv(3, move_features=layout, observation=form, max_rounds=2)
        for layout in (True, "packed")
    ]
    padded, packed = (model_of(VecNormalize(envs, norm_obs=False)).learn(72) for envs in both)
    for ours, theirs in zip(packed.policy.parameters(), padded.policy.parameters(), strict=True):
        assert torch.equal(ours, theirs)
    results = []
    for model, envs in ((padded, both[1]), (packed, both[0]), (packed, both[1])):
        envs.seed(0)
        results.append(evaluate_policy(model, envs, 3, return_episode_rewards=True))
    assert results[0] == results[1] == results[2]
    states, moves = States.deal(8, seed=0), []
    for model in (padded, packed):
        model.save(tmp_path / "model.zip")
        moves.append(make(f"sb3:{tmp_path}/model.zip").act_batch(states).tolist())
    assert moves[0] == moves[1]
    assert MaskablePPO.load(tmp_path / "model.zip", both[1]).learn(72).num_timesteps == 72


@pytest.mark.parametrize(
    "build",
    [
        lambda envs: model_of(envs, buffer=None),
        lambda envs: model_of(envs, "MultiInputPolicy"),
        VecNormalize,
    ],
)
def test_what_needs_a_fixed_shape_refuses_packed_features_and_says_what_to_use(build):
    with pytest.raises((NotImplementedError, ValueError), match="use move_features=True"):
        build(CubistVecEnv(2, move_features="packed"))


@pytest.mark.parametrize("form", ["int8", "float"])
def test_the_buffer_honours_a_mask_that_is_narrower_than_the_envs(form):
    class WithoutTheLastMove(CubistVecEnv):
        def env_method(self, name):
            masks = super().env_method(name)
            return masks & ((masks.sum(1) > masks.cumsum(1).T) | (masks.sum(1) == 1)).T

    model = model_of(WithoutTheLastMove(3, move_features="packed", observation=form))
    model.lr_schedule = lambda _: 0
    (batch,) = model.learn(72).rollout_buffer.get()
    _, log_chances, _ = model.policy.evaluate_actions(batch.observations, batch.actions)
    assert torch.allclose(log_chances, batch.old_log_prob, atol=1e-5)


def test_another_word_for_the_layout_is_refused():
    with pytest.raises(CubistError, match="True, False or 'packed', not 'padded'"):
        CubistVecEnv(2, move_features="padded")


def test_twins_are_the_rows_of_one_game_that_differ_only_in_their_action():
    batch = BatchEnv(40, move_features="packed")
    batch.reset([seed // 2 for seed in range(40)])  # each game twice
    step, expected = batch.play_randomly(30), []
    for rows in by_game(step.move_features, step.move_offsets):
        features = np.delete(rows, [1, 2], axis=1).tolist()
        expected += [len(expected) + features.index(row) for row in features]
    assert first_twins(step.move_features, step.move_offsets).tolist() == expected
    assert len(set(expected)) < len(expected)


@pytest.mark.parametrize("least", [0, 0.05, 1])
def test_a_shortlist_has_one_of_each_move_that_is_likely_enough(least):
    envs, agent = CubistVecEnv(8, move_features="packed", observation="int8"), make("ppo")
    shortlist = Shortlist(envs, least, threads=1)
    shortlist.network = shipped_weights("ppo").network()
    shortlist.seed(0)
    seen = shortlist.reset()
    for _ in range(30):
        priors, best = agent.priors(envs.states), agent.act_batch(envs.states)
        for row, rows in enumerate(by_game(seen["move_features"], seen["move_offsets"])):
            listed, chances = cubist_v0.split(rows)["action"] @ [1, 128], priors[row]
            likely = envs.action_masks()[row] & (chances >= least * chances.max())
            assert best[row] in listed and set(chances[listed]) == set(chances[likely])
            assert len(np.unique(np.delete(rows, [1, 2], axis=1), axis=0)) == len(rows)
        seen = shortlist.step(best)[0]
