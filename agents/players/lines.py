"""Lines of moves: what a kernel needs to plan them, and how they are handed out one at a time."""

from collections.abc import Sequence
from itertools import chain
from math import log
from typing import Any, NamedTuple, Protocol, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from cubist_env import BatchEnv, CubistError, Game, Move, States
from cubist_env.envs.stepping import Lines
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.bits import below, mix
from cubist_env.kernels.jit import entry, kernel, small_kernel
from cubist_env.kernels.memory import copy, view
from cubist_env.kernels.structs import Bytes, Floats, Ints
from cubist_env.packed import Packed, packed
from cubist_env.rules.actions import FIRST, WORDS, MoveSet, is_offered, offer
from cubist_env.rules.legal import may_end, offer_moves
from cubist_env.rules.moves import make_move
from cubist_env.rules.state import NONE, POSITION_START, SEATS, Cards, State

from .agent import HasLines, first_line_seeds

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
        return cls(lines, lengths, best, chosen, np.empty((games, State.size), np.uint8))


def as_lines(listed: Sequence[Sequence[SupportsIndex]]) -> tuple[Lines, Ints]:
    lengths = np.array(list(map(len, listed)), np.int64)
    if len(listed) == 1 and lengths[0]:  # as in each step of one game, which the mask would slow
        return np.array([[*map(int, listed[0])]], np.int16), lengths
    lines = np.zeros((len(listed), lengths.max(initial=1)), np.int16)
    lines[np.arange(lines.shape[1]) < lengths[:, None]] = [*map(int, chain(*listed))]
    return lines, lengths


def joined_lines(
    lines: Lines, lengths: Ints, rows: Ints, more: Lines, more_lengths: Ints
) -> tuple[Lines, Ints]:
    """With further moves after the lines of some rows. A length of NONE stays so."""
    lines, lengths = np.pad(lines, ((0, 0), (0, more.shape[1]))), lengths.copy()
    lines[rows[:, None], lengths[rows, None] + np.arange(more.shape[1])] = more
    lengths[rows] = np.where(more_lengths == NONE, NONE, lengths[rows] + more_lengths)
    return lines, lengths


def after_lines(states: States, lines: Lines, lengths: Ints) -> States:
    """Each row after its line, and before the luck that this brings."""
    for step in range(lengths.max(initial=0)):
        states = states.apply(np.where(lengths > step, lines[:, step], NONE))
    return states


def rounds_of(source: Packed, games: Ints) -> Ints:
    """Counted from 1."""
    return np.asarray(source.fields["turn"][games] // source.fields["players"][games] + 1)


@kernel
def offer_choices(
    state: State, cards: Cards, sensible: bool, denied: MoveSet, moves: MoveSet
) -> None:
    """The moves that an agent chooses among. A denial gives way if it would leave none."""
    offer_moves(state, cards, sensible, moves)
    if may_end(state, cards) and not state.over:
        # Whoever may not store dice must be able to end the turn without them.
        offer(moves, FIRST.end, is_offered(denied, FIRST.end + 1))
    left = 0
    for index in range(WORDS):
        left |= moves.words[index] & ~denied.words[index]
    for index in range(WORDS if left else 0):
        moves.words[index] &= ~denied.words[index]


@small_kernel
def gumbel(seed: int, number: int) -> float:
    return -log(-log((below(mix(seed, -1 - number), 1 << 16) + 0.5) / (1 << 16)))


class _Queue(Protocol):
    """What a search has still to try."""

    @property
    def frontier(self) -> NDArray[Any]:
        """A heap, with the item of the highest priority first."""

    def priority(self, item: int) -> float: ...


@small_kernel
def push(queue: _Queue, waiting: int, item: int) -> None:
    heap, place, priority = queue.frontier, waiting, queue.priority(item)
    while place and queue.priority(heap[place - 1 >> 1]) < priority:
        heap[place] = heap[place - 1 >> 1]
        place = place - 1 >> 1
    heap[place] = item


@small_kernel
def pop(queue: _Queue, waiting: int) -> int:
    heap, last = queue.frontier, waiting - 1
    best, place, child, priority = heap[0], 0, 1, queue.priority(heap[last])
    while child < last:
        child += child + 1 < last and queue.priority(heap[child + 1]) > queue.priority(heap[child])
        if queue.priority(heap[child]) <= priority:
            break
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    heap[place] = heap[last]
    return best


@entry
def foresee(states: Bytes, decks: Bytes, actions: Ints, expected: Bytes) -> None:
    """Write each game as its action will leave it, before any luck."""
    for row in range(len(actions)):
        copy(expected[row], states[row])
        state = view(expected[row], State)
        make_move(state, view(decks[state.deck], Cards), actions[row])


class Follower:
    """It goes on with the last lines wherever the games have followed them. One thread uses it."""

    def __init__(self, player: HasLines, seed: int) -> None:
        self._player, self._seed = player, seed
        self._rows = np.arange(0)

    def act(self, game: Game | BatchEnv) -> Any:
        if not isinstance(game, Game | BatchEnv):
            kind = type(game).__name__
            raise CubistError(f"act takes a Game or a BatchEnv, not a {kind}; act_batch a States")
        actions = self._next_actions(packed(game))
        move: Move | Ints = MOVES[actions[0]] if isinstance(game, Game) else actions
        return move

    def _begin(self, source: Packed) -> None:
        self._rows, self._variants = source.rows, source.variants.listed
        self._seeds = first_line_seeds(self._seed, self._rows)
        self._expected = np.zeros_like(source.states)  # what each next move is meant for
        self._lines = np.zeros((len(self._rows), LINE), np.int16)
        self._lengths, self._played = np.zeros((2, len(self._rows)), np.int64)

    def _next_actions(self, source: Packed) -> Ints:
        if len(self._rows) != len(source.states):
            self._begin(source)
        stale = (source.states != self._expected)[:, POSITION_START:].any(axis=1)
        stale |= (self._played >= self._lengths) | (self._variants != source.variants.listed)
        if len(games := stale.nonzero()[0]):
            lines, lengths = self._player.lines(source, games, self._seeds[games])
            if not lengths.all():
                raise CubistError("there is no move to make: the game is over")
            self._lines[games, : lines.shape[1]] = lines
            self._lengths[games], self._played[games] = lengths, 0
            self._seeds[games] += 1
        actions = self._lines[self._rows, self._played].astype(np.int64)
        self._played += 1
        self._variants = source.variants.listed
        foresee(source.states, source.variants.cards, actions, self._expected)
        return actions
