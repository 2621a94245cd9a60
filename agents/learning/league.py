"""A league: the policy itself, its past versions and the scripted agents."""

from typing import Any

import numpy as np

from cubist_env.engine import Floats

from ..networks.weights import Weights
from ..players.agent import Agent
from ..players.trained import from_weights
from ..registry import make
from .learner import Tensors, under

# museum-planner is left out, so that there is a style that no shipped policy has met.
SCRIPTED = ("greedy", "planner", "first-planner", "stronger-planner")
VERSIONS = 4  # the present one, and three from the past
ROUNDS_A_VERSION = 50


class League:
    """Members are met more often the more the learner loses to them."""

    def __init__(self, weights: Weights) -> None:
        self._scripted = [make(name) for name in SCRIPTED]
        self._versions = [weights] * VERSIONS
        self._win_ratio = np.ones(len(SCRIPTED) + VERSIONS)  # recent wins, over an even share

    def members(self) -> list[Agent]:
        return [*self._scripted, *(from_weights(past, "self") for past in self._versions)]

    def chances(self) -> Floats:
        priority = np.clip(2 - self._win_ratio, 0.1, None) ** 3
        priority[len(SCRIPTED) + 1 :] /= VERSIONS - 1  # or sheer numbers would favour them
        return priority / priority.sum()

    def record(self, opponents: list[int], share: float) -> None:
        for member in opponents:
            self._win_ratio[member] += 0.002 * (
                share * (len(opponents) + 1) - self._win_ratio[member]
            )

    def update(self, weights: Weights, rounds: int) -> None:
        """Bring the present version up to date, and now and then let it replace the oldest."""
        self._versions[0] = weights
        if rounds % ROUNDS_A_VERSION == 0:
            place = 1 + rounds // ROUNDS_A_VERSION % (VERSIONS - 1)
            self._versions[place] = weights
            self._win_ratio[len(SCRIPTED) + place] = 1

    def state(self) -> Tensors:
        tensors: dict[str, Any] = {"league/edge": self._win_ratio.copy()}
        for place, weights in enumerate(self._versions):
            tensors |= {f"league/{place}/{name}": part for name, part in weights.tensors.items()}
        return tensors

    def restore(self, tensors: Tensors) -> None:
        self._win_ratio[:] = tensors["league/edge"]
        self._versions = [Weights("policy", under(f"league/{n}", tensors)) for n in range(VERSIONS)]
        for weights in self._versions:
            if problem := weights.problem():
                raise ValueError(problem)
