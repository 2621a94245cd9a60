"""What people wait for: rollouts, evaluation, starting up, and memory."""

import os
import subprocess
import sys
import tracemalloc
from time import perf_counter

from cubist_agents import make
from cubist_agents.play.runner import play_games
from cubist_env import BatchEnv

from .stepping import timer_of

FIRST_STEP = """
from cubist_env import cubist_v0
env = cubist_v0.env()
env.reset(seed=0)
env.last()
env.step("end")
"""
DEPENDENCIES = "import gymnasium, numba, numpy, pettingzoo"


def rollouts(native, as_train=False, steps=8):
    """SB3's own `collect_rollouts`, with the move scorer, against `greedy`.

    `as_train` takes the settings of `cubist train` on two cores, in place of SB3's plain ones.
    The native env packs its move features, which DummyVecEnv cannot, and so takes their buffer.
    """
    import gymnasium
    import torch
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import DummyVecEnv

    from cubist_agents.learning import (
        CubistVecEnv,
        MoveScorerPolicy,
        PackedRolloutBuffer,
        TrainConfig,
    )

    games, threads = (TrainConfig().to_dict()["num_envs"], 2) if as_train else (256, 1)
    buffer = PackedRolloutBuffer if native or as_train else None
    if native:
        envs = CubistVecEnv(games, move_features="packed", observation="int8", threads=threads)
    else:
        envs = DummyVecEnv(
            [lambda: gymnasium.make("Cubist-v0", move_features=True, observation="int8")] * games
        )
    model = MaskablePPO(MoveScorerPolicy, envs, n_steps=steps, rollout_buffer_class=buffer, seed=0)
    model.train = lambda: None  # only the rollouts are timed

    def collect():
        torch.set_num_threads(1)
        began = perf_counter()
        model.learn(1, log_interval=None, reset_num_timesteps=False)
        return games * steps, perf_counter() - began

    return timer_of(collect)


def matches(name, games):
    """Two of an agent at a table. It counts games, not steps."""
    agents, played = [make(name)] * 2, 0

    def play():
        nonlocal played
        began = perf_counter()
        play_games(agents, range(played, played + games))
        played += games
        return games, perf_counter() - began

    return timer_of(play)


def seconds_to_run(program, **environment):
    began = perf_counter()
    command = [sys.executable, "-c", program]
    subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)
    return perf_counter() - began


def starts(program):
    """It counts new processes that run a program."""
    return timer_of(lambda: (1, seconds_to_run(program)))


def bytes_a_game(games):
    """The peak of all that a batch allocates, with a step in hand and the next being made."""
    tracemalloc.start()
    batch = BatchEnv(games)
    step = batch.reset(seed=0)
    for _ in range(3):
        step = batch.step(step.action_mask.argmax(axis=1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / games
