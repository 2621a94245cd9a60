"""The calls from Python that deal and show games. `games` lists rows of `states`."""

from ..kernels.bits import mix, shift_down
from ..kernels.jit import entry, kernel, small_kernel
from ..kernels.memory import clear, scratch, view
from ..rules.actions import MOVE_SET, MoveSet
from ..rules.chance import deal
from ..rules.legal import offer_moves
from ..rules.state import CARDS, STATE, Array, Cards, State
from .observation import observe, write_mask
from .rewards import standing


@small_kernel
def game_seed(series: int, games_so_far: int) -> int:
    """A series of games begins with the game of its own seed."""
    return shift_down(mix(series, games_so_far), 1) if games_so_far else series


@kernel
def present(
    state: State,
    cards: Cards,
    seat: int,
    sensible: bool,
    moves: MoveSet,
    observation: Array,
    mask: Array,
) -> None:
    """Write what a seat sees and may do, and leave those moves in `moves`."""
    observe(state, cards, seat, observation)
    if seat == state.current:
        offer_moves(state, cards, sensible, moves)
    else:
        clear(moves)
    write_mask(moves, mask)


@entry
def deal_games(
    states: Array, decks: Array, games: Array, series: Array, dealt: Array, rounds: int
) -> None:
    """Start the next game of each row's series. `dealt` counts its games so far."""
    for row in games:
        state = view(states[row], STATE)
        seed = game_seed(series[row], dealt[row])
        deal(state, view(decks[state.deck], CARDS), seed, rounds * state.players)
        dealt[row] += 1


@entry
def present_games(
    states: Array,
    decks: Array,
    games: Array,
    seats: Array,
    sensible: bool,
    observations: Array,
    masks: Array,
) -> None:
    moves = scratch(MOVE_SET)
    for index in range(len(games)):
        state = view(states[games[index]], STATE)
        cards = view(decks[state.deck], CARDS)
        present(state, cards, seats[index], sensible, moves, observations[index], masks[index])


@entry
def write_standings(states: Array, games: Array, per_point: float, standings: Array) -> None:
    for index in range(len(games)):
        state = view(states[games[index]], STATE)
        for seat in range(state.players):
            standings[index, seat] = standing(state, seat, per_point)
