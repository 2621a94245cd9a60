"""The latest examples of self-play, to draw minibatches from."""

from typing import Any

import torch
from torch import Tensor

from ..hyperparameters import Hyperparameters


class ValueReplay:
    """Positions of one table size, and each seat's target."""

    def __init__(self, hyper: Hyperparameters[int, float]) -> None:
        self._hyper, self._size = hyper, hyper.replay_size
        self._columns: list[Tensor] = []
        self.added = 0

    def add(self, features: Any, targets: Any) -> None:
        new = [torch.tensor(column[: self._size]) for column in (features, targets)]
        self._columns = self._columns or [c.new_empty(self._size, *c.shape[1:]) for c in new]
        places = (self.added + torch.arange(len(new[0]))) % self._size
        for column, rows in zip(self._columns, new, strict=True):
            column[places] = rows
        self.added += len(places)

    def sample(self, device: str) -> list[Tensor]:
        # Only the newest, since early games say little about later play.
        hyper = self._hyper
        newest = max(int(self.added * hyper.replay_share), min(self.added, hyper.replay_least))
        ages = torch.randint(min(self._size, newest), (hyper.batch_size,))
        places = (self.added - 1 - ages) % self._size
        return [column.index_select(0, places).to(device) for column in self._columns]
