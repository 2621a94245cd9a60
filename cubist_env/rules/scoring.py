"""Who wins."""

from ..kernels.bits import count, has, only
from ..kernels.jit import kernel, small_kernel
from .state import DICE, State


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
