"""Telling when a wrapper will cut int8 observations down to whole numbers.

An env has no link to its wrappers, and these ask it nothing that others do not. But it is their
`reset` that calls its own, so at that moment they are on the call stack. A wrapper in another
process is not, and goes unnoticed.
"""

import inspect
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

# Named, because SB3 may not be installed. Gymnasium's vector forms have the same names.
_SCALING = {"VecNormalize", "NormalizeObservation", "RescaleObservation"}
_LIBRARIES = ("gymnasium.", "stable_baselines3.")


def warn_if_cut() -> None:
    """For an env's `reset`. A wrapper that scales, yet declares int8, loses the fractions."""
    for wrapper in _resetting():
        kinds = [kind for kind in type(wrapper).__mro__ if kind.__module__.startswith(_LIBRARIES)]
        scales = any(kind.__name__ in _SCALING for kind in kinds)
        if scales and any(space.dtype == np.int8 for space in _scaled_spaces(wrapper)):
            warnings.warn(
                f"{type(wrapper).__name__} scales the observations but keeps their int8 space, so "
                'they are cut to whole numbers. Make the env with observation="float".',
                stacklevel=3,
            )


def _resetting() -> Iterator[Any]:
    """The objects whose `reset` is in progress."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == "reset":
            yield frame.f_locals.get("self")


def _scaled_spaces(wrapper: Any) -> list[spaces.Space[Any]]:
    settings, space = vars(wrapper), wrapper.observation_space
    if not settings.get("norm_obs", True):  # VecNormalize, for the rewards alone
        return []
    if isinstance(space, spaces.Dict):
        return [space[key] for key in settings.get("norm_obs_keys") or space.keys()]
    return [space]
