"""Small dense networks, run inside kernels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cubist_env.kernels.jit import kernel
from cubist_env.kernels.lanes import LANES, added, floats, load, multiply_add, store, where_above
from cubist_env.kernels.memory import scratch
from cubist_env.kernels.structs import Floats32, Ints, Struct, Vector, field

MAX_WIDTH = 1024
BLOCK = 4 * LANES  # layers are padded with zeros to whole blocks of outputs


class Activations(Struct):
    values: Vector[float] = field("f4", MAX_WIDTH)


class _Active(Struct):
    inputs: Vector[int] = field("i4", MAX_WIDTH + 1)


class Network(NamedTuple):
    weights: Floats32
    layers: Ints  # for each: where its weights start, its inputs and its outputs


def padded(width: int) -> int:
    return width + -width % BLOCK


def pack_network(layers: Sequence[tuple[Floats32, Floats32]]) -> Network:
    """From each layer's weight (outputs, inputs) and bias. A layer of one output is a score."""
    parts, rows, start = [], [], 0
    for weight, bias in layers:
        outputs, inputs = weight.shape
        if outputs == 1:
            part = np.zeros(padded(inputs) + BLOCK, np.float32)
            part[:inputs], part[padded(inputs)] = weight[0], bias[0]
        else:
            table = np.zeros((inputs + 1, padded(outputs)), np.float32)
            table[:-1, :outputs], table[-1, :outputs] = weight.T, bias
            part = table.reshape(inputs + 1, -1, BLOCK).transpose(1, 0, 2).ravel()
        rows.append((start, inputs, padded(outputs)))
        parts.append(part)
        start += len(part)
    # Loads that straddle two cache lines would halve the speed.
    spare = np.zeros(start + LANES, np.float32)
    weights = spare[-spare.ctypes.data % 64 // 4 :][:start]
    weights[:] = np.concatenate(parts)
    return Network(weights, np.array(rows, np.int64))


@kernel
def dense(network: Network, layer: int, inputs: Vector[float], outputs: Vector[float]) -> None:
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


@kernel
def run_to_score(network: Network, first_layer: int, numbers: Vector[float]) -> float:
    """Run the layers from one on, in place of `numbers`, and give the last layer's one output."""
    last, spare = len(network.layers) - 1, scratch(Activations).values
    for layer in range(first_layer, last):
        dense(network, layer, numbers, spare)
        numbers, spare = spare, numbers
    start, width = network.layers[last, 0], network.layers[last - 1, 2]
    total = floats(0)
    for first in range(0, width, LANES):
        total = multiply_add(load(network.weights, start + first), load(numbers, first), total)
    return added(total) + network.weights[start + width]
