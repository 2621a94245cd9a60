"""What the learners share."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from cubist_env import CubistError, Deck
from cubist_env.formats.decks import as_deck
from cubist_env.seeds import hash_seed

from ..names import parse
from ..networks.weights import Weights
from ..play.workers import cores
from ..registry import find_weights
from .config import TrainConfig, hyperparameters_of
from .names import starts_of
from .networks import arrays_of, hidden_widths

Tensors = dict[str, Any]


class Learner:
    """`advance` does a second or so of work. All else is for checkpoints and measurements."""

    module: nn.Module
    optimizer: torch.optim.Optimizer
    model_seeds = 2**63  # any other range would change the weights that a seed gives

    def __init__(self, config: TrainConfig) -> None:
        self.config, self.threads = config, config.workers or cores()
        self.hyper = hyperparameters_of(config)
        self.torch_threads = self.threads
        self.rounds = 0  # calls of `advance`

    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        """Learn some more, `progress` of the way through the run. Gives the steps and figures."""
        raise NotImplementedError

    def weights(self) -> Weights:
        raise NotImplementedError

    def warm_up(self) -> None:
        """Call each kernel that `advance` needs and a measurement does not."""

    def close(self) -> None:
        """Stop whatever runs in the background."""

    def state(self) -> tuple[Tensors, dict[str, Any]]:
        """All that resuming needs: arrays, and notes in plain JSON types."""
        tensors = {f"module/{name}": part for name, part in self.module.state_dict().items()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{index}/{name}": part for name, part in moments.items()}
        return arrays_of(tensors), {"rounds": self.rounds}

    def restore(self, tensors: Tensors, notes: dict[str, Any]) -> None:
        """Take up a `state`. A ValueError says how it does not fit."""
        self._check_widths(under("module", tensors))
        self.rounds = int(notes["rounds"])
        self.module.load_state_dict(_as_torch(under("module", tensors)))
        saved = self.optimizer.state_dict()
        for index, part in enumerate(self.module.parameters()):
            if moments := under(f"optimizer/{index}", tensors):
                shapes = {name: moment.shape for name, moment in moments.items()}
                if shapes != {"step": (), "exp_avg": part.shape, "exp_avg_sq": part.shape}:
                    raise ValueError("the optimiser's state has the wrong shape")
                saved["state"][index] = _as_torch(moments)
        self.optimizer.load_state_dict(saved)
        self.seed_generators()

    def _check_widths(self, saved: Tensors) -> None:
        own = self.weights()
        if saved.keys() != own.tensors.keys():
            raise ValueError(f"its layers are not those of the {self.config.method} method")
        for prefix, kind in (("", "value"), ("policy_", "policy")):
            widths = hidden_widths(Weights(own.kind, saved).part(kind))
            for name, width in ((f"{prefix}width", widths[0]), (f"{prefix}last_width", widths[-1])):
                check_same(name, width, getattr(self.hyper, name) or width)

    def set_rate(self, rate: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = rate

    def seed_for(self, *purpose: object) -> int:
        """A seed that no other round of this run, and no evaluation, shares."""
        return hash_seed("train", self.config.seed, self.rounds, *purpose)

    def seed_generators(self) -> None:
        seed = self.seed_for("model") % self.model_seeds
        random.seed(seed)
        np.random.seed(seed % 2**32)
        torch.default_generator.manual_seed(seed)
        if torch.device(self.config.device).type != "cpu":
            torch.manual_seed(seed)

    def decks(self, count: int, *purpose: object) -> list[Deck]:
        """Decks for games to take in turn, with the config's share of them newly generated."""
        # Rounded at random, so that over many calls the share is exact.
        rounding = self.seed_for(*purpose, "rounding") / 2**63
        generated = min(int(count * self.config.generated_decks + rounding), count)
        seeds = [self.seed_for(*purpose, number) for number in range(generated)]
        fresh = [Deck.generate(seed, shapes=str(self.hyper.deck_shapes)) for seed in seeds]
        return fresh + [as_deck(self.config.deck)] * (count - generated)

    def starting_networks(self, kind: str | None = None) -> dict[str, Weights]:
        """The start's policy, value network or both, by kind. A start must have `kind`."""
        start, networks = self.config.start, {}
        for name in starts_of(str(start)) if start else ():
            weights = find_weights(parse(name).pinned)
            if kind and weights.kind != kind and (weights.kind, kind) != ("master", "policy"):
                raise CubistError(
                    f"{name}: this method needs {kind} weights, not {weights.kind} weights"
                )
            for each in ("policy", "value") if weights.kind == "master" else (weights.kind,):
                if each in networks:
                    raise CubistError(f"the start {start} has two {each} networks")
                networks[each] = weights.part(each)
        return networks


class Generators:
    """The states of the global random generators, which SB3 and torch draw from."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._aside = self._states()

    def _states(self) -> list[Callable[[], Any]]:
        setters: list[Callable[[], Any]] = [
            partial(random.setstate, random.getstate()),
            partial(np.random.set_state, np.random.get_state()),
            partial(torch.set_rng_state, torch.get_rng_state()),
        ]
        if torch.device(self._device).type != "cpu":
            module = torch.get_device_module(self._device)
            for index in range(module.device_count()):
                setters.append(partial(module.set_rng_state, module.get_rng_state(index), index))
        return setters

    def swap(self) -> None:
        """Take up these states, and keep the present ones in their place."""
        setters, self._aside = self._aside, self._states()
        for setter in setters:
            setter()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self.swap()
        try:
            yield
        finally:
            self.swap()


def check_same(name: str, saved: int, asked: int) -> None:
    """Name a setting that was changed in config.json, and that the checkpoint's shapes rest on."""
    if saved != asked:
        raise ValueError(f"{name} is {saved} in the checkpoint and {asked} in the config")


def under(prefix: str, tensors: Tensors) -> Tensors:
    start = prefix + "/"
    return {
        name.removeprefix(start): part for name, part in tensors.items() if name.startswith(start)
    }


def _as_torch(arrays: Tensors) -> Tensors:
    return {name: torch.from_numpy(np.array(array)) for name, array in arrays.items()}
