"""Records and arrays as plain memory: views, scratch space, copies and prefetches."""

from typing import Any

from llvmlite import ir
from numba import extending, from_dtype, types

from .jit import cgutils, intrinsic
from .structs import StructType

_BYTE, _INT, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)

# In a kernel, a record's class stands for its numpy type.
extending.typeof_impl.register(StructType, lambda struct, _: types.DType(from_dtype(struct.dtype)))


def span(context: Any, builder: Any, signature: Any, args: Any, at: int = 0) -> tuple[Any, Any]:
    """The address and the size in bytes of an argument: a record or a contiguous array."""
    kind, value = signature.args[at], args[at]
    if isinstance(kind, types.Record):
        return builder.bitcast(value, cgutils.voidptr_t), _WORD(kind.size)
    array = context.make_array(kind)(context, builder, value)
    item = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    return builder.bitcast(array.data, cgutils.voidptr_t), builder.mul(array.nitems, _WORD(item))


@intrinsic(lambda _, array, struct: struct.dtype(array, struct))
def view(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """An array's bytes as one record. Python passes bytes, since they dispatch fastest."""
    address, _ = span(context, builder, signature, args)
    return builder.bitcast(address, context.get_value_type(signature.return_type))


@intrinsic(lambda _, struct: struct.dtype(struct))
def scratch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """A record on the stack, not cleared, that lasts until the calling kernel returns."""
    with builder.goto_entry_block():
        builder.position_at_start(builder.block)
        space = builder.alloca(context.get_data_type(signature.return_type))
    space.align = 64
    return space


@intrinsic(lambda _, target, source: types.none(target, source))
def copy(context: Any, builder: Any, signature: Any, args: Any) -> None:
    """Fill a record or an array with the bytes of another."""
    to, size = span(context, builder, signature, args)
    cgutils.raw_memcpy(builder, to, span(context, builder, signature, args, 1)[0], size, 1)


@intrinsic(lambda _, target: types.none(target))
def clear(context: Any, builder: Any, signature: Any, args: Any) -> None:
    """Fill a record or an array with zeros."""
    cgutils.memset(builder, *span(context, builder, signature, args), 0)


@intrinsic(lambda _, source, index: types.int64(source, types.int64))
def word(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Eight bytes of a record or an array as one number, to hash or to compare."""
    words = builder.bitcast(span(context, builder, signature, args)[0], _WORD.as_pointer())
    return builder.load(builder.gep(words, [args[1]]), align=1)


@intrinsic(lambda _, target, number: types.none(target, types.int64))
def set_word(context: Any, builder: Any, signature: Any, args: Any) -> None:
    first = builder.bitcast(span(context, builder, signature, args)[0], _WORD.as_pointer())
    builder.store(args[1], first, align=1)


@intrinsic(lambda _, target, start, bits: types.none(target, types.int64, types.int64))
def spread(context: Any, builder: Any, signature: Any, args: Any) -> None:
    """Write the low 32 bits of a number as 32 bytes of 0 or 1, from `start` on."""
    flags = builder.bitcast(builder.trunc(args[2], _INT), ir.VectorType(ir.IntType(1), 32))
    row = ir.VectorType(_BYTE, 32)
    address = builder.gep(span(context, builder, signature, args)[0], [args[1]])
    builder.store(builder.zext(flags, row), builder.bitcast(address, row.as_pointer()), align=1)


@intrinsic(lambda _, source, size: types.none(source, types.int64))
def prefetch(context: Any, builder: Any, signature: Any, args: Any) -> None:
    """Ask the processor to bring so many bytes of a record or an array into its cache."""
    address, _ = span(context, builder, signature, args)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    with cgutils.for_range_slice(builder, _WORD(0), args[1], _WORD(64)) as (line, _):
        builder.call(hint, [builder.gep(address, [line]), _INT(0), _INT(3), _INT(1)])
