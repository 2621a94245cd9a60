"""Records and arrays as plain memory: views, scratch space, copies and prefetches."""

from typing import Any

from llvmlite import ir
from numba import types

from .compiler import cgutils
from .jit import intrinsic

_BYTE, _INT, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)


def span(context: Any, builder: Any, kind: Any, value: Any) -> tuple[Any, Any]:
    """The address and the size in bytes of a record or a contiguous array."""
    if isinstance(kind, types.Record):
        return builder.bitcast(value, cgutils.voidptr_t), _WORD(kind.size)
    array = context.make_array(kind)(context, builder, value)
    item = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    return builder.bitcast(array.data, cgutils.voidptr_t), builder.mul(array.nitems, _WORD(item))


@intrinsic
def view(typing: Any, array: Any, layout: Any) -> Any:
    """An array's bytes as one record. Python passes bytes, since they dispatch fastest."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, _ = span(context, builder, array, args[0])
        return builder.bitcast(address, context.get_value_type(layout.dtype))

    return layout.dtype(array, layout), generate


@intrinsic
def scratch(typing: Any, layout: Any) -> Any:
    """A record on the stack, not cleared, that lasts until the calling kernel returns."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with builder.goto_entry_block():
            builder.position_at_start(builder.block)
            space = builder.alloca(context.get_data_type(layout.dtype))
        space.align = 64
        return space

    return layout.dtype(layout), generate


@intrinsic
def copy(typing: Any, target: Any, source: Any) -> Any:
    """Fill a record or an array with the bytes of another."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        to, size = span(context, builder, target, args[0])
        cgutils.raw_memcpy(builder, to, span(context, builder, source, args[1])[0], size, 1)

    return types.none(target, source), generate


@intrinsic
def clear(typing: Any, target: Any) -> Any:
    """Fill a record or an array with zeros."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.memset(builder, *span(context, builder, target, args[0]), 0)

    return types.none(target), generate


@intrinsic
def word(typing: Any, source: Any, index: Any) -> Any:
    """Eight bytes of a record or an array as one number, to hash or to compare."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = builder.bitcast(span(context, builder, source, args[0])[0], _WORD.as_pointer())
        return builder.load(builder.gep(words, [args[1]]), align=1)

    return types.int64(source, types.int64), generate


@intrinsic
def spread(typing: Any, target: Any, start: Any, bits: Any) -> Any:
    """Write the low 32 bits of a number as 32 bytes of 0 or 1, from `start` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        flags = builder.bitcast(builder.trunc(args[2], _INT), ir.VectorType(ir.IntType(1), 32))
        row = ir.VectorType(_BYTE, 32)
        address = builder.gep(span(context, builder, target, args[0])[0], [args[1]])
        builder.store(builder.zext(flags, row), builder.bitcast(address, row.as_pointer()), align=1)

    return types.none(target, types.int64, types.int64), generate


@intrinsic
def prefetch(typing: Any, record: Any) -> Any:
    """Ask the processor to bring a record into its cache, ahead of need."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address, _ = span(context, builder, record, args[0])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for line in range(0, record.size, 64):
            builder.call(hint, [builder.gep(address, [_WORD(line)]), _INT(0), _INT(3), _INT(1)])

    return types.none(record), generate
