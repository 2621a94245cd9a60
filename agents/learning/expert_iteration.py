"""The `master` method: self-play in which a policy learns too."""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn

from cubist_env.checks import CubistError, whole_number
from cubist_env.kernels.structs import Codes
from cubist_env.rules.options import OPTIONS, Rules, as_rules

from ..names import parse
from ..networks.grandmaster_features import GRANDMASTER_SEAT
from ..networks.master_features import MASTER_SEAT
from ..networks.quantised import MAX_WIDTH
from ..networks.value import SUMMARY
from ..networks.weights import Weights
from ..players.guided.master import MAX_BUDGET, GuidedSettings
from ..solo.opponents import as_opponent
from .hyperparameters import HYPERPARAMETERS, InForce
from .networks import (
    MoveScorer,
    ValueNetwork,
    hidden_widths,
    load_weights,
    scores_of,
    standardise,
)
from .packing import PackedMoves, places
from .policy import NEVER
from .search_games import Examples, Searching, SelfPlayTask, play_master
from .self_play import ValueLearner


class MasterLearner(ValueLearner):
    """Expert iteration: the policy learns the search's choices, and the values its results."""

    kind = "master"

    def warm_up(self) -> None:
        whole_number("master's check_budget", self.hyper.check_budget, 1, MAX_BUDGET)
        for name in self.config.opponents:
            as_opponent(parse(name).pinned)

    def new_module(self) -> nn.Module:
        hyper, started = self.hyper, self.starting_networks()
        policy_widths = _widths(started.get("policy"), hyper, "policy_width", "policy_last_width")
        first, *later = _widths(started.get("value"), hyper, "width", "last_width")
        policy = MoveScorer(policy_widths)
        del policy.critic
        fields = MASTER_SEAT if hyper.seat_features == "master" else GRANDMASTER_SEAT
        if "value" in started and len(started["value"].tensors["input_scale"]) > fields.size:
            raise CubistError("the start reads grandmaster's seat_features, and cannot drop them")
        value = ValueNetwork([first, *([] if "value" in started else [SUMMARY]), *later], fields)
        self._policy, self._value = policy, value
        module = nn.ModuleDict({"policy": policy, "value": value})
        for kind, weights in started.items():
            load_weights(module[kind], weights)
        return module

    def job(self, task: SelfPlayTask) -> Callable[[], Examples]:
        searching = self.searching(task)
        if searching.teacher:  # for so few rounds that the values are no use to their own targets
            task = replace(task, td_lambda=1.0)
        return partial(play_master, task, searching)

    def searching(self, task: SelfPlayTask) -> Searching:
        config, hyper = self.config, self.hyper
        full = GuidedSettings(
            hyper.search_budget, hyper.search_temperature, prune=bool(hyper.prune)
        )
        quick = replace(full, budget=min(hyper.quick_budget, full.budget))
        is_taught = self.rounds + len(self._pending) // hyper.tasks <= hyper.imitation_rounds
        teacher = config.teacher if is_taught and not config.start else None
        opponent = config.opponents[task.seed % len(config.opponents)] if config.opponents else None
        others = (name and parse(name).pinned for name in (teacher, opponent))
        return Searching(full, quick, hyper.quick_share, *others)

    def rules(self, count: int, *purpose: object) -> list[Rules]:
        """A share of them have one or more options drawn at random. The last are the run's own."""
        own, dice = as_rules(self.config.rules), random.Random(self.seed_for(*purpose, "rules"))

        def drawn() -> Rules:
            options = dice.sample(list(OPTIONS.values()), dice.choice((1, 1, 2, 3)))
            return replace(
                own, **{option.name: option.other_than_default(dice) for option in options}
            )

        share = self.hyper.house_rules * count / max(count - 1, 1)
        return [drawn() if dice.random() < share else own for _ in range(count - 1)] + [own]

    def losses(self, played: list[Examples], batches: int) -> Iterator[dict[str, Tensor]]:
        """The policy sees each of the round's positions once, as they are many."""
        weighed = [each.moves._asdict() for each in played if each.moves]
        moves = PackedMoves(weighed, self.config.device)
        device = moves.counts.device
        if self.rounds == 1 and not self.config.start and len(moves.counts):
            self._standardise(
                played[0].features,
                moves.take(torch.arange(len(moves.counts)).to(device))["features"],
            )
        for chosen in torch.randperm(len(moves.counts)).to(device).tensor_split(batches):
            with self.precision():
                value_loss = self.value_loss(self._value)
                policy_loss = self._policy_loss(**moves.take(chosen))
            yield {"value_loss": value_loss, "policy_loss": policy_loss}

    def precision(self) -> torch.autocast:
        is_halved = self.hyper.precision == "bfloat16"
        return torch.autocast(torch.device(self.config.device).type, torch.bfloat16, is_halved)

    def _standardise(self, seats: Codes, moves: Tensor) -> None:
        standardise(self._policy, self._policy.inputs(moves) / self._policy.input_scale)
        standardise(self._value, torch.tensor(seats).flatten(0, 1).float().to(moves.device))
        self._average.load_state_dict(self.module.state_dict())

    def _policy_loss(self, features: Tensor, values: Tensor, counts: Tensor) -> Tensor:
        if not len(counts):
            return values.new_zeros(())
        scores = scores_of(self._policy.layers, self._policy.inputs(features))
        return self.divergence(scores, values, counts)

    def divergence(self, scores: Tensor, values: Tensor, counts: Tensor) -> Tensor:
        """From the search's choice, among the moves that the search weighed."""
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
