"""The suite of solitaire. A change to anything that it plays needs a new version."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from cubist_env import Deck
from cubist_env.formats.decks import Sculpture
from cubist_env.seeds import hash_seed

from ...play.options import Progress
from ...registry import make
from ...solitaire.regret import solitaire_regret
from ...stats.aggregates import interquartile_mean_of_estimates, mean_of_runs
from ...stats.intervals import Estimate
from .results import Benchmark, Task

SUITE = "solitaire-1"
EPISODES = 400


def cards() -> Sequence[Sculpture]:
    return Deck.standard().sculptures


def play_solitaire(
    name: str,
    names: Sequence[str],
    agents: Sequence[Any],
    seed: int | None,
    progress: Progress | None,
) -> Benchmark:
    made, salt = list(map(make, agents)), () if seed is None else (seed,)
    regrets: dict[Sculpture, list[Estimate]] = {card: [] for card in cards()}
    unfinished = done = 0
    for card, by_agent in regrets.items():
        for agent in made:
            # A seed for each card, so that their errors are independent.
            found = solitaire_regret(
                agent, [card], episodes=EPISODES, seed=hash_seed(SUITE, card.id, *salt)
            )
            by_agent.append(found.mean)
            unfinished, done = unfinished + found.unfinished, done + EPISODES
            if progress is not None:
                progress(done, EPISODES * len(regrets) * len(made))
    columns = {"regret": list(regrets.values())}
    for card in sorted(regrets, key=lambda card: card.dice):
        columns.setdefault(f"{card.dice} dice", []).append(regrets[card])
    scores = {column: interquartile_mean_of_estimates(part) for column, part in columns.items()}
    tasks = tuple(_task(card.id, by_agent) for card, by_agent in regrets.items())
    return Benchmark(name, SUITE, tuple(names), scores, tasks, unfinished)


def _task(card: str, regrets: Sequence[Estimate]) -> Task:
    values = tuple(each.value for each in regrets)
    pooled = Estimate(*np.mean([(each.value, *each.interval) for each in regrets], axis=0).tolist())
    return Task(card, EPISODES, mean_of_runs(values, pooled, math.inf), values)
