"""The decorators that compile: `kernel` for helpers, `entry` for what Python calls.

They use numba's compiler, cut down to what kernels need. No other file knows numba's insides.
Kernels allocate nothing and count no references. They do not check bounds or wrap negative indices,
so whatever calls an entry validates its arguments first.
"""

import gc
import hashlib
import multiprocessing
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import config, extending, types
from numba.core import caching, codegen, compiler, imputils, lowering, typed_passes
from numba.core import cgutils as cgutils
from numba.core.compiler_machinery import register_pass
from numba.core.registry import CPUDispatcher
from numba.core.serialize import dumps
from numba.core.typing import templates

from .cache import cache_folder, cached_file

F = TypeVar("F", bound=Callable[..., Any])

if vars(config)["DISABLE_JIT"]:
    raise ImportError("Cubist's engine cannot run uncompiled: unset NUMBA_DISABLE_JIT")

# It decorates the code for one step of an iterator.
next_step = imputils.iternext_impl(imputils.RefType.UNTRACKED)

_OPTIONS = {"nopython": True, "_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
# Passes for `with`, closures, `literally`, array expressions and the like, which no kernel has.
_UNUSED = {
    *("with_lifting", "inline_closure_likes", "make_function_op_code_to_jit_function"),
    *("inline_inlinables", "find_literally", "literal_unroll", "LiteralPropagationSubPipeline"),
    *("inline_overloads", "nopython_rewrites", "dead_branch_prune"),
}


class _Unoptimised(codegen.JITCodeLibrary):
    """A helper stays as LLVM's code until an entry links it in, since only entries are run."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class _Optimised(codegen.JITCodeLibrary):
    _optimize_functions = _Unoptimised._optimize_functions

    def _optimize_final_module(self) -> None:
        # Our loops are short, so vectorising them only makes the code larger and slower.
        passes, builder = self._codegen._module_pass_manager(loop_vectorize=False)
        passes.run(self._final_module, builder)


def _unsigned(signature: Any) -> Any:
    target, index, *value = signature.args
    if isinstance(target, types.Array) and isinstance(index, types.Integer):
        index = types.uintp
    elif isinstance(target, types.Array) and isinstance(index, types.BaseTuple):
        whole = all(isinstance(part, types.Integer) for part in index)  # type: ignore[attr-defined]
        index = types.UniTuple(types.uintp, len(index)) if whole else index
    return signature.replace(args=(target, index, *value))


class _Lower(lowering.Lower):
    def lower_function_body(self) -> Any:
        """Our loops are short. Unrolling one of unknown length only adds branches to mispredict."""
        entry = super().lower_function_body()
        blocks, module = self.function.blocks, self.module
        places = {block: place for place, block in enumerate(blocks)}
        hint = module.add_metadata(["llvm.loop.unroll.runtime.disable"])
        for block, place in places.items():
            targets = getattr(block.terminator, "operands", ())
            if any(
                places.get(each, place + 1) <= place
                for each in targets
                if hasattr(each, "terminator")
            ):
                loop = module.add_metadata([f"{self.function.name} {place}"])
                loop.operands = (loop, hint)  # a loop's metadata begins with itself
                block.terminator.set_metadata("llvm.loop", loop)
        return entry

    def lower_getitem(self, kind: Any, expr: Any, value: Any, index: Any, signature: Any) -> Any:
        return super().lower_getitem(kind, expr, value, index, _unsigned(signature))

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> Any:
        return super().lower_setitem(target, index, value, _unsigned(signature))


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.BaseNativeLowering):
    _name: Any = "cubist_lowering"
    lowering_class = _Lower


class _EntryCompiler(compiler.CompilerBase):
    library: Any = _Optimised

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.state.library = self.library(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()

    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, purpose)
            for step, purpose in pipeline.passes
            if step.name() not in _UNUSED
        ]
        pipeline.finalize()
        return [pipeline]


class _KernelCompiler(_EntryCompiler):
    library = _Unoptimised

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        # This context is a copy, for one function. numba uses the result only as a key.
        self.state.targetctx.get_executable = lambda *_: object()


class _Kernel(CPUDispatcher):
    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        settings = _OPTIONS | options | {"no_cpython_wrapper": True}
        super().__init__(function, {}, settings, _KernelCompiler)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Otherwise each integer literal and width would compile a copy of its own.
        plain = [types.unliteral(arg) for arg in args]
        wide = [types.int64 if isinstance(arg, types.Integer) else arg for arg in plain]
        return super().get_call_template(wide, kws)

    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError(f"{self.py_func.__name__} can only be called from compiled code")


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


class _Entry(CPUDispatcher):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, {}, _OPTIONS | {"nogil": True}, _EntryCompiler)
        self._cache: Any = _EntryCache(self) if cache_folder() else caching.NullCache()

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


class _EntryCache(caching.NullCache):
    """It is ours alone, so the user's numba settings stay as they are."""

    def __init__(self, entry: Any) -> None:
        self._entry = entry
        self._paths: dict[Any, Path] = {}

    def path(self, sig: Any) -> Path:
        if sig not in self._paths:
            processor = self._entry.targetctx.codegen().magic_tuple()
            self._paths[sig] = cached_file(self._entry, (sig, processor))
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
        data = dumps(result._reduce())
        with suppress(OSError):  # a full disk costs a compile next time, not this run
            self.path(sig).write_bytes(hashlib.sha256(data).digest() + data)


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
    return cast(F, _Kernel(function))


def small_kernel(function: F) -> F:
    """A `kernel` on the hottest path, which is built into its callers."""
    return cast(F, _Kernel(function, forceinline=True))


def method(function: F) -> F:
    """A `kernel` that is a method of a NamedTuple, so that code can be handed to a kernel."""
    _look_up_in_tuples(function.__name__)
    return cast(F, _Kernel(function))


def entry(function: F) -> F:
    """Compile a function that Python calls. Other threads run meanwhile."""
    return cast(F, _Entry(function))
