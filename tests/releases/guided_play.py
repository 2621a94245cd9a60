"""Seeded play of `master` and `search_with`, by release 0.2's public names.

`0.2/play.json` is what this file prints when that release's Python runs it.
"""

import json
from functools import partial

import numpy as np
from seeded_play import (
    TABLES,
    agent_in_a_batch,
    agent_in_games,
    agent_in_the_arena,
    describe,
    digest,
    evaluation,
    position,
    table,
)

from cubist_agents import make, search_with
from cubist_env import Game, Rules, States

AGENTS = ["master", "master,budget=0", "master,budget=10,temperature=1,deny=artists"]


class Counting:
    """A model in whole numbers, so that its answers are the same on every processor."""

    def priors(self, states):
        weights = 1 + (np.arange(672) * (1 + states.observe().sum(axis=1, dtype=int))[:, None]) % 17
        return weights / weights.sum(axis=1, keepdims=True)

    def values(self, states):
        seen = states.observe().astype(int)
        noise = np.outer(seen @ np.arange(seen.shape[1]), 1 + np.arange(states.scores.shape[1]))
        weights = 20 + 30 * states.scores.astype(int) + noise % 19
        return weights / weights.sum(axis=1, keepdims=True)


SEARCHES = {
    "master's networks": lambda: search_with(make("master"), budget=8),
    "a user's model": lambda: search_with(Counting(), 6, temperature=0.5, deny="museum", seed=3),
}


def played_by(agent, game, turns):
    while not game.is_over and game.turn < turns:
        game.play(agent.act(game))
    return describe(game.record())


def search_in_games(name):
    found = {}
    for size in TABLES:
        players, options = table(size)
        agent = SEARCHES[name]()
        states = States.of([position(size, turns) for turns in (0, 5, 12)])
        found[size] = {
            "game": played_by(agent, Game(players, 1, **options), 10),
            "lines": digest(agent.plan_batch(states, [4, 5, 6])),
        }
    return found


def masters_judgement(size):
    master, games = make("master"), [position(size, turns) for turns in (0, 5, 12, 200)]
    lines = master.best_turns(games[2], 3)
    return {
        "values": master.values(games).tolist(),
        "likeliest moves": master.priors(States.of(games[:3])).argmax(axis=1).tolist(),
        "best_turns": [[", ".join(map(str, moves)), chances.tolist()] for moves, chances in lines],
    }


def cases():
    found = {}
    for agent in AGENTS:
        found[f"{agent} in games"] = partial(agent_in_games, agent)
        found[f"{agent} in a batch"] = partial(agent_in_a_batch, agent)
        found[f"{agent} in the arena"] = partial(agent_in_the_arena, agent)
    found |= {f"master's judgement, {size}": partial(masters_judgement, size) for size in TABLES}
    found |= {f"search_with {name}": partial(search_in_games, name) for name in SEARCHES}
    house = Rules(first_roll=(1, 2))
    return found | {
        "master under house rules": lambda: played_by(make("master"), Game(2, 1, rules=house), 40),
        "evaluate less master's luck": partial(
            evaluation, ["medium", "greedy"], games=4, seed=0, adjust_luck=True, judge="master"
        ),
    }


if __name__ == "__main__":
    print(json.dumps({name: case() for name, case in cases().items()}, indent=1))
