"""`make`: from a name to an agent."""

import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from cubist_env.arguments import one_of, whole_number
from cubist_env.errors import CubistError
from cubist_env.formats.files import quote, suggest
from cubist_env.game import Game

from .scripted.planner import Planner, style_weights
from .scripted.random import Random

MAX_BUDGET = 10_000_000


class Agent(Protocol):
    def act(self, game: Game) -> Any:
        """A `Move`, its notation or its action."""


def _planner(style: str, usual: int) -> Callable[..., Agent]:
    def make(name: str, seed: int | None, deny: list[str], budget: int = usual) -> Agent:
        whole_number("a planner's budget", budget, 0, 100_000)
        return Planner(name, seed, deny, style_weights(style), budget)

    return make


def _trained(*arguments: Any, **options: Any) -> Agent:
    from .models import load

    return load(*arguments, **options)


_MAKERS: dict[str, Callable[..., Agent]] = {
    "random": Random,
    "greedy": _planner("planner", 0),
    "planner": _planner("planner", 500),
    "first-planner": _planner("first-planner", 500),
    "stronger-planner": _planner("stronger-planner", 500),
    "museum-planner": _planner("museum-planner", 1500),
}
NAMES = tuple(_MAKERS)


def make(name: str | os.PathLike[str], seed: int | None = 0) -> Agent:
    """An agent from a built-in name, a weights file, `module:Class`, `bot.py:Class` or `cmd:...`."""
    spec = os.fspath(name).strip()
    base, *options = (part.strip().lower() for part in spec.split(","))
    if base in _MAKERS:
        return _MAKERS[base](spec, seed, **_options(options))
    if ":" in spec and not Path(spec).exists():
        return import_module(".outside", __package__).load(spec, seed)
    raise CubistError(f"there is no agent {quote(spec)}{suggest(base, NAMES)}")


def _options(options: list[str]) -> dict[str, Any]:
    found: dict[str, Any] = {"deny": []}
    for option in options:
        key, _, value = (part.strip() for part in option.partition("="))
        if one_of("an agent's option", key, ("budget", "deny")) == "deny":
            found["deny"].append(value)
        else:
            number = int(value) if value.isdecimal() and len(value) < 20 else value
            found["budget"] = whole_number("budget", number, 1, MAX_BUDGET)
    return found
