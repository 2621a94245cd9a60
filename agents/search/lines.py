"""Kernels that every built-in agent plans with."""

from typing import NamedTuple

from cubist_env.engine import (
    CARDS,
    END,
    FIRST_END,
    KIND_OF,
    MOVE_SET,
    NONE,
    NOTHING,
    STATE,
    WORDS,
    Array,
    Cards,
    MoveSet,
    State,
    chance_due,
    copy,
    entry,
    is_offered,
    kernel,
    make_move,
    offer,
    offer_moves,
    small_kernel,
    view,
)

LINE = 32  # a longer turn is planned in parts


class Request(NamedTuple):
    """What a planning kernel is given. The last three have a row for each of `games`."""

    states: Array
    decks: Array
    denied: Array  # a set of moves
    games: Array
    line_seeds: Array  # seeds for the agent's own dice
    lines: Array
    lengths: Array

    def part(self, first: int, stop: int) -> "Request":
        return Request(*self[:3], *(rows[first:stop] for rows in self[3:]))


@kernel
def offer_choices(
    state: State, cards: Cards, sensible: bool, denied: Array, moves: MoveSet
) -> None:
    """The moves that an agent chooses among. A denial gives way if it would leave none."""
    offer_moves(state, cards, sensible, moves)
    barred = view(denied, MOVE_SET)
    if state.rolled and state.pending == NONE and not state.over:
        # Whoever may not store dice must be able to end the turn without them.
        offer(moves, FIRST_END, is_offered(barred, FIRST_END + 1))
    left = 0
    for index in range(WORDS):
        left |= moves.words[index] & ~barred.words[index]
    for index in range(WORDS if left else 0):
        moves.words[index] &= ~barred.words[index]


@small_kernel
def ends_line(state: State, action: int) -> bool:
    """Whether a line stops at the move that has just been made."""
    return KIND_OF[action] == END or state.over != 0 or chance_due(state) != NOTHING


@entry
def foresee(states: Array, decks: Array, actions: Array, expected: Array) -> None:
    """Write each game as its action will leave it, before any luck."""
    for row in range(len(actions)):
        copy(expected[row], states[row])
        state = view(expected[row], STATE)
        make_move(state, view(decks[state.deck], CARDS), actions[row])
