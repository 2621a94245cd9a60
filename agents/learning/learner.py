"""What the learners share."""

from typing import Any

import numpy as np
import torch
from torch import nn

from cubist_env import CubistError, Deck
from cubist_env.formats.decks import as_deck
from cubist_env.seeds import hash_seed

from ..networks.weights import Weights
from ..play.workers import cores
from ..registry import find_weights
from .config import TrainConfig, hyperparameters_of
from .names import settled

Tensors = dict[str, Any]


class Learner:
    """`advance` does a second or so of work. All else is for checkpoints and measurements."""

    module: nn.Module
    optimizer: torch.optim.Optimizer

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
        arrays = {name: part.cpu().numpy().copy() for name, part in tensors.items()}
        return arrays, {"rounds": self.rounds}

    def restore(self, tensors: Tensors, notes: dict[str, Any]) -> None:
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

    def set_rate(self, rate: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = rate

    def seed_for(self, *purpose: object) -> int:
        """A seed that no other round of this run, and no evaluation, shares."""
        return hash_seed("train", self.config.seed, self.rounds, *purpose)

    def decks(self, count: int, *purpose: object) -> list[Deck]:
        """Decks for games to take in turn, with the config's share of them newly generated."""
        # Rounded at random, so that over many calls the share is exact.
        rounding = self.seed_for(*purpose, "rounding") / 2**63
        generated = min(int(count * self.config.generated_decks + rounding), count)
        seeds = [self.seed_for(*purpose, number) for number in range(generated)]
        fresh = [Deck.generate(seed, shapes=str(self.hyper.deck_shapes)) for seed in seeds]
        return fresh + [as_deck(self.config.deck)] * (count - generated)

    def starting_weights(self, kind: str) -> Weights | None:
        if self.config.start is None:
            return None
        name = str(self.config.start)
        weights = find_weights(settled(name))
        weights = weights.part("policy") if kind == "policy" else weights
        if weights.kind != kind:
            raise CubistError(
                f"{name}: this method needs {kind} weights, not {weights.kind} weights"
            )
        return weights


def under(prefix: str, tensors: Tensors) -> Tensors:
    start = prefix + "/"
    return {
        name.removeprefix(start): part for name, part in tensors.items() if name.startswith(start)
    }


def _as_torch(arrays: Tensors) -> Tensors:
    return {name: torch.from_numpy(np.array(array)) for name, array in arrays.items()}
