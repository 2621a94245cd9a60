"""`make`: from a name to an agent."""

import os
from importlib import import_module
from typing import Any

from cubist_env import CubistError
from cubist_env.arguments import one_of, whole_number
from cubist_env.messages import quote, suggest
from cubist_env.seeds import as_seed

from .extras import require
from .players.agent import Agent
from .players.planner import Planner
from .players.random import Random
from .players.trained import LEVELS, find_weights, from_weights, shipped_weights
from .search.styles import style_weights

MAX_BUDGET = 10_000_000
MAX_PLANNER_BUDGET = 100_000

# Each scripted player's weights, and its budget of positions.
_PLANNERS = {
    "greedy": ("planner", 0),
    "planner": ("planner", 500),
    "first-planner": ("first-planner", 500),
    "stronger-planner": ("stronger-planner", 500),
    "museum-planner": ("museum-planner", 1500),
}
NAMES = ("random", *_PLANNERS, "ppo", *LEVELS)


def make(name: str | os.PathLike[str], seed: int | None = 0) -> Agent:
    """An agent from a built-in name, a weights file, `module:Class`, `bot.py:Class` or `cmd:...`.

    A name or a weights file can be followed by options: `champion,budget=300,deny=artists`.
    `sb3:model.zip` unpickles a MaskablePPO model, which can run any code in the file.
    """
    if not isinstance(name, str | os.PathLike):
        raise CubistError(f"an agent is made from a name or a path, not {quote(name)}")
    spec = os.fspath(name).strip()
    if isinstance(name, os.PathLike) and not spec.endswith(".py"):
        return from_weights(find_weights(name), spec, seed)
    if spec.lower().startswith("cmd:"):
        return _outside(spec, seed)
    base, *options = [spec] if os.path.isfile(spec) else map(str.strip, spec.split(","))
    if base.lower() in NAMES:
        return _built_in(base.lower(), spec, seed, **_read(options))
    if spec.startswith("sb3:"):
        require("train")
        return import_module(".learning.sb3_agent", __package__).load(spec.removeprefix("sb3:"))
    if base.endswith(".py"):
        raise CubistError(f"{base}: name the bot's class too, as {base}:MyBot")
    if os.path.exists(base) or base.endswith((".safetensors", ".zip")):
        return from_weights(find_weights(base), spec, seed, **_read(options))
    if ":" in spec:
        return _outside(spec, seed)
    hint = suggest(base, NAMES) or f"; the built-in ones are {', '.join(NAMES)}"
    raise CubistError(f"there is no agent or file {quote(base)}{hint}")


def _outside(spec: str, seed: int | None) -> Agent:
    return import_module(".outside", __package__).load(spec, as_seed(seed))


def _built_in(
    base: str, name: str, seed: int | None, deny: list[str], budget: int | None = None
) -> Agent:
    if base in LEVELS:
        return from_weights(shipped_weights(base), name, seed, deny, budget, LEVELS[base])
    if budget is not None and base in ("random", "greedy", "ppo"):
        raise CubistError(f"{base} does not search, so it takes no budget")
    if base == "ppo":
        return from_weights(shipped_weights(base), name, seed, deny)
    if base == "random":
        return Random(name, seed, deny)
    style, usual = _PLANNERS[base]
    budget = whole_number("a planner's budget", budget or usual, 0, MAX_PLANNER_BUDGET)
    return Planner(name, seed, deny, style_weights(style), budget)


def _read(options: list[str]) -> dict[str, Any]:
    found: dict[str, Any] = {"deny": []}
    for option in options:
        key, _, value = (part.strip() for part in option.lower().partition("="))
        if one_of("an agent's option", key, ("budget", "deny")) == "deny":
            found["deny"].append(value)
        else:
            number = int(value) if value.isdecimal() and len(value) < 20 else value
            found["budget"] = whole_number("budget", number, 1, MAX_BUDGET)
    return found
