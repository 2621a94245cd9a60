"""Bots that play one game at a time, as the envs' opponents."""

import json
import multiprocessing
import random
import sys
import threading
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest
import torch
from stable_baselines3.common.utils import set_random_seed

from cubist_agents import make
from cubist_agents.learning import CubistVecEnv
from cubist_agents.solo.opponents import most_rows
from cubist_env import CubistError, Game, Move, States

ID, END = "cubist_env:Cubist-v0", int(Move.parse("end"))
BOT = """
class Bot:
    def __init__(self, seed=0):
        self.seed, self.seen = seed, []

    def act(self, game):
        self.seen.append((game.current_player, game.to_dict()["museum"]["card"], game.turn))
        assert len({each[:2] for each in self.seen}) == 1 and self.seen == sorted(set(self.seen))
        with open("seeds.txt", "a") as file:
            print(self.seed, file=file)
        return "end"
"""
PROGRAM = """
import json, os, sys
with open(f"{os.getpid()}.heard", "w") as heard:
    for line in sys.stdin:
        print(line, end="", file=heard, flush=True)
        if json.loads(line)["type"] != "end":
            print(json.dumps({"ready": True, "move": "end"}), flush=True)
"""


@pytest.fixture(autouse=True)
def program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bot.py").write_text(BOT)
    Path("program.py").write_text(PROGRAM)
    return f'cmd:"{sys.executable}" -S program.py'


def play(opponents, rows=3, **options):
    envs = gymnasium.make_vec(ID, rows, players=3, opponents=opponents, max_rounds=2, **options)
    envs.reset(seed=0)
    for _ in range(7):
        envs.step([END] * rows)
        envs.set_opponents(opponents)
    envs.close()


def heard():
    """Each process's messages. All have exited."""
    paths = list(Path().glob("*.heard"))
    assert not any(psutil.pid_exists(int(path.stem)) for path in paths)
    return [list(map(json.loads, path.read_text().splitlines())) for path in paths]


def kinds(messages):
    return "".join(message["type"][0] for message in messages)


@pytest.mark.parametrize("form", ["name", "class", "object"])
def test_each_seat_of_each_game_has_a_bot_of_its_own(form):
    bot = make("bot.py:Bot")
    play({"name": "bot.py:Bot", "class": type(bot), "object": bot}[form])
    seeds = Path("seeds.txt").read_text().split()
    assert len(seeds) > 24 and not bot.seen
    assert set(seeds) == {"0"} if form == "object" else max(map(seeds.count, seeds)) == 2


def test_the_bots_seeds_repeat_with_the_envs():
    runs = []
    for _ in range(2):
        play("bot.py:Bot")
        runs.append(Path("seeds.txt").read_text())
        Path("seeds.txt").unlink()
    assert runs[0] == runs[1]


def test_a_bot_that_uses_the_global_generators_repeats_and_leaves_ours_as_they_were():
    def draw():
        return random.random(), np.random.random(), torch.rand(1).item()

    class Drawing:
        def act(self, game):
            draws.append(draw())
            return "end"

    runs = []
    for seed in (1, 2):
        draws = []
        set_random_seed(seed)
        play(Drawing)
        after = draw()
        set_random_seed(seed)
        assert after == draw()
        runs.append(draws)
    assert runs[0] == runs[1] and len(set(draws)) == len(draws) > 24


def test_a_bot_plays_whole_turns_on_copies_as_the_agent_inside_it_does():
    class Spoiling:
        def act(self, game):
            game.play(move := ppo.act_batch(States.of(game))[0])
            return move

    ppo, ends = make("ppo"), []
    for opponent in (Spoiling, "ppo"):
        envs = gymnasium.make_vec(ID, 4, opponents=opponent, deck=["standard", "balanced"])
        envs.reset(seed=0)
        for _ in range(12):
            seen, *_ = envs.step(envs.action_masks().argmax(axis=1))
        ends.append(seen)
    assert np.array_equal(*ends)


def test_a_bots_illegal_move_in_mid_turn_is_named():
    class Stubborn:
        def act(self, game):
            return game.legal_moves()[0] if len(game.to_dict()["tray"]) == 2 else "use 0"

    with pytest.raises(CubistError, match="played use 0: "):
        gymnasium.make(ID, opponents=Stubborn, seat=1).reset(seed=0)


def test_a_bot_that_must_have_another_process_has_an_instance_for_each_seat_there(monkeypatch):
    monkeypatch.setattr("cubist_agents.bots.seats.admit", lambda _: False)
    play("bot.py:Bot")
    seeds = Path("seeds.txt").read_text().split()
    assert len(seeds) > 24 and max(map(seeds.count, seeds)) == 2


def test_an_object_that_cannot_be_copied_is_refused_and_a_function_may_share_it():
    class Locked:
        def __init__(self):
            self.lock, self.moves = threading.Lock(), 0

        def act(self, game):
            self.moves += 1
            return "end"

    with pytest.raises(CubistError, match="cannot be copied for each game.*lambda: bot"):
        play(bot := Locked())
    play(lambda: bot)
    assert bot.moves > 24


@pytest.mark.parametrize("features", [False, True])
def test_a_program_hears_each_game_from_start_to_end_and_stops_with_the_env(program, features):
    play(make(program) if features else program, move_features=features)
    assert len(logs := heard()) == 6
    for messages in logs:
        games = kinds(messages).split("e")
        assert games.pop() == "" and all(game.rstrip("m") == "s" for game in games)
        for message in messages:
            if message["type"] == "start":
                seat, turn = message["seat"], None
            elif message["type"] == "move":
                now = Game.from_dict(message["position"])
                assert now.current_player == seat and turn in (None, now.turn - 3)
                turn = now.turn


def test_a_program_hears_that_a_learner_who_forfeits_has_no_share(program):
    env = CubistVecEnv(1, opponents=program, seat=1)
    env.reset()
    env.step([671])
    env.close()
    assert heard()[0][2]["shares"] == [1, 0]


def test_a_made_program_hears_the_end_of_one_game_before_the_next(program):
    bot = make(program)
    for seed in range(2):
        game = Game(2, seed)
        while game.turn < 4:
            game.play(bot.act(game))
    bot.close()
    assert list(map(kinds, heard())) == ["smmesmme"] * 2


def test_an_env_with_too_many_games_for_a_program_is_refused(program):
    assert (most_rows(["greedy", program], (2, 3)), most_rows(["bot.py:Bot"], 2)) == (32, None)
    gymnasium.make_vec(ID, 32, players=3, opponents=program)
    with pytest.raises(CubistError, match="66 processes.*fewer envs"):
        gymnasium.make_vec(ID, 33, players=3, opponents=program)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_starts_its_own_program_and_does_not_keep_its_parents_alive(program):
    env, context = (
        gymnasium.make(ID, opponents=program, seat=1),
        multiprocessing.get_context("fork"),
    )
    env.reset(seed=0)
    env.step(END)
    (parents,), closed = Path().glob("*.heard"), context.Event()
    fork = context.Process(target=lambda: (closed.wait(60), env.step(END), env.close()))
    fork.start()
    env.close()
    assert not psutil.pid_exists(int(parents.stem)) and fork.is_alive()
    closed.set()
    fork.join()
    assert fork.exitcode == 0 and sorted(map(kinds, heard())) == ["sme", "smme"]
