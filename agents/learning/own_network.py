"""The `master` method on a user's own torch module, which reads positions and not our features."""

import copy
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cubist_env import CubistError, States
from cubist_env.rules.actions import ACTIONS

from ..bots.modules import Model, answer, fill, kept, new_module
from ..networks.weights import Weights
from ..players.guided.search_with import ask, search_with
from .expert_iteration import MasterLearner
from .learner import Tensors
from .networks import to_weights
from .search_games import SelfPlayTask, play_guided

_LEAST = 1e-20  # added to a probability, so that its logarithm is finite


class NetworkLearner(MasterLearner):
    kind = "network"

    def new_module(self) -> nn.Module:
        config = self.config
        module = new_module(kept(config.network, "--network FILE.py:CLASS"))
        for players in config.players:
            _try_out(module.eval(), States.deal(5, players, 0, deck=config.deck))
        layers = [each for each in module.modules() if list(each.parameters(recurse=False))]
        is_dense = all(isinstance(each, nn.Linear) and each.bias is not None for each in layers)
        if self.hyper.optimizer == "soap" and not is_dense:
            raise CubistError("soap needs every parameter to be in an nn.Linear with a bias")
        for start in self.starting_networks(self.kind).values():
            fill(module, start, str(config.start))
        return module.train()

    def job(self, task: SelfPlayTask) -> Callable[[], Any]:
        searching, model = self.searching(task), Model(copy.deepcopy(self._average))
        agent = search_with(model, searching.full.budget, temperature=searching.full.temperature)
        return partial(play_guided, task, agent, searching)

    def losses(self, played: list[Any], batches: int) -> Iterator[dict[str, Tensor]]:
        decisions = States.concatenate(each.decisions for each in played)
        values = np.concatenate([each.action_values for each in played])
        choices = np.flatnonzero(np.isfinite(values).sum(axis=1) > 1)
        for rows in np.array_split(choices[torch.randperm(len(choices)).numpy()], batches):
            with self.precision():
                losses = {"value_loss": self.value_loss(self.module)}
                if len(rows) > 1:  # batch norm needs two
                    losses["policy_loss"] = self._priors_loss(decisions[rows], values[rows])
            yield losses

    def scores(self, network: nn.Module, positions: Any) -> Tensor:
        return (answer(network, "values", _shuffled(positions)[0]).float() + _LEAST).log()

    def _priors_loss(self, decisions: States, values: Any) -> Tensor:
        twins, perm = _shuffled(decisions)
        rows, actions = np.divmod(np.flatnonzero(np.isfinite(values)), ACTIONS)
        tensor = partial(torch.as_tensor, device=self.config.device)
        priors = answer(self.module, "priors", twins)[tensor(rows), tensor(perm[rows, actions])]
        scores = (priors.float() + _LEAST).log()
        return self.divergence(scores, tensor(values[rows, actions]), tensor(np.bincount(rows)))

    def weights(self) -> Weights:
        return self._plain_weights()

    def _plain_weights(self) -> Weights:
        return to_weights(self.kind, self._average, self.config.network)

    def _check_widths(self, saved: Tensors) -> None:
        """Loading them is the check."""


def _shuffled(states: States) -> tuple[States, Any]:
    return states.shuffled(int(torch.randint(1 << 62, ())))


def _try_out(module: nn.Module, states: States) -> None:
    for method, columns in (("priors", ACTIONS), ("values", int(states.players[0]))):
        ask(asked := partial(answer, module, method), states, columns, method)
        if not getattr(asked(states), "requires_grad", False):
            raise CubistError(
                f"the network's {method} has no gradient, so it cannot learn: give a tensor that "
                "comes from its parameters, with no detach, numpy or no_grad on the way"
            )
