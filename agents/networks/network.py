"""Small dense networks, run inside kernels: in float32 here, or in integers by quantised.py."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cubist_env.kernels.jit import kernel, small_kernel
from cubist_env.kernels.lanes import LANES, added, floats, load, multiply_add, store, where_above
from cubist_env.kernels.memory import clear, scratch, view
from cubist_env.kernels.structs import Floats32, Ints, Struct, Vector, field

from . import quantised
from .quantised import MAX_WIDTH, Accumulator, Layer, Whole

BLOCK = 4 * LANES  # layers are padded with zeros to whole blocks of outputs


class Activations(Struct):
    """A quantised network reads the same bytes as `Whole`."""

    values: Vector[float] = field("f4", MAX_WIDTH)


class _Active(Struct):
    inputs: Vector[int] = field("i4", MAX_WIDTH + 1)


class Network(NamedTuple):
    """One of the two arrays of weights is empty. So both forms share each compiled search."""

    weights: Floats32
    whole: NDArray[np.int16]
    layers: Ints  # for each: where its weights start, its inputs, its outputs and its shift
    unit: float  # what a sum of 1 in the last layer scores, if it is quantised


def padded(width: int) -> int:
    return width + -width % BLOCK


def aligned(count: int, kind: type) -> Any:
    """Zeros that begin a cache line. Loads that straddle two would halve the speed."""
    spare: Any = np.zeros(count + 64, kind)
    return spare[-spare.ctypes.data % 64 // spare.itemsize :][:count]


def _table_of(weight: Floats32, bias: Floats32) -> Floats32:
    outputs, inputs = weight.shape
    if outputs == 1:
        return np.append(np.pad(weight[0], (0, -inputs % BLOCK)), np.pad(bias, (0, BLOCK - 1)))
    table = np.pad(np.c_[weight, bias].T, ((0, 0), (0, -outputs % BLOCK)))
    return table.reshape(inputs + 1, -1, BLOCK).transpose(1, 0, 2).ravel()


def pack_network(layers: Sequence[Any]) -> Network:
    """From each layer's weight (outputs, inputs) and bias. A layer of one output is a score."""
    is_whole = isinstance(layers[0], Layer)
    parts = [quantised.table_of(layer) if is_whole else _table_of(*layer) for layer in layers]
    rows, start = [], 0
    for (weight, _, *shift), part in zip(layers, parts, strict=True):
        rows.append((start, weight.shape[1], padded(len(weight)), shift[0][0] if shift else 0))
        start += len(part)
    table = aligned(start, np.int16 if is_whole else np.float32)
    table[:] = np.concatenate(parts)
    real, whole = (np.zeros(0, np.float32), table) if is_whole else (table, np.zeros(0, np.int16))
    return Network(real, whole, np.array(rows, np.int64), 2.0 ** -int(rows[-1][3]))


@kernel
def _dense(network: Network, layer: int, inputs: Vector[float], outputs: Vector[float]) -> None:
    """One layer and its ReLU. Inputs that are zero, as most are, cost nothing."""
    start, width = network.layers[layer, 0], network.layers[layer, 1]
    weights, active, number = network.weights, scratch(_Active).inputs, 0
    for index in range(width):
        active[number] = index
        number += inputs[index] != 0
    for first in range(0, network.layers[layer, 2], BLOCK):
        block = start + first * (width + 1)
        at = block + width * BLOCK
        a, b = load(weights, at), load(weights, at + LANES)
        c, d = load(weights, at + 2 * LANES), load(weights, at + 3 * LANES)
        for place in range(number):
            unsigned = np.uint32(active[place])  # spares the check for a negative index
            value = floats(inputs[unsigned])  # type: ignore[call-overload]
            at = block + np.int64(unsigned) * BLOCK
            a = multiply_add(load(weights, at), value, a)
            b = multiply_add(load(weights, at + LANES), value, b)
            c = multiply_add(load(weights, at + 2 * LANES), value, c)
            d = multiply_add(load(weights, at + 3 * LANES), value, d)
        store(outputs, first, where_above(a, 0, a, 0))
        store(outputs, first + LANES, where_above(b, 0, b, 0))
        store(outputs, first + 2 * LANES, where_above(c, 0, c, 0))
        store(outputs, first + 3 * LANES, where_above(d, 0, d, 0))


@small_kernel
def reset(network: Network, kept: Accumulator) -> None:
    """Call this before `first_layer` is first given an accumulator."""
    if len(network.whole):
        clear(kept.inputs)
        quantised.reset(network.whole, network.layers[0], kept)


@small_kernel
def first_layer(
    network: Network, codes: Vector[int], kept: Accumulator, outputs: Vector[float]
) -> None:
    """`codes` has zeros after the inputs, to the end of a span."""
    if len(network.whole):
        quantised.first_layer(network.whole, network.layers[0], codes, kept, view(outputs, Whole))
        return
    numbers = scratch(Activations).values
    for index in range(network.layers[0, 1]):
        numbers[index] = codes[index]
    _dense(network, 0, numbers, outputs)


@small_kernel
def dense(network: Network, layer: int, inputs: Vector[float], outputs: Vector[float]) -> None:
    if len(network.whole):
        before, after = view(inputs, Whole), view(outputs, Whole)
        quantised.dense(network.whole, network.layers[layer], before, after)
    else:
        _dense(network, layer, inputs, outputs)


@small_kernel
def run_to_score(network: Network, layer: int, numbers: Vector[float]) -> float:
    """Run the layers from one on, in place of `numbers`, and give the last layer's one output."""
    last, spare = len(network.layers) - 1, scratch(Activations).values
    for each in range(layer, last):
        dense(network, each, numbers, spare)
        numbers, spare = spare, numbers
    if len(network.whole):
        total = quantised.score(network.whole, network.layers[last], view(numbers, Whole))
        return total * network.unit
    start, width = network.layers[last, 0], network.layers[last - 1, 2]
    lanes = floats(0)
    for first in range(0, width, LANES):
        lanes = multiply_add(load(network.weights, start + first), load(numbers, first), lanes)
    return added(lanes) + network.weights[start + width]
