"""Sixteen int32 or float32 numbers, or four *groups* of sixteen int8, that kernels work on at once.

Short loops are beyond the compiler's own vectoriser. Lanes take `+ - * & | ~ << >>`, with a plain
number on the right standing for it in every lane, and run on whatever vectors a processor has.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from .jit import cgutils, intrinsic
from .memory import span

LANES, BYTE_LANES = 16, 64
_INDEX = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, BYTE_LANES if dtype == types.int8 else LANES
        super().__init__(f"lanes({dtype})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


_SMALL, _INTEGERS, _FLOATS = map(_Lanes, (types.int8, types.int32, types.float32))


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(order))(order))


def _is_whole(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.IntType)


def _operands(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """The arguments as vectors of the result's type."""
    lanes, vectors = signature.return_type, []
    for kind, value in zip(signature.args, args, strict=True):
        if not isinstance(kind, _Lanes):
            number = context.cast(builder, value, kind, lanes.dtype)
            first = builder.insert_element(context.get_value_type(lanes)(None), number, _INDEX(0))
            value = _shuffled(builder, first, [0] * lanes.count)
        vectors.append(value)
    return vectors


def _generator(build: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return build(builder, *_operands(context, builder, signature, args))

    return generate


def _define(operation: Any, on_integers: str, on_floats: str = "") -> None:
    def build(builder: Any, a: Any, b: Any) -> Any:
        return getattr(builder, on_integers if _is_whole(a) else on_floats)(a, b)

    type_callable(operation)(lambda _: lambda a, b: a if isinstance(a, _Lanes) else None)
    for right in (_Lanes, types.Number):
        lower_builtin(operation, _Lanes, right)(_generator(build))


_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")
type_callable(operator.invert)(lambda _: lambda a: a if isinstance(a, _Lanes) else None)
lower_builtin(operator.invert, _Lanes)(_generator(lambda builder, a: builder.not_(a)))


def _above(builder: Any, a: Any, b: Any) -> Any:
    compare = builder.icmp_signed if _is_whole(a) else builder.fcmp_ordered
    return compare(">", a, b)


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """One of LLVM's own functions on lanes."""
    vector, kind = args[0].type, ir.FunctionType(result, [each.type for each in args])
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


_same = _generator(lambda builder, a: a)
_fused = _generator(lambda builder, a, b, c: _call(builder, "fmuladd", a.type, a, b, c))
_choice = _generator(lambda builder, a, b, x, y: builder.select(_above(builder, a, b), x, y))

small_integers = intrinsic(lambda _, number: _SMALL(number))(_same)
integers = intrinsic(lambda _, number: _INTEGERS(number))(_same)
floats = intrinsic(lambda _, number: _FLOATS(number))(_same)
where_above = intrinsic(lambda _, a, b, then, otherwise: a(a, b, then, otherwise))(_choice)
multiply_add = intrinsic(lambda _, a, b, c: a(a, b, c))(_fused)


def _folded(builder: Any, vector: Any, combine: Callable[..., Any]) -> Any:
    """Each sixteen lanes combined, in all of them. The order is the same on every processor."""
    for half in (8, 4, 2, 1):
        order = [lane ^ half for lane in range(vector.type.count)]
        vector = combine(vector, _shuffled(builder, vector, order))
    return vector


def _reduction(name: str) -> Any:
    @intrinsic(lambda _, lanes: lanes.dtype(lanes) if lanes != _FLOATS or name == "add" else None)
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0]
        if _is_whole(vector):
            return _call(builder, f"vector.reduce.{name}", vector.type.element, vector)
        return builder.extract_element(_folded(builder, vector, builder.fadd), _INDEX(0))

    return generate


def _by_group(combine: Callable[..., Any]) -> Any:
    fold = _generator(lambda builder, a: _folded(builder, a, partial(combine, builder)))
    return intrinsic(lambda _, lanes: _SMALL(lanes))(fold)


union, added = _reduction("or"), _reduction("add")
group_union, group_sum = _by_group(ir.IRBuilder.or_), _by_group(ir.IRBuilder.add)
group_least = _by_group(lambda builder, a, b: _call(builder, "umin", a.type, a, b))

_excess = _generator(lambda builder, a, b: _call(builder, "usub.sat", a.type, a, b))

# This and `group_least` are for numbers that are not negative.
excess = intrinsic(lambda _, a, b: a(a, b))(_excess)  # a - b, or else 0


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    vector = context.get_value_type(_Lanes(signature.args[0].dtype))
    first = builder.bitcast(span(context, builder, signature, args)[0], vector.element.as_pointer())
    return builder.bitcast(builder.gep(first, [args[1]]), vector.as_pointer())


@intrinsic(lambda _, array, start: _Lanes(array.dtype)(array, types.int64))
def load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_address(context, builder, signature, args), align=1)


@intrinsic(lambda _, array, start, lanes: types.none(array, types.int64, lanes))
def store(context: Any, builder: Any, signature: Any, args: Any) -> None:
    builder.store(args[2], _address(context, builder, signature, args), align=1)


@intrinsic(lambda _, a, b, c: _SMALL(a, b, c))
def load_groups(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """A group from each of three arrays, and one of zeros."""
    group = ir.VectorType(ir.IntType(8), LANES)
    starts = [span(context, builder, signature, args, at)[0] for at in range(3)]
    a, b, c = (builder.load(builder.bitcast(at, group.as_pointer()), align=1) for at in starts)

    def join(low: Any, high: Any) -> Any:
        count = 2 * low.type.count
        return builder.shuffle_vector(low, high, ir.VectorType(_INDEX, count)(list(range(count))))

    return join(join(a, b), join(c, group(None)))


@intrinsic(lambda _, lanes, places: lanes(lanes, types.int64))
def rotated(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Each number moved up by so many lanes, and round from the last lane to the first."""
    vector, places = args
    for step in (1, 2, 4, 8):
        moved = _shuffled(builder, vector, [(lane - step) % LANES for lane in range(LANES)])
        wanted = builder.icmp_unsigned(
            "!=", builder.and_(places, places.type(step)), places.type(0)
        )
        vector = builder.select(wanted, moved, vector)
    return vector
