"""What an SB3 model was shown as it trained: the form of observation, and any `VecNormalize`."""

import copy
import os
import pickle
import re
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from cubist_env import CubistError
from cubist_env.checks import quote
from cubist_env.encoding.move_features import MAX_MOVES, MOVE
from cubist_env.encoding.observation import FORMS, OBSERVATION
from cubist_env.encoding.planes import OBSERVATIONS, features_form
from cubist_env.envs.options import box, by_key, observation_space
from cubist_env.formats.files import read_bytes
from cubist_env.rules.actions import ACTIONS

Parts = dict[str, Any]

# The parts of an observation that are whole numbers, or those divided by their bounds.
_FIELDS: dict[str, Any] = {"observation": OBSERVATION, "move_features": MOVE}
MAX_BYTES = 1_000_000_000
_USUAL = ("vecnormalize.pkl", "vec_normalize.pkl")


def policy_of(model: Any) -> Any:
    """A model's policy, or a policy itself, out of the wrapper that `torch.compile` gives it."""
    policy = getattr(model, "policy", model)
    inner = policy.modules() if isinstance(policy, nn.Module) else ()
    return next((each for each in inner if isinstance(each, MaskableActorCriticPolicy)), policy)


def padded_space(space: Any) -> Any:
    """The space that an env with `move_features=True` has in this one's place."""
    features: Any = getattr(space, "spaces", {}).get("move_features")
    if not hasattr(features, "form"):  # as packed features have
        return space
    return spaces.Dict(space.spaces | {"move_features": box(features.form, MOVE, MAX_MOVES)})


class Inputs(NamedTuple):
    """What a model shows of its inputs, in the parts that its policy reads."""

    form: str
    latest: Parts | None  # the last batch that the policy got, if the model has kept it
    was_wrapped: bool  # whether it has been behind a VecNormalize

    def are_changed(self) -> bool:
        """Whether the policy may have got other numbers than the env's."""
        return self.was_wrapped if self.latest is None else not is_in_form(self.latest, self.form)


def inputs_of(model: Any, label: str, is_wrapped: bool) -> Inputs:
    """Refuses a model whose observations were changed by anything but a `VecNormalize`."""
    parts = by_key(padded_space(model.observation_space))
    boxes = {form: _boxes(form, "move_features" in parts) for form in OBSERVATIONS}
    shapes = {name: part.shape for name, part in parts.items()}
    forms = [form for form in boxes if shapes == {n: b.shape for n, b in boxes[form].items()}]
    if not forms or model.action_space != spaces.Discrete(ACTIONS):
        raise CubistError(
            f"{label} was not trained on Cubist-v0, or was behind a wrapper that stacks or "
            f"reshapes observations: its spaces are different ({quote(shapes)})"
        )
    read = list(getattr(policy_of(model), "reads", parts))
    latest, raw = _kept_observations(model, shapes, read)
    from_env = raw or (None if is_wrapped else latest)
    declared = [form for form in forms if all(parts[name] == boxes[form][name] for name in read)]
    for form in declared or (forms if from_env else []):
        admitted = all(_admits(parts[name], boxes[form][name]) for name in read)
        if admitted and (from_env is None or is_in_form(from_env, form)):
            return Inputs(form, latest, raw is not None)
    raise CubistError(
        f"{label} was trained behind a wrapper that normalises or rescales observations, and only "
        "VecNormalize's changes can be repeated. Train it with that wrapper or with none, or play "
        "it from a bot of your own that changes each observation in the same way."
    )


def _kept_observations(
    model: Any, shapes: dict[str, Any], read: list[str]
) -> tuple[Parts | None, Parts | None]:
    """The last batch that a model got, and one from under its `VecNormalize`, if it has them.

    SB3 has no getter for either, so they are known by their shapes. A new env makes a model forget
    only the first.
    """
    moved, blank = copy.copy(model), gymnasium.Env[Any, Any]()
    blank.observation_space = blank.action_space = spaces.Discrete(1)
    moved.observation_space = moved.action_space = spaces.Discrete(1)
    moved.n_envs, moved.verbose = 1, 0
    moved.set_env(blank, force_reset=True)
    kept: dict[bool, Parts] = {}
    for name, value in vars(model).items():
        batch = by_key(value)
        if all(_is_batch(batch.get(part), shape) for part, shape in shapes.items()):
            kept.setdefault(vars(moved)[name] is None, {part: batch[part] for part in read})
    return kept.get(True), kept.get(False)


def _is_batch(value: Any, shape: tuple[int, ...]) -> bool:
    return isinstance(value, np.ndarray) and value.ndim > 1 and value.shape[-1] == shape[-1]


def _boxes(form: str, with_features: bool) -> Parts:
    features = {"move_features": box(features_form(form), MOVE, MAX_MOVES)} if with_features else {}
    return by_key(observation_space(form)) | features


def _admits(space: Any, ours: Any) -> bool:
    return bool(np.all(space.low <= ours.low) and np.all(space.high >= ours.high))


def is_in_form(batch: Parts, form: str, slack: float = 1e-3) -> bool:
    """Whether the numbers are in the form's bounds and steps. NaN stands for an unknown one."""
    for name, seen in batch.items():
        if (fields := _FIELDS.get(name)) is None:
            bounds = by_key(observation_space(form))[name]
        else:
            seen = seen / FORMS[features_form(form)](fields, np.ones_like(fields.high))
            bounds = fields
            if (np.abs(seen - np.rint(seen)) > slack).any():
                return False
        if (seen < bounds.low - slack).any() or (seen > bounds.high + slack).any():
            return False
    return True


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


def _statistics_beside(model: Path, space: Any, inputs: Inputs) -> Statistics | None:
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


def statistics_of(
    model: Any, name: str, inputs: Inputs, named: str | os.PathLike[str] | None, file: Path | None
) -> Statistics | None:
    if named is not None:
        found = Statistics.load(named)
        if found.space != model.observation_space:
            raise CubistError(f"{named}: these statistics are of other observations than {name}'s")
        if inputs.latest and not inputs.are_changed() and found.parts.keys() & inputs.latest:
            raise CubistError(f"{named}: {name} was not trained on normalised observations")
        return found
    if (wrapper := model.get_vec_normalize_env()) is not None:
        found = Statistics(wrapper)
        # A new wrapper around a model that was loaded has seen nothing yet.
        if not (inputs.was_wrapped and any(seen.count < 1 for seen in found.parts.values())):
            return found
    elif not inputs.are_changed():
        return None
    elif file and (beside := _statistics_beside(file, model.observation_space, inputs)):
        return beside
    way = f"sb3:{file},normalize=FILE" if file else "as_agent(model, normalize=FILE)"
    raise CubistError(
        f"{name} was trained behind VecNormalize, and its statistics were not found. Save them "
        f"with the wrapper's save(FILE), and name them: {way}"
    )
