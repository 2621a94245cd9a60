"""numba's compiler, cut down to what kernels need. It builds on numba's insides.

An index is never negative in a kernel, so none is wrapped round to the end of its array.
"""

from typing import Any

from numba import types
from numba.core import codegen, compiler, lowering, typed_passes
from numba.core.compiler_machinery import register_pass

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


class EntryCompiler(compiler.CompilerBase):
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


class KernelCompiler(EntryCompiler):
    library = _Unoptimised

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        # This context is a copy, for one function. numba uses the result only as a key.
        self.state.targetctx.get_executable = lambda *_: object()
