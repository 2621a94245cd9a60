"""Measures that release 0.2 is put through too. So they use only the names that it has."""

import tempfile
from itertools import count
from time import perf_counter

import numpy as np

from benchmarks.stepping import random_actions, timer_of
from benchmarks.users import EFFECTS, KINDS, TorchPolicy
from benchmarks.waiting import FIRST_STEP, play_games, seconds_to_run
from cubist_agents import make, review, search_with
from cubist_agents.arena import evaluate
from cubist_env import BatchEnv, Game

EVERYTHING = """
import cubist_agents
from cubist_env import BatchEnv, Game
game = Game(2, 0)
for name in ("random", "greedy", "planner", "ppo", "easy", "medium", "hard", "champion"):
    game.play(cubist_agents.make(name).act(game))
batch = BatchEnv(2, move_features=True)
batch.step(batch.reset(0).action_mask.argmax(axis=1))
cubist_agents.review(game.record(), judge="master")
"""
COMPILE = "from cubist_agents.cli.main import main; main(['compile'])"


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


class Builder:
    """The tutorial's bot."""

    def act(self, game):
        moves = game.legal_moves(mask="sensible")
        return min(moves, key=lambda move: (move.kind != "complete", move.kind != "build"))


def builders(games=400):
    """Games a second in a whole `evaluate` against itself, the start of both bots included."""
    seeds = count()

    def timer(_):
        began = perf_counter()
        assert not evaluate([Builder, Builder], games=games, seed=next(seeds)).forfeits
        return games / (perf_counter() - began)

    evaluate([Builder, Builder], games=2)
    return timer


def builders_in_a_loop():
    """The same games with no process and no referee."""
    seeds = count()

    def play():
        began, game, bot = perf_counter(), Game(2, next(seeds)), Builder()
        while not game.is_over and game.turn < 120:
            game.play(bot.act(game))
        return 1, perf_counter() - began

    return timer_of(play)


def against_builder(games=256):
    """Steps a second of a vector env whose opponent has only `act`, with random sensible moves."""
    from cubist_agents.learning import CubistVecEnv

    envs, dice = CubistVecEnv(games, opponents=Builder()), np.random.default_rng(0)
    envs.seed(0)
    envs.reset()

    def step():
        actions, began = random_actions(envs.action_masks(), dice), perf_counter()
        envs.step(actions)
        return games, perf_counter() - began

    for _ in range(100):
        step()
    return timer_of(step)


class TorchModel(TorchPolicy):
    """`ppo`'s policy and an untrained value network. It counts the seconds in its own calls."""

    def __init__(self):
        super().__init__()
        nn, self.seconds = self.torch.nn, 0
        self.torch.manual_seed(0)
        self.value = nn.Sequential(nn.LazyLinear(256), nn.ReLU(), nn.Linear(256, 2), nn.Softmax(1))

    def priors(self, states):
        began = perf_counter()
        rows, actions, features = states.move_features()
        moves = np.arange(len(rows))
        inputs = np.zeros((len(rows), len(self.scale)), np.float32)
        inputs[moves, features[:, 0] - 1] = inputs[moves, KINDS + features[:, 3]] = 1
        inputs[:, KINDS + EFFECTS :] = features[:, 4:]
        logits = np.full((len(states), 672), -np.inf, np.float32)
        logits[rows, actions] = self.scores(inputs * self.scale)
        priors = self.torch.from_numpy(logits).softmax(1)
        self.seconds += perf_counter() - began
        return priors

    def values(self, states):
        began = perf_counter()
        with self.torch.no_grad():
            values = self.value(self.torch.from_numpy(states.observe(observation="float")))
        self.seconds += perf_counter() - began
        return values


def searches(games, in_model=False):
    """Turns a second that `search_with` plans or, `in_model`, the percentage of time there."""
    agent, player = search_with(model := TorchModel()), make("ppo")
    batch = BatchEnv(256, mask="sensible")
    batch.reset(seed=0)
    for _ in range(150):
        batch.step(player.act(batch))
    parts = [batch.states[first : first + games] for first in range(0, min(32 * games, 256), games)]

    def plan():
        began, model.seconds = perf_counter(), 0
        turns = sum(len(agent.plan_batch(part, 0)) for part in parts)
        return 100 * model.seconds if in_model else turns, perf_counter() - began

    return timer_of(plan)


def turns(name):
    """Turns a second in whole games of an agent against itself."""
    agents, seeds = [make(name)] * 2, count(0, 8)

    def play():
        first, began = next(seeds), perf_counter()
        return play_games(agents, range(first, first + 8)).turns.sum(), perf_counter() - began

    return timer_of(play)


def reviews():
    """Reviews a second of a game between `planner`s, with `master` as the judge."""
    record = play_games([make("planner")] * 2, [0]).record(0)

    def one():
        began = perf_counter()
        review(record, judge="master")
        return 1, perf_counter() - began

    return timer_of(one)


MEASURES = {
    "reviews": reviews,
    "turns of master": lambda: turns("master"),
    "search_with, 256 games": lambda: searches(256),
    "search_with, 256 games, % inside": lambda: searches(256, in_model=True),
    "search_with, one game": lambda: searches(1),
    "search_with, one game, % inside": lambda: searches(1, in_model=True),
    "evaluate, Builder": builders,
    "Builder in a plain loop": builders_in_a_loop,
    "as opponent, Builder": against_builder,
    "padded move features": features_step,
    "cold starts to a step": lambda: cold_starts(FIRST_STEP),
    "cold starts to everything": lambda: cold_starts(EVERYTHING),
    "cold compiles, two threads": lambda: cold_starts(COMPILE),  # both releases give it two cores
}
