"""Agents from weights: the shipped ones, and a user's own."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from cubist_env import CubistError
from cubist_env.checks import whole_number

from ..networks.weights import Weights
from .builtin import Builtin
from .guided.agent import GuidedSettings
from .guided.master import Master
from .policy import Policy
from .scored.champion import Champion, SearchSettings

SHIPPED = Path(__file__).parent.with_name("networks")
BUILT_IN = "builtin:"
MAX_BUDGET = 10_000_000

# The levels for people are the champion's network with less search and more misjudgement.
LEVELS = {
    "champion": SearchSettings(),
    "hard": SearchSettings(budget=600),
    "medium": SearchSettings(budget=100, noise=0.08),
    "easy": SearchSettings(budget=50, noise=0.17),
}


@cache
def shipped_weights(name: str) -> Weights:
    return Weights.load(SHIPPED / f"{'champion' if name in LEVELS else name}.safetensors")


def without_prefix(name: str) -> str:
    return name[len(BUILT_IN) :].lstrip() if name.lower().startswith(BUILT_IN) else name


def refuse_namesake(name: str) -> None:
    """A built-in agent's name must not also be an agent in the current folder."""
    if os.path.isfile(name) or os.path.isfile(os.path.join(name, "policy.safetensors")):
        raise CubistError(
            f"{name} is both a built-in agent and an agent in this folder: "
            f"write {BUILT_IN}{name} or ./{name}"
        )


def find_weights(name: str | os.PathLike[str]) -> Weights:
    """The weights of a shipped agent, of a file, or the last of a run's folder."""
    if isinstance(name, str):
        bare = without_prefix(name.strip())
        if bare.lower() in ("ppo", "master", *LEVELS):
            if bare == name.strip():
                refuse_namesake(bare)
            return shipped_weights(bare.lower())
    return Weights.load(os.path.join(name, "policy.safetensors") if os.path.isdir(name) else name)


def searching_budget(budget: int | None, usual: int, most: int = MAX_BUDGET) -> int:
    return usual if budget is None else whole_number("budget", budget, 1, most)


def from_weights(
    weights: Weights,
    name: str,
    seed: int | None = 0,
    deny: Iterable[str] = (),
    budget: int | None = None,
    settings: SearchSettings = LEVELS["champion"],
    temperature: float | None = None,
) -> Builtin:
    if weights.kind == "master":
        budget = GuidedSettings.budget if budget is None else budget
        guided = GuidedSettings(budget, 0.0 if temperature is None else temperature)
        return Master(name, seed, deny, weights, guided)
    if temperature is not None:
        raise CubistError(f"{name}: only master, and weights of its kind, take a temperature")
    if weights.kind == "value":
        settings = replace(settings, budget=searching_budget(budget, settings.budget))
        return Champion(name, seed, deny, weights.network(), settings)
    if budget is not None:
        raise CubistError(f"{name}: a policy does not search, so it takes no budget")
    return Policy(name, seed, deny, weights.network())
