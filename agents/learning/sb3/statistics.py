"""The statistics of a model's `VecNormalize`, and the files in which SB3 saves them."""

import os
import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecNormalize

from cubist_env import CubistError
from cubist_env.checks import quote
from cubist_env.envs.options import by_key
from cubist_env.formats.files import read_bytes

from .forms import Inputs, Parts, is_in_form

MAX_BYTES = 1_000_000_000
_USUAL = ("vecnormalize.pkl", "vec_normalize.pkl")


class Statistics:
    """Those of a wrapper, which updates them in place. It pickles only once, so it is not kept."""

    def __init__(self, wrapper: VecNormalize) -> None:
        self.parts: Parts = by_key(wrapper.obs_rms) if wrapper.norm_obs else {}
        self.space = wrapper.observation_space
        self._epsilon, self._clip = wrapper.epsilon, wrapper.clip_obs

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Statistics":
        data = read_bytes(path, MAX_BYTES)
        try:
            wrapper = pickle.loads(data)
        except Exception as error:  # a pickle can raise anything
            raise CubistError(f"{path}: not a saved VecNormalize ({quote(error)})") from None
        if not isinstance(wrapper, VecNormalize):
            raise CubistError(f"{path}: not a saved VecNormalize, but a {type(wrapper).__name__}")
        return Statistics(wrapper)

    def normalise(self, batch: Parts) -> Parts:
        scaled = {
            name: (batch[name] - seen.mean) / self._spread(seen)
            for name, seen in self.parts.items()
        }
        limits = -self._clip, self._clip
        return batch | {
            name: part.clip(*limits).astype(np.float32) for name, part in scaled.items()
        }

    def explain(self, inputs: Inputs) -> bool:
        """Whether undoing these gives an env's numbers from the last batch that a model got."""
        if inputs.latest is None:
            return False
        batch = dict(inputs.latest)
        for name in batch.keys() & self.parts.keys():
            seen, unclipped = self.parts[name], np.abs(batch[name]) < self._clip * 0.999
            batch[name] = np.where(unclipped, batch[name] * self._spread(seen) + seen.mean, np.nan)
        return is_in_form(batch, inputs.form, slack=0.02)

    def _spread(self, seen: Any) -> Any:
        return np.sqrt(seen.var + self._epsilon)


def statistics_beside(model: Path, space: Any, inputs: Inputs) -> Statistics | None:
    """A file that is named for the model, or one of a usual name that is shown to be its own."""
    stem = model.stem
    as_checkpoint = re.sub(r"(_\d+_steps)$|$", r"_vecnormalize\1", stem, count=1)
    own = [f"{as_checkpoint}.pkl", f"{stem}.pkl"]
    own += [f"{stem}{joint}{name}" for joint in "_/" for name in _USUAL]
    for name in (*own, *_USUAL):
        if (path := model.parent / name).is_file():
            found = Statistics.load(path)
            if found.space == space and (name in own or found.explain(inputs)):
                return found
    return None
