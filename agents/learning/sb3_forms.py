"""Telling which form of observation an SB3 model was trained on."""

from typing import Any

import numpy as np
from gymnasium import spaces

from cubist_env import CubistError
from cubist_env.engine import (
    ACTIONS,
    FORMS,
    MAX_MOVES,
    MOVE,
    OBSERVATION,
    OBSERVATIONS,
    box,
    by_key,
    features_form,
    observation_space,
)
from cubist_env.messages import quote

from .packing import padded_space
from .policy import MoveScorerPolicy

# The parts of an observation that are whole numbers, or those divided by their bounds.
_FIELDS: dict[str, Any] = {"observation": OBSERVATION, "move_features": MOVE}


def form_of(model: Any, label: str, before_normalising: bool) -> tuple[str, bool]:
    """The form, and whether it came unchanged to the model, or else to its `VecNormalize`."""
    parts = by_key(padded_space(model.observation_space))
    boxes = {form: _boxes(form, "move_features" in parts) for form in OBSERVATIONS}
    shapes = {name: part.shape for name, part in parts.items()}
    forms = [form for form in boxes if shapes == {n: b.shape for n, b in boxes[form].items()}]
    if not forms or model.action_space != spaces.Discrete(ACTIONS):
        raise CubistError(
            f"{label} was not trained on Cubist-v0, or was behind a wrapper that stacks or "
            f"reshapes observations: its spaces are different ({quote(shapes)})"
        )
    read = ["move_features"] if isinstance(model.policy, MoveScorerPolicy) else list(parts)
    declared = [form for form in forms if all(parts[name] == boxes[form][name] for name in read)]
    # VecNormalize keeps the env's space, but SB3 saves the last observation that the model got.
    latest, raw = (vars(model).get(name) for name in ("_last_obs", "_last_original_obs"))
    if (seen := raw if before_normalising else latest) is None:
        return (declared or forms)[0], bool(declared) and raw is None
    last = by_key(seen)
    for form in declared or forms:
        ours = boxes[form]
        if all(_is_unchanged(form, name, ours[name], parts[name], last[name]) for name in read):
            return form, True
    return (declared or forms)[0], False


def _boxes(form: str, with_features: bool) -> dict[str, Any]:
    features = {"move_features": box(features_form(form), MOVE, MAX_MOVES)} if with_features else {}
    return by_key(observation_space(form)) | features


def _is_unchanged(form: str, name: str, ours: Any, space: Any, seen: Any) -> bool:
    """Whether a part's space admits this form, and what was seen is in its bounds and steps."""
    admits, in_steps = np.all(space.low <= ours.low) and np.all(space.high >= ours.high), True
    if (fields := _FIELDS.get(name)) is not None:
        steps = seen / FORMS[features_form(form)](fields, np.ones_like(fields.high))
        ours = box(features_form(form), fields)  # of one row, since they may be packed
        in_steps = np.allclose(steps, np.rint(steps), 0, 1e-3)
    return bool(admits and in_steps and np.all(ours.low <= seen) and np.all(seen <= ours.high))
