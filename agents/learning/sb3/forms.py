"""Telling which form of observation an SB3 model was trained on."""

import copy
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces

from cubist_env import CubistError
from cubist_env.checks import quote
from cubist_env.encoding.move_features import MAX_MOVES, MOVE
from cubist_env.encoding.observation import FORMS, OBSERVATION
from cubist_env.encoding.planes import OBSERVATIONS, features_form
from cubist_env.envs.options import box, by_key, observation_space
from cubist_env.rules.actions import ACTIONS

from ..packing import padded_space
from ..policy import MoveScorerPolicy, policy_of

Parts = dict[str, Any]

# The parts of an observation that are whole numbers, or those divided by their bounds.
_FIELDS: dict[str, Any] = {"observation": OBSERVATION, "move_features": MOVE}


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
    read = ["move_features"] if isinstance(policy_of(model), MoveScorerPolicy) else list(parts)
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
