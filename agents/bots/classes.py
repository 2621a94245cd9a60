"""Finding a user's Python class, and making a bot from it."""

import hashlib
import importlib.util
import inspect
import os
import sys
import traceback
from collections.abc import Collection, Mapping
from importlib import import_module
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from cubist_env import CubistError
from cubist_env.checks import quote, suggest

from ..names import AgentName, parse_class
from ..players.agent import METHODS, is_agent
from .import_path import add_folder

OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep
FILE_MODULE = "cubist_bot_"  # how the name begins of a module that was given as a file


def find_class(spec: str) -> Any:
    """The agent, or the maker of one, that a spec names."""
    found, options = _find(named := parse_class(spec)), named.options()
    maker = _with_options(found, named)
    check_maker(found, f"{spec}: {named.member}", options)
    return maker


def find_object(spec: str) -> Any:
    """What `module:Class` or `file.py:Class` names or, with options, a function that makes it."""
    return _with_options(_find(named := parse_class(spec)), named)


def _with_options(maker: Any, spec: AgentName) -> Any:
    if not (options := spec.options()):
        return maker
    if _is_ready(maker) or not callable(maker):
        raise CubistError(f"{spec}: {spec.member} is no class or function, so it takes no options")
    parameters = _parameters(maker).values()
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


def _find(spec: AgentName) -> Any:
    check_file(spec)
    home, name, is_file = spec.home, spec.member, spec.is_file
    add_folder(home)
    try:
        found: Any = _import_file(Path(home).resolve()) if is_file else import_module(home)
    except Exception as error:
        raise CubistError(f"{spec}: importing it failed: {describe(error)}") from error
    for part in name.split("."):
        if not hasattr(found, part):
            raise CubistError(f"{spec}: {home} has no {quote(part)}{suggest(part, dir(found))}")
        found = getattr(found, part)
    return found


def check_maker(maker: Any, name: str, options: Collection[str] = ()) -> None:
    """Refuse what is neither an agent, nor a class or a function that `make_anew` can call."""
    if not is_agent(maker) and (inspect.isclass(maker) or not callable(maker)):
        raise CubistError(f"{name} is no agent: it has no method {METHODS}")
    needed = [
        each.name
        for each in _parameters(maker, unwrap=False).values()  # a decorator may supply some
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
    return maker(seed=seed) if "seed" in _parameters(maker) else maker()


def made_by(maker: Any, seed: int) -> Any:
    """The agent that a class or a function makes. A ready one is left as it is."""
    check_maker(maker, quote(maker))
    if not is_agent(agent := make_anew(maker, seed)):
        raise CubistError(f"{quote(maker)} made {quote(agent)}, which has no method {METHODS}")
    return agent


def _is_ready(maker: Any) -> bool:
    return is_agent(maker) and not inspect.isclass(maker)


def _parameters(maker: Any, unwrap: bool = True) -> Mapping[str, inspect.Parameter]:
    try:
        return (
            {} if _is_ready(maker) else inspect.signature(maker, follow_wrapped=unwrap).parameters
        )
    except ValueError:  # a compiled class may have no signature
        return {}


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
