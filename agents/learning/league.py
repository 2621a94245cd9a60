"""A league: the policy itself, its past versions and the scripted agents."""

from typing import Any

import numpy as np

from cubist_env.kernels.structs import Floats

from ..networks.weights import Weights
from ..players.agent import Agent
from ..registry import from_weights
from .hyperparameters import Hyperparameters
from .learner import Tensors, under


class League:
    """Members are met more often the more the learner loses to them."""

    def __init__(
        self, agents: list[str | Agent], weights: Weights, hyper: Hyperparameters[int, float]
    ) -> None:
        self._agents, self._hyper = agents, hyper
        self._versions = [weights] * hyper.league_versions  # the present one comes first
        # The learner's recent wins against each member, over an even share.
        self._win_ratio = np.ones(len(agents) + hyper.league_versions)

    def members(self) -> list[str | Agent]:
        return [*self._agents, *(from_weights(past, "self") for past in self._versions)]

    def chances(self) -> Floats:
        hyper = self._hyper
        priority = np.clip(2 - self._win_ratio, hyper.league_floor, None) ** hyper.league_exponent
        # Or the past versions' sheer numbers would favour them.
        priority[len(self._agents) + 1 :] /= len(self._versions) - 1
        return priority / priority.sum()

    def record(self, opponents: list[int], share: float) -> None:
        for member in opponents:
            error = share * (len(opponents) + 1) - self._win_ratio[member]
            self._win_ratio[member] += self._hyper.league_step * error

    def update(self, weights: Weights, rounds: int) -> None:
        """Bring the present version up to date, and now and then let it replace the oldest."""
        self._versions[0] = weights
        snapshots, since = divmod(rounds, self._hyper.league_interval)
        if since == 0:
            place = 1 + snapshots % (len(self._versions) - 1)
            self._versions[place] = weights
            self._win_ratio[len(self._agents) + place] = 1

    def state(self) -> Tensors:
        tensors: dict[str, Any] = {"league/edge": self._win_ratio.copy()}
        for place, weights in enumerate(self._versions):
            tensors |= {f"league/{place}/{name}": part for name, part in weights.tensors.items()}
        return tensors

    def restore(self, tensors: Tensors) -> None:
        self._win_ratio[:] = tensors["league/edge"]
        self._versions = [
            Weights("policy", under(f"league/{n}", tensors)) for n in range(len(self._versions))
        ]
        for weights in self._versions:
            if problem := weights.problem():
                raise ValueError(problem)
