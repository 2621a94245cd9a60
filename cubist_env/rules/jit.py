"""The decorators that compile: `kernel` for helpers, `entry` for what Python calls.

Kernels allocate nothing and count no references. They do not check bounds either, so whatever
calls an entry validates its arguments first.
"""

import multiprocessing
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from typing import Any, TypeVar, cast

from numba import extending, types
from numba.core.registry import CPUDispatcher

from .cache import KernelCache, cache_folder

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nopython": True, "_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}


class _Kernel(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Otherwise each integer literal and width would compile a copy of its own.
        plain = [types.unliteral(arg) for arg in args]
        wide = [types.int64 if isinstance(arg, types.Integer) else arg for arg in plain]
        return super().get_call_template(wide, kws)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError(f"{self.py_func.__name__} can only be called from compiled code")


class _Entry(CPUDispatcher):
    _cache: Any

    def compile(self, sig: Any) -> Any:
        folder = cache_folder()
        if folder and self._cache.is_filled():
            return super().compile(sig)
        from filelock import FileLock

        _announce()
        # Processes that start together take turns, so all but the first find the work done.
        with FileLock(folder / "compiling.lock") if folder else nullcontext():
            return super().compile(sig)


@cache
def _announce() -> None:
    if multiprocessing.parent_process() is None:
        kept = (
            "This happens once." if cache_folder() else "Set CUBIST_CACHE_DIR to keep the result."
        )
        print(f"Cubist is compiling its engine, for about half a minute. {kept}", file=sys.stderr)


def _compiled(kind: type[CPUDispatcher], function: F, **options: bool) -> F:
    dispatcher: Any = kind(function, locals={}, targetoptions=_OPTIONS | options)
    if cache_folder():
        dispatcher._cache = KernelCache(function)
    return cast(F, dispatcher)


def intrinsic(definition: Callable[..., Any]) -> Any:
    """numba's own. Callers leave out the first argument, which its annotations do not allow for."""
    return extending.intrinsic(definition)


def kernel(function: F) -> F:
    """Compile a function that only other kernels call."""
    return _compiled(_Kernel, function, no_cpython_wrapper=True)


def small_kernel(function: F) -> F:
    """A `kernel` on the hottest path, which is built into its callers."""
    return _compiled(_Kernel, function, no_cpython_wrapper=True, forceinline=True)


def entry(function: F) -> F:
    """Compile a function that Python calls. Other threads run meanwhile."""
    return _compiled(_Entry, function, nogil=True)
