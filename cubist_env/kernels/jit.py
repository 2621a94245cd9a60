"""The decorators that compile: `kernel` for helpers, `entry` for what Python calls.

They use numba's compiler, cut down to what kernels need. No other file knows numba's insides.
Kernels allocate nothing and count no references. They do not check bounds or wrap negative indices,
so whatever calls an entry validates its arguments first.
"""

import gc
import pickle
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial, wraps
from itertools import chain
from math import inf
from typing import Any, TypeVar, cast

from numba import config, extending, types
from numba.core import caching, codegen, compiler, imputils, itanium_mangler, lowering, typed_passes
from numba.core import cgutils as cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import register_pass
from numba.core.registry import CPUDispatcher
from numba.core.serialize import dumps
from numba.core.typing import templates

from ..checks import CubistError
from .cache import announced, cache_folder, code_hash, read_cached, write_cached

F = TypeVar("F", bound=Callable[..., Any])

if vars(config)["DISABLE_JIT"]:
    raise ImportError("Cubist's engine cannot run uncompiled: unset NUMBA_DISABLE_JIT")

# It decorates the code for one step of an iterator.
next_step = imputils.iternext_impl(imputils.RefType.UNTRACKED)

_OPTIONS = {"nopython": True, "_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
_LARGE = 3000  # instructions. LLVM leaves about a fifth of them, still far too many to inline.
_RUNNABLE: dict[str, Any] = {}  # what has machine code in this process, by its name in the cache
# Passes for `with`, closures, `literally`, array expressions and the like, which no kernel has.
_UNUSED = {
    *("with_lifting", "inline_closure_likes", "make_function_op_code_to_jit_function"),
    *("inline_inlinables", "find_literally", "literal_unroll", "LiteralPropagationSubPipeline"),
    *("inline_overloads", "nopython_rewrites", "dead_branch_prune"),
}


class _Code(codegen.JITCodeLibrary):
    """A function's LLVM code, and its machine code if it is an entry or a large helper.

    Other helpers stay as numba wrote them, and are linked into each of these that calls them.
    """

    size = limit = 0.0  # its instructions, and how many make it large
    is_method = False
    needs: list[str] | None = None  # the large helpers that its machine code calls

    def add_ir_module(self, module: Any) -> None:
        self.size += sum(len(b.instructions) for each in module.functions for b in each.blocks)
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        # Each comes after a caller, since the linker drops what nothing calls yet.
        groups = ([each, *getattr(each, "callees", ())] for each in self._linking_libraries)
        self.callees = list(dict.fromkeys(chain(*groups)))
        self._linking_libraries = [each for each in self.callees if each.name not in _RUNNABLE]
        size = sum(getattr(each, "size", 0) for each in (self, *self._linking_libraries))
        if size > self.limit:
            self.needs = [each.name for each in self.callees if each.name in _RUNNABLE]
            self.callees = []
            super().finalize()
        self._finalized = True

    def _optimize_final_module(self) -> None:
        # So far the code suits any processor, and an export is built from it.
        write_cached(f"{self.name}-portable", dumps((self.needs, self._final_module.as_bitcode())))
        # Our loops are short, so vectorising slows most code. Methods score positions, and gain.
        passes, builder = self._codegen._module_pass_manager(loop_vectorize=self.is_method)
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
    def __init__(self, context: Any, code: Any, described: Any, *args: Any, **more: Any) -> None:
        # numba's own symbols differ between processes, and cached code calls cached code.
        described.mangled_name = itanium_mangler.mangle(code.name, ())
        super().__init__(context, code, described, *args, **more)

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


def _no_executable(code: Any, *_: Any) -> object:
    """Python never calls a helper, and numba uses this only as a key."""
    code._ensure_finalized()
    return object()


class _Compiler(compiler.CompilerBase):
    def __init__(self, owner: Any, *args: Any) -> None:
        super().__init__(*args)
        context = self.state.targetctx  # a copy, for this function
        self.state.library = code = _Code(context.codegen(), owner._cache.name(self.state.args))
        code.is_method = "self" in owner.py_func.__code__.co_varnames
        code.enable_object_caching()
        if isinstance(owner, _Kernel):
            code.limit = inf if self.state.flags.forceinline else _LARGE
            context.get_executable = _no_executable

    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, purpose)
            for step, purpose in pipeline.passes
            if step.name() not in _UNUSED
        ]
        pipeline.finalize()
        return [pipeline]


class _Function(CPUDispatcher):
    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        super().__init__(function, {}, _OPTIONS | options, cast(Any, partial(_Compiler, self)))
        self._cache: Any = _Cache(self)


class _Kernel(_Function):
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
def _method_call(compiled: _Kernel) -> Any:
    """A direct call. `overload_method` would wrap it, and optimise its callees once more."""
    callee: Any = types.Dispatcher(compiled)

    class Call(templates.AbstractTemplate):
        key = (types.BaseNamedTuple, compiled)

        def generic(self: Any, args: Any, kws: Any) -> Any:
            return callee.get_call_type(self.context, (self.this, *args), kws).as_method()

    @extending.lower_builtin(Call.key, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_function(callee, signature)(builder, args)

    return Call


@templates.infer_getattr
class _Methods(templates.AttributeTemplate):
    key = types.BaseNamedTuple

    def generic_resolve(self, kind: Any, name: str) -> Any:  # type: ignore[override]
        if isinstance(found := getattr(kind.instance_class, name, None), _Kernel):
            return types.BoundFunction(_method_call(found), kind)


class _Entry(_Function):
    def compile(self, sig: Any) -> Any:
        with global_compiler_lock:
            if tuple(sig) in self.overloads or self._cache.load_overload(sig, self.targetctx):
                return super().compile(sig)
        from filelock import FileLock

        with announced(self.py_func), ExitStack() as stack:
            # Processes that start together take turns, so all but the first find the work done.
            if folder := cache_folder():
                stack.enter_context(FileLock(folder / f"{self._cache.name(sig)}.lock"))
            # The compiler makes millions of objects, and looking through them for garbage is slow.
            if gc.isenabled():
                stack.callback(gc.enable)
                gc.disable()
            return super().compile(sig)


class _Cache(caching.NullCache):
    """It is ours alone, so the user's numba settings stay as they are."""

    def __init__(self, owner: Any) -> None:
        self._owner, self.name = owner, cache(self._name)

    def _name(self, sig: Any) -> str:
        owner, processor = self._owner, self._owner.targetctx.codegen().magic_tuple()
        return f"{owner.__module__}.{owner.__name__}-{code_hash(owner, (sig, processor))}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        return _load(self.name(sig), target_context)

    def save_overload(self, sig: Any, result: Any) -> None:
        if (code := result.library).needs is None:
            return
        _RUNNABLE[code.name] = result
        if not code.has_dynamic_globals:  # those are addresses in this process
            write_cached(code.name, dumps((code.needs, code.limit > 0, result._reduce())))


def _load(name: str, context: Any) -> Any:
    """A function with its machine code, unless the cache lacks that or a helper that it calls."""
    if name not in _RUNNABLE and (data := read_cached(name)):
        needs, is_helper, parts = pickle.loads(data)
        if all(_load(each, context) for each in needs):
            own = context.subtarget(get_executable=_no_executable) if is_helper else context
            _RUNNABLE[name] = compiler.CompileResult._rebuild(own, *parts)
    return _RUNNABLE.get(name)


def portable_code(compiled: Any, arguments: Any) -> tuple[str, dict[str, bytes]]:
    """An entry's symbol, and by name the bitcode of it and of each large helper that it calls."""
    compiled.compile(sig := tuple(map(compiled.typeof_pyval, arguments)))
    modules, names = {}, [compiled._cache.name(sig)]
    for name in names:
        if (data := read_cached(f"{name}-portable")) is None:
            raise CubistError(
                "the compiled code is not in the cache: set CUBIST_CACHE_DIR to an empty folder"
            )
        needs, modules[name] = pickle.loads(data)
        names += [each for each in needs if each not in names]
    return itanium_mangler.mangle(names[0], ()), modules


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
    # Unless `forceinline` is given, numba takes it from whichever caller is compiled first.
    return cast(F, _Kernel(function, no_cpython_wrapper=True, forceinline=False))


method = kernel  # of a NamedTuple, so that code can be handed to a kernel


def small_kernel(function: F) -> F:
    """A `kernel` on the hottest path, which is built into its callers."""
    return cast(F, _Kernel(function, no_cpython_wrapper=True, forceinline=True))


def entry(function: F) -> F:
    """Compile a function that Python calls. Other threads run meanwhile."""
    return cast(F, _Entry(function, nogil=True))
