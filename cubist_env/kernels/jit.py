"""The decorators that compile: `kernel` for helpers, `entry` for what Python calls.

Kernels allocate nothing and count no references. They do not check bounds or wrap negative indices,
so whatever calls an entry validates its arguments first.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from numba import config, extending

from .compiler import Entry, Kernel, look_up_in_tuples

F = TypeVar("F", bound=Callable[..., Any])

if vars(config)["DISABLE_JIT"]:
    raise ImportError("Cubist's engine cannot run uncompiled: unset NUMBA_DISABLE_JIT")


def intrinsic(typed: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make a kernel of a function that writes LLVM's code, as numba's own decorator does.

    `typed` takes a typing context and the arguments' types, and gives the signature or None.
    """

    def decorate(generate: Callable[..., Any]) -> Any:
        @wraps(typed)
        def definition(*kinds: Any) -> Any:
            return (signature := typed(*kinds)) and (signature, generate)

        return extending.intrinsic(definition)

    return decorate


def kernel(function: F) -> F:
    """Compile a function that only other kernels call."""
    return cast(F, Kernel(function))


def small_kernel(function: F) -> F:
    """A `kernel` on the hottest path, which is built into its callers."""
    return cast(F, Kernel(function, forceinline=True))


def method(function: F) -> F:
    """A `kernel` that is a method of a NamedTuple, so that code can be handed to a kernel."""
    look_up_in_tuples(function.__name__)
    return cast(F, Kernel(function))


def entry(function: F) -> F:
    """Compile a function that Python calls. Other threads run meanwhile."""
    return cast(F, Entry(function))
