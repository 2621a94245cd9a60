"""A move scorer as an agent: it makes the sensible move whose features score highest."""

from collections.abc import Iterable
from math import exp

import numpy as np

from cubist_env import States
from cubist_env.engine import (
    ACTIONS,
    CARDS,
    MAX_MOVES,
    MOVE,
    MOVE_SET,
    NOTHING,
    STATE,
    Bytes,
    Cards,
    Floats32,
    Matrix,
    MoveSet,
    State,
    Vector,
    chance_due,
    copy,
    describe_moves,
    ends_line,
    entry,
    field,
    kernel,
    layout,
    make_move,
    move_count,
    packed,
    pop_move,
    recipe_cache,
    scratch,
    small_kernel,
    view,
)

from ..networks.network import Network
from ..networks.policy import score_move
from ..search.lines import LINE, Request, offer_choices
from .builtin import Builtin, as_states


class _MoveRows:
    rows: Matrix[int] = field("i1", MAX_MOVES, MOVE.size)
    scores: Vector[float] = field("f8", MAX_MOVES)


_MOVE, _MOVE_ROWS = MOVE.record, layout(_MoveRows)


@small_kernel
def _action(row: Vector[int]) -> int:
    move = view(row, _MOVE)
    return move.action[0] + 128 * move.action[1]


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
    return _action(rows[best])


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


@entry
def _write_priors(
    states: Bytes, decks: Bytes, denied: Bytes, network: Network, recipes: Bytes, priors: Floats32
) -> None:
    """The softmax of each row's scores. `priors` starts as zeros."""
    moves, described = scratch(MOVE_SET), scratch(_MOVE_ROWS)
    rows, scores = described.rows, described.scores
    for index in range(len(states)):
        state = view(states[index], STATE)
        if state.over or chance_due(state) != NOTHING:
            continue
        cards, highest, total = view(decks[state.deck], CARDS), -np.inf, 0.0
        offer_choices(state, cards, True, view(denied, MOVE_SET), moves)
        number = describe_moves(state, cards, moves, recipes, rows)
        for move in range(number):
            scores[move] = score_move(network, rows[move])
            highest = max(highest, scores[move])
        for move in range(number):
            scores[move] = exp(scores[move] - highest)
            total += scores[move]
        for move in range(number):
            priors[index, _action(rows[move])] = scores[move] / total


class Policy(Builtin):
    """An agent that plays by a policy network, with no search."""

    def __init__(self, name: str, seed: int | None, deny: Iterable[str], network: Network) -> None:
        super().__init__(name, seed, deny)
        self._network = network

    def _fill(self, request: Request) -> None:
        _plan(request, self._network, recipe_cache())

    def priors(self, states: States) -> Floats32:
        """Give the policy's probability for each action. The agent itself plays the likeliest.

        Args:
            states: The positions.

        Returns:
            An array (rows, 672). It is zero outside the sensible mask and on the moves that the
            agent is denied, except that one denied the storeroom may always `end` with no dice
            stored. A row sums to 1, or is all zeros where chance is due or the game is over.

        Raises:
            CubistError: If `states` is not a `States`.
        """
        source, priors = packed(as_states(states)), np.zeros((len(states), ACTIONS), np.float32)
        decks = source.variants.cards
        _write_priors(source.states, decks, self._denied, self._network, recipe_cache(), priors)
        return priors
