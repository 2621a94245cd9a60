import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack, VecNormalize

from cubist_agents import make
from cubist_agents.learning import CubistVecEnv, MoveScorerPolicy, as_agent, save_policy
from cubist_env import CubistError, Game, Move, States

ID, END = "cubist_env:Cubist-v0", int(Move.parse("end"))


def trained(policy, envs):
    settings = {"n_steps": 8, "batch_size": 8, "n_epochs": 1, "policy_kwargs": {"net_arch": [8]}}
    return MaskablePPO(policy, envs, seed=0, device="cpu", **settings).learn(16)


def reloaded(model, folder):
    model.save(folder / "model.zip")
    return make(f"sb3:{folder / 'model.zip'}")


def native(**options):
    return CubistVecEnv(2, **options)


def dummy(**options):
    return DummyVecEnv([lambda: gymnasium.make(ID, **options)])


@pytest.mark.parametrize("kind", [DummyVecEnv, SubprocVecEnv])
def test_maskable_ppo_finds_the_masks_under_sb3s_own_vector_envs(kind):
    envs = make_vec_env(
        ID, seed=0, env_kwargs={"on_illegal": "raise", "max_rounds": 3}, vec_env_cls=kind
    )
    model = trained("MlpPolicy", envs)
    envs.env_method("set_opponents", as_agent(model))
    assert model.learn(64).ep_info_buffer[0]["l"] >= 3
    envs.close()


def test_normalised_floats_reach_the_rollout_buffer_whole():
    kept = trained("MlpPolicy", VecNormalize(native(observation="float"))).rollout_buffer
    assert (kept.observations != np.rint(kept.observations)).any()


@pytest.mark.parametrize("form", ["unscaled", "int8", "float"])
@pytest.mark.parametrize("policy", ["MlpPolicy", "MultiInputPolicy", MoveScorerPolicy])
def test_a_saved_model_gets_the_observations_that_its_env_gives(
    policy, form, tmp_path, monkeypatch
):
    envs = native(observation=form, move_features=policy != "MlpPolicy")
    agent = reloaded(trained(policy, VecNormalize(envs, norm_obs=False)), tmp_path)
    kind = MoveScorerPolicy if policy is MoveScorerPolicy else MaskableActorCriticPolicy
    given, predict = [], kind.predict

    def spy(model, observation, **options):
        given.append(observation)
        return predict(model, observation, **options)

    monkeypatch.setattr(kind, "predict", spy)
    observation = envs.reset()
    assert envs.action_masks()[[0, 1], agent.act_batch(envs.states)].all()
    np.testing.assert_equal(given, [observation])


def test_a_model_trained_on_stacked_frames_is_refused(tmp_path):
    with pytest.raises(CubistError, match="stacks"):
        reloaded(trained("MlpPolicy", VecFrameStack(native(), 2)), tmp_path)


def test_the_move_scorer_learns_the_same_weights_from_either_form(tmp_path):
    plain, floats = (native(move_features=True, observation=form) for form in ("int8", "float"))
    # It does not read the part that this normalises.
    floats = VecNormalize(floats, norm_obs_keys=["observation"], norm_reward=False)
    saved = []
    for envs in (plain, floats):
        save_policy(model := trained(MoveScorerPolicy, envs), tmp_path / "policy.safetensors")
        saved.append(make(str(tmp_path / "policy.safetensors")).priors(States.deal(4, seed=0)))
    assert (saved[0] == saved[1]).all()
    assert reloaded(model, tmp_path).act(Game(2, 0)) in Game(2, 0).legal_moves()


@pytest.mark.parametrize("form", ["unscaled", "int8", "float"])
@pytest.mark.parametrize(
    ("wrap", "cause"), [(VecNormalize, "norm_obs=False"), (lambda e: VecFrameStack(e, 2), "stacks")]
)
def test_the_move_scorer_says_which_wrapper_it_cannot_learn_behind(form, wrap, cause):
    with pytest.raises(CubistError, match=cause):
        trained(MoveScorerPolicy, wrap(native(move_features=True, observation=form)))


def test_a_truncated_games_terminal_observation_is_real_and_in_the_envs_form():
    envs = native(max_rounds=1, seat=1, move_features=True, observation="float")
    envs.seed(0)
    envs.reset()
    _, _, _, infos = envs.step([END, END])
    for info, fresh in zip(infos, envs.reset_infos, strict=True):
        last = info["terminal_observation"]
        assert info["TimeLimit.truncated"] and last["move_features"].any()
        assert envs.observation_space.contains(last) and last["observation"].dtype == np.float32
        assert fresh.keys() == {"action_mask", "seat"}
        assert (fresh["action_mask"] == info["action_mask"]).all()


def test_it_renders_in_each_mode(capsys):
    envs = {mode: native(render_mode=mode) for mode in ("ansi", "human", "rgb_array")}
    for each in envs.values():
        each.reset()
    assert envs["ansi"].env_method("render") == list(map(str, envs["ansi"].get_attr("game")))
    assert all(text in envs["ansi"].render() for text in envs["ansi"].env_method("render"))
    shown = capsys.readouterr().out
    assert envs["human"].render() is None and capsys.readouterr().out == shown != ""
    assert envs["rgb_array"].render().ndim == 3


def test_attributes_and_methods_are_by_row():
    envs = CubistVecEnv(3)
    assert envs.has_attr("game") and envs.has_attr("action_masks") and not envs.has_attr("level")
    envs.reset()
    assert envs.get_attr("game", np.int64(-1))[0].key() == envs.get_attr("game")[2].key()
    assert (envs.get_attr("action_masks", 1)[0]() == envs.action_masks()[1]).all()
    envs.set_attr("level", 1)
    envs.set_attr("level", 2, indices=[1])
    assert envs.get_attr("level") == envs.env_method("get_wrapper_attr", "level") == [1, 2, 1]
    with pytest.raises(CubistError, match="max_rounds cannot be set"):
        envs.set_attr("max_rounds", 3)
    with pytest.raises(CubistError, match="an index must be"):
        envs.get_attr("game", 3)
    with pytest.raises(CubistError, match="empty"):
        envs.env_method("set_opponents", [])


def test_options_may_give_only_some_rows_a_position():
    envs, start = native(), Game(2, 77)
    envs.seed(0)
    dealt = envs.reset()
    envs.seed(0), envs.set_options([{}, {"position": start}])
    assert (envs.reset() == [dealt[0], start.observe()]).all()
