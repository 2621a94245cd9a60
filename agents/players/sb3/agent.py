"""Any MaskablePPO model as an agent."""

import base64
import copy
import json
import os
import re
import sys
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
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

from ...names import AgentName
from .inputs import inputs_of, policy_of, statistics_of

# In place of what only training needs. A saved schedule is bytecode, which may crash another
# Python, and a saved seed would reseed the caller's generators.
_FOR_PLAY: dict[str, Any] = {
    **dict.fromkeys(("learning_rate", "lr_schedule", "clip_range"), 0.0),
    **{"clip_range_vf": None, "seed": None, "n_steps": 1, "n_envs": 1, "verbose": 0},
}


class ModelAgent:
    """A batched agent that gives a model the form of observation that it was trained on."""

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
        self._statistics = statistics_of(model, name, inputs, normalize, file)

    def __getstate__(self) -> dict[str, Any]:
        """Without what only training needs: it is large, and part of it cannot be copied."""
        policy = copy.copy(self._policy)
        policy.optimizer, policy.action_dist = None, copy.copy(policy.action_dist)
        policy.action_dist.distribution = None
        return vars(self) | {"_policy": policy}

    def act(self, game: Game) -> Move:
        """The model's move in a game."""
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
            if isinstance(space["move_features"], spaces.Sequence):
                parts["move_offsets"] = rows.searchsorted(np.arange(len(states) + 1))
            else:
                padded = np.zeros((len(states), MAX_MOVES, MOVE.size), np.int8)
                padded[rows, np.arange(len(rows)) - rows.searchsorted(rows)] = features
                features = padded
            parts["move_features"] = FORMS[features_form(self._form)](MOVE, features)
        if self._statistics:
            parts = self._statistics.normalise(parts)
        return parts if isinstance(space, spaces.Dict) else parts["observation"]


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


class _PlayingModel(MaskablePPO):
    def set_parameters(self, load_path_or_dict: Any, *_: Any, **__: Any) -> None:
        """Only the policy's, without the prefix that `torch.compile` gives their names."""
        saved = load_path_or_dict["policy"].items()
        self.policy.load_state_dict({name.replace("_orig_mod.", ""): part for name, part in saved})


def load(name: AgentName) -> ModelAgent:
    """Unpickle a saved model, which runs whatever code is in the file."""
    path, (option, _, file) = name.target, name.tail[1:].partition("=")
    if name.tail and option.strip().lower() not in ("normalize", "normalise"):
        raise CubistError(f"the one option of sb3: is normalize=FILE, not {quote(name.tail[1:])}")
    if name.tail and not file.strip():
        raise CubistError("normalize= needs the file of a saved VecNormalize")
    return ModelAgent(_open_model(path), path, normalize=file.strip() or None, file=Path(path))


def _open_model(path: str) -> MaskablePPO:
    if not (os.path.isfile(path) and zipfile.is_zipfile(path)):
        cause = "not a zip file as SB3 writes" if os.path.exists(path) else "no such file"
        raise CubistError(f"{path}: {cause}")
    try:
        if not (python := _python_needed(path)):
            with torch.random.fork_rng(devices=[]):  # a new network draws its first weights
                return _PlayingModel.load(path, device="cpu", custom_objects=_FOR_PLAY)
    except Exception as error:  # a pickle can raise anything
        raise CubistError(f"{path}: not a MaskablePPO model ({quote(error)})") from None
    raise CubistError(
        f"{path}: its policy holds code that runs only under Python {python}. Play it there, or "
        "move the policy's own classes and functions to a module, and save it again."
    )


def _python_needed(path: str) -> str | None:
    """The version that saved it, if that is another and the policy's code is in the file."""
    with zipfile.ZipFile(path) as archive:
        data = json.loads(archive.read("data"))
        system = archive.read("system_info.txt") if "system_info.txt" in archive.namelist() else b""
    found = re.search(rb"Python: (\d+)\.(\d+)", system)
    if not found or tuple(map(int, found.groups())) == sys.version_info[:2]:
        return None
    pickles = [data[name].get(":serialized:", "") for name in ("policy_class", "policy_kwargs")]
    has_code = any(b"CodeType" in base64.b64decode(each) for each in pickles)
    return b".".join(found.groups()).decode() if has_code else None
