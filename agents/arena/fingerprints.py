"""What an entrant is, in a form that is the same in any process, to notice that it has changed."""

import dis
import hashlib
import os
import random
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypedDict, cast

import cloudpickle
import numpy as np

from cubist_env.messages import printable

from ..outside.bots import Bot, is_bot
from ..outside.classes import FILE_MODULE
from ..outside.protocol import ProgramAgent
from ..players.builtin import Builtin
from ..registry import NAMES
from .entrants import Entrant, split_name
from .entries import Entry

OBJECT = "a Python object"
ENTRY = "an entry"
FILES_NAMED = 5  # of those that have changed
# Their state is luck, which an unseeded agent has anew in each process.
GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
BOOKKEEPING = {
    *("__dict__", "__doc__", "__firstlineno__", "__module__", "__slotnames__", "__weakref__"),
    "_abc_impl",
}
GLOBAL_READS = ("LOAD_GLOBAL", "LOAD_NAME")


class Fingerprint(TypedDict):
    source: str  # the name that it was made from, OBJECT or ENTRY
    files: dict[str, str]  # a hash of each
    state: str | None  # a hash of an object's code and data


def fingerprint(agent: Any, entrant: Entrant) -> Fingerprint:
    """Of an entrant, and the agent as it was given."""
    player, state, agent = entrant.player, None, split_name(agent)[1]
    if isinstance(agent, Entry):
        return {"source": ENTRY, "files": _hash_entry(agent, player), "state": None}
    if isinstance(agent, ProgramAgent):
        source, files = agent.name, agent.bot.files()
    elif isinstance(agent, str | os.PathLike):
        source = os.fsdecode(agent).strip()
        is_outside = isinstance(player, Bot) and is_bot(source)
        files = cast(Bot, player).files() if is_outside else list(_weights_named(agent))
    elif isinstance(player, Builtin):
        source, files, state = OBJECT, [], _Hasher().hash(player.seeded(0))
    else:
        source, files = OBJECT, player.files()
        try:
            state = _Hasher().hash(agent)
        except Exception:  # an object's own methods can raise anything
            state = _Hasher().hash(player.python)  # exact, but it may vary between processes
    return {"source": source, "files": _hash_files(files), "state": state}


def changes(name: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    """From one fingerprint to another, in words."""
    was, now = old["files"], new["files"]
    if old["source"] != new["source"]:
        yield printable(f"{name} stood for {old['source']} and now stands for {new['source']}")
    elif edited := [file for file in was | now if was.get(file) != now.get(file)]:
        more = f" and {len(edited) - FILES_NAMED:,} more" * (len(edited) > FILES_NAMED)
        yield printable(f"{name}'s files have changed ({', '.join(edited[:FILES_NAMED])}{more})")
    elif old.get("state") != new.get("state"):
        yield printable(f"{name}'s weights, settings or code have changed")


def first_fingerprint(entrant: Entrant) -> str:
    """As release 0.1 made it: a hash of the files that the entrant's name mentions."""
    named = [entrant.name, entrant.name.rpartition(":")[0], entrant.name.partition(",")[0]]
    named.append(named[1].replace(".", "/") + ".py")
    if isinstance(entrant.player, Bot):
        named += entrant.player.words
    files = filter(os.path.isfile, dict.fromkeys(named))
    return hashlib.sha256(b"".join(map(_hash_file, files))).hexdigest()[:16]


def _weights_named(agent: str | os.PathLike[str]) -> Iterator[Path]:
    """The files in a name such as `runs/a,budget=300`. A path may itself hold a comma."""
    names = [os.fsdecode(agent)]
    if isinstance(agent, str):
        starts = accumulate(agent.strip().removeprefix("sb3:").split(","), "{},{}".format)
        # A released agent never changes, and its name comes before a folder's.
        names = [name for name in map(str.strip, starts) if name.lower() not in NAMES]
    for name in names:
        yield from filter(os.path.isfile, (Path(name), Path(name, "policy.safetensors")))


def _hash_file(path: str | Path) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _hash_files(files: Iterable[Path]) -> dict[str, str]:
    """By as little of each path as tells them apart, so that their folder may be moved."""
    found: dict[str, str] = {}
    for path in files:
        names = accumulate(reversed(path.parts), lambda tail, part: f"{part}/{tail}")
        name = next((name for name in names if name not in found), path.as_posix())
        found[name] = _hash_file(path).hex()[:16]
    return found


def _hash_entry(entry: Entry, player: Builtin | Bot) -> dict[str, str]:
    """Its own files, and those outside it that it is known to use."""
    own = entry.files()
    inside = {path.resolve() for path in own.values()}
    used = player.files() if isinstance(player, Bot) else []
    shared = _hash_files(path for path in used if path.resolve() not in inside)
    hashes = {name: _hash_file(path).hex()[:16] for name, path in own.items()}
    return hashes | {f"shared {name}": each for name, each in shared.items()}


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
        return module, name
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
