"""Any MaskablePPO model as an agent."""

import os
import zipfile
from typing import Any

import numpy as np
from gymnasium import spaces
from sb3_contrib import MaskablePPO

from cubist_env import CubistError, Game, Move, States
from cubist_env.engine import ACTIONS, MAX_MOVES, MOVE, OBSERVATION, Ints
from cubist_env.formats.notation import MOVES
from cubist_env.messages import quote

_SHAPES = {"observation": (OBSERVATION.size,), "move_features": (MAX_MOVES, MOVE.size)}


class ModelAgent:
    """Plays the most likely sensible move of a model that was trained on the one-seat env."""

    def __init__(self, model: Any) -> None:
        space = model.observation_space
        self._model, self._with_features = model, isinstance(space, spaces.Dict)
        parts = space.spaces if self._with_features else {"observation": space}
        shapes = {name: part.shape for name, part in parts.items()}
        wanted = _SHAPES if self._with_features else {"observation": _SHAPES["observation"]}
        if shapes != wanted or model.action_space != spaces.Discrete(ACTIONS):
            raise CubistError("the model was not trained on Cubist-v0: its spaces are different")

    def act(self, game: Game) -> Move:
        return MOVES[self.act_batch(States.of(game))[0]]

    def act_batch(self, states: States) -> Ints:
        observation: Any = states.observe()
        if self._with_features:
            rows, _, features = states.move_features()
            padded = np.zeros((len(states), MAX_MOVES, MOVE.size), np.int8)
            padded[rows, np.arange(len(rows)) - rows.searchsorted(rows)] = features
            observation = {"observation": observation, "move_features": padded}
        masks = states.action_mask("sensible")
        actions, _ = self._model.predict(observation, deterministic=True, action_masks=masks)
        return np.where(masks.any(axis=1), actions, -1)


def load(path: str) -> ModelAgent:
    """Unpickle a saved model, which runs whatever code is in the file."""
    if not (os.path.isfile(path) and zipfile.is_zipfile(path)):
        cause = "not a zip file as SB3 writes" if os.path.exists(path) else "no such file"
        raise CubistError(f"{path}: {cause}")
    try:
        return ModelAgent(MaskablePPO.load(path, device="cpu", n_steps=1, batch_size=2))
    except CubistError as error:
        raise CubistError(f"{path}: {error}") from None
    except Exception as error:  # a pickle can raise anything
        raise CubistError(f"{path}: not a MaskablePPO model ({quote(error)})") from None
