"""The kernels that step envs."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..encoding.observation import observe, write_mask
from ..kernels.bits import mix
from ..kernels.jit import entry, kernel, small_kernel
from ..kernels.memory import copy, prefetch, scratch, view
from ..kernels.structs import Bytes, Codes, Flags, Floats32, Ints
from ..packed import game_seed
from ..rules.actions import ACTIONS, MoveSet, any_move, is_offered, move_count
from ..rules.legal import is_legal, offer_moves
from ..rules.moves import make_move
from ..rules.scoring import standing
from ..rules.state import BYTES_USED, Cards, State
from ..rules.transitions import deal, ends_line, play

# What `step_game` adds to the number of the next mover.
SCORED, OVER, CUT_OFF = 4, 8, 16
REFUSED = -1


Lines: TypeAlias = NDArray[np.int16]  # a row of actions for each game
Arrays: TypeAlias = tuple[Bytes, Bytes, Ints, Ints, Bytes, Bytes]
Outputs: TypeAlias = tuple[Codes, Codes, Ints, Floats32, Flags, Flags]


@kernel
def _present(
    state: State, cards: Cards, sensible: bool, moves: MoveSet, observation: Codes, mask: Codes
) -> None:
    """Write what the mover sees and may do, and leave those moves in `moves`."""
    observe(state, cards, state.current, observation)
    offer_moves(state, cards, sensible, moves)
    write_mask(moves, mask)


@small_kernel
def _has_stopped(state: State) -> bool:
    return state.over != 0 or state.turn >= state.last_turn


@small_kernel
def _stop_if_stuck(state: State, moves: MoveSet) -> None:
    """A puzzle can leave a player with no dice to recover. No dealt game can."""
    if not state.rolled and move_count(moves) == 0:
        state.last_turn = state.turn


@entry
def step_game(
    states: Bytes, decks: Bytes, action: int, sensible: bool, observation: Codes, mask: Codes
) -> int:
    """Play a move in one game, and present it to the next mover."""
    state, cards, moves = view(states, State), view(decks, Cards), scratch(MoveSet)
    if not is_legal(state, cards, action):
        return REFUSED
    mover = state.seats[state.current]
    points = mover.points
    play(state, cards, action)
    _present(state, cards, sensible, moves, observation, mask)
    _stop_if_stuck(state, moves)
    ending = OVER if state.over else CUT_OFF * _has_stopped(state)
    return state.current + SCORED * (mover.points != points) + ending


@entry
def find_illegal(states: Bytes, decks: Bytes, offered: Bytes, actions: Ints, illegal: Flags) -> int:
    """Mark and count the illegal actions. `offered` holds moves that are known to be legal."""
    number = 0
    for row in range(len(actions)):
        action = actions[row]
        illegal[row] = False
        if not (0 <= action < ACTIONS and is_offered(view(offered[row], MoveSet), action)):
            state = view(states[row], State)
            illegal[row] = not is_legal(state, view(decks[state.deck], Cards), action)
            number += illegal[row]
    return number


@kernel
def _pay(state: State, mover: int, gained: int, per_point: float, rewards: Floats32) -> None:
    """Each seat's reward for a move that gained points or ended the game."""
    over, player = state.over, state.seats[mover]
    for seat in range(state.players):
        after = standing(state, seat, per_point)
        state.over, player.points = False, player.points - gained
        rewards[seat] = after - standing(state, seat, per_point)
        state.over, player.points = over, player.points + gained


@entry
def step_batch(
    tables: Arrays,
    options: tuple[bool, float, int],
    actions: Ints,
    illegal: Flags,
    step: Outputs,
    first: int,
    stop: int,
) -> None:
    """Play a move in each of a run of rows, deal anew where a game stops, and present them all."""
    states, decks, series, dealt, offered, finished = tables
    sensible, per_point, rounds = options
    observations, masks, movers, rewards, terminated, truncated = step
    for row in range(first, stop):
        state, moves = view(states[row], State), view(offered[row], MoveSet)
        coming = min(row + 2, stop - 1)
        prefetch(states[coming], BYTES_USED[state.players])
        cards = view(decks[state.deck], Cards)
        if not illegal[row]:
            mover = state.current
            points = state.seats[mover].points
            play(state, cards, actions[row])
            if state.seats[mover].points != points or state.over:
                _pay(state, mover, state.seats[mover].points - points, per_point, rewards[row])
        prefetch(observations[coming], len(observations[coming]))
        prefetch(masks[coming], ACTIONS)
        _present(state, cards, sensible, moves, observations[row], masks[row])
        _stop_if_stuck(state, moves)
        if illegal[row] or _has_stopped(state):
            terminated[row] = illegal[row] or state.over != 0
            truncated[row] = not terminated[row]
            copy(finished[row], state)
            deal(state, cards, game_seed(series[row], dealt[row]), rounds * state.players)
            dealt[row] += 1
            _present(state, cards, sensible, moves, observations[row], masks[row])
        movers[row] = state.current


@entry
def play_at_random(
    tables: Arrays, options: tuple[bool, float, int], count: int, first: int, stop: int
) -> None:
    """Make so many uniformly chosen moves in each of a run of rows, dealing anew as needed."""
    states, decks, series, dealt, _, finished = tables
    sensible, _, rounds = options
    moves = scratch(MoveSet)
    for row in range(first, stop):
        state = view(states[row], State)
        cards, seed = view(decks[state.deck], Cards), mix(mix(state.seed, -1), state.turn)
        for move in range(count):
            offer_moves(state, cards, sensible, moves)
            stuck = move_count(moves) == 0
            if not stuck:
                play(state, cards, any_move(moves, mix(seed, move)))
            if stuck or _has_stopped(state):
                copy(finished[row], state)
                deal(state, cards, game_seed(series[row], dealt[row]), rounds * state.players)
                dealt[row] += 1


@entry
def follow_lines(states: Bytes, decks: Bytes, games: Ints, lines: Lines, lengths: Ints) -> None:
    """Play each game's line of legal moves. A game that is stuck, or has no line, stops."""
    moves = scratch(MoveSet)
    for index in range(len(games)):
        state = view(states[games[index]], State)
        cards = view(decks[state.deck], Cards)
        for move in range(lengths[index]):
            play(state, cards, lines[index, move])
        if lengths[index] == 0:
            state.last_turn = state.turn
        elif not state.rolled:
            offer_moves(state, cards, False, moves)
            _stop_if_stuck(state, moves)


@entry
def check_lines(states: Bytes, decks: Bytes, games: Ints, lines: Lines, lengths: Ints) -> None:
    """Shorten each length to the moves that can be played, and leave the games as they are."""
    state = scratch(State)
    for index in range(len(games)):
        copy(state, states[games[index]])
        cards, sound = view(decks[state.deck], Cards), 0
        while sound < lengths[index] and is_legal(state, cards, lines[index, sound]):
            make_move(state, cards, lines[index, sound])
            sound += 1
            if ends_line(state, lines[index, sound - 1]):
                break
        lengths[index] = sound
