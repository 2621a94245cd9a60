"""The policy network: a score for each move, from its features."""

import numpy as np

from cubist_env.encoding.move_features import MAX_MOVES, MOVE
from cubist_env.kernels.bits import mix
from cubist_env.kernels.jit import entry, kernel
from cubist_env.kernels.memory import clear, copy, scratch, view, word
from cubist_env.kernels.structs import Codes, Floats, Ints, Matrix, Struct, Vector, field
from cubist_env.rules.actions import KINDS
from cubist_env.rules.state import EFFECTS

from .network import Activations, Network, first_layer, reset, run_to_score
from .quantised import SPAN, Accumulator

# The network's input is a row with its first four numbers replaced by two one-hot codes.
KIND, EFFECT, FIRST_NUMBER = 0, 3, 4
KIND_CODES, EFFECT_CODES = len(KINDS), len(EFFECTS) + 1
CODES = KIND_CODES + EFFECT_CODES
INPUTS = CODES + MOVE.size - FIRST_NUMBER
_MOVE, _WORDS, _ACTION_BYTES = MOVE.record, MOVE.size // 8, 0xFFFF00
BOUNDS = np.append(np.ones(CODES, np.int8), MOVE.high[FIRST_NUMBER:])
_NUMBERS = INPUTS - CODES
_CACHE_SLOTS = 2048
_MULTIPLIERS = np.random.default_rng(0).integers(1 << 63, size=1 + MOVE.size // 4) | 1


class _Numbers(Struct):
    values: Vector[int] = field("i1", _NUMBERS)


class _Inputs(Struct):
    values: Vector[int] = field("i1", SPAN)


class MoveRows(Struct):
    """The moves of one position, and what scoring keeps from one position to the next."""

    kept: Accumulator = field(Accumulator)
    rows: Matrix[int] = field("i1", MAX_MOVES, MOVE.size)
    actions: Vector[int] = field("i8", MAX_MOVES)
    scores: Vector[float] = field("f8", MAX_MOVES)
    known_keys: Vector[int] = field("i8", _CACHE_SLOTS)
    known_scores: Vector[float] = field("f8", _CACHE_SLOTS)


@kernel
def start_scoring(network: Network, moves: MoveRows) -> None:
    clear(moves.known_keys)
    reset(network, moves.kept)


@kernel
def _score_move(network: Network, row: Vector[int], kept: Accumulator) -> float:
    inputs, numbers = scratch(_Inputs).values, scratch(Activations).values
    clear(inputs)
    inputs[row[KIND] - 1] = inputs[KIND_CODES + row[EFFECT]] = 1
    copy(view(inputs[CODES:], _Numbers), row[FIRST_NUMBER:])
    first_layer(network, inputs, kept, numbers)
    return run_to_score(network, 1, numbers)


@kernel
def score_position(network: Network, moves: MoveRows, number: int) -> None:
    """Score the described moves of one position. In a turn, many differ only in their action."""
    for move in range(number):
        row = moves.rows[move]
        moves.actions[move] = view(row, _MOVE).action[0] + 128 * view(row, _MOVE).action[1]
        key = mix(word(row, 0) & ~_ACTION_BYTES, 0)
        for index in range(1, _WORDS):
            key ^= mix(word(row, index), index)
        slot = key & _CACHE_SLOTS - 1
        if moves.known_keys[slot] != key:
            moves.known_keys[slot] = key
            moves.known_scores[slot] = _score_move(network, row, moves.kept)
        moves.scores[move] = moves.known_scores[slot]


@entry
def _score_rows(network: Network, rows: Codes, scores: Floats) -> None:
    kept = scratch(Accumulator)
    reset(network, kept)
    for index in range(len(rows)):
        scores[index] = _score_move(network, rows[index], kept)


def score_moves(network: Network, rows: Codes) -> Floats:
    """The score of each row in use of a position's move features."""
    _score_rows(network, rows, scores := np.empty(len(rows)))
    return scores


def first_twins(rows: Codes, offsets: Ints) -> Ints:
    """For each packed row, the first of its game's rows that differ from it only in the action.

    A move scorer gives such twins one score, and as an agent it plays the first.
    """
    features = rows.copy()
    features[:, MOVE.entries("action")] = 0
    games = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
    hashes = features.view(np.int32) @ _MULTIPLIERS[1:] + games * _MULTIPLIERS[0]
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    return firsts[groups]
