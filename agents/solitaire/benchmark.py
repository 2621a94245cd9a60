"""The benchmark's suite of solitaire. A change to anything that it plays needs a new version."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from cubist_env import Deck
from cubist_env.formats.decks import Sculpture
from cubist_env.seeds import hash_seed

from ..play.options import Progress
from ..registry import make
from ..stats import Estimate, Task, interquartile_mean_of_estimates, mean_of_runs
from .regret import solitaire_regret

SUITE = "solitaire-1"
EPISODES = 400


def cards() -> Sequence[Sculpture]:
    return Deck.standard().sculptures


def play_cards(
    agents: Iterable[Any], salt: tuple[int, ...], progress: Progress | None
) -> tuple[dict[str, Estimate], tuple[Task, ...], int]:
    """Every agent plays every card. It gives the scores, tasks and unfinished episodes."""
    made = list(map(make, agents))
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
    return scores, tasks, unfinished


def _task(card: str, regrets: Sequence[Estimate]) -> Task:
    values = tuple(each.value for each in regrets)
    pooled = Estimate(*np.mean([(each.value, *each.interval) for each in regrets], axis=0).tolist())
    return Task(card, EPISODES, mean_of_runs(values, pooled, math.inf), values)
