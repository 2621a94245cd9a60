"""The policy network: a score for each move, from its features."""

import numpy as np

from cubist_env.engine import (
    EFFECTS,
    KINDS,
    MOVE,
    Codes,
    Floats,
    Vector,
    entry,
    kernel,
    scratch,
)

from .network import ACTIVATIONS, Network, run_to_score

# The network's input is a row with its first four numbers replaced by two one-hot codes.
KIND, EFFECT, FIRST_NUMBER = 0, 3, 4
KIND_CODES, EFFECT_CODES = len(KINDS), len(EFFECTS) + 1
CODES = KIND_CODES + EFFECT_CODES
INPUTS = CODES + MOVE.size - FIRST_NUMBER


@kernel
def score_move(network: Network, row: Vector[int]) -> float:
    numbers = scratch(ACTIVATIONS).values
    for code in range(CODES):
        numbers[code] = 0
    numbers[row[KIND] - 1] = numbers[KIND_CODES + row[EFFECT]] = 1
    for place in range(CODES, INPUTS):
        numbers[place] = row[place - CODES + FIRST_NUMBER]
    return run_to_score(network, 0, numbers)


@entry
def _score_rows(network: Network, rows: Codes, scores: Floats) -> None:
    for index in range(len(rows)):
        scores[index] = score_move(network, rows[index])


def score_moves(network: Network, rows: Codes) -> Floats:
    """The score of each row in use of a position's move features."""
    _score_rows(network, rows, scores := np.empty(len(rows)))
    return scores
