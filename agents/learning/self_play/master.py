"""The `master` learner: expert iteration.

The search plays against itself. The policy learns its choices, and the value network its results.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cubist_env import CubistError

from ...networks.master_features import MASTER_SEAT
from ...networks.network import MAX_WIDTH
from ...networks.value import SUMMARY
from ...networks.weights import Weights
from ...players.guided.agent import GuidedSettings
from ...registry import find_weights
from ..hyperparameters import DECLARED, Hyperparameters
from ..layers import hidden_widths, load_widened, run_to_score
from ..names import settled, starts_of
from ..packing import places
from ..policy import MoveScorer
from .learner import SelfPlayLearner
from .master_games import ExpertPlay, MoveExamples
from .value import ValueNetwork

_NEVER = -1e8


def starting_networks(start: str) -> dict[str, Weights]:
    """The policy and the value network, or one of them, from some weights or from `A+B`."""
    networks: dict[str, Weights] = {}
    for name in starts_of(start):
        weights = find_weights(settled(name))
        for kind in ("policy", "value") if weights.kind == "master" else (weights.kind,):
            if kind in networks:
                raise CubistError(f"the start {start} has two {kind} networks")
            networks[kind] = weights.part(kind)
    return networks


def _widths(start: Weights | None, hyper: Hyperparameters[int, float], *names: str) -> list[int]:
    """The first and last hidden widths: those asked for, or else the start's, or the defaults."""
    usual = [DECLARED[name].defaults["master"] for name in names]
    widths = hidden_widths(start) if start else usual
    for place, name in zip((0, -1), names, strict=True):
        if start and (getattr(hyper, name) or MAX_WIDTH) < widths[place]:
            raise CubistError(f"{name} must be at least the start's, which is {widths[place]}")
        widths[place] = getattr(hyper, name) or widths[place]
    return widths


class MasterLearner(SelfPlayLearner):
    kind = "master"

    def _new_module(self) -> nn.Module:
        hyper, start = self.hyper, self.config.start
        started = starting_networks(str(start)) if start else {}
        policy_widths = _widths(started.get("policy"), hyper, "policy_width", "policy_last_width")
        first, *later = _widths(started.get("value"), hyper, "width", "last_width")
        policy = MoveScorer(policy_widths)
        del policy.critic
        value = ValueNetwork(
            [first, *([] if "value" in started else [SUMMARY]), *later], MASTER_SEAT
        )
        self._policy, self._value = policy, value
        module = nn.ModuleDict({"policy": policy, "value": value})
        for kind, weights in started.items():
            load_widened(module[kind], weights)
        return module

    def _task(self, **shared: Any) -> Callable[[], Any]:
        settings = GuidedSettings(self.hyper.search_budget, self.hyper.search_temperature)
        return ExpertPlay(settings=settings, **shared)

    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        played, weighed = zip(*self._play(progress), strict=True)
        examples, batches = self._remember(list(played))
        totals, is_halved = torch.zeros(2), self.hyper.precision == "bfloat16"
        for moves in self._minibatches(weighed, batches):
            with torch.autocast(moves[0].device.type, torch.bfloat16, is_halved):
                losses = torch.stack([self._value_loss(self._value), self._policy_loss(*moves)])
            self._descend(losses.sum())
            totals += losses.detach().cpu() / batches
        value_loss, policy_loss = totals.tolist()
        figures = {"value_loss": value_loss, "policy_loss": policy_loss}
        return examples, figures | {"sharpness": self._sharpness}

    def _minibatches(
        self, weighed: tuple[MoveExamples, ...], batches: int
    ) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """The round's positions, shuffled. The policy sees each once, as they are many."""
        columns = (np.concatenate(column) for column in zip(*weighed, strict=True))
        features, values, counts = (torch.from_numpy(c).to(self.config.device) for c in columns)
        starts = counts.cumsum(0) - counts
        for chosen in torch.randperm(len(counts)).to(counts.device).tensor_split(batches):
            positions, within = places(counts[chosen])
            rows = starts[chosen][positions] + within
            yield features.index_select(0, rows), values[rows], counts[chosen]

    def _policy_loss(self, features: Tensor, values: Tensor, counts: Tensor) -> Tensor:
        """The divergence from the search's choice, among the moves that the search weighed."""
        if not len(counts):
            return values.new_zeros(())
        scores = run_to_score(self._policy.layers, self._policy.inputs(features))
        where, blank = places(counts), scores.new_full((len(counts), int(counts.max())), _NEVER)
        own = blank.index_put(where, scores).log_softmax(1)
        target = blank.index_put(where, values / self.hyper.target_temperature).log_softmax(1)
        return nn.functional.kl_div(own, target, reduction="batchmean", log_target=True)
