"""Every env gives the planes that `States` does, in the space that it declares."""

import gymnasium
import numpy as np
import pytest
from positions import any_allowed
from sb3_contrib import MaskablePPO

from cubist_agents import make
from cubist_agents.learning import CubistVecEnv
from cubist_env import BatchEnv, CubistError, States, cubist_v0

PLANES = {"observation": "planes", "max_rounds": 2}


def assert_shows(seen, states, seats=None):
    for name, part in states.observe(seats, "planes").items():
        assert seen[name].dtype == np.float32
        assert np.array_equal(seen[name].reshape(part.shape), part), name


@pytest.mark.parametrize(("move_features", "threads"), [(False, 2), (True, 1), ("packed", 1)])
def test_a_batch_shows_planes_and_all_else_as_a_float_batch_does(move_features, threads):
    options = PLANES | {"move_features": move_features, "players": [2, 3], "threads": threads}
    rows, dice = 256 if threads > 1 else 4, np.random.default_rng(0)
    batch, floats = BatchEnv(rows, **options), BatchEnv(rows, **options | {"observation": "float"})
    step, expected = batch.reset(0), floats.reset(0)
    for _ in range(12):
        assert_shows(step.observation, batch.states)
        for name in ("action_mask", "move_features", "rewards", "truncated"):
            assert np.array_equal(getattr(step, name), getattr(expected, name))
        actions = any_allowed(step.action_mask, dice)
        step, expected = batch.step(actions), floats.step(actions)
    assert_shows(batch.play_randomly(200).observation, batch.states)
    last = batch.last_observations([0, 1])
    assert_shows(
        {name: part[1, 2] for name, part in last.items()}, States.of(batch.last_game(1)), 2
    )
    assert last["planes"].shape == (2, 3, 69, 5, 5) and not last["vector"][0, 2].any()


def test_a_batch_writes_planes_into_an_earlier_step_or_either_array():
    batch = BatchEnv(3, **PLANES)
    first = batch.reset(0)
    step = batch.step(first.action_mask.argmax(axis=1), out=first)
    assert all(part is first.observation[name] for name, part in step.observation.items())
    for name, part in first.observation.items():
        own = np.ones_like(part)
        step = batch.step(step.action_mask.argmax(axis=1), out={"observation": {name: own}})
        assert step.observation[name] is own
        assert_shows(step.observation, batch.states)
    assert_shows(batch.reset(1, out=first).observation, batch.states)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (np.zeros((2, 901), np.int8), "a dict of planes and vector"),
        ({"plane": None}, "did you mean 'planes'"),
        ({"planes": np.zeros((2, 69, 25), np.float32)}, r"shape \(2, 69, 5, 5\)"),
        ({"vector": np.zeros((2, 922))}, "of float32"),
    ],
)
def test_wrong_arrays_for_planes_are_refused(given, words):
    with pytest.raises(CubistError, match=words):
        BatchEnv(2, **PLANES).reset(0, out={"observation": given})


def test_each_agent_of_the_aec_env_sees_its_own_planes():
    env = cubist_v0.env(3, move_features=True, **PLANES)
    env.reset(seed=0)
    for _ in range(3):
        env.step(env.game.legal_moves()[0])
        for seat, agent in enumerate(env.agents):
            assert env.observation_space(agent).contains(seen := env.observe(agent))
            assert_shows(seen["observation"], States.of(env.game), seat)


@pytest.mark.parametrize("move_features", [False, True])
def test_the_one_seat_envs_show_planes_to_the_end_of_a_game(move_features):
    options, dice = PLANES | {"move_features": move_features}, np.random.default_rng(0)
    env = gymnasium.make("cubist_env:Cubist-v0", **options)
    (seen, info), stopped = env.reset(seed=0), False
    while not stopped:
        seen, _, _, stopped, info = env.step(any_allowed(info["action_mask"], dice))
        assert env.observation_space.contains(seen) and ("move_features" in seen) == move_features
        assert_shows(seen, States.of(env.unwrapped.game), info["seat"])

    envs = gymnasium.make_vec("cubist_env:Cubist-v0", 3, **options)
    seen, infos = envs.reset(seed=0)
    for _ in range(15):
        seen, *_, infos = envs.step(any_allowed(infos["action_mask"], dice))
        assert envs.observation_space.contains(seen)
        assert_shows(seen, envs.states, infos["seat"])


@pytest.mark.parametrize("move_features", [False, True, "packed"])
def test_the_sb3_env_shows_planes_and_keeps_the_last_of_a_game(move_features):
    envs, dice = CubistVecEnv(3, move_features=move_features, **PLANES), np.random.default_rng(0)
    envs.seed(0), envs.reset()
    last = []
    for _ in range(20):
        seen, _, dones, infos = envs.step(any_allowed(envs.action_masks(), dice))
        assert_shows(seen, envs.states)
        last += [infos[row]["terminal_observation"] for row in np.flatnonzero(dones)]
    assert last and all(map(envs.observation_space.contains, last))


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_saved_model_that_trained_on_planes_plays_as_it_does_in_its_env(tmp_path):
    envs = CubistVecEnv(4, **PLANES)
    model = MaskablePPO("MultiInputPolicy", envs, n_steps=4, batch_size=16, n_epochs=1, seed=0)
    model.learn(16).save(tmp_path / "model.zip")
    agent, seen = make(f"sb3:{tmp_path / 'model.zip'}"), envs.reset()
    for _ in range(10):
        actions, _ = model.predict(seen, deterministic=True, action_masks=envs.action_masks())
        assert np.array_equal(agent.act_batch(envs.states), actions)
        seen, *_ = envs.step(actions)
