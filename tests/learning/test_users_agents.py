"""A user's agent, wherever training takes an agent."""

import sys

import pytest

from cubist_agents.learning import TrainConfig, train
from cubist_agents.learning.exploiting import exploit

BOT = """
from pathlib import Path

class Bot:
    def act_batch(self, states):
        with Path(__file__).with_name("calls.txt").open("a") as calls:
            print(len(states), file=calls)
        return states.action_mask("sensible").argmax(axis=1)
"""
GAMES = 64
SMALL = {"num_envs": GAMES, "imitation_envs": GAMES, "check_games": 1, "workers": 1}


@pytest.fixture
def bot(tmp_path):
    (tmp_path / "bot.py").write_text(BOT)
    return f"{tmp_path / 'bot.py'}:Bot"


def rows_of_calls(folder):
    return list(map(int, (folder / "calls.txt").read_text().split()))


def test_an_opponent_is_asked_for_all_the_games_that_wait_on_it(bot, tmp_path):
    settings = {"opponents": bot, "teacher": None, "steps": 512} | SMALL
    assert train(TrainConfig(out=tmp_path / "run", **settings)).exists()
    # The curve's check is of one game, so only training can have asked for more.
    assert max(rows_of_calls(tmp_path)) >= GAMES // 4


def test_a_teacher_labels_every_game_in_one_call(bot, tmp_path):
    settings = {"teacher": bot, "imitation_steps": 5, "imitation_batches": 1, "steps": 1} | SMALL
    assert train(TrainConfig(out=tmp_path / "run", **settings)).exists()
    assert rows_of_calls(tmp_path)[-5:] == [GAMES] * 5


def test_exploit_trains_against_it_in_batches_and_then_beats_it(bot, tmp_path):
    result = exploit(bot, start="ppo", steps=1, games=4, workers=1, out=tmp_path / "run")
    assert max(rows_of_calls(tmp_path)) >= GAMES // 4
    assert not result.after.forfeits
    assert result.after.agents[0].win_rate.value > 0.5


ONE_GAME = """
from pathlib import Path

class Bot:
    deal, turn = None, -1

    def act(self, game):
        deal = str(game.to_dict()["museum"]["card"]), game.current_player
        assert self.deal in (None, deal) and game.turn >= self.turn, "another game"
        if self.deal is None:
            with Path(__file__).with_name("starts.txt").open("a") as starts:
                print(game.key().hex(), file=starts)
        self.deal, self.turn = deal, game.turn
        return game.legal_moves("sensible")[0]
"""
FEW = {"num_envs": 4, "n_steps": 4, "imitation_envs": 4, "max_rounds": 2, "workers": 1}
FEW |= {"imitation_batches": 1, "check_games": 2, "checks": 3, "steps": 48}


@pytest.mark.parametrize("role", ["opponents", "league_agents", "teacher", "check_against"])
def test_a_bot_with_only_act_has_an_instance_and_a_new_deal_for_each_game(role, tmp_path):
    (tmp_path / "bot.py").write_text(ONE_GAME)
    settings = {"teacher": None, "check_against": "greedy", role: f"{tmp_path / 'bot.py'}:Bot"}
    settings |= {"num_envs": 16, "steps": 192} if role == "league_agents" else {}
    train(TrainConfig(out=tmp_path / "run", **FEW | settings))
    starts = (tmp_path / "starts.txt").read_text().split()
    assert len(set(starts)) == len(starts) > 2


SEARCHING = {"method": "master", "tasks": 1, "games_per_task": 4, "search_budget": 2, "steps": 1}
SEARCHING |= {"width": 16, "policy_width": 16, "max_rounds": 2, "workers": 1, "check_games": 1}


def test_master_meets_an_instance_of_a_bot_in_each_game(tmp_path):
    (tmp_path / "bot.py").write_text(ONE_GAME)
    settings = {"opponents": f"{tmp_path / 'bot.py'}:Bot", "check_against": "greedy"}
    train(SEARCHING | settings | {"out": tmp_path / "run", "teacher": None})
    starts = (tmp_path / "starts.txt").read_text().split()
    assert len(set(starts)) == len(starts) == 4


PROGRAM = """
import json, os, sys
with open("pids.txt", "a") as file:
    print(os.getpid(), file=file)
for message in map(json.loads, sys.stdin):
    if message["type"] != "end":
        answer = {"ready": True} if message["type"] == "start" else {"move": message["sensible"][0]}
        print(json.dumps(answer), flush=True)
"""


def test_a_program_plays_as_many_games_at_once_as_it_may(tmp_path, monkeypatch, wait_for_exit):
    monkeypatch.chdir(tmp_path)
    for module in ("games", "opponents"):
        monkeypatch.setattr(f"cubist_agents.solo.{module}.MOST_PROGRAMS", 2)
    (tmp_path / "program.py").write_text(PROGRAM)
    name, steps = f'cmd:"{sys.executable}" -S program.py', []
    settings = FEW | {"opponents": name, "teacher": name, "checks": 1, "check_games": 3}
    train(settings, report=lambda _, history: steps.append(history.steps))
    assert steps == [0, 4 * 8, 4 * 8 + 4 * 4]
    wait_for_exit(map(int, (tmp_path / "pids.txt").read_text().split()))


def test_master_keeps_to_a_programs_limit_and_ends_it(tmp_path, monkeypatch, wait_for_exit):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("cubist_agents.solo.opponents.MOST_PROGRAMS", 2)
    (tmp_path / "program.py").write_text(PROGRAM)
    name = f'cmd:"{sys.executable}" -S program.py'
    train(SEARCHING | {"opponents": name, "check_against": "greedy"})
    assert len(pids := (tmp_path / "pids.txt").read_text().split()) == 2
    wait_for_exit(map(int, pids))
