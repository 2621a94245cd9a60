"""The `value` and `master` methods: the networks, the search and the losses of each."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor, nn

from cubist_env.checks import CubistError, whole_number

from ...networks.master_features import MASTER_SEAT
from ...networks.network import MAX_WIDTH
from ...networks.seat_features import SEAT
from ...networks.value import SUMMARY
from ...networks.weights import Weights
from ...players.guided.agent import MAX_BUDGET, GuidedSettings
from ...players.scored.champion import SearchSettings
from ..hyperparameters import HYPERPARAMETERS, InForce
from ..networks import MoveScorer, ValueNetwork, hidden_widths, load_weights, scores_of
from ..packing import PackedMoves, places
from ..policy import NEVER
from .games import Examples, SelfPlayTask, play_champion, play_master
from .loop import SelfPlayLearner


class ValueLearner(SelfPlayLearner):
    """TD(λ) on the games of a search that only a value network guides."""

    kind = "value"

    def new_module(self) -> nn.Module:
        hyper, start = self.hyper, self.starting_networks("value").get("value")
        widths = hidden_widths(start) if start else [hyper.width, SUMMARY, hyper.last_width]
        network = ValueNetwork(widths, SEAT)
        if start:
            load_weights(network, start)
        return network

    def job(self, task: SelfPlayTask) -> Callable[[], Examples]:
        hyper = self.hyper
        # A new network knows nothing, so at first the planner's score counts for more.
        fading = 0.0 if self.config.start else 0.5 ** (self.rounds / hyper.extra_prior_half_life)
        prior = hyper.search_prior + hyper.extra_prior * fading
        settings = SearchSettings(hyper.search_budget, hyper.search_noise, prior)
        return partial(play_champion, task, settings)

    def losses(self, played: list[Examples], batches: int) -> Iterator[dict[str, Tensor]]:
        for _ in range(batches):
            yield {"value_loss": self.value_loss(self.module)}


class MasterLearner(SelfPlayLearner):
    """Expert iteration: the policy learns the search's choices, and the values its results."""

    kind = "master"

    def new_module(self) -> nn.Module:
        hyper, started = self.hyper, self.starting_networks()
        whole_number("master's check_budget", hyper.check_budget, 1, MAX_BUDGET)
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
            load_weights(module[kind], weights)
        return module

    def job(self, task: SelfPlayTask) -> Callable[[], Examples]:
        settings = GuidedSettings(self.hyper.search_budget, self.hyper.search_temperature)
        return partial(play_master, task, settings)

    def losses(self, played: list[Examples], batches: int) -> Iterator[dict[str, Tensor]]:
        """The policy sees each of the round's positions once, as they are many."""
        weighed = [each.moves._asdict() for each in played if each.moves]
        moves = PackedMoves(weighed, self.config.device)
        device, is_halved = moves.counts.device, self.hyper.precision == "bfloat16"
        for chosen in torch.randperm(len(moves.counts)).to(device).tensor_split(batches):
            with torch.autocast(device.type, torch.bfloat16, is_halved):
                value_loss = self.value_loss(self._value)
                policy_loss = self._policy_loss(**moves.take(chosen))
            yield {"value_loss": value_loss, "policy_loss": policy_loss}

    def _policy_loss(self, features: Tensor, values: Tensor, counts: Tensor) -> Tensor:
        """The divergence from the search's choice, among the moves that the search weighed."""
        if not len(counts):
            return values.new_zeros(())
        scores = scores_of(self._policy.layers, self._policy.inputs(features))
        where, blank = places(counts), scores.new_full((len(counts), int(counts.max())), NEVER)
        own = blank.index_put(where, scores).log_softmax(1)
        target = blank.index_put(where, values / self.hyper.target_temperature).log_softmax(1)
        return nn.functional.kl_div(own, target, reduction="batchmean", log_target=True)


def _widths(start: Weights | None, hyper: InForce, *names: str) -> list[int]:
    """The first and last hidden widths: those asked for, or else the start's, or the defaults."""
    usual = [HYPERPARAMETERS[name].defaults["master"] for name in names]
    widths = hidden_widths(start) if start else usual
    for place, name in zip((0, -1), names, strict=True):
        if start and (getattr(hyper, name) or MAX_WIDTH) < widths[place]:
            raise CubistError(f"{name} must be at least the start's, which is {widths[place]}")
        widths[place] = getattr(hyper, name) or widths[place]
    return widths
