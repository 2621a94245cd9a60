"""`make`: from a name to an agent."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from cubist_env import CubistError
from cubist_env.checks import one_of, quote, suggest, whole_number
from cubist_env.seeds import as_seed

from . import bots
from .extras import require
from .players.agent import Agent, is_agent
from .players.builtin import Builtin
from .players.random import Random
from .players.scored.planner import Planner
from .players.scored.score import style_weights
from .players.trained import (
    LEVELS,
    MAX_BUDGET,
    find_weights,
    from_weights,
    refuse_namesake,
    searching_budget,
    shipped_weights,
    without_prefix,
)

MAX_PLANNER_BUDGET = 100_000
MAX_COMMAS = 100  # in a path
_OPTION = re.compile(r"\s*(budget|deny|temperature)\s*=", re.IGNORECASE)

# Each scripted player's weights, and its budget of positions.
_PLANNERS = {
    "greedy": ("planner", 0),
    "planner": ("planner", 500),
    "first-planner": ("first-planner", 500),
    "stronger-planner": ("stronger-planner", 500),
    "museum-planner": ("museum-planner", 1500),
}
NAMES = ("random", *_PLANNERS, "ppo", *LEVELS, "master")


def make(
    name: str | os.PathLike[str] | Agent | Callable[..., Agent], seed: int | None = 0
) -> Agent:
    """Make an agent.

    Args:
        name: One of these:

            - A built-in agent's name, such as `"master"`. If the current folder has an agent of
              that name too, write `"builtin:master"` or `"./master"`.
            - The path of a weights file, or of a training run's folder.
            - `"bot.py:Class"` or `"module:Class"`, for a Python bot. If it imports a module of
              the same name as another bot's, it plays from a process of its own.
            - `"cmd:node bot.js"`, for a program that speaks the bot protocol.
            - `"sb3:model.zip"`, for a MaskablePPO model. The file is unpickled, which can run any
              code in it.
            - A class or a function that makes an agent. An agent itself is returned as it is.

            Options may follow a built-in name, or a path given as a string:
            `"champion,budget=300,deny=artists"` or `"master,budget=0,temperature=1"`. Those after
            a Python bot, as in `"bot.py:Bot,depth=3"`, are keyword arguments of its class.
        seed: The seed of the agent's own randomness, or None for a fresh one. A class or a
            function is given it if it has a parameter `seed`.

    Returns:
        The agent. For a built-in one or a program, `act(game)` gives its move.

    Raises:
        CubistError: If there is no such agent or file, or an option does not fit it.
    """
    if not isinstance(name, str | bytes | os.PathLike):
        if not is_agent(name) and not callable(name):
            raise CubistError(f"an agent is made from a class, a name or a path, not {quote(name)}")
        return bots.made_by(name, as_seed(seed))
    spec = os.fsdecode(name).strip()
    is_path = isinstance(name, os.PathLike)
    if not is_path and (bare := without_prefix(spec)) != spec:
        return built_in(bare, seed)
    if bots.is_bot(spec):
        return bots.load(spec, seed)
    if spec.startswith("sb3:"):
        require("train")
        return import_module(".learning.sb3.agent", __package__).load(spec.removeprefix("sb3:"))
    base, options = (os.fsdecode(name), []) if is_path else _split_options(spec)
    if base.lower() in NAMES and not is_path:
        refuse_namesake(base)
        return built_in(spec, seed)
    if base.lower().endswith(".py") and not os.path.isdir(base):
        raise CubistError(f"{base}: name the bot's class too, as {base}:MyBot")
    if base.lower().endswith((".js", ".mjs", ".cjs")) and not os.path.isdir(base):
        word = f'"{base}"' if re.search(r"[\s']", base) else base
        raise CubistError(f"{base}: name the program that runs it too, as cmd:node {word}")
    if is_path or os.path.exists(base) or base.endswith((".safetensors", ".zip")):
        return from_weights(
            find_weights(Path(base) if is_path else base), spec, seed, **_read(options)
        )
    if ":" in os.path.splitdrive(spec)[1]:
        return bots.load(spec, seed)  # which says what a bot's name looks like
    hint = suggest(base, NAMES) or f"; the built-in ones are {', '.join(NAMES)}"
    raise CubistError(f"there is no agent or file {quote(base)}{hint}")


def built_in(name: str, seed: int | None = 0) -> Builtin:
    """A built-in agent with its options, whatever the current folder holds."""
    first, *options = name.split(",")
    base = one_of("a built-in agent", first.strip().lower(), NAMES)
    return _built_in(base, name, seed, **_read(options))


def _split_options(spec: str) -> tuple[str, list[str]]:
    """A name and its options. A path may have commas too, so the longest that exists is taken."""
    parts = spec.split(",")
    cuts = [(",".join(parts[:n]).strip(), parts[n:]) for n in range(len(parts[:MAX_COMMAS]), 0, -1)]
    for base, options in cuts:
        if os.path.isfile(base) or os.path.isfile(os.path.join(base, "policy.safetensors")):
            return base, options
    if cuts[-1][0].lower() in NAMES or os.path.exists(cuts[-1][0]):
        return cuts[-1]
    return next((cut for cut in reversed(cuts) if _OPTION.match(",".join(cut[1]))), (spec, []))


def _built_in(
    base: str,
    name: str,
    seed: int | None,
    deny: list[str],
    budget: int | None = None,
    temperature: float | None = None,
) -> Builtin:
    if base in (*LEVELS, "master"):
        settings = LEVELS.get(base, LEVELS["champion"])
        return from_weights(shipped_weights(base), name, seed, deny, budget, settings, temperature)
    if temperature is not None:
        raise CubistError(f"{base} takes no temperature, which is for master")
    if budget is not None and base in ("random", "greedy", "ppo"):
        raise CubistError(f"{base} does not search, so it takes no budget")
    if base == "ppo":
        return from_weights(shipped_weights(base), name, seed, deny)
    if base == "random":
        return Random(name, seed, deny)
    style, usual = _PLANNERS[base]
    budget = whole_number(
        "a planner's budget", searching_budget(budget, usual), 0, MAX_PLANNER_BUDGET
    )
    return Planner(name, seed, deny, style_weights(style), budget)


def _read(options: list[str]) -> dict[str, Any]:
    found: dict[str, Any] = {"deny": []}
    for option in options:
        key, _, value = (part.strip() for part in option.lower().partition("="))
        if one_of("an agent's option", key, ("budget", "deny", "temperature")) == "deny":
            found["deny"].append(value)
        elif key == "temperature":
            found[key] = value
            with suppress(ValueError):
                found[key] = float(value)
        else:
            number = int(value) if value.isdecimal() and len(value) < 20 else value
            found["budget"] = whole_number("budget", number, 0, MAX_BUDGET)
    return found
