"""A network as ONNX, for a game written in another language."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, checker, helper, numpy_helper

from cubist_env import CubistError, Game, States
from cubist_env.engine import MOVE, Floats32, Ints
from cubist_env.formats.files import write_atomic

from .policy import EFFECT, EFFECT_CODES, FIRST_NUMBER, KIND, KIND_CODES, score_moves
from .seat_features import SEAT
from .value import TOWER_LAYERS, judge_position
from .weights import Weights

FORMAT = "cubist-vectors/1"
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
    size, output = (MOVE.size, "scores") if is_policy else (SEAT.size, "chances")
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


def _test_vector(weights: Weights, game: Game) -> dict[str, Any]:
    """A position, with what Cubist's own kernels make of it."""
    vector: dict[str, Any] = {"position": game.to_dict()}
    if weights.kind == "value":
        features, chances = judge_position(weights.network(), game)
        return vector | {"features": [features.tolist()], "output": [chances.tolist()]}
    features = States.of(game).move_features()[2]
    return vector | {
        "moves": list(map(str, game.legal_moves("sensible"))),
        "features": features.tolist(),
        "output": score_moves(weights.network(), features).tolist(),
    }


def export_network(weights: Weights, games: Iterable[Game], path: Path) -> tuple[Path, Path, float]:
    """Write the model, and test vectors for the games. Gives both paths and the largest error."""
    if path.suffix.lower() != ".onnx":
        raise CubistError(f"{path}: the name of an ONNX file ends with .onnx")
    model = to_onnx(weights).SerializeToString()
    vectors = [_test_vector(weights, game) for game in games]
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    error = 0.0
    for vector in vectors:
        (output,) = session.run(None, {"features": np.array(vector["features"], np.int8)})
        error = max(error, float(np.abs(output - vector["output"]).max()))
    if not error < TOLERANCE:
        raise CubistError(
            f"{path}: onnxruntime differs from Cubist by {error:.2g}; nothing written"
        )
    fields = [asdict(field) for field in (MOVE if weights.kind == "policy" else SEAT).fields]
    document = {"format": FORMAT, "kind": weights.kind, "fields": fields, "vectors": vectors}
    write_atomic(path, model)
    write_atomic(beside := path.with_suffix(".vectors.json"), json.dumps(document) + "\n")
    return path, beside, error
