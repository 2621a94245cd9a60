"""The decorators that compile: `kernel` for helpers, `entry` for what Python calls.

Kernels allocate nothing and count no references. They do not check bounds or wrap negative indices,
so whatever calls an entry validates its arguments first.
"""

import gc
import multiprocessing
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any, TypeVar, cast

from numba import config, extending, types
from numba.core.registry import CPUDispatcher
from numba.core.typing import templates

from .cache import EntryCache, cache_folder
from .pipeline import EntryCompiler, KernelCompiler

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nopython": True, "_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}

if vars(config)["DISABLE_JIT"]:
    raise ImportError("Cubist's engine cannot run uncompiled: unset NUMBA_DISABLE_JIT")


class _Kernel(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Otherwise each integer literal and width would compile a copy of its own.
        plain = [types.unliteral(arg) for arg in args]
        wide = [types.int64 if isinstance(arg, types.Integer) else arg for arg in plain]
        return super().get_call_template(wide, kws)

    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError(f"{self.py_func.__name__} can only be called from compiled code")


class _Entry(CPUDispatcher):
    _cache: Any

    def compile(self, sig: Any) -> Any:
        folder = cache_folder()
        if folder and self._cache.path(sig).exists():
            return super().compile(sig)
        from filelock import FileLock

        # Processes that start together take turns, so all but the first find the work done.
        turn = FileLock(self._cache.path(sig).with_suffix(".lock")) if folder else nullcontext()
        with turn, _without_collecting():
            if tuple(sig) not in self.overloads and not (folder and self._cache.path(sig).exists()):
                _announce(self.py_func)
            return super().compile(sig)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """The compiler makes millions of objects, and looking through them for garbage is slow."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _announce(function: Callable[..., Any]) -> None:
    if multiprocessing.parent_process() is None:
        part = f"{function.__module__.rpartition('.')[2]}: {function.__name__.strip('_')}"
        unkept = "" if cache_folder() else " Set CUBIST_CACHE_DIR to keep it."
        print(f"Cubist is compiling {part.replace('_', ' ')}.{unkept}", file=sys.stderr)


def intrinsic(definition: Callable[..., Any]) -> Any:
    """numba's own. Callers leave out the first argument, which its annotations do not allow for."""
    return extending.intrinsic(definition)


def _kernel(function: F, **options: bool) -> F:
    settings = _OPTIONS | options | {"no_cpython_wrapper": True}
    return cast(F, _Kernel(function, {}, settings, KernelCompiler))


def kernel(function: F) -> F:
    """Compile a function that only other kernels call."""
    return _kernel(function)


def small_kernel(function: F) -> F:
    """A `kernel` on the hottest path, which is built into its callers."""
    return _kernel(function, forceinline=True)


def method(function: F) -> F:
    """A `kernel` that is a method of a NamedTuple, so that code can be handed to a kernel."""
    _look_up_in_tuples(function.__name__)
    return _kernel(function)


@cache
def _look_up_in_tuples(name: str) -> None:
    """As `overload_method`, but it leaves alone the tuples that have no such kernel."""

    def call(self: Any, *args: Any) -> Any:
        compiled = getattr(self.instance_class, name)

        def forward(self: Any, *args: Any) -> Any:
            return compiled(self, *args)

        return forward

    extending.overload(call, jit_options=_OPTIONS)(call)  # type: ignore[arg-type]
    any_tuple: Any = templates.make_overload_method_template(
        types.BaseNamedTuple, name, call, inline="never"
    )

    @templates.infer_getattr
    class OurTuples(any_tuple):
        def _resolve(self, kind: Any, attribute: str) -> Any:
            ours = isinstance(getattr(kind.instance_class, name, None), _Kernel)
            return super()._resolve(kind, attribute) if ours else None


def entry(function: F) -> F:
    """Compile a function that Python calls. Other threads run meanwhile."""
    dispatcher = _Entry(function, {}, _OPTIONS | {"nogil": True}, EntryCompiler)
    if folder := cache_folder():
        dispatcher._cache = EntryCache(folder, dispatcher)
    return cast(F, dispatcher)
