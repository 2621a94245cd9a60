"""Bots' folders on `sys.path`. A process has only one module of a name, so bots can clash."""

import os
import sys
from importlib.machinery import PathFinder

from .sources import NOT_A_BOTS, place_of

_added: set[str] = set()  # the folders that were put there for a bot
_wanted: set[str] = set()  # what the bots of this process import, now or later


def whole_path() -> list[str]:
    return [folder for folder in sys.path if isinstance(folder, str)]  # Python skips the rest


def users_path() -> list[str]:
    """`sys.path` as it would be if no bot had been loaded here."""
    return [folder for folder in whole_path() if folder not in _added]


def add_folder(home: str) -> None:
    """Let the bot of this file or module import from its folder."""
    path = _with_folder(home, sys.path)
    _added.update(set(path) - set(sys.path))
    sys.path[:] = path


def _with_folder(home: str, path: list[str]) -> list[str]:
    if home.lower().endswith(".py"):
        folder = os.path.dirname(os.path.realpath(home))
        return [folder, *(each for each in path if each != folder)]
    # The `cubist` command, unlike `python -m`, does not look in the current folder by itself.
    return path if os.getcwd() in path else [*path, os.getcwd()]


def admit(home: str, imported: set[str]) -> bool:
    """Whether one more bot can be loaded here, with every bot importing what it would alone."""
    now = whole_path()
    alone, shared = _with_folder(home, users_path()), _with_folder(home, now)
    for name in imported - NOT_A_BOTS:
        own = _find(name, alone)
        loaded = place_of(getattr(sys.modules.get(name), "__spec__", None))
        if own != _find(name, shared) or (own and loaded and own != loaded):
            return False
    if any(_find(name, now) != _find(name, shared) for name in _wanted.difference(sys.modules)):
        return False
    _wanted.update(imported)
    return True


def _find(name: str, path: list[str]) -> str | None:
    return place_of(PathFinder.find_spec(name, path))
