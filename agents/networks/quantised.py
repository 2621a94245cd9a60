"""Dense layers in integers, as in Stockfish's NNUE. Their sums are the same on every processor.

Weights and activations are int16 and sums int32. A layer's output is its sum, shifted down and kept
from 0 to 32,767. The first layer keeps its sums, and adds only what has changed in its input.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cubist_env.kernels.bits import count
from cubist_env.kernels.dots import AT_ONCE, WIDE, add_products, dot, nonzero, rectify, replace
from cubist_env.kernels.jit import kernel, small_kernel
from cubist_env.kernels.lanes import LANES, load, store
from cubist_env.kernels.memory import clear, copy, scratch, view
from cubist_env.kernels.structs import Codes, Floats, Floats32, Ints, Struct, Vector, field

MAX_WIDTH = 1024
MAX_INPUTS = 384
SPAN = 2 * WIDE  # inputs are padded with zeros to whole spans
_TOP = 32767
# For each byte, eight numbers that begin with its members. So listing a set takes no branch.
_MEMBERS = (
    np.argsort(~np.arange(258)[:, None] >> np.arange(8) & 1, kind="stable").astype("i2").ravel()
)


class Layer(NamedTuple):
    weight: NDArray[np.int16]  # (outputs, inputs)
    bias: NDArray[np.int32]
    shift: NDArray[np.int32]  # one number. A last layer's score is its sum over 2 to this power.


def quantise(layers: Sequence[tuple[Floats32, Floats32]], bounds: Codes) -> list[Layer]:
    """Scale each unit to fill its integers, given each input's largest size.

    No sum can overflow. A unit of a later layer is cut off at the root sum of squares of its terms'
    bounds, since their plain sum, which is never reached, would soon leave no precision.
    """
    found: list[Layer] = []
    steps, most = np.ones(len(bounds)), bounds.astype(float)  # a step is what an integer 1 means
    usual = most
    for weight, bias in layers:
        # A value network's head reads the towers' units twice.
        steps, most, usual = (np.resize(each, weight.shape[1]) for each in (steps, most, usual))
        worst = (np.abs(weight) * most).sum(1) + np.abs(bias)
        usual = np.sqrt(((weight * usual) ** 2).sum(1)) + np.abs(bias) if found else worst
        fine = _power_above(np.maximum(np.abs(weight * steps).max(1) / _TOP, worst / 2**30))
        if len(found) == len(layers) - 1:
            shift, half = -round(np.log2(fine[0])), 0
        else:
            shift = int(np.clip(np.log2(np.median(_power_above(usual / _TOP) / fine)), 0, 16))
            fine, half = np.maximum(fine, _power_above(usual / _TOP) / 2**shift), 2**shift // 2
        whole = np.rint(weight * steps / fine[:, None]).astype(np.int16)
        offset = np.rint(bias / fine + half).astype(np.int32)  # so that shifting rounds
        found.append(Layer(whole, offset, np.array([shift], np.int32)))
        steps = fine * 2.0**shift
        most = steps * _TOP
    return found


def _power_above(numbers: Floats) -> Floats:
    """Scaling by a power of two is exact, so every machine makes the same integers."""
    return np.ldexp(1.0, np.frexp(np.maximum(numbers, 1e-20))[1])


def table_of(layer: Layer) -> NDArray[np.int16]:
    """For each block of outputs: its biases, and then its weights for each pair of inputs."""
    outputs, inputs = layer.weight.shape
    if outputs == 1:
        row = np.pad(layer.weight[0], (0, -inputs % WIDE))
        return np.append(row, np.pad(layer.bias, (0, WIDE - 1)).view(np.int16))
    weight = np.pad(layer.weight, ((0, -outputs % WIDE), (0, -inputs % SPAN)))
    pairs = np.c_[np.pad(layer.bias, (0, -outputs % WIDE)), np.ascontiguousarray(weight).view("i4")]
    return pairs.reshape(-1, WIDE, pairs.shape[1]).transpose(0, 2, 1).ravel().view(np.int16)


class Whole(Struct):
    """Activations, or the changes in a network's input."""

    values: Vector[int] = field("i2", MAX_WIDTH + WIDE)


class _Block(Struct):
    sums: Vector[int] = field("i4", WIDE)


class Accumulator(Struct):
    """A first layer's last input, and the sums that it gave."""

    blocks: Vector[_Block] = field(_Block, MAX_WIDTH // WIDE)
    inputs: Vector[int] = field("i1", MAX_INPUTS)


class _Active(Struct):
    places: Vector[int] = field("i2", MAX_WIDTH // 2 + LANES)


@small_kernel
def _block_size(layer: Ints) -> int:
    return (layer[1] + SPAN - 1 & -SPAN) * WIDE + SPAN


@small_kernel
def reset(weights: NDArray[np.int16], layer: Ints, kept: Accumulator) -> None:
    for block in range(layer[2] // WIDE):
        copy(kept.blocks[block], weights[layer[0] + block * _block_size(layer) :])


@kernel
def _add(
    weights: NDArray[np.int16], layer: Ints, inputs: Whole, kept: Accumulator, outputs: Whole
) -> None:
    """Add the products of the inputs that are not zero to the kept sums, and rectify those."""
    places, number, pairs = scratch(_Active).places, 0, (layer[1] + SPAN - 1 & -SPAN) // 2
    for first in range(0, pairs, WIDE):
        active = nonzero(inputs, first)
        for byte in range(0, WIDE, 8):
            store(places, number, load(_MEMBERS, 8 * (active >> byte & 0xFF)) + (first + byte))
            number += count(active >> byte & 0xFF)
    # A pair of zeros fills out the last call. Its row is whatever follows in the table.
    inputs.values[2 * pairs] = inputs.values[2 * pairs + 1] = 0
    for index in range(AT_ONCE - 1):
        places[number + index] = pairs
    start, size, shift = layer[0] + SPAN, _block_size(layer), layer[3]
    for block in range(layer[2] // WIDE):
        for index in range(0, number, AT_ONCE):
            add_products(kept.blocks[block], weights, start + block * size, inputs, places, index)
        rectify(kept.blocks[block], shift, outputs, block * WIDE)
    zeros = scratch(_Block)
    clear(zeros)
    rectify(zeros, 0, outputs, layer[2])  # to the end of the span


@small_kernel
def dense(weights: NDArray[np.int16], layer: Ints, inputs: Whole, outputs: Whole) -> None:
    fresh = scratch(Accumulator)
    reset(weights, layer, fresh)
    _add(weights, layer, inputs, fresh, outputs)


@small_kernel
def first_layer(
    weights: NDArray[np.int16], layer: Ints, codes: Vector[int], kept: Accumulator, outputs: Whole
) -> None:
    changes = scratch(Whole)
    for first in range(0, layer[1] + SPAN - 1 & -SPAN, WIDE):
        replace(kept.inputs, codes, changes, first)
    _add(weights, layer, changes, kept, outputs)


@small_kernel
def score(weights: NDArray[np.int16], layer: Ints, inputs: Whole) -> int:
    width = layer[1] + WIDE - 1 & -WIDE
    total = 0 + view(weights[layer[0] + width :], _Block).sums[0]
    for first in range(0, width, WIDE):
        total += dot(weights, layer[0] + first, inputs, first)
    return total
