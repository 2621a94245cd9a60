"""Any MaskablePPO model as an agent."""

import copy
import os
import warnings
import zipfile
from typing import Any

import numpy as np
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from cubist_env import CubistError, Game, Move, States
from cubist_env.arguments import flag, one_of
from cubist_env.engine import FORMS, MAX_MOVES, MOVE, Ints, by_key, features_form
from cubist_env.formats.notation import MOVES
from cubist_env.messages import quote

from .packing import PackedFeatures
from .sb3_forms import form_of


class ModelAgent:
    """A batched agent that gives a model the form of observation that it was trained on.

    Args:
        model: As for `as_agent`.
        name: What a message calls it.
        deterministic: As for `as_agent`.
        mask: As for `as_agent`.
    """

    def __init__(
        self,
        model: Any,
        name: str = "the model",
        deterministic: bool = True,
        mask: str = "sensible",
    ) -> None:
        self._policy, self._deterministic, self._mask = model.policy, deterministic, mask
        wrapper = model.get_vec_normalize_env()
        self._form, unchanged = form_of(model, name, before_normalising=wrapper is not None)
        # VecNormalize updates these in place. It cannot be kept itself, as it pickles only once.
        self._statistics: dict[str, Any] = {}
        if wrapper is not None and wrapper.norm_obs:
            self._statistics = by_key(wrapper.obs_rms)
            self._epsilon, self._clip = wrapper.epsilon, wrapper.clip_obs
        if not unchanged:
            warnings.warn(
                f"{name} seems to have been trained on normalised or rescaled observations. It is "
                "given raw ones, so its results will mislead. If it was behind VecNormalize, load "
                "it with that env and play it through as_agent. Or else train it with "
                'observation="float" and no such wrapper.',
                stacklevel=3,
            )

    def __getstate__(self) -> dict[str, Any]:
        """Without what only training needs: it is large, and part of it cannot be copied."""
        policy = copy.copy(self._policy)
        policy.optimizer, policy.action_dist = None, copy.copy(policy.action_dist)
        policy.action_dist.distribution = None
        return vars(self) | {"_policy": policy}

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
        masks = states.action_mask(self._mask)
        if not masks.any():
            return np.full(len(states), -1)
        actions, _ = self._policy.predict(
            self._observe(states), deterministic=self._deterministic, action_masks=masks
        )
        return np.where(masks.any(axis=1), actions, -1)

    def _observe(self, states: States) -> Any:
        space, parts = self._policy.observation_space, by_key(states.observe(None, self._form))
        if "move_features" in by_key(space):
            rows, _, features = states.move_features(self._mask)
            if isinstance(space["move_features"], PackedFeatures):
                parts["move_offsets"] = rows.searchsorted(np.arange(len(states) + 1))
            else:
                padded = np.zeros((len(states), MAX_MOVES, MOVE.size), np.int8)
                padded[rows, np.arange(len(rows)) - rows.searchsorted(rows)] = features
                features = padded
            parts["move_features"] = FORMS[features_form(self._form)](MOVE, features)
        for key, seen in self._statistics.items():
            scaled = (parts[key] - seen.mean) / np.sqrt(seen.var + self._epsilon)
            parts[key] = scaled.clip(-self._clip, self._clip).astype(np.float32)
        return parts if isinstance(space, spaces.Dict) else parts["observation"]


def as_agent(
    model: Any, *, frozen: bool = False, deterministic: bool = True, mask: str = "sensible"
) -> ModelAgent:
    """Make a batched agent of a model, to be an opponent or to be evaluated.

    It plays with the model's weights as they are at each move, and with the statistics of the
    `VecNormalize` that the model's env has now. The form of observation is found from the model.

    Args:
        model: A MaskablePPO model of a one-seat env, with any policy.
        frozen: Copy the weights and the statistics, so that more training does not change it.
        deterministic: Play the most likely move. If false, draw one with torch's generator.
        mask: The mask of the env that the model was trained on.

    Raises:
        CubistError: The model takes no masks, or its spaces are not those of a one-seat env.
    """
    if not isinstance(getattr(model, "policy", None), MaskableActorCriticPolicy):
        raise CubistError(f"as_agent takes a MaskablePPO model, not {quote(model)}")
    mask = one_of("mask", mask, ("legal", "sensible"))
    agent = ModelAgent(model, deterministic=flag("deterministic", deterministic), mask=mask)
    return copy.deepcopy(agent) if flag("frozen", frozen) else agent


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
