"""Where machine code is kept: a file for each function, named for a hash of all that goes into it.

numba builds in each global that a function names: constants, arrays and other kernels. So the hash
follows those names to their values, and it makes no difference how they were imported. A value of
a kind that it cannot follow is refused, so nothing is left out unnoticed.
"""

import hashlib
import multiprocessing
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba import extending
from platformdirs import user_cache_dir

from .structs import StructType

# Their versions stand for their code.
_LIBRARIES = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}
_PLAIN = (type(None), type(...), int, float, complex, str, bytes, range, slice, np.generic)
# These change how numba compiles, and teach it operators that a kernel uses without naming them.
_EXTENSIONS = ("bits", "dots", "jit", "lanes", "memory")
_INTRINSIC = type(extending.intrinsic(lambda typing: None))

before_compiling: list[Callable[[], object]] = []  # each is called once, if an entry is not cached


@cache
def cache_folder() -> Path | None:
    """The first of the usual places that can be written to, or None to compile every time."""
    places = os.environ.get("CUBIST_CACHE_DIR"), user_cache_dir("cubist", appauthor=False)
    for place in filter(None, places):
        with suppress(OSError):
            os.makedirs(place, exist_ok=True)
            tempfile.TemporaryFile(dir=place).close()
            return Path(place).resolve()
    return None


def read_cached(name: str) -> bytes | None:
    """The folder that the user names is read even if it cannot be written, as in a Docker image."""
    for folder in filter(None, (os.environ.get("CUBIST_CACHE_DIR"), cache_folder())):
        with suppress(OSError):
            data = Path(str(folder), f"{name}.nbc").read_bytes()
            # Damaged machine code would load without complaint, and then crash.
            if hashlib.sha256(data[32:]).digest() == data[:32]:
                return data[32:]
    return None


def write_cached(name: str, data: bytes) -> None:
    if folder := cache_folder():
        with suppress(OSError):  # a full disk costs a compile next time, not this run
            draft = folder / f"{name}.{os.getpid()}"  # two processes may compile the same helper
            draft.write_bytes(hashlib.sha256(data).digest() + data)
            draft.replace(folder / f"{name}.nbc")


def announced(entry: Any) -> ExitStack:
    """Explain the block's pause: in a line that is wiped afterwards, or else once in a process."""
    stack, stream = ExitStack(), sys.stderr
    if stream and not multiprocessing.parent_process():
        while before_compiling:
            before_compiling.pop()()
        # Under a progress bar, rich has the terminal's last line.
        if cache_folder() and stream.isatty() and not hasattr(stream, "rich_proxied_file"):
            part = f"{entry.__module__.rpartition('.')[2]}: {entry.__name__.strip('_')}"
            show = partial(print, end="\r", file=stream, flush=True)
            show(line := f"Cubist is compiling {part.replace('_', ' ')}")
            stack.callback(show, " " * len(line))
        else:
            _say_once()
    return stack


@cache
def _say_once() -> None:
    later = "Later runs start at once" if cache_folder() else "Set CUBIST_CACHE_DIR to keep it"
    print(f"Cubist is compiling its code. {later}.", file=sys.stderr)


def code_hash(function: Any, argument_types: tuple[Any, ...]) -> str:
    """It differs whenever compiling the function for these types could give other code."""
    facts = [_compiler(), _describe((function, argument_types), (), {})]
    return hashlib.sha256("\n".join(facts).encode()).hexdigest()[:24]


@cache
def _compiler() -> str:
    settings = [vars(numba.config)[name] for name in ("BOUNDSCHECK", "OPT", "DEBUGINFO_DEFAULT")]
    facts = [sys.version, numba.__version__, llvmlite.__version__, np.__version__, repr(settings)]
    for name in _EXTENSIONS:
        spec: Any = find_spec(f"{__package__}.{name}")
        facts.append(_code(spec.loader.get_code(spec.name)))
    return "\n".join(facts)


@cache
def _names(code: CodeType) -> tuple[str, ...]:
    """The globals and attributes that some code names, its inner functions included."""
    inner = [name for each in code.co_consts if isinstance(each, CodeType) for name in _names(each)]
    return tuple(dict.fromkeys([*code.co_names, *inner]))


def _describe(value: Any, names: tuple[str, ...], seen: dict[Any, int]) -> str:
    """Lines of text that say what a value is. `names` are those used by the code that holds it."""
    if isinstance(value, _PLAIN):
        return repr(value)
    if isinstance(value, tuple | list):
        return _lines([_describe(part, names, seen) for part in (*value, type(value))])
    if isinstance(value, CodeType):
        return _code(value)
    if isinstance(value, np.ndarray):
        return f"{value.dtype!r} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    if isinstance(value, np.dtype | StructType):
        return _layout(np.dtype(value))
    if isinstance(value, frozenset):
        return repr(sorted(map(repr, value)))
    if isinstance(value, numba.types.Type) and not isinstance(value, numba.types.BaseTuple):
        return value.name
    return _lines([_describe(part, used, seen) for part, used in _parts(value, names, seen)])


def _lines(parts: list[str]) -> str:
    return "\n".join(["(", *parts, ")"])


@cache
def _code(code: CodeType) -> str:
    parts = code.co_code, code.co_names, code.co_consts, code.co_argcount
    return _lines([_describe(part, (), {}) for part in parts])


@cache
def _layout(dtype: np.dtype[Any]) -> str:
    return repr(dtype.descr)


@cache
def _own_names(intrinsic: Any) -> list[str]:
    """What its module calls it. Ours are made from lambdas, so nothing else tells them apart."""
    home = vars(sys.modules[intrinsic.__module__])
    return [name for name, value in home.items() if value is intrinsic]


def _parts(value: Any, names: tuple[str, ...], seen: dict[Any, int]) -> list[tuple[Any, Any]]:
    """What a compound value is made of, each part with the names that may be looked up in it."""
    parts: list[Any]
    is_module = isinstance(value, ModuleType)
    key = (id(value), names if is_module else ())
    home = value.__name__ if is_module else getattr(value, "__module__", None) or "numpy"
    if isinstance(value, numba.types.BaseTuple):
        parts = [*value, getattr(value, "instance_class", None)]  # type: ignore[misc]
    elif key in seen:
        parts = [seen[key]]
    elif extending.is_jitted(value):
        parts = [value.py_func, sorted(value.targetoptions.items())]
    elif isinstance(value, _INTRINSIC):
        ours = home.startswith(f"{__package__}.")
        renamed = [name for name in _own_names(value) if name not in names]
        parts = [home, str(value), *(renamed if ours else [vars(value)["__wrapped__"]])]
    elif home.partition(".")[0] in _LIBRARIES and (is_module or callable(value)):
        parts = [home, getattr(value, "__name__", None)]
    elif is_module:
        seen[key] = len(seen)
        parts = [(name, vars(value)[name]) for name in names if name in vars(value)]
    elif isinstance(value, FunctionType):
        seen[key] = len(seen)
        names = _names(value.__code__)
        used = [(name, value.__globals__[name]) for name in names if name in value.__globals__]
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        parts = [home, value.__code__, value.__defaults__, *closure, *used]  # loading imports home
    elif isinstance(value, type) and issubclass(value, tuple):
        seen[key] = len(seen)
        methods = [pair for pair in vars(value).items() if hasattr(pair[1], "py_func")]
        parts = [home, value.__qualname__, getattr(value, "_fields", None), *methods]
    else:
        raise TypeError(f"a kernel uses {value!r}, and the cache could not tell if that changed")
    return [(part, names) for part in parts]
