"""Measures that release 0.2 is put through too. So they use only the names that it has."""

import tempfile
from time import perf_counter

from benchmarks.stepping import timer_of
from benchmarks.waiting import FIRST_STEP, seconds_to_run
from cubist_agents import make
from cubist_env import BatchEnv

EVERYTHING = """
import cubist_agents
from cubist_env import BatchEnv, Game
game = Game(2, 0)
for name in ("random", "greedy", "planner", "ppo", "easy", "medium", "hard", "champion"):
    game.play(cubist_agents.make(name).act(game))
batch = BatchEnv(2, move_features=True)
batch.step(batch.reset(0).action_mask.argmax(axis=1))
cubist_agents.review(game.record())
"""


def features_step(games=512, move_features=True, **options):
    """Steps a second with move features, in the games of `ppo`, whose own time is left out."""
    batch = BatchEnv(games, mask="sensible", move_features=move_features, **options)
    agent = make("ppo")
    batch.reset(seed=0)

    def step():
        actions, began = agent.act(batch), perf_counter()
        batch.step(actions)
        return games, perf_counter() - began

    for _ in range(150):  # until the rows are spread over all stages of a game
        step()
    return timer_of(step)


def cold_starts(program):
    """Runs of a program a minute, each with an empty cache."""

    def timer(_):
        with tempfile.TemporaryDirectory() as empty:
            return 60 / seconds_to_run(program, CUBIST_CACHE_DIR=empty)

    return timer


MEASURES = {
    "padded move features": features_step,
    "cold starts to a step": lambda: cold_starts(FIRST_STEP),
    "cold starts to everything": lambda: cold_starts(EVERYTHING),
}
