"""`grandmaster,rating=N`, and a policy's temperature."""

import pytest
from puzzles import puzzle

from cubist_agents import make
from cubist_agents.play.runner import play_games
from cubist_agents.players.guided.dial import RATINGS
from cubist_env import CubistError, Game, Move, States


def wins(agent, rival, games=150):
    return play_games([make(rival), make(agent)], range(games)).shares[:, 1].mean()


def test_a_higher_setting_wins_more():
    low, middle, high = (wins(f"grandmaster,rating={n}", "planner") for n in (600, 900, 1200))
    assert low + 0.08 < middle < high - 0.15


def test_the_highest_setting_is_its_best():
    states = States.deal(20, seed=0)
    top = make(f"grandmaster,rating={RATINGS[-1]}")
    assert top.plan_batch(states) == make("grandmaster").plan_batch(states)


def test_no_mistake_leaves_a_finished_sculpture_unclaimed():
    finished = puzzle(tray=[2, 5], a={"0,0": [1], "1,0": [2], "2,0": [3], "3,0": [4]})
    states = States.of([Game.from_dict(finished)] * 300)

    def claims(agent):
        return [Move.parse(line[-1]).kind == "complete" for line in make(agent).plan_batch(states)]

    assert all(claims("grandmaster,rating=600"))
    assert not all(claims("grandmaster,budget=30,temperature=100"))


def test_a_policys_temperature_weakens_it():
    assert wins("ppo,temperature=30", "greedy") < wins("ppo,temperature=0", "greedy") - 0.15


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("grandmaster,rating=599", "rating must be a whole number from 600"),
        ("grandmaster,rating=900,budget=5", "a rating sets the budget"),
        ("master,rating=900", "it takes no rating, which is for grandmaster"),
    ],
)
def test_a_rating_that_cannot_be_played_is_refused(name, message):
    with pytest.raises(CubistError, match=message):
        make(name)
