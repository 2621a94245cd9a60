"""A user's agent that has only `act_batch`, wherever training takes an agent."""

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
    result = exploit(bot, steps=1, games=4, workers=1, out=tmp_path / "run")
    assert max(rows_of_calls(tmp_path)) >= GAMES // 4
    assert not result.after.forfeits
    assert result.after.agents[0].win_rate.value > 0.5
