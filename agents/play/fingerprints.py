"""A hash of a file, or of an object's code and data, that is the same in any process."""

import dis
import hashlib
import random
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from ..bots.classes import FILE_MODULE

OUR_PACKAGES = ("cubist_env", "cubist_agents")
# Their state is luck, which an unseeded agent has anew in each process.
GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
BOOKKEEPING = {
    *("__dict__", "__doc__", "__firstlineno__", "__module__", "__slotnames__", "__weakref__"),
    "_abc_impl",
}
GLOBAL_READS = ("LOAD_GLOBAL", "LOAD_NAME")


def fingerprint(value: Any) -> str:
    return _Hasher().hash(value)


def hash_file(path: str | Path) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


class _Hasher:
    """Hashes what a pickle would hold, less its addresses, line numbers and order of sets."""

    def __init__(self) -> None:
        self._seen: dict[int, tuple[Any, str]] = {}  # each is kept, so that its id stays its own

    def hash(self, value: Any) -> str:
        if type(value) is bytes:
            return hashlib.sha256(value).hexdigest()[:16]
        if value is None or type(value) in (bool, int, float, complex, str):
            return self.hash(ascii(value).encode())
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "itself"
            hashes = [type(value).__name__, *map(self.hash, self._parts(value))]
            self._seen[id(value)] = value, self.hash(" ".join(hashes))
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> Iterable[Any]:
        if type(value) in (list, tuple):
            return value
        if type(value) is dict:
            return value.items()
        if isinstance(value, set | frozenset):
            return sorted(map(self.hash, value))
        if isinstance(value, GENERATORS):
            return ()
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return str(value.dtype), value.shape, value.tobytes()
        if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            return str(value.dtype), value.detach().cpu().double().numpy()
        if isinstance(value, ModuleType):
            return [value.__name__]
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, type | FunctionType):
            return _definition(value)
        if type(value).__module__.startswith(("functools", "numba")) and hasattr(
            value, "__wrapped__"
        ):
            return [value.__wrapped__]  # a cache or a compiler
        reducer = cloudpickle.Pickler.dispatch_table.get(type(value))
        parts = reducer(value) if reducer else value.__reduce_ex__(4)
        return [list(part) if isinstance(part, Iterator) else part for part in parts]


def _definition(value: type | FunctionType) -> Iterable[Any]:
    """One that can be imported is known by its name: its file is hashed, or is a library's."""
    module, name = value.__module__ or "", value.__qualname__
    if not ("<" in name or module == "__main__" or module.startswith(FILE_MODULE)):
        package = module.partition(".")[0]
        return package if package in OUR_PACKAGES else module, name  # our modules may move
    if isinstance(value, type):
        members = {key: each for key, each in vars(value).items() if key not in BOOKKEEPING}
        return name, value.__bases__, members
    used = {key: value.__globals__.get(key) for key in sorted(_names(value.__code__))}
    return value.__code__, value.__defaults__, value.__kwdefaults__, value.__closure__, used


def _names(code: CodeType) -> set[str]:
    """The globals that some code reads, inner functions included."""
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    read = (step.argval for step in dis.get_instructions(code) if step.opname in GLOBAL_READS)
    return set(read).union(*inner)
