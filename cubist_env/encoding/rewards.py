"""Rewards. Each is the change in a seat's standing, and standings always sum to zero."""

from ..kernels.jit import kernel
from ..rules.scoring import share_of_win
from ..rules.state import State

# What a point of lead is worth, beside 1 for a win.
POINT_REWARD = {"win": 0.0, "score": 0.05}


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
