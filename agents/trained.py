"""Agents from weights: the shipped ones, and a user's own."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from cubist_env.errors import CubistError

from .builtin import Builtin
from .models.policy import Policy
from .models.weights import Weights
from .search.champion import Champion, Temper

SHIPPED = Path(__file__).with_name("models")

# The levels for people are the champion's network with less search and more misjudgement.
TEMPERS = {
    "champion": Temper(),
    "hard": Temper(budget=600),
    "medium": Temper(budget=100, noise=0.08),
    "easy": Temper(budget=50, noise=0.17),
}


@cache
def shipped_weights(name: str) -> Weights:
    return Weights.load(SHIPPED / f"{'champion' if name in TEMPERS else name}.safetensors")


def find_weights(name: str | os.PathLike[str]) -> Weights:
    """The weights of a shipped agent, of a file, or the last of a run's folder."""
    if isinstance(name, str) and name.strip().lower() in ("ppo", *TEMPERS):
        return shipped_weights(name.strip().lower())
    return Weights.load(os.path.join(name, "policy.safetensors") if os.path.isdir(name) else name)


def from_weights(
    weights: Weights,
    name: str,
    seed: int | None = 0,
    deny: Iterable[str] = (),
    budget: int | None = None,
    temper: Temper = TEMPERS["champion"],
) -> Builtin:
    if weights.kind == "value":
        temper = replace(temper, budget=budget or temper.budget)
        return Champion(name, seed, deny, weights.network(), temper)
    if budget is not None:
        raise CubistError(f"{name}: a policy does not search, so it takes no budget")
    return Policy(name, seed, deny, weights.network())
