"""Agents' names in a run. A built-in name is checked once, and means the built-in agent from then.

So a run may write to a folder called `planner`, and resume beside any other.
"""

import os

from ..players.trained import BUILT_IN, refuse_namesake
from ..registry import NAMES


class Default(str):
    """A built-in name that the user did not choose, so that it cannot mean a file of theirs."""


def is_built_in(name: str) -> bool:
    return name.partition(",")[0].strip().lower() in NAMES and not (
        "," in name and os.path.exists(name)
    )


def refuse_ambiguous(name: str) -> None:
    if is_built_in(name) and not isinstance(name, Default):
        refuse_namesake(name.partition(",")[0].strip())


def settled(name: str) -> str:
    """The spelling that no file in the current folder can change."""
    return BUILT_IN + name.strip() if is_built_in(name) else name


def starts_of(start: str) -> list[str]:
    """The one name in a start, or the two in `A+B`."""
    return [start] if os.path.exists(start) else [name.strip() for name in start.split("+", 1)]
