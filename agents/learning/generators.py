"""The global random generators, which SB3 and torch draw from and which belong to the caller."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch


def seed_generators(seed: int, device: str) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    torch.default_generator.manual_seed(seed)
    if torch.device(device).type != "cpu":
        torch.manual_seed(seed)


class Generators:
    """Their states as they were when this was made."""

    def __init__(self, device: str = "cpu") -> None:
        self._device = device
        self._capture()

    def _capture(self) -> None:
        self._setters: list[Callable[[], Any]] = [
            partial(random.setstate, random.getstate()),
            partial(np.random.set_state, np.random.get_state()),
            partial(torch.set_rng_state, torch.get_rng_state()),
        ]
        if torch.device(self._device).type != "cpu":
            module = torch.get_device_module(self._device)
            for index in range(module.device_count()):
                self._setters += [partial(module.set_rng_state, module.get_rng_state(index), index)]

    def restore(self) -> None:
        for setter in self._setters:
            setter()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Draw from these states for a while, and then go back to the present ones."""
        present = Generators(self._device)
        self.restore()
        try:
            yield
        finally:
            self._capture()
            present.restore()
