"""Any MaskablePPO model as an agent."""

import copy
import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from cubist_env import CubistError, Game, Move, States
from cubist_env.checks import flag, one_of, quote
from cubist_env.encoding.move_features import MAX_MOVES, MOVE
from cubist_env.encoding.observation import FORMS
from cubist_env.encoding.planes import features_form
from cubist_env.envs.options import by_key
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.structs import Ints
from cubist_env.seeds import SEEDS, Seeds, derive_seeds, row_seeds

from ..packing import PackedFeatures
from ..policy import policy_of
from .files import open_model, split_option
from .forms import Inputs, inputs_of
from .statistics import Statistics, statistics_beside


class ModelAgent:
    """A batched agent that gives a model the form of observation that it was trained on.

    Args:
        model: As for `as_agent`.
        name: What a message calls it.
        deterministic: As for `as_agent`.
        mask: As for `as_agent`.
        normalize: As for `as_agent`.
        file: The model's file, beside which to look for its statistics.
    """

    def __init__(
        self,
        model: Any,
        name: str = "the model",
        deterministic: bool = True,
        mask: str = "sensible",
        normalize: str | os.PathLike[str] | None = None,
        file: Path | None = None,
    ) -> None:
        self._policy, self._deterministic, self._mask = policy_of(model), deterministic, mask
        inputs = inputs_of(model, name, model.get_vec_normalize_env() is not None)
        self._form = inputs.form
        self._statistics = _statistics_of(model, name, inputs, normalize, file)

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

    def act_batch(self, states: States, seeds: Seeds = None) -> Ints:
        """An action for each row, or -1 where no move is due.

        Args:
            states: The positions to move in.
            seeds: For an agent that draws its moves: a seed for each row, or one for all. By
                default they come from torch's generator.
        """
        if not isinstance(states, States):
            raise CubistError(f"expected a States, not {quote(states)}; for Games use States.of")
        masks = states.action_mask(self._mask)
        if not masks.any():
            return np.full(len(states), -1)
        seen = self._observe(states)
        if self._deterministic or seeds is None:
            actions, _ = self._policy.predict(
                seen, deterministic=self._deterministic, action_masks=masks
            )
        else:
            actions = self._draw(seen, masks, row_seeds(seeds, len(states)))
        return np.where(masks.any(axis=1), actions, -1)

    @torch.no_grad()
    def _draw(self, seen: Any, masks: Any, seeds: Ints) -> Ints:
        self._policy.set_training_mode(False)
        drawn = self._policy.get_distribution(self._policy.obs_to_tensor(seen)[0], masks)
        totals = (drawn.distribution.probs.cpu().numpy() * masks).cumsum(1, dtype=np.float64)
        return (totals > (derive_seeds(seeds, 0) / SEEDS * totals[:, -1])[:, None]).argmax(1)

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
        if self._statistics:
            parts = self._statistics.normalise(parts)
        return parts if isinstance(space, spaces.Dict) else parts["observation"]


def _statistics_of(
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
    elif file and (beside := statistics_beside(file, model.observation_space, inputs)):
        return beside
    way = f"sb3:{file},normalize=FILE" if file else "as_agent(model, normalize=FILE)"
    raise CubistError(
        f"{name} was trained behind VecNormalize, and its statistics were not found. Save them "
        f"with the wrapper's save(FILE), and name them: {way}"
    )


def as_agent(
    model: Any,
    *,
    frozen: bool = False,
    deterministic: bool = True,
    mask: str = "sensible",
    normalize: str | os.PathLike[str] | None = None,
) -> ModelAgent:
    """Make a batched agent of a model, to be an opponent or to be evaluated.

    It plays with the model's weights as they are at each move, and with the statistics of the
    `VecNormalize` that the model's env has now. The form of observation is found from the model.

    Args:
        model: A MaskablePPO model of a one-seat env, with any policy.
        frozen: Copy the weights and the statistics, so that more training does not change it.
        deterministic: Play the most likely move. If false, draw one, from the game's seed.
        mask: The mask of the env that the model was trained on.
        normalize: The file of the `VecNormalize` that a loaded model was trained behind. It is
            unpickled, which can run any code in it.

    Raises:
        CubistError: The model takes no masks, its spaces are not those of a one-seat env, or it
            was trained on normalised observations and their statistics are missing.
    """
    if not (hasattr(model, "policy") and isinstance(policy_of(model), MaskableActorCriticPolicy)):
        raise CubistError(f"as_agent takes a MaskablePPO model, not {quote(model)}")
    if not isinstance(normalize, str | os.PathLike | None):
        raise CubistError(f"normalize is the path of a saved VecNormalize, not {quote(normalize)}")
    mask = one_of("mask", mask, ("legal", "sensible"))
    agent = ModelAgent(model, "the model", flag("deterministic", deterministic), mask, normalize)
    return copy.deepcopy(agent) if flag("frozen", frozen) else agent


def load(spec: str) -> ModelAgent:
    """Unpickle a saved model, which runs whatever code is in the file.

    Args:
        spec: The zip file that the model's `save` wrote, and perhaps `,normalize=FILE`.
    """
    path, normalize = split_option(spec)
    return ModelAgent(open_model(path), path, normalize=normalize, file=Path(path))
