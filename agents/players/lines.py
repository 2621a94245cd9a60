"""What every built-in agent plans with: its kernel's arguments, and the moves to choose among."""

from typing import NamedTuple

import numpy as np

from cubist_env.envs.stepping import Lines
from cubist_env.kernels.jit import entry, kernel
from cubist_env.kernels.memory import copy, view
from cubist_env.kernels.structs import Bytes, Floats, Ints
from cubist_env.rules.actions import FIRST_END, WORDS, MoveSet, is_offered, offer
from cubist_env.rules.legal import may_end, offer_moves
from cubist_env.rules.moves import make_move
from cubist_env.rules.state import CARDS, SEATS, STATE, Cards, State

LINE = 32  # a longer turn is planned in parts


class Request(NamedTuple):
    """What a planning kernel is given. The last four have a row for each game to plan."""

    states: Bytes
    decks: Bytes
    denied: Bytes  # a set of moves
    games: Ints
    line_seeds: Ints  # seeds for the agent's own dice
    lines: Lines
    lengths: Ints

    def part(self, first: int, stop: int) -> "Request":
        rows = slice(first, stop)
        games, line_seeds = self.games[rows], self.line_seeds[rows]
        return Request(*self[:3], games, line_seeds, self.lines[rows], self.lengths[rows])


class Found(NamedTuple):
    """What a search with a value network found, with a row for each game."""

    lines: Lines
    lengths: Ints
    best: Floats  # each seat's chance after the best ending
    chosen: Floats  # and after the one that the line leads to
    endings: Bytes  # that position

    @classmethod
    def blank(cls, games: int) -> "Found":
        lines, lengths = np.zeros((games, LINE), np.int16), np.zeros(games, np.int64)
        best, chosen = np.zeros((2, games, SEATS))
        return cls(lines, lengths, best, chosen, np.empty((games, STATE.itemsize), np.uint8))


@kernel
def offer_choices(
    state: State, cards: Cards, sensible: bool, denied: MoveSet, moves: MoveSet
) -> None:
    """The moves that an agent chooses among. A denial gives way if it would leave none."""
    offer_moves(state, cards, sensible, moves)
    if may_end(state, cards) and not state.over:
        # Whoever may not store dice must be able to end the turn without them.
        offer(moves, FIRST_END, is_offered(denied, FIRST_END + 1))
    left = 0
    for index in range(WORDS):
        left |= moves.words[index] & ~denied.words[index]
    for index in range(WORDS if left else 0):
        moves.words[index] &= ~denied.words[index]


@entry
def foresee(states: Bytes, decks: Bytes, actions: Ints, expected: Bytes) -> None:
    """Write each game as its action will leave it, before any luck."""
    for row in range(len(actions)):
        copy(expected[row], states[row])
        state = view(expected[row], STATE)
        make_move(state, view(decks[state.deck], CARDS), actions[row])
