import copy
import pickle

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test
from positions import any_allowed, game_at

from cubist_agents import make
from cubist_env import CubistError, Game, IllegalMove, cubist_v0


def started(seed=0, **options):
    env = cubist_v0.env(**options)
    env.reset(seed=seed)
    return env


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"players": 3, "mask": "sensible", "reward": "score"},
        {"players": 4, "move_features": True},
        {"move_features": True, "observation": "float"},
        {"observation": "planes"},
    ],
)
def test_pettingzoos_own_tests_pass(options):
    api_test(cubist_v0.env(**options), num_cycles=600)
    seed_test(lambda: cubist_v0.env(**options), num_cycles=100)


def test_the_mask_is_int8_and_exact_for_the_mover_and_empty_for_the_others():
    env, dice = started(players=3), np.random.default_rng(0)
    for agent in env.agent_iter(150):
        masks = {each: env.observe(each)["action_mask"] for each in env.agents}
        assert masks[agent].dtype == np.int8
        assert masks[agent].nonzero()[0].tolist() == list(map(int, env.game.legal_moves()))
        assert sum(mask.any() for mask in masks.values()) == 1
        env.step(any_allowed(masks[agent], dice))


@pytest.mark.parametrize("reward", ["win", "score"])
@pytest.mark.parametrize("players", [2, 3, 4])
def test_each_seat_is_paid_once_for_what_happened_on_any_turn(players, reward):
    env, bot = started(players=players, reward=reward), make("greedy")
    totals, last_steps = dict.fromkeys(env.agents, 0.0), []
    for agent in env.agent_iter():
        _, paid, terminated, truncated, _ = env.last()
        totals[agent] += paid
        last_steps += [agent] * terminated
        env.step(None if terminated or truncated else int(bot.act(env.game)))
    scores, winners = np.array(env.game.scores), env.game.winners
    shares = np.isin(range(players), winners) / len(winners)
    expected = (players * shares - 1) / (players - 1)
    expected += (reward == "score") * 0.05 * (scores - (scores.sum() - scores) / (players - 1))
    assert list(totals.values()) == pytest.approx(expected)
    assert sorted(last_steps) == env.possible_agents


def test_the_round_limit_truncates_with_no_payoff_and_a_last_turn_win_terminates():
    env = started(max_rounds=2)
    for _ in range(4):
        assert not any(env.truncations.values())
        env.step("end")
    assert env.last()[1:4] == (0, False, True)

    game = Game(seed=0)
    while not game.is_over:
        before, move = game.copy(), make("greedy").act(game)
        game.play(move)
    env = cubist_v0.env(max_rounds=1)
    env.reset(options={"position": before})
    env.step(move)
    assert env.last()[2:4] == (True, False)


def test_an_illegal_action_raises_and_changes_nothing_or_forfeits():
    env = started()
    key = env.game.key()
    for action in (671, -1, 672, None, 2.5):
        with pytest.raises(IllegalMove):
            env.step(action)
    assert env.game.key() == key

    env = started(players=3, on_illegal="forfeit")
    env.step(671)
    assert list(env.rewards.values()) == [-1, 0.5, 0.5]
    assert "workroom B is empty" in env.infos["player_0"]["forfeit"]
    assert all(env.terminations.values())


def test_a_legal_move_that_the_sensible_mask_hides_is_accepted():
    env = started(mask="sensible")
    hidden = [m for m in env.game.legal_moves() if not env.last()[0]["action_mask"][int(m)]]
    env.step(int(hidden[0]))
    assert env.agent_selection == "player_1"


def test_calls_out_of_order_are_refused_without_wrappers():
    env = cubist_v0.env()
    for call in (lambda: env.step(0), env.last, env.agent_iter, lambda: env.observe("player_0")):
        with pytest.raises(CubistError, match="reset"):
            call()
    env.reset(seed=0)
    with pytest.raises(CubistError, match="call step"):
        list(env.agent_iter())


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_the_env_keeps_its_game_and_its_luck(clone):
    env = started()
    env.step("end")
    twin = clone(env)
    for each in (env, twin):
        each.step("end")
    assert twin.game.key() == env.game.key()
    for each in (env, twin):
        each.reset()
    assert twin.game.key() == env.game.key() != Game(seed=0).key()


def test_observations_are_never_shared_between_calls():
    env = started()
    env.step("end")
    first, second = env.last()[0], env.last()[0]
    assert (first["observation"] == second["observation"]).all()
    assert not any(np.shares_memory(first[key], second[key]) for key in first)


def test_a_position_must_suit_the_env():
    with pytest.raises(CubistError, match="players=3, but the env has 2"):
        cubist_v0.env().reset(options={"position": game_at(3)})


def test_the_ansi_table_is_what_print_shows():
    env = started(render_mode="ansi")
    assert env.render() == str(env.game)
    assert "Workroom A" in env.render()


@pytest.mark.parametrize(
    "option", ["reward", "mask", "observation", "on_illegal", "max_rounds", "render_mode"]
)
def test_a_bad_option_is_named(option):
    with pytest.raises(CubistError, match=option):
        cubist_v0.env(**{option: "nonsense"})
