"""SOAP (Vyas and others, 2024): Adam in the eigenbasis of each dense layer's gradients."""

from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM, _MEMORY = 0.1, 0.02  # the steps of the running means
_REFRESH = 20  # steps between new bases


class Soap(torch.optim.Optimizer):
    """For a module whose parameters are all in `nn.Linear` layers.

    Each layer learns as if its inputs had a mean of zero, which matters as much as the basis. What
    it keeps is soon estimated again, so a checkpoint holds none of it.
    """

    def __init__(self, module: nn.Module, eps: float, weight_decay: float) -> None:
        super().__init__(module.parameters(), {"lr": 0.0, "eps": eps, "weight_decay": weight_decay})
        self._layers = [_Layer(each) for each in module.modules() if isinstance(each, nn.Linear)]

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[0]
        for layer in self._layers:
            layer.step(group["lr"], group["eps"], group["weight_decay"])


class _Layer:
    def __init__(self, linear: nn.Linear) -> None:
        self._linear, self._steps = linear, 0
        outputs, inputs = linear.weight.shape
        self._mean = linear.weight.new_zeros(inputs)
        self._first, self._second = linear.weight.new_zeros(2, outputs, inputs + 1)
        self._spreads = [linear.weight.new_zeros(size, size) for size in (outputs, inputs + 1)]
        linear.register_forward_pre_hook(self._note)

    def _note(self, _: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        sample = inputs[0].detach().flatten(0, -2)[:256]
        self._mean.lerp_(sample.float().mean(0), max(_MEMORY, 1 / (self._steps + 1)))

    def step(self, rate: float, eps: float, weight_decay: float) -> None:
        weight, bias = self._linear.weight, self._linear.bias
        if weight.grad is None or bias.grad is None:
            return
        self._steps += 1
        gradient = torch.cat([weight.grad.addr(bias.grad, -self._mean), bias.grad[:, None]], 1)
        for spread, each in zip(self._spreads, (gradient, gradient.T), strict=True):
            spread.addmm_(each, each.T, beta=1 - _MEMORY, alpha=_MEMORY)
        if self._steps == 1 or self._steps % _REFRESH == 5:
            self._bases = [_eigenvectors(spread) for spread in self._spreads]
        left, right = self._bases
        self._first.lerp_(gradient, _MOMENTUM)
        self._second.lerp_((left.T @ gradient @ right).square_(), max(_MEMORY, 1 / self._steps))
        change = left @ ((left.T @ self._first @ right) / (self._second.sqrt() + eps)) @ right.T
        change[:, :-1].add_(weight, alpha=weight_decay)
        change *= rate * min(self._steps / _REFRESH, 1)
        weight.sub_(change[:, :-1])
        bias.sub_(change[:, -1] - change[:, :-1] @ self._mean)


def _eigenvectors(spread: Tensor) -> Tensor:
    """A little is added to the diagonal, since the solver may fail on rows of zeros."""
    scaled = spread / (spread.trace() + 1e-30)
    scaled.diagonal().add_(torch.linspace(1e-9, 2e-9, len(spread), device=spread.device))
    return torch.linalg.eigh(scaled).eigenvectors
