"""Kernels check no bounds. Here they are compiled so that they do, and play whole games."""

import numpy as np
import pytest

from cubist_agents import make, solve
from cubist_agents.arena import evaluate
from cubist_agents.cli.compile import use_every_part
from cubist_env import BatchEnv, Deck, Rules, States
from cubist_env.kernels.jit import entry, kernel

pytestmark = [pytest.mark.bounds, pytest.mark.timeout(600)]

HOUSE_RULES = Rules(neighbours="any", mirrors=True, first_roll=(1, 3), complete="at-once")
GAMES = [
    (Deck.standard(), Rules()),
    *((Deck.generate(n, wild=True), HOUSE_RULES) for n in range(4)),
]


@kernel
def item(row, index):
    return row[index]


@entry
def read(row, index):
    return item(row, index)


def test_a_read_past_an_arrays_end_is_caught():
    assert read(np.arange(4), 3) == 3
    with pytest.raises(IndexError):
        read(np.arange(4), 4)


def test_all_that_cubist_compile_compiles_stays_within_bounds():
    use_every_part()
    assert solve("bench").turns > 0


@pytest.mark.parametrize(("deck", "rules"), GAMES)
def test_random_games_stay_within_bounds(deck, rules):
    players = deck.player_counts[-1]
    batch = BatchEnv(64, players, deck=deck, rules=rules, move_features=True)
    step, agent = batch.reset(0), make("random")
    for _ in range(300):
        step = batch.step(agent.act(batch))
    assert step.action_mask.any(axis=1).all()
    states = States.deal(8, players, 0, deck=deck, rules=rules)
    assert np.isfinite(states.observe(observation="planes")["planes"]).all()


@pytest.mark.parametrize(("deck", "rules"), GAMES)
@pytest.mark.parametrize("agent", ["planner", "ppo", "champion,budget=2000", "master"])
def test_the_agents_stay_within_bounds(agent, deck, rules):
    agents = [agent] * deck.player_counts[-1]
    assert evaluate(agents, games=1, deck=deck, rules=rules, max_rounds=15).games == len(agents)
