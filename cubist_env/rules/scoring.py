"""Who wins."""

from ..kernels.bits import count, has, only
from ..kernels.jit import kernel
from .state import DICE, State


@kernel
def leaders(state: State) -> int:
    """The seats with the most points and, among those, the most museum dice."""
    best, seats = -1, 0
    for seat in range(state.players):
        rank = state.seats[seat].points * (DICE + 1) + state.seats[seat].museum_dice
        if rank > best:
            best, seats = rank, 0
        if rank == best:
            seats |= only(seat)
    return seats


@kernel
def share_of_win(state: State, seat: int) -> float:
    """A seat's share if the game were decided now."""
    seats = leaders(state)
    return has(seats, seat) / count(seats)
