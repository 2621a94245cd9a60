"""Wins against minutes, from untrained weights, on three seeds: docs/results.md's plot.

    python -m benchmarks.learning --out docs/images/learning.png

`ppo`, `value` and `master` are the runs of `cubist train`, stopped once they have passed `planner`.
`plain` is a user's own MaskablePPO script with the same policy and hyperparameters, stopped once it
has passed `greedy`. To pass is to have the whole 95% interval above an even share. The clock stops
while a learner is measured, each time on new seeds.
"""

import argparse
import json
from itertools import count
from statistics import median
from time import monotonic

import numpy as np
import torch
from sb3_contrib import MaskablePPO

from cubist_agents import make
from cubist_agents.learning import CubistVecEnv, MoveScorerPolicy, TrainConfig, ppo
from cubist_agents.learning.config import hyperparameters_of
from cubist_agents.learning.expert_iteration import MasterLearner
from cubist_agents.learning.networks import to_weights
from cubist_agents.learning.self_play import ValueLearner
from cubist_agents.play.runner import game_seeds, play_games
from cubist_agents.play.workers import cores
from cubist_agents.registry import from_weights
from cubist_agents.reports import new_plot
from cubist_agents.stats import share

LIMIT = 10  # minutes
LOOKS = count()


def wins(weights, opponent, games):
    agent = from_weights(weights, "learner", budget={"value": 300, "master": 30}.get(weights.kind))
    seeds, rival = game_seeds(7000 + next(LOOKS), range(games // 2)), make(opponent)
    first, second = play_games([agent, rival], seeds), play_games([rival, agent], seeds)
    return share((first.shares[:, 0] + second.shares[:, 1]) / 2)


def ours(method, seed, workers, schedule):
    config = TrainConfig(method=method, seed=seed, workers=workers)
    learner = {"ppo": ppo.PPOLearner, "value": ValueLearner, "master": MasterLearner}[method](
        config
    )
    learner.warm_up()
    torch.set_num_threads(learner.torch_threads)
    return (
        lambda minutes: learner.advance(min(minutes / schedule, 1)),
        learner.weights,
        learner.close,
    )


def plain(seed, workers):
    torch.set_num_threads(workers)
    hyper = hyperparameters_of(TrainConfig())
    envs = CubistVecEnv(
        hyper.num_envs, opponents="greedy", move_features="packed", observation="int8"
    )
    settings = ppo.sb3_arguments(hyper)
    settings["policy_kwargs"] = {"net_arch": [hyper.width, hyper.last_width]}
    model = MaskablePPO(MoveScorerPolicy, envs, seed=seed, **settings)
    return (
        lambda _: model.learn(1, reset_num_timesteps=False),
        lambda: to_weights("policy", model.policy.scorer),
        envs.close,
    )


def race(advance, weights, close, opponents, games):
    """For each opponent in turn, the curve up to the measurement that passes it."""
    curves, minutes, next_look = {name: [] for name in opponents}, 0.0, 0.0
    for opponent in opponents:
        while minutes < LIMIT and not (curves[opponent] and curves[opponent][-1][2] > 0.5):
            while minutes <= next_look:
                began = monotonic()
                advance(minutes)
                minutes += (monotonic() - began) / 60
            next_look = minutes * 1.3
            # A quick look spares the full measurement while the learner is far behind.
            rate = wins(weights(), opponent, games // 6)
            rate = wins(weights(), opponent, games) if rate.value > 0.45 else rate
            curves[opponent].append((minutes, rate.value, rate.low, rate.high))
    close()
    return curves


def draw(results, path):
    axes = new_plot()
    for colour, method in enumerate(name for name in results if name != "plain"):
        for seed, curves in enumerate(results[method]):
            minutes, rates, *_ = np.transpose(curves["planner"])
            axes.plot(minutes, rates, f"C{colour}o-", label=None if seed else method, alpha=0.8)
    axes.axhline(0.5, color="grey", linestyle=":")
    axes.set(xlabel="minutes of training", ylabel="share of wins against planner", xlim=(0, None))
    axes.legend(loc="lower right")
    axes.figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=cores())
    parser.add_argument("--minutes", type=float, default=2, help="that the schedules are set for")
    parser.add_argument("--games", type=int, default=600)
    parser.add_argument("--out", default="learning.png")
    parser.add_argument("--methods", nargs="+", help="some of master, value, ppo and plain")
    args = parser.parse_args()
    goals = {
        "master": ["planner"],
        "value": ["planner"],
        "ppo": ["greedy", "planner"],
        "plain": ["greedy"],
    }
    goals = {method: goals[method] for method in args.methods or goals}
    results = {method: [] for method in goals}
    for seed in (11, 12, 13):
        for method, opponents in goals.items():
            is_ours = method != "plain"
            run = (
                ours(method, seed, args.workers, args.minutes)
                if is_ours
                else plain(seed, args.workers)
            )
            results[method].append(race(*run, opponents, args.games))
            print(method, seed, json.dumps(results[method][-1]), flush=True)
    for method, opponents in goals.items():
        for opponent in opponents:
            ends = [curves[opponent][-1] for curves in results[method]]
            times = [minutes if low > 0.5 else np.inf for minutes, _, low, _ in ends]
            print(
                f"{method} passes {opponent}: {np.round(times, 2)}, median {median(times):.2f} min"
            )
    draw(results, args.out)


if __name__ == "__main__":
    main()
