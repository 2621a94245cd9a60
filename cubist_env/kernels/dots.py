"""Sums of int16 products, 64 at a time, for quantised networks.

They are plain LLVM vectors, in the forms that become `vpmaddwd` or `vpdpwssd` under AVX2 and
AVX-512, `smlal` under NEON, and ordinary arithmetic elsewhere. Sums are int32, and wrap.
"""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types

from .jit import cgutils, intrinsic
from .memory import span

WIDE, AT_ONCE = 64, 4
_I8, _I16, _I32, _I64 = map(ir.IntType, (8, 16, 32, 64))
_SUMS, _PAIRS = ir.VectorType(_I32, WIDE), ir.VectorType(_I16, 2 * WIDE)


def _at(call: tuple[Any, ...], argument: int, kind: Any, start: Any, count: int = WIDE) -> Any:
    """A pointer to so many numbers of an argument, from the one at `start`."""
    builder = call[1]
    first = builder.gep(builder.bitcast(span(*call, argument)[0], kind.as_pointer()), [start])
    return builder.bitcast(first, ir.VectorType(kind, count).as_pointer())


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    order = ir.VectorType(_I32, len(lanes))(list(lanes))
    return builder.shuffle_vector(vector, vector, order)


def _repeated(builder: Any, number: Any) -> Any:
    return _pick(builder, builder.insert_element(_SUMS(None), number, _I32(0)), [0] * WIDE)


def _products(builder: Any, a: Any, b: Any) -> Any:
    wide = ir.VectorType(_I32, a.type.count)
    return builder.mul(builder.sext(a, wide), builder.sext(b, wide))


def pair_sums(module: Any, for_wasm: bool = False) -> Any:
    """Each pair's two products, added. It is a function so that WebAssembly can have its own."""
    kind = ir.FunctionType(_SUMS, [_PAIRS] * 2)
    if (function := cgutils.get_or_insert_function(module, kind, "cubist_pair_sums")).blocks:
        return function
    function.attributes.add("alwaysinline")
    builder = ir.IRBuilder(function.append_basic_block())
    if not for_wasm:
        function.linkage, both = "linkonce_odr", _products(builder, *function.args)
        builder.ret(builder.add(*(_pick(builder, both, range(n, 2 * WIDE, 2)) for n in (0, 1))))
        return function
    # LLVM does not find that instruction by itself in so wide a vector.
    kind = ir.FunctionType(ir.VectorType(_I32, 4), [ir.VectorType(_I16, 8)] * 2)
    dot, sums = ir.Function(module, kind, "llvm.wasm.dot"), _SUMS(None)
    for first in range(0, WIDE, 4):
        lanes = range(2 * first, 2 * first + 8)
        four = builder.call(dot, [_pick(builder, each, lanes) for each in function.args])
        for lane in range(4):
            number = builder.extract_element(four, _I32(lane))
            sums = builder.insert_element(sums, number, _I32(first + lane))
    builder.ret(sums)
    return function


@intrinsic(
    lambda _, sums, table, start, pairs, places, at: types.none(
        sums, table, types.int64, pairs, places, types.int64
    )
)
def add_products(*call: Any) -> None:
    """Add to 64 sums the products of four pairs of int16 with their rows of weights.

    Four int16 in `places`, from `at` on, number the pairs, and the table's rows from `start` on.
    """
    builder, (_, _, start, _, _, at), parts = call[1], call[3], []
    for each in range(AT_ONCE):
        place = builder.load(_at(call, 4, _I16, builder.add(at, _I64(each)), 1), align=2)
        place = builder.zext(builder.bitcast(place, _I16), _I64)
        row = builder.add(start, builder.mul(place, _I64(2 * WIDE)))
        weights = builder.load(_at(call, 1, _I16, row, 2 * WIDE), align=2)
        pair = builder.bitcast(builder.load(_at(call, 3, _I32, place, 1), align=2), _I32)
        pairs = builder.bitcast(_repeated(builder, pair), _PAIRS)
        parts.append(builder.call(pair_sums(builder.module), [weights, pairs]))
    # The sums come last, so that one call need not wait for the products of the one before.
    sums = _at(call, 0, _I32, _I64(0))
    builder.store(reduce(builder.add, [*parts, builder.load(sums, align=4)]), sums, align=4)


@intrinsic(lambda _, sums, shift, to, start: types.none(sums, types.int32, to, types.int64))
def rectify(*call: Any) -> None:
    """Write 64 sums as int16: shifted down, and kept from 0 to 32,767."""
    _, builder, _, (_, shift, _, start) = call
    sums = builder.ashr(
        builder.load(_at(call, 0, _I32, _I64(0)), align=4), _repeated(builder, shift)
    )
    # Clamping to int16 first lets one instruction both clamp and narrow.
    for sign, limit in ((">", 32767), ("<", -32768)):
        bound = _SUMS([limit] * WIDE)
        sums = builder.select(builder.icmp_signed(sign, sums, bound), bound, sums)
    narrow = builder.trunc(sums, ir.VectorType(_I16, WIDE))
    zero = narrow.type(None)
    positive = builder.select(builder.icmp_signed(">", narrow, zero), narrow, zero)
    builder.store(positive, _at(call, 2, _I16, start), align=2)


@intrinsic(lambda _, old, new, to, start: types.none(old, new, to, types.int64))
def replace(*call: Any) -> None:
    """Replace 64 old int8 with the new ones, and write how each changed as an int16."""
    builder, start, wide = call[1], call[3][3], ir.VectorType(_I16, WIDE)
    old, new = (builder.load(_at(call, each, _I8, start), align=1) for each in (0, 1))
    builder.store(new, _at(call, 0, _I8, start), align=1)
    change = builder.sub(builder.sext(new, wide), builder.sext(old, wide))
    builder.store(change, _at(call, 2, _I16, start), align=2)


@intrinsic(lambda _, pairs, start: types.int64(pairs, types.int64))
def nonzero(*call: Any) -> Any:
    """The set of those among 64 pairs of int16 that are not both zero."""
    builder, pairs = call[1], _at(call, 0, _I32, call[3][1])
    return builder.bitcast(
        builder.icmp_signed("!=", builder.load(pairs, align=2), _SUMS(None)), _I64
    )


@intrinsic(lambda _, a, start, b, other: types.int64(a, types.int64, b, types.int64))
def dot(*call: Any) -> Any:
    """The sum of 64 products."""
    builder, args = call[1], call[3]
    a, b = (builder.load(_at(call, each, _I16, args[each + 1]), align=2) for each in (0, 2))
    kind, name = ir.FunctionType(_I32, [_SUMS]), f"llvm.vector.reduce.add.v{WIDE}i32"
    total = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.sext(builder.call(total, [_products(builder, a, b)]), _I64)
