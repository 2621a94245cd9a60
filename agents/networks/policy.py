"""The policy network: a score for each move, from its features."""

import numpy as np

from cubist_env.encoding.move_features import MAX_MOVES, MOVE
from cubist_env.kernels.bits import mix
from cubist_env.kernels.jit import entry, kernel
from cubist_env.kernels.memory import scratch, view, word
from cubist_env.kernels.structs import Codes, Floats, Matrix, Struct, Vector, field
from cubist_env.rules.actions import KINDS
from cubist_env.rules.state import EFFECTS

from .network import Activations, Network, run_to_score

# The network's input is a row with its first four numbers replaced by two one-hot codes.
KIND, EFFECT, FIRST_NUMBER = 0, 3, 4
KIND_CODES, EFFECT_CODES = len(KINDS), len(EFFECTS) + 1
CODES = KIND_CODES + EFFECT_CODES
INPUTS = CODES + MOVE.size - FIRST_NUMBER
_MOVE, _WORDS, _ACTION_BYTES = MOVE.record, MOVE.size // 8, 0xFFFF00


class MoveRows(Struct):
    """The moves of one position."""

    rows: Matrix[int] = field("i1", MAX_MOVES, MOVE.size)
    actions: Vector[int] = field("i8", MAX_MOVES)
    scores: Vector[float] = field("f8", MAX_MOVES)
    keys: Vector[int] = field("i8", MAX_MOVES)


@kernel
def score_move(network: Network, row: Vector[int]) -> float:
    numbers = scratch(Activations).values
    for code in range(CODES):
        numbers[code] = 0
    numbers[row[KIND] - 1] = numbers[KIND_CODES + row[EFFECT]] = 1
    for place in range(CODES, INPUTS):
        numbers[place] = row[place - CODES + FIRST_NUMBER]
    return run_to_score(network, 0, numbers)


@kernel
def score_position(network: Network, moves: MoveRows, number: int) -> None:
    """Score the described moves of one position. Many differ only in their action."""
    for move in range(number):
        row = moves.rows[move]
        moves.actions[move] = view(row, _MOVE).action[0] + 128 * view(row, _MOVE).action[1]
        key = word(row, 0) & ~_ACTION_BYTES
        for index in range(1, _WORDS):
            key ^= mix(word(row, index), index)
        moves.keys[move], twin = key, 0
        while moves.keys[twin] != key:
            twin += 1
        moves.scores[move] = score_move(network, row) if twin == move else moves.scores[twin]


@entry
def _score_rows(network: Network, rows: Codes, scores: Floats) -> None:
    for index in range(len(rows)):
        scores[index] = score_move(network, rows[index])


def score_moves(network: Network, rows: Codes) -> Floats:
    """The score of each row in use of a position's move features."""
    _score_rows(network, rows, scores := np.empty(len(rows)))
    return scores
