"""A rollout buffer at a twentieth of the size. Saved models name it, so it must stay here."""

from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np
from gymnasium import spaces
from sb3_contrib.common.maskable.buffers import (
    MaskableDictRolloutBuffer,
    MaskableDictRolloutBufferSamples,
)
from stable_baselines3.common.buffers import DictRolloutBuffer
from torch import Tensor

from cubist_env import CubistError

from .packing import PackedMoves, moves_of, only_allowed

_ONLY_MOVES = (
    "PackedRolloutBuffer keeps only move features, so it needs an env that gives them and "
    "MoveScorerPolicy; with any other policy, leave out rollout_buffer_class"
)


class _Moves(dict[str, Tensor]):
    def items(self) -> NoReturn:
        """SB3's own policies go through an observation's items, and the move scorer does not."""
        raise CubistError(_ONLY_MOVES)


class PackedRolloutBuffer(MaskableDictRolloutBuffer):
    """A `rollout_buffer_class` for MaskablePPO with `MoveScorerPolicy`, and no other policy.

    It keeps only the rows of move features that are in use, whether the env pads or packs them.
    It keeps no masks, since it leaves out the rows that they forbid.
    SB3 makes it, with the arguments of its own buffer.
    """

    def __init__(self, size: int, _: spaces.Dict, *args: Any, **options: Any) -> None:
        super().__init__(size, spaces.Dict(), *args, **options)

    def reset(self) -> None:
        """Empty the buffer."""
        self._parts: list[dict[str, Tensor]] = []
        DictRolloutBuffer.reset(self)

    def add(self, obs: Any, *args: Any, action_masks: Any = None) -> None:  # type: ignore[override]
        """Keep one step of every env."""
        if not isinstance(obs, dict) or "move_features" not in obs:
            raise CubistError(_ONLY_MOVES)
        moves = moves_of(obs)
        self._parts.append(moves if action_masks is None else only_allowed(moves, action_masks))
        DictRolloutBuffer.add(self, {}, *args)

    def get(self, batch_size: int | None = None) -> Iterator[Any]:  # type: ignore[override]
        """Give the rollout in shuffled minibatches."""
        moves = PackedMoves(self._parts, self.device)
        names = "actions", "values", "log_probs", "advantages", "returns"
        columns = [self.to_torch(getattr(self, name).ravel()) for name in names]
        order = self.to_torch(np.random.permutation(len(columns[0])))
        for batch in order.split(batch_size or len(order)):
            if len(batch) == 1 < (batch_size or 2):
                continue  # one example left over has no spread to normalise its advantage by
            parts: list[Any] = [_Moves(moves.take(batch)), *(each[batch] for each in columns), None]
            yield MaskableDictRolloutBufferSamples(*parts)
