"""Agents from weights: the shipped ones, and a user's own."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from cubist_env import CubistError

from ..networks.weights import Weights
from .builtin import Builtin
from .champion import Champion, SearchSettings
from .policy import Policy

SHIPPED = Path(__file__).parent.with_name("networks")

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


def find_weights(name: str | os.PathLike[str]) -> Weights:
    """The weights of a shipped agent, of a file, or the last of a run's folder."""
    if isinstance(name, str) and name.strip().lower() in ("ppo", *LEVELS):
        return shipped_weights(name.strip().lower())
    return Weights.load(os.path.join(name, "policy.safetensors") if os.path.isdir(name) else name)


def from_weights(
    weights: Weights,
    name: str,
    seed: int | None = 0,
    deny: Iterable[str] = (),
    budget: int | None = None,
    settings: SearchSettings = LEVELS["champion"],
) -> Builtin:
    if weights.kind == "value":
        settings = replace(settings, budget=budget or settings.budget)
        return Champion(name, seed, deny, weights.network(), settings)
    if budget is not None:
        raise CubistError(f"{name}: a policy does not search, so it takes no budget")
    return Policy(name, seed, deny, weights.network())
