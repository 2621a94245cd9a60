"""A network as ONNX, for a game written in another language."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, checker, helper, numpy_helper

from cubist_env import CubistError, Game
from cubist_env.encoding.move_features import MOVE
from cubist_env.formats.files import check_replaceable, write_atomic
from cubist_env.kernels.structs import Floats32, Ints

from ..networks.policy import EFFECT, EFFECT_CODES, FIRST_NUMBER, KIND, KIND_CODES
from ..networks.value import TOWER_LAYERS
from ..networks.weights import Weights
from .vectors import describe_network

TOLERANCE = 1e-3
_OPSET, _IR_VERSION = 17, 8


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(
        self, operation: str, *inputs: str | NDArray[Any], output: str = "", **attributes: Any
    ) -> str:
        names = [part if isinstance(part, str) else self._constant(part) for part in inputs]
        output = output or f"{operation.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operation, names, [output], **attributes))
        return output

    def _constant(self, value: NDArray[Any]) -> str:
        if value.dtype.kind == "i":  # ONNX wants int64, which numpy 1 on Windows does not give
            value = value.astype(np.int64)
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def dense(self, numbers: str, layers: list[tuple[Floats32, Floats32]]) -> str:
        for weight, bias in layers:
            numbers = self.add("Add", self.add("MatMul", numbers, weight.T.copy()), bias)
            numbers = self.add("Relu", numbers) if len(bias) > 1 else numbers
        return numbers


def _policy_graph(graph: _Graph, features: str, weights: Weights) -> None:
    def one_hot(column: int, codes: Ints) -> str:
        value = graph.add("Gather", features, np.array([column]), axis=1)
        equal = graph.add("Equal", value, codes.astype(np.float32))
        return graph.add("Cast", equal, to=TensorProto.FLOAT)

    kinds, effects = (
        one_hot(KIND, 1 + np.arange(KIND_CODES)),
        one_hot(EFFECT, np.arange(EFFECT_CODES)),
    )
    numbers = graph.add("Gather", features, np.arange(FIRST_NUMBER, MOVE.size), axis=1)
    scores = graph.dense(graph.add("Concat", kinds, effects, numbers, axis=1), weights.layers())
    graph.add("Squeeze", scores, np.array([1]), output="scores")


def _value_graph(graph: _Graph, features: str, weights: Weights) -> None:
    towers = graph.dense(features, weights.layers()[:TOWER_LAYERS])
    # Towers are never negative, so zeroing a seat's own leaves the strongest of the others.
    seats = graph.add("Gather", graph.add("Shape", features), np.array([1, 1]))
    others = graph.add("Slice", 1 - np.eye(4, dtype=np.float32), np.array([0, 0]), seats)
    pairs = graph.add(
        "Mul",
        graph.add("Unsqueeze", towers, np.array([1])),
        graph.add("Unsqueeze", others, np.array([2])),
    )
    strongest = graph.add("ReduceMax", pairs, axes=[2], keepdims=0)
    scores = graph.dense(
        graph.add("Concat", towers, strongest, axis=2), weights.layers()[TOWER_LAYERS:]
    )
    graph.add("Softmax", graph.add("Squeeze", scores, np.array([2])), axis=1, output="chances")


def to_onnx(weights: Weights) -> ModelProto:
    graph, is_policy = _Graph(), weights.kind == "policy"
    features = graph.add("Cast", "features", to=TensorProto.FLOAT)
    (_policy_graph if is_policy else _value_graph)(graph, features, weights)
    axes: list[Any] = ["moves"] if is_policy else ["positions", "players"]
    inputs = len(weights.tensors["input_scale"])
    size, output = (MOVE.size, "scores") if is_policy else (inputs, "chances")
    whole = helper.make_graph(
        graph.nodes,
        f"cubist_{weights.kind}",
        [helper.make_tensor_value_info("features", TensorProto.INT8, [*axes, size])],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, axes)],
        graph.constants,
    )
    opsets = [helper.make_opsetid("", _OPSET)]
    model = helper.make_model(whole, opset_imports=opsets, ir_version=_IR_VERSION)
    checker.check_model(model)
    return model


class Exported(NamedTuple):
    kind: str
    model: Path
    vectors: Path
    error: float  # the largest, between onnxruntime and Cubist


def _largest_error(model: bytes, vectors: list[dict[str, Any]]) -> float:
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    errors = []
    for vector in vectors:
        (output,) = session.run(None, {"features": np.array(vector["features"], np.int8)})
        errors.append(np.abs(output - vector["output"]).max())
    return float(np.max(errors))


def export_networks(weights: Weights, games: Iterable[Game], path: Path) -> list[Exported]:
    """Write each network's model, and its test vectors for the games, once all are checked."""
    if path.suffix.lower() != ".onnx":
        raise CubistError(f"{path}: the name of an ONNX file ends with .onnx")
    paths = {weights.kind: path}
    if weights.kind == "master":
        paths = {"policy": path, "value": path.with_suffix(f".value{path.suffix}")}
    for place in paths.values():
        check_replaceable(place, "ONNX")
        check_replaceable(place.with_suffix(".vectors.json"), "cubist-vectors")
    games, exported = list(games), []
    files: dict[Path, str | bytes] = {}
    for kind, place in paths.items():
        model = to_onnx(weights.part(kind)).SerializeToString()
        document = describe_network(weights.part(kind), games)
        error = _largest_error(model, document["vectors"] + document["endings"])
        if not error < TOLERANCE:
            raise CubistError(
                f"{place}: onnxruntime differs from Cubist by {error:.2g}; nothing written"
            )
        beside = place.with_suffix(".vectors.json")
        files |= {place: model, beside: json.dumps(document) + "\n"}
        exported.append(Exported(kind, place, beside, error))
    for place, content in files.items():
        write_atomic(place, content)
    return exported
