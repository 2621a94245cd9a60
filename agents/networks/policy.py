"""A move scorer as an agent: it makes the sensible move whose features score highest."""

from collections.abc import Iterable

import numpy as np

from cubist_env.engine import (
    CARDS,
    EFFECTS,
    KINDS,
    MAX_MOVES,
    MOVE,
    MOVE_SET,
    STATE,
    Array,
    Cards,
    State,
    copy,
    describe_moves,
    entry,
    kernel,
    make_move,
    move_count,
    pop_move,
    recipe_cache,
    scratch,
    untyped_layout,
    view,
)

from ..players.builtin import Builtin
from ..search.lines import LINE, Request, ends_line, offer_choices
from .network import NUMBERS, Network, run_to_score

# The network's input is a row with its first four numbers replaced by two one-hot codes.
KIND, EFFECT, FIRST_NUMBER = 0, 3, 4
KIND_CODES, EFFECT_CODES = len(KINDS), len(EFFECTS) + 1
CODES = KIND_CODES + EFFECT_CODES
INPUTS = CODES + MOVE.size - FIRST_NUMBER

_MOVE = MOVE.record
_ROWS = untyped_layout(rows=("i1", MAX_MOVES, MOVE.size))


@kernel
def _score(network: Network, row: Array) -> float:
    numbers = scratch(NUMBERS).values
    for code in range(CODES):
        numbers[code] = 0
    numbers[row[KIND] - 1] = numbers[KIND_CODES + row[EFFECT]] = 1
    for place in range(CODES, INPUTS):
        numbers[place] = row[place - CODES + FIRST_NUMBER]
    return run_to_score(network, 0, numbers)


@entry
def _score_rows(network: Network, rows: Array, scores: Array) -> None:
    for index in range(len(rows)):
        scores[index] = _score(network, rows[index])


def score_moves(network: Network, rows: Array) -> Array:
    """The score of each row in use of a position's move features."""
    _score_rows(network, rows, scores := np.empty(len(rows)))
    return scores


@kernel
def _best_move(state: State, cards: Cards, moves: Array, network: Network, book: Array) -> int:
    if move_count(moves) == 1:
        return pop_move(moves)
    rows = scratch(_ROWS).rows
    best, best_score = 0, -np.inf
    for index in range(describe_moves(state, cards, moves, book, rows)):
        score = _score(network, rows[index])
        if score > best_score:
            best, best_score = index, score
    chosen = view(rows[best], _MOVE)
    return chosen.action[0] + 128 * chosen.action[1]


@entry
def _plan(request: Request, network: Network, book: Array) -> None:
    state, moves = scratch(STATE), scratch(MOVE_SET)
    for index in range(len(request.games)):
        copy(state, request.states[request.games[index]])
        cards = view(request.decks[state.deck], CARDS)
        for step in range(LINE):
            offer_choices(state, cards, True, request.denied, moves)
            if move_count(moves) == 0:
                break
            action = _best_move(state, cards, moves, network, book)
            request.lines[index, step], request.lengths[index] = action, step + 1
            make_move(state, cards, action)
            if ends_line(state, action):
                break


class Policy(Builtin):
    def __init__(self, name: str, seed: int | None, deny: Iterable[str], network: Network) -> None:
        super().__init__(name, seed, deny)
        self._network = network

    def _fill(self, request: Request) -> None:
        _plan(request, self._network, recipe_cache())
