"""The recent positions of self-play, from which minibatches are drawn."""

from typing import Any

import numpy as np
import torch

from cubist_env import States

from .hyperparameters import InForce


class ReplayBuffer:
    """Positions of one table size, as features or as `States`, and each seat's target."""

    def __init__(self, hyper: InForce) -> None:
        self._hyper, self._size = hyper, hyper.replay_size
        self._columns: list[Any] = []
        self.added = 0

    def add(self, features: Any, targets: Any) -> None:
        new = [column[: self._size] for column in (features, targets)]
        self._columns = self._columns or list(map(self._blank, new))
        places = (self.added + np.arange(len(new[0]))) % self._size
        for column, rows in zip(self._columns, new, strict=True):
            column[places] = rows
        self.added += len(places)

    def _blank(self, like: Any) -> Any:
        if isinstance(like, States):
            return States.deal(1, seed=0)[np.zeros(self._size, int)]
        return np.empty((self._size, *like.shape[1:]), like.dtype)

    def sample(self, rows: int) -> list[Any]:
        # Only the newest, since early games say little about later play.
        hyper = self._hyper
        newest = max(int(self.added * hyper.replay_share), min(self.added, hyper.replay_least))
        ages = torch.randint(min(self._size, newest), (rows,)).numpy()
        places = (self.added - 1 - ages) % self._size
        return [column[places] for column in self._columns]
