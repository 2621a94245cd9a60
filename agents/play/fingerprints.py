"""What an entrant is made of, in a form that is the same in any process: files, or an object."""

import dis
import hashlib
import os
import random
import sys
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from ..arena.tournaments.entries import Entry
from ..bots.bot import Bot
from ..bots.classes import FILE_MODULE
from ..bots.import_path import imports
from ..bots.protocol import ProgramAgent
from ..names import parse, weights_file
from ..players.builtin import Builtin
from .entrants import Entrant

OBJECT = "a Python object"
ENTRY = "an entry"
SHARED = "shared "  # begins the name of a file that an entry uses outside it
# Their state is luck, which an unseeded agent has anew in each process.
GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
BOOKKEEPING = {
    *("__dict__", "__doc__", "__firstlineno__", "__module__", "__slotnames__", "__weakref__"),
    "_abc_impl",
}
GLOBAL_READS = ("LOAD_GLOBAL", "LOAD_NAME")

#: An entrant's "name"; its "source", which is the name that it was made from, OBJECT or ENTRY; a
#: hash of each of its "files"; and of an object's code and data, its "state". A bot also has its
#: "answers" in two try-outs, and "writes" if it puts files among its own.
Version = dict[str, Any]


def fingerprint(agent: Any, entrant: Entrant) -> Version:
    """Of an entrant, and the agent as it was given."""
    player, state = entrant.player, None
    if isinstance(agent, Entry | ProgramAgent):
        source = ENTRY if isinstance(agent, Entry) else agent.name
    elif isinstance(agent, str | os.PathLike):
        source = parse(agent, labelled=True).text
    else:
        source = OBJECT
        try:
            state = _Hasher().hash(player.seeded(0) if isinstance(player, Builtin) else agent)
        except Exception:  # an object's own methods can raise anything
            state = _Hasher().hash(vars(player)["python"])  # exact, but it may vary by process
    files = {name: hash_file(path).hex()[:16] for name, path in own_files(agent, entrant).items()}
    return {"name": entrant.name, "source": source, "files": files, "state": state}


def own_files(agent: Any, entrant: Entrant) -> dict[str, Path]:
    """By as little of each path as tells them apart, so that their folder may be moved."""
    player = entrant.player
    found = agent.files() if isinstance(agent, Entry) else {}
    inside, prefix = {path.resolve() for path in found.values()}, SHARED * bool(found)
    if isinstance(agent, str | os.PathLike) and not (name := parse(agent, labelled=True)).is_bot:
        file = name.kind != "builtin" and weights_file(name.target)
        paths = iter([Path(file)] if file else [])
    else:
        paths = _files_named(player) if isinstance(player, Bot) else iter(())
    for path in (path for path in dict.fromkeys(paths) if path not in inside):
        tails = accumulate(reversed(path.parts), lambda tail, part: f"{part}/{tail}")
        found[next((prefix + t for t in tails if prefix + t not in found), str(path))] = path
    return found


def _files_named(bot: Bot) -> Iterator[Path]:
    """Those in a program's words or a class's name, and the modules beside them that they use."""
    words = map(
        str, [*bot.spec.options().values(), bot.home] if bot.spec else [*bot.words, bot.home]
    )
    paths = (Path(bot.folder or "", word) for word in words)
    files = [path.resolve() for path in paths if os.path.isfile(path)]
    homes = [str(path) for path in files if path.suffix.lower() == ".py"] or [bot.home]
    # The running script also holds the call, which is edited to ask for more games.
    yield from () if (bot.python or {}).get("is_script") else files
    yield from (path for home in homes for each in imports(home).values() for path in each)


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
