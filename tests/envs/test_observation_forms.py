import numpy as np
import pytest
from positions import any_allowed

from cubist_env import BatchEnv, CubistError, Game, States, cubist_v0
from cubist_env.encoding.move_features import MOVE
from cubist_env.encoding.observation import OBSERVATION

FIELDS = {"observation": OBSERVATION, "move_features": MOVE}


def assert_scaled(floats, codes, name="observation"):
    assert (floats.dtype, codes.dtype, floats.shape) == (np.float32, np.int8, codes.shape)
    assert np.abs(floats * FIELDS[name].high - codes).max() < 1e-4


def test_a_float_batch_is_the_int8_one_scaled_to_its_last_observations():
    options = {"players": [2, 3, 4], "move_features": True, "max_rounds": 3}
    batches = BatchEnv(3, observation="float", **options), BatchEnv(3, **options)
    steps, dice = [batch.reset(0) for batch in batches], np.random.default_rng(0)
    for _ in range(80):
        for name in FIELDS:
            assert_scaled(*(getattr(step, name) for step in steps), name)
        actions = any_allowed(steps[0].action_mask, dice)
        steps = [batch.step(actions) for batch in batches]
    assert_scaled(*(batch.play_randomly(5).observation for batch in batches))
    assert_scaled(*(batch.last_observations([0, 1, 2]) for batch in batches))
    states = batches[0].states
    for seat in (None, 1, np.array(1)):
        assert_scaled(states.observe(seat, observation="float"), states.observe(seat))


def test_every_seat_of_a_float_aec_env_sees_the_int8_view_scaled_into_its_space():
    envs = [cubist_v0.env(3, move_features=True, observation=form) for form in ("float", "int8")]
    for env in envs:
        env.reset(seed=0)
        env.step("end")
    for agent in envs[0].agents:
        floats, codes = (env.observe(agent) for env in envs)
        for name in FIELDS:
            assert_scaled(floats[name], codes[name], name)
        space = envs[0].observation_space(agent)
        assert space.contains(floats) and floats["action_mask"].dtype == np.int8
        assert all((space[name].high == 1).all() and space[name].low.min() >= -1 for name in FIELDS)


def test_split_keeps_the_fractions_of_a_float_observation():
    states = States.deal(2, seed=0)
    floats, codes = (cubist_v0.split(states.observe(observation=f)) for f in ("float", "int8"))
    assert floats["workrooms"].shape == codes["workrooms"].shape == (2, 4, 2, 4, 4, 4)
    assert codes["supply"].any() and floats["supply"] == pytest.approx(codes["supply"] / 20)


def test_an_unknown_form_is_refused():
    with pytest.raises(CubistError, match="observation must be 'int8' or 'float'"):
        States.deal(1).observe(observation=float)


def test_the_seat_that_was_to_move_at_a_truncation_keeps_its_move_features():
    cut, longer = (cubist_v0.env(move_features=True, max_rounds=rounds) for rounds in (1, 2))
    for env in (cut, longer):
        env.reset(seed=0, options={"position": Game(2, 3)})
        env.step("end"), env.step("end")
    last, _, _, truncated, _ = cut.last()
    assert truncated and last["move_features"].any() and not last["action_mask"].any()
    assert (last["move_features"] == longer.last()[0]["move_features"]).all()
    assert not cut.observe("player_1")["move_features"].any()
