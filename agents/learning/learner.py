"""What the learners share: measuring, checkpoints, seeds, decks and starting weights."""

from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import nn

from cubist_env import CubistError, Deck
from cubist_env.checks import quote
from cubist_env.formats.decks import as_deck
from cubist_env.rules.options import as_rules
from cubist_env.seeds import hash_seed

from ..names import RUN_WEIGHTS, parse
from ..networks.weights import EVERY_RULE, Weights, seen_in
from ..play.workers import cores
from ..registry import find_weights, from_weights
from ..solo.games import SoloGames
from ..solo.opponents import most_rows, saved_generators, seed_generators
from ..stats import Estimate, share
from .config import TrainConfig, curve_opponent, hyperparameters_of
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
        self._rules_met = seen_in(as_rules(config.rules))

    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        """Learn some more, `progress` of the way through the run. Gives the steps and figures."""
        raise NotImplementedError

    def weights(self) -> Weights:
        raise NotImplementedError

    def to_save(self) -> Weights:
        """The weights, with the rules that they and their start have met."""
        seen = self._rules_met | ({EVERY_RULE} if self.hyper.house_rules else set())
        return replace(self.weights(), rules=seen)

    def warm_up(self) -> None:
        """Call each kernel that `advance` needs and a measurement does not."""

    def close(self) -> None:
        """Stop whatever runs in the background."""

    def measure(self, games: int, occasion: object) -> Estimate:
        """The share of wins against the curve's opponent.

        Every check has the same deals, unless the opponent is a user's bot, which could learn them.
        """
        config, opponent = self.config, parse(curve_opponent(self.config))
        agent = from_weights(self.weights(), "learner", budget=self.hyper.check_budget)
        purpose = ["check", config.seed, *[occasion] * opponent.is_bot]
        options: Any = {"deck": config.deck, "rules": config.rules, "threads": self.threads}
        most, shares = most_rows([opponent.pinned], config.players) or games, []
        for part, rows in enumerate(np.array_split(np.arange(games), -(-games // most))):
            table = SoloGames(len(rows), config.players, opponent.pinned, **options)
            with closing(table):
                table.reset(hash_seed(*purpose, *[part] * (part > 0)))
                shares.append(table.play_out(agent))
        return share(np.concatenate(shares))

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
        self.module.load_state_dict(as_torch(under("module", tensors)))
        saved = self.optimizer.state_dict()
        for index, part in enumerate(self.module.parameters()):
            if moments := under(f"optimizer/{index}", tensors):
                shapes = {name: moment.shape for name, moment in moments.items()}
                if shapes != {"step": (), "exp_avg": part.shape, "exp_avg_sq": part.shape}:
                    raise ValueError("the optimiser's state has the wrong shape")
                saved["state"][index] = as_torch(moments)
        self.optimizer.load_state_dict(saved)
        self.seed_model()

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

    def seed_model(self) -> None:
        """Seed the global generators, which SB3 and torch draw from."""
        seed_generators(seed := self.seed_for("model") % self.model_seeds)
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
            self._rules_met |= weights.rules
            if weights.is_quantised:
                raise CubistError(f"{name}: quantised weights cannot learn; use {RUN_WEIGHTS}")
            if weights.kind == "network" != kind:
                raise CubistError(f"{name}: these weights are of a user's own network, so name it")
            if kind and weights.kind != kind and (weights.kind, kind) != ("master", "policy"):
                raise CubistError(
                    f"{name}: this method needs {kind} weights, not {weights.kind} weights"
                )
            for each in ("policy", "value") if weights.kind == "master" else (weights.kind,):
                if each in networks:
                    raise CubistError(f"the start {start} has two {each} networks")
                networks[each] = weights.part(each)
        return networks


def generators_on(device: str) -> ExitStack:
    """`saved_generators` and those of a device. One that torch cannot use is refused."""
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).split(". ")[0][:200]
        raise CubistError(f"the device {quote(device)} cannot be used: {cause}") from None
    saved = saved_generators()
    if torch.device(device).type != "cpu":
        module = torch.get_device_module(device)
        for index in range(module.device_count()):
            saved.callback(module.set_rng_state, module.get_rng_state(index), index)
    return saved


def check_same(name: str, saved: int, asked: int) -> None:
    """Name a setting that was changed in config.json, and that the checkpoint's shapes rest on."""
    if saved != asked:
        raise ValueError(f"{name} is {saved} in the checkpoint and {asked} in the config")


def under(prefix: str, tensors: Tensors) -> Tensors:
    start = prefix + "/"
    return {
        name.removeprefix(start): part for name, part in tensors.items() if name.startswith(start)
    }


def as_torch(arrays: Tensors) -> Tensors:
    return {name: torch.from_numpy(np.array(array)) for name, array in arrays.items()}
