"""Agents from weights: the shipped ones, and a user's own."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from cubist_env import CubistError
from cubist_env.arguments import whole_number

from ..networks.weights import Weights
from .builtin import Builtin
from .champion import Champion, SearchSettings
from .guided import GuidedSettings
from .master import Master
from .policy import Policy

SHIPPED = Path(__file__).parent.with_name("networks")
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


def warn_of_namesake(name: str) -> None:
    """In release 0.1 there was no such agent, so this name meant a user's file or folder."""
    if name.lower() == "master" and os.path.exists(name):
        warnings.warn(
            f"{name} is the built-in agent; for the file or folder of that name, write ./{name}",
            stacklevel=3,
        )


def find_weights(name: str | os.PathLike[str]) -> Weights:
    """The weights of a shipped agent, of a file, or the last of a run's folder."""
    if isinstance(name, str) and name.strip().lower() in ("ppo", "master", *LEVELS):
        warn_of_namesake(name.strip())
        return shipped_weights(name.strip().lower())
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
