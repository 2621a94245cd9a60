import shlex
import sys
from copy import deepcopy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from positions import any_allowed, award, position
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env as sb3_check_env
from stable_baselines3.common.utils import check_for_correct_spaces
from stable_baselines3.common.vec_env import DummyVecEnv

from cubist_agents import make
from cubist_agents.learning import CubistVecEnv
from cubist_agents.play.runner import play_games
from cubist_env import CubistError, Game, IllegalMove, Move

ID = "cubist_env:Cubist-v0"
OPTIONS = {"players": 3, "opponents": {"greedy": 2, "random": 1}, "max_rounds": 7}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "options", [{}, {"players": 4, "move_features": True}, {"observation": "float"}]
)
def test_gymnasiums_and_sb3s_checkers_pass(options):
    env = gymnasium.make(ID, **options)
    check_env(env.unwrapped)
    sb3_check_env(env)


def test_the_mask_is_in_info_and_behind_wrappers():
    env = gymnasium.make(ID)
    _, info = env.reset(seed=0)
    assert (env.get_wrapper_attr("action_masks")() == info["action_mask"]).all()
    sensible = env.unwrapped.game.legal_moves("sensible")
    assert info["action_mask"].nonzero()[0].tolist() == list(map(int, sensible))


def test_the_seat_is_drawn_anew_unless_it_is_fixed():
    def seats(**options):
        env = gymnasium.make(ID, players=3, **options)
        return {env.reset(seed=0 if game == 0 else None)[1]["seat"] for game in range(30)}

    assert (seats(), seats(seat=2)) == ({0, 1, 2}, {2})


def test_it_plays_the_game_that_a_match_plays_and_pays_for_other_seats_turns():
    env, bot, total = gymnasium.make(ID, opponents="planner", seat=1), make("greedy"), 0.0
    env.reset(seed=3)
    terminated = False
    while not terminated:
        _, reward, terminated, _, info = env.step(bot.act(env.unwrapped.game))
        total += reward
    match = play_games([make("planner"), bot], [3])
    (theirs, mine), share = match.scores[0], match.shares[0, 1]
    assert (env.unwrapped.game.scores, info["share"]) == ([theirs, mine], share)
    assert total == pytest.approx(2 * share - 1 + 0.05 * (mine - theirs))


def test_the_vector_form_plays_the_games_of_a_row_of_single_envs():
    native = gymnasium.make_vec(ID, 4, **OPTIONS)
    plain = gymnasium.make_vec(ID, 4, vectorization_mode="sync", **OPTIONS)
    assert native.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP
    assert type(native).__name__ == "CubistVectorEnv"
    ours, theirs, dice, ended = (
        native.reset(seed=5),
        plain.reset(seed=5),
        np.random.default_rng(0),
        0,
    )
    for _ in range(120):
        assert all(np.allclose(a, b) for a, b in zip(ours[:-1], theirs[:-1], strict=True))
        assert ours[-1].keys() == theirs[-1].keys()
        assert all(np.array_equal(ours[-1][key], theirs[-1][key]) for key in ours[-1])
        actions = any_allowed(ours[-1]["action_mask"], dice)
        ours, theirs = native.step(actions), plain.step(actions)
        ended += ours[3].sum()
    assert ended >= 8


def test_the_sb3_vec_env_plays_the_games_of_a_dummy_vec_env():
    native = CubistVecEnv(4, **OPTIONS)
    plain = DummyVecEnv([lambda: gymnasium.make(ID, **OPTIONS)] * 4)
    native.seed(5), plain.seed(5)
    observations, dice, returns, ended = native.reset(), np.random.default_rng(0), np.zeros(4), 0
    assert (observations == plain.reset()).all()
    for _ in range(120):
        masks, before, kept = native.env_method("action_masks"), observations, observations.copy()
        assert masks.any(axis=1).all() and (masks == plain.env_method("action_masks")).all()
        actions = any_allowed(masks, dice)
        ours, theirs = native.step(actions), plain.step(actions)
        assert all(np.allclose(a, b) for a, b in zip(ours[:3], theirs[:3], strict=True))
        observations, returns = ours[0], returns + ours[1]
        assert (before == kept).all()
        for row in ours[2].nonzero()[0]:
            info, expected = ours[3][row], theirs[3][row]
            assert (info["terminal_observation"] == expected["terminal_observation"]).all()
            assert info["TimeLimit.truncated"] == expected["TimeLimit.truncated"]
            assert info["episode"]["r"] == pytest.approx(returns[row], abs=1e-5)
            returns[row], ended = 0, ended + 1
    assert ended >= 8


def test_an_illegal_action_forfeits_unless_it_is_to_raise():
    env = gymnasium.make(ID)
    env.reset(seed=0)
    _, reward, terminated, _, info = env.step(671)
    assert (reward, terminated, info["forfeit"]) == (-1, True, "abandon B: workroom B is empty")
    env = gymnasium.make(ID, on_illegal="raise")
    env.reset(seed=0)
    with pytest.raises(IllegalMove, match="workroom B is empty"):
        env.step(671)


@pytest.mark.parametrize("make_env", [lambda: gymnasium.make(ID), lambda: CubistVecEnv(4)])
def test_a_learner_that_ignores_the_mask_is_told_what_to_use(make_env):
    with pytest.raises(IllegalMove, match="MaskablePPO"):
        PPO("MlpPolicy", make_env(), n_steps=128, seed=0, device="cpu").learn(1)


def test_forfeits_that_were_asked_for_have_no_limit():
    envs = CubistVecEnv(1, on_illegal="forfeit")
    envs.reset()
    assert all(envs.step([671])[2][0] for _ in range(60))


@pytest.mark.parametrize("features", [False, True, "packed"])
def test_a_model_of_int8_observations_fits_the_default_env_and_a_scaled_one_does_not(features):
    env = CubistVecEnv(1, move_features=features)
    old, scaled = (
        CubistVecEnv(1, move_features=features, observation=form) for form in ("int8", "float")
    )
    check_for_correct_spaces(env, old.observation_space, old.action_space)
    with pytest.raises(ValueError, match="do not match"):
        check_for_correct_spaces(env, scaled.observation_space, scaled.action_space)


def test_a_users_opponent_sees_copies_and_is_held_to_the_rules():
    class Peeker:
        peeks = []

        def act(self, game):
            self.peeks.append(game.play("end")[0])
            return "end"

    class Cheat:
        def act(self, game):
            return "use 0"

    env, real = gymnasium.make(ID, opponents=Peeker(), seat=0, mask="legal"), []
    env.reset(seed=0)
    for _ in range(6):
        env.step(int(Move.parse("end")))
        real.append(tuple(env.unwrapped.game.to_dict()["tray"]))
    assert len(Peeker.peeks) == 6 and Peeker.peeks != real
    with pytest.raises(CubistError, match="played use 0: you have no dice"):
        gymnasium.make(ID, opponents=Cheat(), seat=1).reset(seed=0)


def test_the_envs_game_neither_knows_the_next_roll_nor_changes_the_env():
    single, many, foreseen = gymnasium.make(ID, seat=0).unwrapped, CubistVecEnv(1, seat=0), 0
    for seed in range(20):
        single.reset(seed=seed), many.seed(seed), many.reset()
        real = Game(2, seed).play("end")
        for game in (single.game, deepcopy(single.game), *many.get_attr("game")):
            foreseen += game.play("end") == real
        assert single.game.turn == many.states.turn[0] == 0
    assert foreseen < 15


def test_a_pool_is_drawn_by_its_weights():
    envs = CubistVecEnv(2000, opponents={"greedy": 3, "random": 1, "planner": 0}, seat=0)
    envs.seed(0)
    envs.reset()
    counts = np.bincount(envs._games.runner.seated[:, 1], minlength=3)
    assert counts[2] == 0 and counts[0] / 2000 == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize("opponents", [[], {"greedy": -1}, {"greedy": 0}, 7, "gredy"])
def test_a_bad_pool_is_refused(opponents):
    with pytest.raises(CubistError):
        gymnasium.make(ID, opponents=opponents)


def test_a_position_that_ends_before_the_learner_moves_is_not_swapped_for_another():
    table = position(A={"0,0": [1, 1], "1,0": [2, 2]}, shown=["twins", "gate", "wave"])
    award(table, 0, "bench", "anvil", "podium", "corner")
    with pytest.raises(CubistError, match="ends before"):
        gymnasium.make(ID, seat=1).reset(options={"position": table})


def test_a_program_whose_command_ends_in_py_is_run_as_a_program(tmp_path):
    (tmp_path / "quitter.py").write_text("")
    with pytest.raises(CubistError) as refusal:
        make(f"cmd:{shlex.join([sys.executable, str(tmp_path / 'quitter.py')])}", None).act(Game())
    assert "exit" in str(refusal.value)
