"""The dice that a player can spend: tray, salvage and bonus dice."""

import numpy as np

from ..kernels.bits import count, has, only, shift_down, wrapping_product
from ..kernels.jit import kernel, small_kernel
from ..kernels.memory import set_word, word
from ..kernels.structs import Vector
from .state import ALL_FACES, NONE, Cards, Player, State

_EACH_BYTE = 0x0101010101010101
_TOP_BITS = 0x0080808080808000  # of the bytes for the values 1 to 6


def face_list(faces: int) -> list[int]:
    return [value for value in range(1, 7) if faces >> value & 1]


# Bonus dice are spent fewest faces first, then by their faces compared as lists.
_SPENDING_ORDER = sorted(range(0, 128, 2), key=lambda f: (f.bit_count(), face_list(f)))
_RANK = np.zeros(128, np.int8)
_RANK[_SPENDING_ORDER] = range(64)
_SHOWN = np.array([sum(1 << 8 * value for value in face_list(faces)) for faces in range(128)])


@small_kernel
def total(counts: Vector[int]) -> int:
    """The number of dice in a tray, a storeroom or salvage."""
    return shift_down(wrapping_product(word(counts, 0), _EACH_BYTE), 56)


@small_kernel
def faces_with(packed_counts: int, least: int) -> int:
    """The values of which there are `least` or more, from counts read as one `word`."""
    enough = shift_down(packed_counts + (128 - least) * _EACH_BYTE, 7) & _EACH_BYTE
    return shift_down(wrapping_product(enough, 0x0102040810204080), 56) & ALL_FACES


@small_kernel
def faces_in(counts: Vector[int]) -> int:
    return faces_with(word(counts, 0), 1)


@kernel
def add_bonus(player: Player, faces: int) -> None:
    index = player.bonus_dice
    while index > 0 and _RANK[player.bonus[index - 1]] > _RANK[faces]:
        player.bonus[index] = player.bonus[index - 1]
        index -= 1
    player.bonus[index] = faces
    player.bonus_dice += 1
    set_word(player.showing, word(player.showing, 0) + _SHOWN[faces])


@kernel
def drop_bonus(player: Player, index: int) -> None:
    bonus, before = word(player.bonus, 0), only(8 * index) - 1
    set_word(player.showing, word(player.showing, 0) - _SHOWN[player.bonus[index]])
    set_word(player.bonus, bonus & before | bonus >> 8 & ~before)
    player.bonus_dice -= 1


@kernel
def spend_bonus(player: Player, value: int) -> None:
    """Spend the first bonus die that can show the value."""
    index = 0
    while not has(player.bonus[index], value):
        index += 1
    drop_bonus(player, index)


@small_kernel
def spend(state: State, player: Player, value: int) -> None:
    if state.tray[value]:
        state.tray[value] -= 1
    else:
        spend_bonus(player, value)


@small_kernel
def gain(state: State, player: Player, value: int) -> None:
    player.supply -= 1
    state.tray[value] += 1


@small_kernel
def _has_choice(faces: int) -> bool:
    return faces & (faces - 1) != 0


@kernel
def fixable_faces(player: Player, index: int) -> int:
    """The faces that a bonus die shares with a different die, both having several."""
    faces, shared = player.bonus[index], 0
    for other in range(player.bonus_dice):
        if player.bonus[other] != faces and _has_choice(player.bonus[other]):
            shared |= player.bonus[other]
    return faces & shared if _has_choice(faces) else 0


@small_kernel
def held_dice(state: State, seat: int) -> tuple[int, int, int, int]:
    """A seat's tray or storeroom: its counts as one `word`, its dice, values and middleness.

    Middle values have more room on both sides than 1 and 6.
    """
    held = state.tray if seat == state.current else state.seats[seat].storeroom
    middleness = shift_down(wrapping_product(word(held, 0), 0x0000010202010000), 56)
    return word(held, 0), total(held), count(faces_in(held)), middleness


@small_kernel
def museum_fits(state: State, seat: int) -> int:
    """The bonus dice that can show a value which the museum has a place for."""
    fitting = word(state.seats[seat].bonus, 0) & state.museum.faces * _EACH_BYTE
    return count((shift_down(fitting, 1) + 0x3F * _EACH_BYTE) & 0x40 * _EACH_BYTE)


@small_kernel
def artist_price(state: State, cards: Cards, seat: int, slot: int) -> int:
    """A `word` whose bytes reach 128 where enough dice are added for a seat to bid that value."""
    artist = state.artists[slot]
    price = (128 - cards.artists[max(artist.card, 0)].cost) * _EACH_BYTE & -only(8 * artist.value)
    return price * ((artist.card != NONE) & (artist.bidder != seat))


@small_kernel
def meets_price(means: int, price: int) -> bool:
    return means + price & _TOP_BITS != 0


@small_kernel
def artists_afforded(state: State, cards: Cards, seat: int, means: int) -> int:
    """The artists on which a seat could bid, with these counts of dice read as one `word`."""
    artists = 0
    for slot in range(len(state.artists)):
        artists += meets_price(means, artist_price(state, cards, seat, slot))
    return artists
