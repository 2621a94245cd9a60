"""Any MaskablePPO model as an agent, shown its observations as they were shown in training."""

import base64
import copy
import json
import os
import pickle
import re
import sys
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from cubist_env import CubistError, Game, Move, States
from cubist_env.checks import flag, one_of, quote
from cubist_env.encoding.move_features import MAX_MOVES, MOVE
from cubist_env.encoding.observation import FORMS
from cubist_env.encoding.planes import OBSERVATIONS, features_form, flat_fields
from cubist_env.envs.options import box, by_key, observation_space
from cubist_env.formats.files import read_bytes
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.structs import Ints
from cubist_env.packed import packed
from cubist_env.rules.actions import ACTIONS
from cubist_env.seeds import SEEDS, Seeds, derive_seeds, row_seeds

from ..names import AgentName

Parts = dict[str, Any]

MAX_BYTES = 1_000_000_000
_USUAL = ("vecnormalize.pkl", "vec_normalize.pkl")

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
        deterministic: bool = True,
        mask: str = "sensible",
        normalize: str | os.PathLike[str] | None = None,
        file: str | None = None,
    ) -> None:
        self._policy, self._deterministic, self._mask = policy_of(model), deterministic, mask
        inputs = _inputs_of(model, file or "the model")
        self._form = inputs.form
        self._statistics = _statistics_of(model, inputs, normalize, file)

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

        An agent that draws its moves takes a seed for each row, or one for all. By default they
        come from torch's generator.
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
            source, sensible = packed(states), self._mask == "sensible"
            if isinstance(space["move_features"], spaces.Sequence):
                features, parts["move_offsets"] = source.packed_features(source.rows, sensible)
            else:
                features = source.move_features(source.rows, sensible)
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
    agent = ModelAgent(model, flag("deterministic", deterministic), mask, normalize)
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
    return ModelAgent(_open_model(path), normalize=file.strip() or None, file=path)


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
        return self.was_wrapped if self.latest is None else not _is_in_form(self.latest, self.form)


def _inputs_of(model: Any, label: str) -> Inputs:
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
    from_env = raw or (latest if model.get_vec_normalize_env() is None else None)
    declared = [form for form in forms if all(parts[name] == boxes[form][name] for name in read)]
    for form in declared or (forms if from_env else []):
        admitted = all(_admits(parts[name], boxes[form][name]) for name in read)
        if admitted and (from_env is None or _is_in_form(from_env, form)):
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


def _is_in_form(batch: Parts, form: str, slack: float = 1e-3) -> bool:
    """Whether the numbers are in the form's bounds and steps. NaN stands for an unknown one."""
    whole: Parts = {"observation": flat_fields(form), "move_features": MOVE}  # or scaled to 1
    for name, seen in batch.items():
        if (fields := whole.get(name)) is None:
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
        batch = dict(batch)
        for name, seen in self.parts.items():
            scaled = (batch[name] - seen.mean) / self._spread(seen)
            batch[name] = scaled.clip(-self._clip, self._clip).astype(np.float32)
        return batch

    def explain(self, inputs: Inputs) -> bool:
        """Whether undoing these gives an env's numbers from the last batch that a model got."""
        if inputs.latest is None:
            return False
        batch = dict(inputs.latest)
        for name in batch.keys() & self.parts.keys():
            seen, unclipped = self.parts[name], np.abs(batch[name]) < self._clip * 0.999
            batch[name] = np.where(unclipped, batch[name] * self._spread(seen) + seen.mean, np.nan)
        return _is_in_form(batch, inputs.form, slack=0.02)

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


def _statistics_of(model: Any, inputs: Inputs, named: Any, file: str | None) -> Statistics | None:
    """Those in the file that was `named`, of the model's env, or beside the model's own `file`."""
    name = file or "the model"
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
    elif file and (beside := _statistics_beside(Path(file), model.observation_space, inputs)):
        return beside
    way = f"sb3:{file},normalize=FILE" if file else "as_agent(model, normalize=FILE)"
    raise CubistError(
        f"{name} was trained behind VecNormalize, and its statistics were not found. Save them "
        f"with the wrapper's save(FILE), and name them: {way}"
    )
