"""`grandmaster` plays as it did in release 0.3, which printed `0.3/play.json` from this file."""

import json
from functools import partial
from pathlib import Path

import pytest
from seeded_play import agent_in_a_batch, agent_in_games, describe, play, position
from test_release_0_1 import assert_same

from cubist_env import Game, Rules

AGENTS = [
    "grandmaster",
    "grandmaster,budget=8",
    "grandmaster,rating=700",
    "grandmaster,rating=1150",
]
HOUSE = Rules(first_roll=(1, 3), complete="at-once", sculptures_to_end=3, museum_points=4)


def played_on(game, agent, turns):
    return describe(play(game, agent, turns).record())


CASES = {f"{agent} in games": partial(agent_in_games, agent) for agent in AGENTS} | {
    "in a batch": partial(agent_in_a_batch, "grandmaster"),
    "under house rules": lambda: played_on(Game(2, 1, rules=HOUSE), "grandmaster", 40),
    "at depth 2": lambda: played_on(position("2 players", 6), "grandmaster,depth=2", 50),
}


@pytest.mark.parametrize("case", CASES)
def test_grandmaster_plays_the_same(case):
    played = json.loads((Path(__file__).with_name("0.3") / "play.json").read_text(encoding="utf-8"))
    assert_same(played[case], CASES[case]())


if __name__ == "__main__":
    print(json.dumps({name: case() for name, case in CASES.items()}, indent=1))
