"""PettingZoo's entry point: `cubist_v0.env(players=3)`."""

from typing import Any

import numpy as np
import pettingzoo
from numpy.typing import ArrayLike, NDArray

from .checks import CubistError
from .encoding import planes
from .encoding.move_features import MOVE
from .encoding.observation import OBSERVATION
from .encoding.planes import SUMMARY
from .envs.aec import CubistAEC
from .formats.notation import action_map

__all__ = ["ROOM_PLANES", "SUMMARY_SIZE", "action_map", "env", "raw_env", "split"]

# The env makes the wrappers' checks itself, so there is nothing to wrap it in.
env = raw_env = CubistAEC

ROOM_PLANES: int = planes.ROOM_PLANES
"""The number of planes for one workroom. Those of A come first, then B's, then the museum's."""

SUMMARY_SIZE: int = SUMMARY.size
"""How many numbers at the start of the planes' `vector` are enough for a small network."""


def split(encoded: ArrayLike) -> dict[str, NDArray[Any]]:
    """The named fields of observations, move features, planes or vectors. Leading axes are kept.

    Args:
        encoded: The array, in either form. Its values and their type are kept, so the fields of a
            float observation are still scaled. A field of the workrooms' planes has an axis for
            the workroom before its own axes.
    """
    if isinstance(encoded, dict):
        raise CubistError('split takes one array, such as observation["observation"], not a dict')
    if np.shape(encoded)[-3:] == planes.SHAPES["planes"]:
        return planes.split_planes(np.asarray(encoded))
    for fields in (MOVE, *map(planes.flat_fields, planes.OBSERVATIONS)):
        if np.shape(encoded)[-1:] == (fields.size,):
            return fields.split(encoded)
    sizes = f"{OBSERVATION.size} or {MOVE.size}, or planes or their vector, with or without rules"
    raise CubistError(f"expected a last axis of {sizes}, not the shape {np.shape(encoded)}")


if hasattr(pettingzoo, "register"):
    pettingzoo.register("aec", "cubist_v0", entry_point="cubist_env.cubist_v0:env")
