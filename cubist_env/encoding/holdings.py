"""Small facts about a seat, which move features and the value network both read."""

from ..kernels.bits import count, only, shift_down
from ..kernels.jit import small_kernel
from ..kernels.memory import word
from ..rules.hand import EACH_BYTE, faces_in, total
from ..rules.shapes import is_live
from ..rules.state import ARTIST_SLOTS, NONE, ROOMS, Cards, State

_TOP_BITS = 0x0080808080808000  # of the bytes for the values 1 to 6


@small_kernel
def held_dice(state: State, seat: int) -> tuple[int, int, int, int]:
    """A seat's tray or storeroom: its counts as one `word`, its dice, values and middleness.

    Middle values have more room on both sides than 1 and 6.
    """
    held = state.tray if seat == state.current else state.seats[seat].storeroom
    middleness = held[2] + held[5] + 2 * (held[3] + held[4])
    return word(held, 0), total(held), count(faces_in(held)), middleness


@small_kernel
def museum_fits(state: State, seat: int) -> int:
    fitting = word(state.seats[seat].bonus, 0) & state.museum.faces * EACH_BYTE
    return count((shift_down(fitting, 1) + 0x3F * EACH_BYTE) & 0x40 * EACH_BYTE)


@small_kernel
def dead_dice(state: State, seat: int) -> int:
    dice = 0
    for index in range(ROOMS):
        room = state.seats[seat].rooms[index]
        dice += 0 if is_live(room) else room.dice
    return dice


@small_kernel
def artists_afforded(state: State, cards: Cards, seat: int, means: int) -> int:
    """The artists on which a seat could bid, with these counts of dice read as one `word`."""
    artists = 0
    for slot in range(ARTIST_SLOTS):
        artist = state.artists[slot]
        # The top bit of each byte says if there are enough of that value.
        enough = means + (128 - cards.artists[max(artist.card, 0)].cost) * EACH_BYTE
        is_open = (artist.card != NONE) & (artist.bidder != seat)
        artists += is_open & (enough & _TOP_BITS & -only(8 * artist.value) != 0)
    return artists


@small_kernel
def lead_of(state: State, seat: int) -> int:
    best = 0
    for other in range(state.players):
        best = max(best, state.seats[other].points if other != seat else 0)
    return state.seats[seat].points - best
