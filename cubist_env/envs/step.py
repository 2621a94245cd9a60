"""What a batch gives at each step, and the caller's own arrays for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..checks import CubistError, one_of, quote
from ..encoding.planes import SHAPES

Shapes = dict[str, tuple[tuple[int, ...], np.dtype[Any]]]


@dataclass(frozen=True, slots=True)
class Step:
    """A row for each game. Where a game has just stopped, all that it shows is of the next one.

    Attributes:
        observation: (games, size), from the mover's seat, or a dict of `planes` and `vector`.
        action_mask: (games, 672).
        move_features: (games, 200, 64), or (moves, 64) if they are packed, or None unless they
            were asked for.
        player: (games,): the seat to move.
        rewards: (games, players), by seat.
        terminated: (games,): whether the game ended.
        truncated: (games,): whether it was cut off.
        forfeited: (games,): whether it was terminated by an illegal action.
        move_offsets: (games + 1,) if the move features are packed, or else None. Game N has the
            rows from `move_offsets[N]` up to `move_offsets[N + 1]`, in the order of its actions.
    """

    observation: Any
    action_mask: NDArray[np.int8]
    move_features: NDArray[Any] | None
    player: NDArray[np.int64]
    rewards: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    forfeited: NDArray[np.bool_]
    move_offsets: NDArray[np.int64] | None = None


def own_arrays(out: Step | Mapping[str, Any] | None, shapes: Shapes) -> dict[str, NDArray[Any]]:
    """The caller's arrays by field, checked so that a kernel can write to them."""
    if out is None:
        return {}
    if isinstance(out, Step):
        # Its packed rows are only as many as that step had.
        packed = {"move_features", "move_offsets"} if "move_offsets" in shapes else set()
        reusable = {"observation", *shapes} - packed - SHAPES.keys()
        out = {name: getattr(out, name) for name in reusable}
    if not isinstance(out, Mapping):
        raise CubistError(f"out must be an earlier step or a dict of arrays, not {quote(out)}")
    if "planes" in shapes and "observation" in out:
        out = _with_planes(out)
    for name, array in out.items():
        shape, kind = shapes[one_of("a key of out", name, shapes)]
        is_array = isinstance(array, np.ndarray)
        if not (is_array and array.shape == shape and array.dtype == kind and array.flags.carray):
            found = f"{array.dtype} of shape {array.shape}" if is_array else type(array).__name__
            raise CubistError(
                f"out[{name!r}] must be a writable, contiguous numpy array of {kind} and shape "
                f"{shape}, not {found}"
            )
    for (name, array), (other, second) in combinations(out.items(), 2):
        if np.may_share_memory(array, second):
            raise CubistError(f"out[{name!r}] and out[{other!r}] must not share memory")
    return dict(out)


def _with_planes(out: Mapping[str, Any]) -> dict[str, Any]:
    """The parts of the observation, beside the other fields."""
    others = dict(out)
    parts = others.pop("observation")
    if not isinstance(parts, Mapping):
        found = type(parts).__name__
        raise CubistError(f"out['observation'] must be a dict of planes and vector, not {found}")
    return others | {one_of("a key of the observation", key, SHAPES): parts[key] for key in parts}
