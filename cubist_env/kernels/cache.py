"""Where compiled entries are kept: a file for each, named for its fingerprint."""

import hashlib
import os
import pickle
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import caching, compiler, serialize
from platformdirs import user_cache_dir

from .fingerprint import fingerprint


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


class EntryCache(caching.NullCache):
    """It is ours alone, so the user's numba settings stay as they are."""

    def __init__(self, folder: Path, dispatcher: Any) -> None:
        self._folder, self._dispatcher = folder, dispatcher
        self._paths: dict[Any, Path] = {}

    def path(self, sig: Any) -> Path:
        if sig not in self._paths:
            entry = self._dispatcher
            processor = entry.targetctx.codegen().magic_tuple()
            name = f"{entry.__module__}.{entry.__name__}-{fingerprint(entry, (sig, processor))}"
            # The named folder is read even if it cannot be written, as in a Docker image.
            ready = Path(os.environ.get("CUBIST_CACHE_DIR") or self._folder, f"{name}.nbc")
            self._paths[sig] = ready if os.path.exists(ready) else self._folder / ready.name
        return self._paths[sig]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            data = self.path(sig).read_bytes()
        except OSError:
            return None
        # Damaged machine code would load without complaint, and then crash.
        if hashlib.sha256(data[32:]).digest() != data[:32]:
            return None
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(data[32:]))

    def save_overload(self, sig: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # it holds addresses in this process
            return
        data = serialize.dumps(result._reduce())
        with suppress(OSError):  # a full disk costs a compile next time, not this run
            self.path(sig).write_bytes(hashlib.sha256(data).digest() + data)
