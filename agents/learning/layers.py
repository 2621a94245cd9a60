"""Torch's side of the compiled networks, and the way between the two."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from cubist_env import CubistError
from cubist_env.encoding.fields import Fields

from ..networks.weights import Weights


def input_scale(fields: Fields) -> Tensor:
    """Brings each feature's usual values near 1. They are mostly far below its bound."""
    return torch.from_numpy(1 / np.sqrt(fields.high.astype(np.float32)))


def dense_layers(widths: Sequence[int]) -> nn.ModuleList:
    return nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))


def run_to_score(layers: Sequence[nn.Module] | nn.ModuleList, numbers: Tensor) -> Tensor:
    *hidden, last = layers
    for layer in hidden:
        numbers = torch.relu_(layer(numbers))
    with torch.autocast(numbers.device.type, enabled=False):  # scores are compared finely
        return last(numbers.float()).squeeze(-1)


def to_weights(kind: str, module: nn.Module) -> Weights:
    tensors = {name: part.cpu().numpy().copy() for name, part in module.state_dict().items()}
    weights = Weights(kind, tensors)
    if problem := weights.problem():
        raise CubistError(f"this network cannot be saved: {problem}")
    return weights


def hidden_widths(weights: Weights) -> list[int]:
    return [len(bias) for _, bias in weights.layers()[:-1]]


def load_weights(module: nn.Module, weights: Weights) -> None:
    """A critic that is missing or of another shape is left as it is."""
    own = module.state_dict()
    for name, tensor in weights.tensors.items():
        if name in own and own[name].shape == tensor.shape:
            own[name].copy_(torch.tensor(tensor))


def load_widened(module: nn.Module, weights: Weights) -> None:
    """Give a network that may be wider the same outputs: nothing reads its new units at first."""
    own = module.state_dict()
    for name, tensor in weights.tensors.items():
        if name in own:
            own[name][: len(tensor)] = 0
            own[name][tuple(map(slice, tensor.shape))] = torch.tensor(tensor)
