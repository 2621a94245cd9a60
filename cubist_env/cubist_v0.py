"""PettingZoo's entry point: `cubist_v0.env(players=3)`."""

from typing import Any

import numpy as np
import pettingzoo
from numpy.typing import ArrayLike, NDArray

from .encoding.move_features import MOVE
from .encoding.observation import OBSERVATION
from .envs.aec import CubistAEC
from .errors import CubistError

__all__ = ["env", "raw_env", "split"]

# The env makes the wrappers' checks itself, so there is nothing to wrap it in.
env = raw_env = CubistAEC


def split(encoded: ArrayLike) -> dict[str, NDArray[Any]]:
    """The named fields of observations or of move features, with any leading axes kept.

    Args:
        encoded: The array, in either form. Its values and their type are kept, so the fields of a
            float observation are still scaled.
    """
    if isinstance(encoded, dict):
        raise CubistError('split takes one array, such as observation["observation"], not a dict')
    for fields in (OBSERVATION, MOVE):
        if np.shape(encoded)[-1:] == (fields.size,):
            return fields.split(encoded)
    sizes = f"{OBSERVATION.size} or {MOVE.size}"
    raise CubistError(f"expected a last axis of {sizes}, not the shape {np.shape(encoded)}")


if hasattr(pettingzoo, "register"):
    pettingzoo.register("aec", "cubist_v0", entry_point="cubist_env.cubist_v0:env")
