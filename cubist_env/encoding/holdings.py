"""Small facts about a seat, which move features and the value network both read."""

from ..kernels.bits import count
from ..kernels.jit import kernel
from ..kernels.memory import word
from ..rules.artists import high_enough
from ..rules.hand import faces_in, faces_with, total
from ..rules.shapes import is_live
from ..rules.state import ARTIST_SLOTS, MAX_BONUS, ROOMS, Cards, State


@kernel
def held_dice(state: State, seat: int) -> tuple[int, int, int, int]:
    """A seat's tray or storeroom: its counts as one `word`, its dice, values and middleness.

    Middle values have more room on both sides than 1 and 6.
    """
    held = state.tray if seat == state.current else state.seats[seat].storeroom
    middleness = held[2] + held[5] + 2 * (held[3] + held[4])
    return word(held, 0), total(held), count(faces_in(held)), middleness


@kernel
def museum_fits(state: State, seat: int) -> int:
    dice = 0
    for die in range(MAX_BONUS):
        dice += state.seats[seat].bonus[die] & state.museum.faces != 0
    return dice


@kernel
def dead_dice(state: State, seat: int) -> int:
    dice = 0
    for index in range(ROOMS):
        room = state.seats[seat].rooms[index]
        dice += 0 if is_live(room) else room.dice
    return dice


@kernel
def artists_afforded(state: State, cards: Cards, seat: int, means: int) -> int:
    """The artists on which a seat could bid, with these counts of dice read as one `word`."""
    artists = 0
    for slot in range(ARTIST_SLOTS):
        cost = cards.artists[max(state.artists[slot].card, 0)].cost
        artists += faces_with(means, cost) & high_enough(state, seat, slot) != 0
    return artists


@kernel
def lead_of(state: State, seat: int) -> int:
    best = 0
    for other in range(state.players):
        best = max(best, state.seats[other].points if other != seat else 0)
    return state.seats[seat].points - best
