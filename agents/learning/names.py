"""Agents as a run's settings hold them: by name, so that config.json can hold them too.

A built-in name is checked against the current folder once, and means the built-in agent from then.
So a run may write to a folder called `planner`, and resume beside any other.
"""

import os
import re
from dataclasses import replace
from typing import Any

from cubist_env.checks import CubistError, quote
from cubist_env.declared import Check

from ..extras import require
from ..names import NETWORK_LABEL, parse


class Default(str):
    """A built-in name that the user did not choose, so that it cannot mean a file of theirs."""


def one_or_more(value: Any) -> list[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _name(what: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise CubistError(
            f"{what} must be a name or a path, not {quote(value)}: config.json has to name it, so "
            "pass what `make` takes, such as 'bot.py:MyBot'"
        )
    # A path is kept whole, so that the run can be resumed from any folder.
    is_file = parse(value).kind != "builtin" and os.path.exists(value)
    return os.path.abspath(value) if is_file or not isinstance(value, str) else value


def _names(what: str, values: Any) -> tuple[str, ...]:
    return () if values is None else tuple(_name(what, each) for each in one_or_more(values))


def _unless_none(typed: str) -> str | None:
    return None if typed.strip().lower() == "none" else typed


def _label(what: str, given: Any) -> str:
    """Keep a user's module as it is at this moment, and give the label that finds it again."""
    if isinstance(given, str) and NETWORK_LABEL.fullmatch(given):
        return given
    if not isinstance(given, str) and not callable(given):
        raise CubistError(f"{what} must be a torch module or 'file.py:Class', not {quote(given)}")
    require("train")
    from ..bots import classes, modules
    from ..play.fingerprints import fingerprint

    try:
        maker, path = modules.maker_of(given), list(map(os.path.abspath, classes.whole_path()))
        made = getattr(maker, "func", maker)
        name = re.sub(r"\W", "", getattr(made, "__name__", type(made).__name__))[:60]
        modules.keep(label := f"{name}@{fingerprint((maker, path))}", maker, path)
    except (CubistError, OSError):
        raise
    except Exception as error:  # an object's own methods can raise anything
        raise CubistError(f"the {what} cannot be copied ({error}); pass its class") from error
    return label


NETWORK = Check(_label).or_none()
AGENT, AGENTS = Check(_name).or_none(), Check(_names, list)
AGENT_OR_NONE = replace(AGENT, parse=_unless_none)
AGENTS_OR_NONE = replace(AGENTS, parse=lambda typed: list(filter(_unless_none, typed)))


def as_stored(names: Any) -> Any:
    """In config.json a path is whole, so a built-in name needs no prefix."""
    return tuple(map(as_stored, names)) if isinstance(names, tuple) else names and parse(names).text


def starts_of(start: str) -> list[str]:
    """The one name in a start, or the two in `A+B`."""
    return [start] if os.path.exists(start) else [name.strip() for name in start.split("+", 1)]
