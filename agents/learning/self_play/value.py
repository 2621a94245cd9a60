"""The `value` learner: TD(λ) on the champion's games against itself."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from cubist_env.encoding.fields import Fields

from ...networks.seat_features import SEAT
from ...networks.value import SUMMARY, TOWER_LAYERS
from ...players.scored.champion import SearchSettings
from ..layers import hidden_widths, input_scale, load_weights, run_to_score
from .champion_games import SelfPlay
from .learner import SelfPlayLearner


class ValueNetwork(nn.Module):
    input_scale: Tensor

    def __init__(self, widths: list[int], fields: Fields = SEAT) -> None:
        super().__init__()
        self.register_buffer("input_scale", input_scale(fields))
        inputs = [fields.size, *widths]
        inputs[TOWER_LAYERS] *= 2
        self.layers = nn.ModuleList(map(nn.Linear, inputs, [*widths, 1]))

    def forward(self, features: Tensor) -> Tensor:
        """From (positions, players, features) to each seat's score."""
        towers = features * self.input_scale
        for index in range(TOWER_LAYERS):
            towers = torch.relu_(self.layers[index](towers))
        strongest = towers.roll(1, 1)
        for distance in range(2, towers.shape[1]):
            strongest = torch.maximum(strongest, towers.roll(distance, 1))
        return run_to_score(list(self.layers)[TOWER_LAYERS:], torch.cat([towers, strongest], 2))


class ValueLearner(SelfPlayLearner):
    kind = "value"

    def _new_module(self) -> nn.Module:
        hyper, start = self.hyper, self.starting_weights("value")
        network = ValueNetwork(
            hidden_widths(start) if start else [hyper.width, SUMMARY, hyper.last_width]
        )
        if start:
            load_weights(network, start)
        return network

    def _task(self, **shared: Any) -> Callable[[], Any]:
        hyper = self.hyper
        # A new network knows nothing, so at first the planner's score counts for more.
        fading = 0.0 if self.config.start else 0.5 ** (self.rounds / hyper.extra_prior_half_life)
        prior = hyper.search_prior + hyper.extra_prior * fading
        settings = SearchSettings(hyper.search_budget, hyper.search_noise, prior)
        return SelfPlay(settings=settings, **shared)

    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        examples, batches = self._remember(self._play(progress))
        total = 0.0
        for _ in range(batches):
            self._descend(loss := self._value_loss(self.module))
            total += loss.item()
        return examples, {"value_loss": total / batches, "sharpness": self._sharpness}
