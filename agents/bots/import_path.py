"""Bots' folders on `sys.path`. A process has only one module of a name, so bots can clash."""

import ast
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

NOT_A_BOTS = {"cubist_env", "cubist_agents", *sys.stdlib_module_names}
# Ends the path of a bot whose folder holds its rivals too. There, one named statistics.py or
# numpy.py must not stand in for the library.
SHARED_FOLDER = os.path.join(os.curdir, "")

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


def _folder_of(home: str) -> str:
    return os.path.dirname(os.path.realpath(home)) if _is_file(home) else os.getcwd()


def _is_file(home: str) -> bool:
    return home.lower().endswith(".py")


def _with_folder(home: str, path: list[str]) -> list[str]:
    folder = _folder_of(home)
    if _is_file(home) and not (path[-1:] == [SHARED_FOLDER] and folder == os.getcwd()):
        return [folder, *(each for each in path if each != folder)]
    # The `cubist` command, unlike `python -m`, does not look in the current folder by itself.
    return path if folder in path else [*path, folder]


def admit(home: str) -> bool:
    """Whether one more bot can be loaded here, with every bot importing what it would alone."""
    now, imported = whole_path(), imports(home)
    alone, shared = _with_folder(home, users_path()), _with_folder(home, now)
    for name in imported:
        own = _find(name, alone)
        loaded = _place_of(getattr(sys.modules.get(name), "__spec__", None))
        if own != _find(name, shared) or (own and loaded and own != loaded):
            return False
    if any(_find(name, now) != _find(name, shared) for name in _wanted.difference(sys.modules)):
        return False
    _wanted.update(imported)
    return True


def imports(home: str) -> dict[str, list[Path]]:
    """The top-level names that a bot imports, even indirectly, with their files in its folder."""
    folder, found = Path(_folder_of(home)), {}
    names = [*_names_in(Path(home), folder)] if _is_file(home) else [home]
    while names:
        name = names.pop().partition(".")[0]
        if name.isidentifier() and name not in found and name not in NOT_A_BOTS:
            files = folder / f"{name}.py", *sorted((folder / name).rglob("*.py"))
            found[name] = list(filter(os.path.isfile, files))
            names += (each for file in found[name] for each in _names_in(file, folder))
    return found


def _names_in(file: Path, folder: Path) -> Iterator[str]:
    with suppress(OSError, SyntaxError, ValueError, RecursionError):  # importing it will say
        for node in ast.walk(ast.parse(file.read_bytes())):
            match node:
                case ast.Import(names):
                    yield from (each.name for each in names)
                case ast.ImportFrom(str(module), _, 0):
                    yield module
                case ast.Call(ast.Name(call) | ast.Attribute(_, call), [name, *_]) if call in (
                    "import_module",
                    "__import__",
                ):
                    is_plain = isinstance(name, ast.Constant)
                    yield from [ast.unparse(name)[1:-1]] if is_plain else sorted(os.listdir(folder))


def _find(name: str, path: list[str]) -> str | None:
    return _place_of(PathFinder.find_spec(name, path))


def _place_of(spec: ModuleSpec | None) -> str | None:
    """A package's folder, or a module's file."""
    if spec is None:
        return None
    place = next(iter(spec.submodule_search_locations or ()), spec.has_location and spec.origin)
    return os.path.realpath(place) if place else None
