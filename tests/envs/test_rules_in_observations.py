"""With `+rules`, every form of observation shows all the rule options."""

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO

from cubist_agents import make
from cubist_env import BatchEnv, Game, Rules, States, cubist_v0

RULES = Rules(first_roll=(1, 2, 3), complete="at-once", sculptures_to_end=3, museum_points=4)
FORMS = ["int8", "float", "planes"]


def flat(observation):
    return observation["vector"] if isinstance(observation, dict) else observation


@pytest.mark.parametrize("form", FORMS)
def test_the_options_follow_the_usual_numbers_from_the_observers_seat(form):
    states = States.of([Game(3, 1, rules=RULES), Game(2, 1)])
    plain, seen = states.observe(1, form), states.observe(1, f"{form}+rules")
    expected = np.array([[2, 3, 1, 0, 1, 3, 4], [2, 2, 0, 0, 0, 5, 2]])
    bounds = 1 if form == "int8" else [3, 3, 3, 3, 1, 5, 5]
    assert flat(seen).dtype == flat(plain).dtype
    assert np.array_equal(flat(seen)[:, :-7], flat(plain))
    assert np.allclose(flat(seen)[:, -7:], expected / bounds)
    assert np.array_equal(cubist_v0.split(flat(seen))["first_roll"], flat(seen)[:, -7:-3])
    np.testing.assert_equal(flat(states.game(0).observe(1, f"{form}+rules")), flat(seen)[0])


@pytest.mark.parametrize("form", [f"{form}+rules" for form in FORMS])
def test_the_envs_show_what_their_games_do(form):
    options = {"players": 3, "rules": RULES, "observation": form, "move_features": True}
    (env := cubist_v0.env(**options)).reset(seed=0)
    step = (batch := BatchEnv(2, max_rounds=1, **options)).reset(0)
    for _ in range(3):
        np.testing.assert_equal(step.observation, batch.states.observe(None, form))
        for seat, agent in enumerate(env.agents):
            assert (seen := env.observe(agent)) in env.observation_space(agent)
            np.testing.assert_equal(seen["observation"], env.game.observe(seat, form))
        env.step("end")
        step = batch.step([584, 584], out=step)
    assert flat(batch.last_observations([0])).shape[-1] == flat(step.observation).shape[-1]


@pytest.mark.parametrize("form", [*FORMS, "unscaled"])
def test_a_saved_model_is_shown_what_its_env_showed(form, tmp_path, monkeypatch):
    env = gymnasium.make("Cubist-v0", observation=f"{form}+rules", rules=RULES)
    policy = "MultiInputPolicy" if form == "planes" else "MlpPolicy"
    model = MaskablePPO(policy, env, n_steps=2, batch_size=2, policy_kwargs={"net_arch": [2]})
    model.learn(0).save(tmp_path / "model.zip")
    (seen, _), shown = env.reset(seed=0), []
    assert seen in env.observation_space
    monkeypatch.setattr(type(model.policy), "predict", lambda _, x, **k: (shown.append(x) or 0, 0))
    make(f"sb3:{tmp_path / 'model.zip'}").act(env.unwrapped.game.copy())
    np.testing.assert_equal(flat(shown[0])[0], flat(seen))
