"""Any MaskablePPO model as an agent."""

import os
import warnings
import zipfile
from typing import Any

import numpy as np
from gymnasium import spaces
from sb3_contrib import MaskablePPO

from cubist_env import CubistError, Game, Move, States
from cubist_env.engine import ACTIONS, FORMS, MAX_MOVES, MOVE, OBSERVATION, Ints, box
from cubist_env.formats.notation import MOVES
from cubist_env.messages import quote

from .packing import padded_space
from .policy import MoveScorerPolicy

# Each part of an observation: its fields, and any axis before theirs.
_PARTS: dict[str, tuple[Any, ...]] = {
    "observation": (OBSERVATION,),
    "move_features": (MOVE, MAX_MOVES),
}


def _by_part(whole: Any) -> dict[str, Any]:
    return dict(whole) if isinstance(whole, dict | spaces.Dict) else {"observation": whole}


def _form_of(model: Any, label: str) -> tuple[str, bool]:
    """The form of observation that a model was trained on, and whether it came unchanged."""
    parts = _by_part(padded_space(model.observation_space))
    names = list(_PARTS) if isinstance(model.observation_space, spaces.Dict) else ["observation"]
    boxes = {form: {name: box(form, *_PARTS[name]) for name in names} for form in FORMS}
    shapes = {name: part.shape for name, part in parts.items()}
    forms = [form for form in FORMS if shapes == {n: b.shape for n, b in boxes[form].items()}]
    if not forms or model.action_space != spaces.Discrete(ACTIONS):
        raise CubistError(
            f"{label} was not trained on Cubist-v0, or was behind a wrapper that stacks or "
            f"reshapes observations: its spaces are different ({quote(shapes)})"
        )
    read = ["move_features"] if isinstance(model.policy, MoveScorerPolicy) else names
    declared = [form for form in forms if all(parts[name] == boxes[form][name] for name in read)]
    # VecNormalize keeps the env's space, but SB3 saves the last observation that the model got.
    latest, raw = (vars(model).get(name) for name in ("_last_obs", "_last_original_obs"))
    if latest is None:
        return (declared or forms)[0], bool(declared) and raw is None
    last = _by_part(latest)
    for form in declared or forms:
        if all(_is_unchanged(form, name, parts[name], last[name]) for name in read):
            return form, True
    return (declared or forms)[0], False


def _is_unchanged(form: str, name: str, space: Any, seen: Any) -> bool:
    """Whether a part's space admits this form, and what was seen is in its whole steps."""
    fields, ours = _PARTS[name][0], box(form, *_PARTS[name])
    steps = seen / FORMS[form](fields, np.ones_like(fields.high))
    admits = np.all(space.low <= ours.low) and np.all(space.high >= ours.high)
    row = box(form, fields)
    within = np.all(row.low <= seen) and np.all(seen <= row.high)
    return bool(admits and within and np.allclose(steps, np.rint(steps), 0, 1e-3))


class ModelAgent:
    """Plays the most likely sensible move of a model that was trained on the one-seat env.

    It gives the model the form of observation that it was trained on.

    Args:
        model: A MaskablePPO model.
        name: What a message calls it.
    """

    def __init__(self, model: Any, name: str = "the model") -> None:
        self._model, self._with_features = model, isinstance(model.observation_space, spaces.Dict)
        self._form, unchanged = _form_of(model, name)
        if not unchanged:
            warnings.warn(
                f"{name} seems to have been trained on normalised or rescaled observations, as "
                "behind VecNormalize, whose statistics it does not hold. It is given raw ones, so "
                "its results will mislead. Play it through an agent of your own that applies the "
                'wrapper, or train it with observation="float" and no such wrapper.',
                stacklevel=2,
            )

    def act(self, game: Game) -> Move:
        """The model's move.

        Args:
            game: The game to move in.
        """
        if not isinstance(game, Game) or game.is_over:
            raise CubistError(f"act takes a Game that is in play, not {quote(game)}")
        return MOVES[self.act_batch(States.of(game))[0]]

    def act_batch(self, states: States) -> Ints:
        """An action for each row, or -1 where no move is due.

        Args:
            states: The positions to move in.
        """
        if not isinstance(states, States):
            raise CubistError(f"expected a States, not {quote(states)}; for Games use States.of")
        observation: Any = states.observe(observation=self._form)
        if self._with_features:
            rows, _, features = states.move_features()
            padded = np.zeros((len(states), MAX_MOVES, MOVE.size), np.int8)
            padded[rows, np.arange(len(rows)) - rows.searchsorted(rows)] = features
            formed = FORMS[self._form](MOVE, padded)
            observation = {"observation": observation, "move_features": formed}
        masks = states.action_mask("sensible")
        actions, _ = self._model.predict(observation, deterministic=True, action_masks=masks)
        return np.where(masks.any(axis=1), actions, -1)


def load(path: str) -> ModelAgent:
    """Unpickle a saved model, which runs whatever code is in the file.

    Args:
        path: The zip file that the model's `save` wrote.
    """
    if not (os.path.isfile(path) and zipfile.is_zipfile(path)):
        cause = "not a zip file as SB3 writes" if os.path.exists(path) else "no such file"
        raise CubistError(f"{path}: {cause}")
    try:
        model = MaskablePPO.load(path, device="cpu", n_steps=1, batch_size=2)
    except Exception as error:  # a pickle can raise anything
        raise CubistError(f"{path}: not a MaskablePPO model ({quote(error)})") from None
    return ModelAgent(model, path)
