"""Finding a user's Python class, and making a bot from it.

Its folder goes on `sys.path`. A process has only one module of a name, so two bots can clash.
"""

import ast
import hashlib
import importlib.util
import inspect
import os
import sys
import traceback
from collections.abc import Collection, Iterator
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from cubist_env import CubistError
from cubist_env.checks import quote, suggest

from ..names import AgentName
from ..players.agent import METHODS, is_agent, parameters_of

OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep
FILE_MODULE = "cubist_bot_"  # how the name begins of a module that was given as a file
NOT_A_BOTS = {"cubist_env", "cubist_agents", *sys.stdlib_module_names}
# Ends the path of a bot whose folder holds its rivals too. There, one named statistics.py or
# numpy.py must not stand in for the library.
SHARED_FOLDER = os.path.join(os.curdir, "")

_added: set[str] = set()  # the folders that were put there for a bot
_wanted: set[str] = set()  # what the bots of this process import, now or later


def find_class(spec: AgentName) -> Any:
    """The agent, or the maker of one, that a spec names."""
    maker = with_options(found := find_object(spec), spec)
    check_maker(found, f"{spec}: {spec.member}", spec.options())
    return maker


def with_options(maker: Any, spec: AgentName) -> Any:
    """What the spec names or, if it has options, a function that makes that with them."""
    if not (options := spec.options()):
        return maker
    if _is_ready(maker) or not callable(maker):
        raise CubistError(f"{spec}: {spec.member} is no class or function, so it takes no options")
    parameters = parameters_of(maker).values()
    known = [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    if not any(each.kind is each.VAR_KEYWORD for each in parameters):
        for key in (key for key in options if key not in known):
            hint = suggest(key, known) or f"; it takes {', '.join(known) or 'none'}"
            raise CubistError(f"{spec}: {spec.member} has no option {quote(key)}{hint}")

    def make(seed: int = 0) -> Any:
        # Read anew, so that a bot which changes a list cannot pass it to the next game's.
        return maker(**({"seed": seed} if "seed" in known else {}) | spec.options())

    return make


def check_file(spec: AgentName) -> None:
    if spec.is_file and not os.path.isfile(home := spec.home):
        hint = suggest(home, map(str, Path(home).parent.glob("*.py")))
        raise CubistError(f"{spec}: there is no file {quote(home)}{hint}")


def find_object(spec: AgentName) -> Any:
    """What `module:Class` or `file.py:Class` names."""
    check_file(spec)
    add_folder(home := spec.home)
    try:
        found: Any = _import_file(Path(home).resolve()) if spec.is_file else import_module(home)
    except Exception as error:
        raise CubistError(f"{spec}: importing it failed: {describe(error)}") from error
    for part in spec.member.split("."):
        if not hasattr(found, part):
            raise CubistError(f"{spec}: {home} has no {quote(part)}{suggest(part, dir(found))}")
        found = getattr(found, part)
    return found


def check_maker(maker: Any, name: str, options: Collection[str] = ()) -> None:
    """Refuse what is neither an agent, nor a class or a function that `make_anew` can call."""
    if _is_ready(maker):
        return
    if not is_agent(maker) and (inspect.isclass(maker) or not callable(maker)):
        raise CubistError(f"{name} is no agent: it has no method {METHODS}")
    needed = [
        each.name
        for each in parameters_of(maker, unwrap=False).values()  # a decorator may supply some
        if each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]
    if needed := [each for each in needed if each not in ("seed", *options)]:
        raise CubistError(
            f"{name} needs the argument {quote(needed[0])}, so it cannot make an agent; pass an "
            f"object with {METHODS}, or a class or function that makes one from nothing or a seed"
        )


def _import_file(path: Path) -> ModuleType:
    # Named by the whole path, so that old/bot.py and new/bot.py can meet.
    name = FILE_MODULE + hashlib.sha256(bytes(path)).hexdigest()[:12]
    loader = SourceFileLoader(name, str(path))  # left to choose, Python would refuse BOT.PY
    found = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert found is not None
    module = sys.modules[name] = importlib.util.module_from_spec(found)
    loader.exec_module(module)
    cloudpickle.register_pickle_by_value(module)
    return module


def make_anew(maker: Any, seed: int) -> Any:
    """Call a class or a function, with `seed=` if it takes one. A ready agent is left as it is."""
    if _is_ready(maker):
        return maker
    return maker(seed=seed) if "seed" in parameters_of(maker) else maker()


def made_by(maker: Any, seed: int) -> Any:
    """The agent that a class or a function makes. A ready one is left as it is."""
    check_maker(maker, quote(maker))
    if not is_agent(agent := make_anew(maker, seed)):
        raise CubistError(f"{quote(maker)} made {quote(agent)}, which has no method {METHODS}")
    return agent


def _is_ready(maker: Any) -> bool:
    return is_agent(maker) and not inspect.isclass(maker)


def describe(error: BaseException) -> str:
    """An exception in a user's code, with the line that raised it."""
    text = f"{type(error).__name__}: {error}"
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(("<", OURS)) and "importlib" not in frame.filename
    ]
    if not frames:
        return text
    return f"{text} ({os.path.basename(frames[-1].filename)}, line {frames[-1].lineno})"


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
        own = _locate(name, alone)
        loaded = _place_of(getattr(sys.modules.get(name), "__spec__", None))
        if own != _locate(name, shared) or (own and loaded and own != loaded):
            return False
    if any(_locate(name, now) != _locate(name, shared) for name in _wanted.difference(sys.modules)):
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


def _locate(name: str, path: list[str]) -> str | None:
    return _place_of(PathFinder.find_spec(name, path))


def _place_of(spec: ModuleSpec | None) -> str | None:
    """A package's folder, or a module's file."""
    if spec is None:
        return None
    place = next(iter(spec.submodule_search_locations or ()), spec.has_location and spec.origin)
    return os.path.realpath(place) if place else None
