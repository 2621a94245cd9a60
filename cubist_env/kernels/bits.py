"""Bit tricks, behind names. A set of small numbers is an int64 with a bit for each member."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model

from .jit import cgutils, intrinsic, next_step, small_kernel

_WORD = ir.IntType(64)


def _instruction(build: Callable[..., Any], result: Any = types.int64) -> Any:
    """A kernel of one or two integers that is a few machine instructions."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return build(builder, *args)

    if build.__code__.co_argcount == 2:
        return intrinsic(lambda _, a: result(types.int64))(generate)
    return intrinsic(lambda _, a, b: result(types.int64, types.int64))(generate)


def _lowest(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, cgutils.false_bit)


def _without_lowest(builder: Any, bits: Any) -> Any:
    return builder.and_(bits, builder.sub(bits, _WORD(1)))


count = _instruction(lambda builder, bits: builder.ctpop(bits))
lowest = _instruction(_lowest)
without_lowest = _instruction(_without_lowest)
only = _instruction(lambda builder, member: builder.shl(_WORD(1), member))
has = _instruction(
    lambda builder, bits, member: builder.trunc(builder.lshr(bits, member), ir.IntType(1)),
    types.boolean,
)
shift_down = _instruction(lambda builder, bits, places: builder.lshr(bits, places))
# LLVM takes it that `+` and `*` never overflow, and builds wrong code where they do.
_wrapping_sum = _instruction(lambda builder, a, b: builder.add(a, b))
wrapping_product = _instruction(lambda builder, a, b: builder.mul(a, b))


class _Members(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("members", types.int64)


@register_model(_Members)
class _MembersModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("left", types.EphemeralPointer(types.int64))])


@intrinsic(lambda _, bits: _Members()(types.int64))
def members(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Iterate over a set, lowest first: `for cell in members(cells)`."""
    left = cgutils.alloca_once_value(builder, args[0])
    return cgutils.make_anonymous_struct(builder, [left])


@lower_builtin("iternext", _Members)
@next_step
def _next_member(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    place = builder.extract_value(args[0], 0)
    left = builder.load(place)
    result.set_valid(builder.icmp_unsigned("!=", left, _WORD(0)))
    result.yield_(_lowest(builder, left))
    builder.store(_without_lowest(builder, left), place)


@small_kernel
def nth(bits: int, index: int) -> int:
    """The member that has `index` members below it."""
    for _ in range(index):
        bits = without_lowest(bits)
    return lowest(bits)


@small_kernel
def mix(a: int, b: int) -> int:
    """Hash two numbers into 64 well-mixed bits, with SplitMix64's constants."""
    x = _wrapping_sum(a, wrapping_product(_wrapping_sum(b, 1), -0x61C8864680B583EB))
    x = wrapping_product(x ^ shift_down(x, 30), -0x40A7B892E31B1A47)
    x = wrapping_product(x ^ shift_down(x, 27), -0x6B2FB644ECCEEE15)
    return x ^ shift_down(x, 31)


@small_kernel
def below(hashed: int, limit: int) -> int:
    """A uniform number from 0 to `limit` - 1, out of a hash."""
    return shift_down(shift_down(hashed, 16) * limit, 48)
