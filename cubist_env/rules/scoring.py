"""The seats: their order, who leads and who wins.

A reward is the change in a seat's standing, and standings sum to zero.
"""

from ..kernels.bits import count, has, only
from ..kernels.jit import kernel, small_kernel
from .state import DICE, State

# What a point of lead is worth, beside 1 for a win.
POINT_REWARD = {"win": 0.0, "score": 0.05}


@small_kernel
def seat_after(state: State, seat: int, distance: int) -> int:
    later = seat + distance
    return later - state.players if later >= state.players else later


@small_kernel
def lead_of(state: State, seat: int) -> int:
    best = 0
    for other in range(state.players):
        best = max(best, state.seats[other].points if other != seat else 0)
    return state.seats[seat].points - best


@kernel
def share_without(state: State, seat: int, excluded: int) -> float:
    """A seat's share if the game were decided now, and a set of seats could not win.

    The most points win and, among those, the most museum dice. Seats that still tie share it.
    """
    best, leaders = -1, 0
    for other in range(state.players):
        rank = state.seats[other].points * (DICE + 1) + state.seats[other].museum_dice
        if not has(excluded, other) and rank >= best:
            leaders = only(other) | (leaders if rank == best else 0)
            best = rank
    return has(leaders, seat) / max(count(leaders), 1)


@small_kernel
def share_of_win(state: State, seat: int) -> float:
    return share_without(state, seat, 0)


@kernel
def standing(state: State, seat: int, per_point: float) -> float:
    points = 0
    for other in range(state.players):
        points += state.seats[other].points
    worth = per_point * (state.players * state.seats[seat].points - points)
    if state.over:
        worth += state.players * share_of_win(state, seat) - 1
    return worth / (state.players - 1)


def forfeit_payoff(players: int, seat: int) -> list[float]:
    """The seat that forfeits loses, and the others share the win."""
    return [-1.0 if other == seat else 1 / (players - 1) for other in range(players)]
