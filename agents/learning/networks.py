"""Our networks in torch, and the way between them and the `Weights` that kernels play with."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cubist_env import CubistError
from cubist_env.encoding.fields import Fields
from cubist_env.encoding.move_features import MOVE

from ..networks.policy import CODES, EFFECT, EFFECT_CODES, FIRST_NUMBER, INPUTS, KIND, KIND_CODES
from ..networks.value import TOWER_LAYERS
from ..networks.weights import Weights


class MoveScorer(nn.Module):
    """One small network, shared by all actions, that scores a move by its features."""

    input_scale: Tensor
    codes: Tensor

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        scale = torch.cat([torch.ones(CODES), input_scale(MOVE)[FIRST_NUMBER:]])
        self.register_buffer("input_scale", scale)
        pairs = torch.cartesian_prod(
            torch.arange(KIND_CODES), KIND_CODES + torch.arange(EFFECT_CODES)
        )
        self.register_buffer("codes", torch.eye(INPUTS)[pairs].sum(1), persistent=False)
        self.layers = dense_layers([INPUTS, *widths, 1])
        self.critic = dense_layers([INPUTS, 128, 64, 1])
        with torch.no_grad():
            self.layers[-1].get_parameter("weight").mul_(0.1)

    def inputs(self, rows: Tensor) -> Tensor:
        code = (rows[:, KIND].long() - 1) * EFFECT_CODES + rows[:, EFFECT].long()
        inputs = self.codes.index_select(0, code)
        inputs[:, CODES:] = rows[:, FIRST_NUMBER:]
        return inputs.mul_(self.input_scale)


class ValueNetwork(nn.Module):
    input_scale: Tensor

    def __init__(self, widths: list[int], fields: Fields) -> None:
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
        return scores_of(list(self.layers)[TOWER_LAYERS:], torch.cat([towers, strongest], 2))


def input_scale(fields: Fields) -> Tensor:
    """Brings each feature's usual values near 1. They are mostly far below its bound."""
    return torch.from_numpy(1 / np.sqrt(fields.high.astype(np.float32)))


def standardise(network: MoveScorer | ValueNetwork, inputs: Tensor) -> None:
    """Start a new network as if these unscaled inputs had a mean of 0 and a like spread."""
    first: Any = network.layers[0]
    with torch.no_grad():
        network.input_scale.copy_(0.5 / (inputs.std(0, correction=0) + 0.3))
        first.bias -= first.weight @ (inputs.mean(0) * network.input_scale)


def dense_layers(widths: Sequence[int]) -> nn.ModuleList:
    return nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))


def scores_of(layers: Sequence[nn.Module] | nn.ModuleList, numbers: Tensor) -> Tensor:
    *hidden, last = layers
    for layer in hidden:
        numbers = torch.relu_(layer(numbers))
    with torch.autocast(numbers.device.type, enabled=False):  # scores are compared finely
        return last(numbers.float()).squeeze(-1)


def arrays_of(tensors: Mapping[str, Tensor]) -> dict[str, Any]:
    return {name: part.cpu().numpy().copy() for name, part in tensors.items()}


def to_weights(kind: str, module: nn.Module, label: str = "") -> Weights:
    weights = Weights(kind, arrays_of(module.state_dict()), label=label)
    if problem := weights.problem():
        raise CubistError(f"this network cannot be saved: {problem}")
    return weights


def hidden_widths(weights: Weights) -> list[int]:
    return [len(bias) for _, bias in weights.layers()[:-1]]


def load_weights(module: nn.Module, weights: Weights) -> None:
    """A network that is wider gets the same outputs: nothing reads its new units at first.

    A critic that is missing or of another shape is left as it is.
    """
    own = module.state_dict()
    for name, tensor in weights.tensors.items():
        if name in own and ("critic" not in name or own[name].shape == tensor.shape):
            own[name][: len(tensor)] = 0
            own[name][tuple(map(slice, tensor.shape))] = torch.tensor(tensor)
