"""A bank of time for the whole game, beside the limit on a move."""

import json
import sys
import time

import pytest

from cubist_agents.arena import NeverPlayed, evaluate, tournament
from cubist_env import CubistError

PROGRAM = """
import json, sys, time
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "start":
        assert message["game_time"] == float(sys.argv[2])
        print(json.dumps({"ready": True}), flush=True)
    elif message["type"] == "move":
        print(message["time_left"], file=sys.stderr, flush=True)
        time.sleep(float(sys.argv[1]))
        print(json.dumps({"move": "end"}), flush=True)
"""


def forfeits_of(agents, **options):
    with pytest.raises(NeverPlayed) as failure:
        evaluate(agents, **options)
    return failure.value.result.forfeits


@pytest.fixture
def sleeper(tmp_path):
    (path := tmp_path / "bot.py").write_text(PROGRAM)
    return lambda nap, bank: f'bot=cmd:{sys.executable} -S "{path}" {nap} {bank}'


def test_a_bot_is_told_its_time_and_forfeits_when_that_is_used_up(sleeper):
    forfeits = forfeits_of([sleeper(0.1, 0.5), "random"], games=2, game_time=0.5)
    assert len(forfeits) == 2
    for lost in forfeits:
        assert (lost.cause, lost.detail) == ("timeout", "it used up its 0.5 s for the game")
        left = list(map(float, lost.stderr.split()))
        assert left[0] == 0.5 and len(left) <= 5
        assert all(seconds <= 0.5 - 0.09 * move for move, seconds in enumerate(left))


def test_the_limit_on_a_move_holds_beside_it(sleeper):
    forfeits = forfeits_of([sleeper(60, 60), "random"], games=2, move_time=0.1, game_time=60)
    assert [lost.detail for lost in forfeits] == ["no answer within 0.1 s"] * 2


def test_the_time_a_move_is_the_mean_and_is_read_back(sleeper, tmp_path):
    options = {"games": 2, "max_rounds": 5, "game_time": 600, "out": tmp_path / "run"}
    ladder = tournament([sleeper(0.02, 600)], **options)
    assert not ladder.forfeits and ladder.move_times["bot"] > 0.015
    (block,) = (json.loads(path.read_text()) for path in tmp_path.glob("run/blocks/*"))
    assert (block["moves"], block["seconds"][0] / 10) == ([10, 0], ladder.move_times["bot"])
    assert tournament([sleeper(0.02, 600)], **options).move_times == ladder.move_times


def test_the_games_of_a_batched_call_share_its_time():
    class Slow:
        time_left = None

        def act_batch(self, states):
            assert 0 <= self.time_left <= 0.2
            time.sleep(0.05 * len(states))
            return ["end"] * len(states)

    forfeits = forfeits_of([Slow, "random"], games=6, game_time=0.2)
    assert [lost.detail for lost in forfeits] == ["it used up its 0.2 s for the game"] * 6
    assert max(lost.position["turn"] for lost in forfeits) <= 7


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), "5", 1e9])
def test_a_game_time_must_be_seconds(seconds):
    with pytest.raises(CubistError, match="game_time must be"):
        evaluate(["greedy", "random"], game_time=seconds)
