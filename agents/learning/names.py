"""Agents' names in a run. A built-in name is checked once, and means the built-in agent from then.

So a run may write to a folder called `planner`, and resume beside any other.
"""

import os

from ..names import parse


class Default(str):
    """A built-in name that the user did not choose, so that it cannot mean a file of theirs."""


def refuse_ambiguous(name: str) -> None:
    if not isinstance(name, Default):
        parse(name).check_unambiguous()


def settled(name: str) -> str:
    return parse(name).pinned


def starts_of(start: str) -> list[str]:
    """The one name in a start, or the two in `A+B`."""
    return [start] if os.path.exists(start) else [name.strip() for name in start.split("+", 1)]
