"""A network as ONNX, for a game written in another language.

Its test vectors hold what it reads and gives in some positions, and how to work that out.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, checker, helper, numpy_helper

from cubist_env import CubistError, Game, Move, Rules, States
from cubist_env.encoding.move_features import MOVE
from cubist_env.formats.files import check_replaceable, write_atomic
from cubist_env.kernels.structs import Floats32, Ints
from cubist_env.packed import Packed, packed

from ..arena.checkup import rare_positions
from ..networks.network import Network
from ..networks.policy import EFFECT, EFFECT_CODES, FIRST_NUMBER, KIND, KIND_CODES, score_moves
from ..networks.value import SEAT_FIELDS, TOWER_LAYERS, describe_seats, estimate_chances
from ..networks.weights import Weights
from ..play.conditions import Conditions
from ..play.runner import play_games
from ..registry import built_in

FORMAT = "cubist-vectors/1"
TOLERANCE = 1e-3
GAMES = 8  # at each table size, to look for the ways of finishing in
LAST_MOVES = 20
_OPSET, _IR_VERSION = 17, 8

_ABOUT = {
    "policy": (
        "The model scores moves: give it a row of features for each sensible move, and play the "
        "highest, or of equals the first. Every legal move is sensible before the roll and while "
        "an artist is pending. Otherwise a build must leave its workroom fitting a card on "
        "display; an abandoned workroom must fit none, or have at most two dice while the tray "
        "is not empty; and an end must store as many dice as it can, unless an opponent has bid "
        "on a copy artist."
    ),
    "value": (
        "The model gives each seat's chance of winning, from a row of features for each seat in "
        "seat order. It is meant for the position that a turn's last move leaves, before the "
        "next roll or draw."
    ),
}
_ABOUT_ANY = (
    "It is the network alone: the search is not in the file. A finished game is never given to "
    "it. A row is the fields in order, unscaled. In a meaning, a condition that does not hold "
    "gives 0, and a number is limited only where that is said."
)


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
    if weights.is_quantised:
        raise CubistError("ONNX takes the float weights, such as a run's policy.safetensors")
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


def _situations(game: Game) -> list[str]:
    """What is unusual about a position, and so easily got wrong."""
    position, moves = game.to_dict(), States.of(game).move_features()[2]
    pending, results = position["pending"], MOVE.split(moves)["result"]
    by_sculpture = None in position["sculptures"]["display"]
    found = {
        "finished by a fifth sculpture": game.is_over and by_sculpture,
        "finished by the museum": game.is_over and not by_sculpture,
        "waiting roll": not position["rolled"],
        "salvage": position["salvage"],
        "winning move": (results > 0).any(),
        "losing move": (results < 0).any(),
        "neighbours=any": game.rules.neighbours == "any",
        "mirrors=true": game.rules.mirrors,
    }
    if pending:
        card = position["artists"]["display"][pending["slot"]]["card"]
        effect = next(artist.effect for artist in game.deck.artists if artist.id == card)
        found["lifted die" if "value" in pending else f"pending {effect}"] = True
    return [name for name, holds in found.items() if holds]


def _judged(network: Network, source: Packed) -> dict[str, Any]:
    features, chances = describe_seats(network, source), estimate_chances(network, source)
    return {"features": features.tolist(), "output": chances.tolist()}


def _endings(network: Network, game: Game) -> list[dict[str, Any]]:
    """What a search asks about, and no position can state: a roll or a draw is still due."""
    _, actions, after = States.of(game).children("sensible")
    # In the order of the actions, the moves that bring a draw follow the far commoner `end`.
    return [
        {"position": game.to_dict(), "move": str(Move.parse(actions[row]))}
        | _judged(network, packed(after[row]))
        for row in after.is_chance.nonzero()[0][-1:]
    ]


def describe_network(weights: Weights, games: Sequence[Game]) -> dict[str, Any]:
    """The vectors file of a policy or a value network, by Cubist's own kernels."""
    network, is_policy = weights.network(), weights.kind == "policy"
    document: dict[str, Any] = {
        "format": FORMAT,
        "kind": weights.kind,
        "about": f"{_ABOUT[weights.kind]} {_ABOUT_ANY}",
        "fields": (MOVE if is_policy else SEAT_FIELDS[network.layers[0, 1]]).described(),
        "deck": games[0].deck.to_dict(),
        "vectors": [],
        "endings": [],
        "finished": [],
    }
    for game in games:
        entry: dict[str, Any] = {"position": game.to_dict(), "covers": _situations(game)}
        if game.is_over:
            shares = States.of(game).shares[0].tolist()
            document["finished"].append(entry | {"scores": game.scores, "shares": shares})
        elif is_policy:
            features = States.of(game).move_features()[2]
            entry["moves"] = list(map(str, game.legal_moves("sensible")))
            entry["features"] = features.tolist()
            entry["output"] = score_moves(network, features).tolist()
            document["vectors"].append(entry)
        else:
            document["vectors"].append(entry | _judged(network, packed(game)))
            document["endings"] += _endings(network, game)
    return document


def sample_games() -> Iterator[Game]:
    """Common positions and one of each rare kind: the same every time, of the standard deck."""
    for players in (2, 3, 4):
        yield from _spread(players, Rules(), 8)
    for players in (2, 3, 4):
        seen: set[str] = set()
        for game in [*rare_positions(players, Conditions()).values(), *_closing(players)]:
            if new := set(_situations(game)) - seen:
                seen |= new
                yield game
    for rules in (Rules(neighbours="any"), Rules(mirrors=True)):
        yield from _spread(3, rules, 4)


def _spread(players: int, rules: Rules, parts: int) -> list[Game]:
    """From all through a real game."""
    played = play_games([built_in("greedy")] * players, [players], rules=rules)
    games = list(played.record(0).games())[:-1]
    return games[:: len(games) // parts]


def _closing(players: int) -> Iterator[Game]:
    played = play_games([built_in("greedy")] * players, range(GAMES))
    for row in range(GAMES):
        yield from list(played.record(row).games())[-LAST_MOVES:]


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
        check_replaceable(place.with_suffix(".vectors.json"), FORMAT)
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
