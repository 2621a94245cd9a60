"""Where compiled kernels are kept, and when they are stale.

numba's own cache notices a change only in a function's own file. Ours files each module's kernels
under a hash of its source and of every kernel module that it imports, however indirectly. So a
constant that a kernel reads must come from rules/, from encoding/ or from a module with kernels.
"""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import numba
from numba.core import caching

_IMPORT = re.compile(r"^from (\.[\w.]*|cubist_\w+\.[\w.]+) import", re.MULTILINE)
_KERNEL_PACKAGES = ("cubist_env.rules.", "cubist_env.encoding.")


@cache
def cache_folder() -> Path | None:
    """The first of the usual places that can be written to, or None to compile every time."""
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
    for place in (os.environ.get("CUBIST_CACHE_DIR"), os.path.expanduser(f"{home}/cubist")):
        if not place:
            continue
        try:
            os.makedirs(place, exist_ok=True)
            tempfile.TemporaryFile(dir=place).close()
        except OSError:
            continue
        return Path(place).resolve()
    return None


@cache
def source_stamp(module: str) -> str:
    """A hash of all that the machine code of a module's kernels depends on."""
    loaded = sys.modules[module]
    source = Path(str(loaded.__file__)).read_text(encoding="utf-8")
    if not module.startswith(_KERNEL_PACKAGES) and "rules.jit import" not in source:
        return ""
    imports = [resolve_name(name, loaded.__package__) for name in _IMPORT.findall(source)]
    settings = (numba.__version__, numba.config.BOUNDSCHECK)  # type: ignore[attr-defined]
    parts = (source, [source_stamp(name) for name in imports], settings)
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


class _Locator(caching._CacheLocator):
    def __init__(self, module: str) -> None:
        self._module, self._stamp = module, source_stamp(module)

    @classmethod
    def from_function(cls, py_func: Callable[..., Any], py_file: str) -> "_Locator":
        return cls(py_func.__module__)

    def get_cache_path(self) -> str:
        return f"{cache_folder()}/{self._module}-{self._stamp}"

    def get_source_stamp(self) -> str:
        return self._stamp

    def get_disambiguator(self) -> str:
        return "kernel"


class _Results(caching.CompileResultCacheImpl):
    _locator_classes = [_Locator]  # type: ignore[list-item]


class KernelCache(caching.FunctionCache):
    """A kernel's cache. It is ours alone, so the user's numba settings stay as they are."""

    _impl_class = _Results

    def is_filled(self) -> bool:
        return any(Path(self.cache_path).glob(f"{self._impl.filename_base}.*.nbc"))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first load its whole library of built-ins, which only compiling needs.
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # a damaged file is only a miss
            self._forget()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            self._save_overload(sig, data)
        except OSError:  # a full disk costs a compile next time, not this run
            self._forget()

    def _forget(self) -> None:
        for path in Path(self.cache_path).glob(f"{self._impl.filename_base}.*"):
            path.unlink(missing_ok=True)
