"""The kernels that step envs."""

from ..encoding.entries import game_seed, present
from ..encoding.rewards import standing
from ..kernels.bits import mix
from ..kernels.jit import entry, kernel, small_kernel
from ..kernels.memory import copy, prefetch, scratch, view
from ..rules.actions import ACTIONS, MOVE_SET, MoveSet, any_move, is_offered, move_count
from ..rules.chance import deal, play
from ..rules.legal import offer_moves
from ..rules.scoring import share_of_win
from ..rules.state import CARDS, SEATS, STATE, Array, Cards, State, untyped_layout

# What `step_game` adds to the number of the next mover.
SCORED, OVER, CUT_OFF = 4, 8, 16
REFUSED = -1

_STANDINGS = untyped_layout(seats=("f8", SEATS))
_HEADER = untyped_layout(bytes=("u1", STATE.fields["seats"][1]))  # type: ignore[index]


@kernel
def _is_legal(state: State, cards: Cards, action: int) -> bool:
    if not 0 <= action < ACTIONS:
        return False
    moves = scratch(MOVE_SET)
    offer_moves(state, cards, False, moves)
    return is_offered(moves, action)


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
    states: Array, decks: Array, action: int, sensible: bool, observation: Array, mask: Array
) -> int:
    """Play a move in one game, and present it to the next mover."""
    state, cards, moves = view(states, STATE), view(decks, CARDS), scratch(MOVE_SET)
    if not _is_legal(state, cards, action):
        return REFUSED
    mover = state.seats[state.current]
    points = mover.points
    play(state, cards, action)
    present(state, cards, state.current, sensible, moves, observation, mask)
    _stop_if_stuck(state, moves)
    ending = OVER if state.over else CUT_OFF * _has_stopped(state)
    return state.current + SCORED * (mover.points != points) + ending


@entry
def find_illegal(
    states: Array, decks: Array, offered: Array, actions: Array, illegal: Array
) -> int:
    """Mark and count the illegal actions. `offered` holds moves that are known to be legal."""
    number = 0
    for row in range(len(actions)):
        action = actions[row]
        illegal[row] = False
        if not (0 <= action < ACTIONS and is_offered(view(offered[row], MOVE_SET), action)):
            state = view(states[row], STATE)
            illegal[row] = not _is_legal(state, view(decks[state.deck], CARDS), action)
            number += illegal[row]
    return number


@kernel
def _pay(state: State, mover: int, gained: int, per_point: float, rewards: Array) -> None:
    """Each seat's reward for a move that gained points or ended the game."""
    after = scratch(_STANDINGS).seats
    over, player = state.over, state.seats[mover]
    for seat in range(state.players):
        after[seat] = standing(state, seat, per_point)
    state.over, player.points = False, player.points - gained
    for seat in range(state.players):
        rewards[seat] = after[seat] - standing(state, seat, per_point)
    state.over, player.points = over, player.points + gained


@entry
def step_batch(
    tables: tuple[Array, ...],
    options: tuple[bool, float, int],
    actions: Array,
    illegal: Array,
    step: tuple[Array, ...],
    first: int,
    stop: int,
) -> None:
    """Play a move in each of a run of rows, deal anew where a game stops, and present them all."""
    states, decks, series, dealt, offered, finished = tables
    sensible, per_point, rounds = options
    observations, masks, movers, rewards, terminated, truncated = step
    for row in range(first, stop):
        if row + 2 < stop:
            prefetch(view(states[row + 2], _HEADER))
            coming = view(states[row + 1], STATE)
            for seat in range(coming.players):
                prefetch(coming.seats[seat])
        state, moves = view(states[row], STATE), view(offered[row], MOVE_SET)
        cards = view(decks[state.deck], CARDS)
        if not illegal[row]:
            mover = state.current
            points = state.seats[mover].points
            play(state, cards, actions[row])
            if state.seats[mover].points != points or state.over:
                _pay(state, mover, state.seats[mover].points - points, per_point, rewards[row])
        present(state, cards, state.current, sensible, moves, observations[row], masks[row])
        _stop_if_stuck(state, moves)
        if illegal[row] or _has_stopped(state):
            terminated[row] = illegal[row] or state.over != 0
            truncated[row] = not terminated[row]
            copy(finished[row], state)
            deal(state, cards, game_seed(series[row], dealt[row]), rounds * state.players)
            dealt[row] += 1
            present(state, cards, state.current, sensible, moves, observations[row], masks[row])
        movers[row] = state.current


@entry
def play_at_random(
    tables: tuple[Array, ...], options: tuple[bool, float, int], count: int, first: int, stop: int
) -> None:
    """Make so many uniformly chosen moves in each of a run of rows, dealing anew as needed."""
    states, decks, series, dealt, _, finished = tables
    sensible, _, rounds = options
    moves = scratch(MOVE_SET)
    for row in range(first, stop):
        state = view(states[row], STATE)
        cards, seed = view(decks[state.deck], CARDS), mix(mix(state.seed, -1), state.turn)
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
def follow_lines(states: Array, decks: Array, games: Array, lines: Array, lengths: Array) -> None:
    """Play each game's line of legal moves. A game whose line is empty is stuck, and stops."""
    for index in range(len(games)):
        state = view(states[games[index]], STATE)
        for move in range(lengths[index]):
            play(state, view(decks[state.deck], CARDS), lines[index, move])
        if lengths[index] == 0:
            state.last_turn = state.turn


@entry
def write_shares(states: Array, shares: Array) -> None:
    for row in range(len(states)):
        state = view(states[row], STATE)
        for seat in range(state.players):
            shares[row, seat] = share_of_win(state, seat)
