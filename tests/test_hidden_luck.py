"""A game that an env hands out shows no roll to come, and cannot change the env's own."""

import copy
import pickle

import pytest

from cubist_agents import make
from cubist_env import BatchEnv, CubistError, Game, cubist_v0

CLONES = [copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))]


def next_roll(game):
    game.play("end")
    return game.to_dict()["tray"]


@pytest.mark.parametrize("clone", CLONES)
def test_a_copy_of_the_aec_envs_game_guesses_the_next_roll_only_by_chance(clone):
    env, right = cubist_v0.env(), 0
    for seed in range(40):
        env.reset(seed=seed)
        guess = next_roll(clone(env.game))
        env.step("end")
        right += guess == env.game.to_dict()["tray"]
    assert right < 10
    assert len({tuple(next_roll(clone(env.game))) for _ in range(20)}) > 5


def test_a_batchs_games_guess_the_next_roll_only_by_chance():
    batch = BatchEnv(40, max_rounds=1)
    batch.reset(seed=list(range(40)))
    true = [Game(seed=seed) for seed in range(40)]
    for shown, turns in ((batch.game, 1), (batch.last_game, 0)):
        assert [shown(row).key() for row in range(40)] == [game.key() for game in true]
        assert sum(next_roll(shown(row)) == next_roll(true[row]) for row in range(40)) < 10
        for game in true * turns:
            game.play("end")
        for _ in range(2 * turns):
            batch.step([int(game.record().moves[0][0]) for game in true])


def test_the_aec_envs_seed_is_nowhere_in_its_game():
    env, seed = cubist_v0.env(), 0x1234_5678_9ABC_DEF1
    env.reset(seed=seed)
    env.step("end")
    mark = seed.to_bytes(8, "little")
    assert mark in pickle.dumps(env)
    held = env.game
    env.step("end")
    assert mark not in pickle.dumps(vars(held) | {"_shown": None})


def test_the_aec_envs_game_cannot_be_played_on():
    env = cubist_v0.env()
    env.reset(seed=0)
    with pytest.raises(CubistError, match=r"env\.step\(\), or play on a copy"):
        env.game.play("end")
    assert env.game.key() == Game(seed=0).key()


@pytest.mark.parametrize("first_look", [0, 50])
def test_the_aec_envs_game_follows_the_steps_and_keeps_their_record(first_look):
    env, true, bot = cubist_v0.env(players=3), Game(3, seed=4), make("planner")
    env.reset(seed=4)
    for number in range(70):
        if number == first_look:
            held = env.game
        true.play(move := bot.act(true))
        env.step(move)
    assert held is env.game and held.key() == true.key()
    assert held.record().dumps() == true.record().dumps()
    twin = copy.deepcopy(held)
    while not twin.is_over:
        twin.play(bot.act(twin))
    assert twin.record().moves[:70] == true.record().moves
    assert twin.record().replay().key() == twin.key()


def test_the_record_of_a_truncated_env_says_that_it_was_cut_off():
    env = cubist_v0.env(max_rounds=1)
    env.reset(seed=0)
    for cut_off in (False, True):
        env.step("end")
        assert env.game.record().cut_off == cut_off
