"""A move scorer as an agent: it makes the sensible move whose features score highest."""

from collections.abc import Iterable

import numpy as np

from cubist_env.engine import (
    CARDS,
    MAX_MOVES,
    MOVE,
    MOVE_SET,
    STATE,
    Bytes,
    Cards,
    Matrix,
    MoveSet,
    State,
    copy,
    describe_moves,
    entry,
    field,
    kernel,
    layout,
    make_move,
    move_count,
    pop_move,
    recipe_cache,
    scratch,
    view,
)

from ..networks.network import Network
from ..networks.policy import score_move
from ..search.lines import LINE, Request, ends_line, offer_choices
from .builtin import Builtin


class _MoveRows:
    rows: Matrix[int] = field("i1", MAX_MOVES, MOVE.size)


_MOVE, _MOVE_ROWS = MOVE.record, layout(_MoveRows)


@kernel
def _best_move(state: State, cards: Cards, moves: MoveSet, network: Network, recipes: Bytes) -> int:
    if move_count(moves) == 1:
        return pop_move(moves)
    rows = scratch(_MOVE_ROWS).rows
    best, best_score = 0, -np.inf
    for index in range(describe_moves(state, cards, moves, recipes, rows)):
        score = score_move(network, rows[index])
        if score > best_score:
            best, best_score = index, score
    chosen = view(rows[best], _MOVE)
    return chosen.action[0] + 128 * chosen.action[1]


@entry
def _plan(request: Request, network: Network, recipes: Bytes) -> None:
    state, moves = scratch(STATE), scratch(MOVE_SET)
    denied = view(request.denied, MOVE_SET)
    for index in range(len(request.games)):
        copy(state, request.states[request.games[index]])
        cards = view(request.decks[state.deck], CARDS)
        for step in range(LINE):
            offer_choices(state, cards, True, denied, moves)
            if move_count(moves) == 0:
                break
            action = _best_move(state, cards, moves, network, recipes)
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
