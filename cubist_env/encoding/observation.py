"""The observation and the mask."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.bits import count, shift_down
from ..kernels.jit import small_kernel
from ..kernels.memory import clear, copy, spread, view
from ..kernels.structs import Codes, Ints
from ..rules.actions import ACTIONS, MoveSet
from ..rules.scoring import seat_after
from ..rules.shapes import ROW
from ..rules.state import NONE, SEATS, Cards, Player, State
from .fields import Fields, feature


class Observation:
    workrooms = feature((4, 2, 4, 4, 4), 6, "by seat, workroom, Y, X and level: the die's value")
    museum_levels = feature((4, 4, 4), 15, "by seat, Y and X: 2^level, summed over the seat's dice")
    bonus = feature((4, 8), 126, "by seat and bonus die: 2^face, summed over its faces")
    showing = feature((4, 6), 8, "by seat and value: the bonus dice that can show it")
    storeroom = feature((4, 6), 2, "by seat and value: the dice stored")
    missing = feature((4, 2, 3), 12, "by seat, workroom and slot: dice to go; -1 if no fit", -1)
    seated = feature((4,), 1, "by seat: whether anyone sits there")
    supply = feature((4,), 20, "by seat: the dice in the supply")
    sculptures = feature((4,), 5, "by seat: the cards won")
    museum_dice = feature((4,), 20, "by seat: the dice in the museum")
    points = feature((4, 2), 127, "by seat: the score is the first number plus 128 × the second")
    museum_plan = feature((4, 4), 4, "by Y and X: the finished height")
    museum_heights = feature((4, 4), 4, "by Y and X: the height so far")
    museum_values = feature((4, 4), 6, "by Y and X: the value of the column's dice")
    museum_missing = feature((), 63, "the dice that would finish the museum")
    card_shapes = feature((3, 4, 4), 4, "by slot, Y and X: the height")
    card_bonus = feature((3, 2, 6), 1, "by slot, bonus die and face: whether it can show it")
    card_points = feature((3,), 50, "by slot: the sculpture card's points")
    artist_effect = feature((4,), 6, "by slot: 1 to 6 for gain, choose, remove, move, adjust, copy")
    artist_amount = feature((4,), 6, "by slot: the card's `value` or `step`")
    artist_cost = feature((4,), 4, "by slot: the dice that a bid takes")
    artist_bidder = feature((4,), 4, "by slot: 1 + the seat whose dice are on it")
    artist_bid = feature((4,), 6, "by slot: the value of the dice in the bid")
    artist_ready = feature((4,), 1, "by slot: whether the turn of the bid has ended")
    tray = feature((6,), 20, "by value: the mover's dice")
    salvage = feature((6,), 20, "by value: the mover's dice")
    mover = feature((), 3, "the seat to move")
    rolled = feature((), 1, "whether this turn's roll has been made")
    over = feature((), 1, "whether the game has ended")
    pending = feature((), 4, "1 + the slot of the pending artist")
    lifted = feature((), 6, "the value of the die that Pascin has lifted")
    lifted_from = feature((3,), 3, "the lifted die's workroom, X and Y", -1)
    turn = feature((3,), 127, "the turns ended so far, in base 128, lowest digit first")
    any_neighbour = feature((), 1, 'whether `neighbours="any"`')
    mirrors = feature((), 1, "whether `mirrors=True`")
    pile_sculptures = feature((5,), 64, "cards to come of up to 4 dice, of 5, 6, 7, and of more")
    pile_artists = feature((6,), 64, "by effect: cards to come")
    pile_discards = feature((), 64, "the artists discarded")


class _Rules:
    first_roll = feature((4,), 3, "by seat: the dice of its first roll")
    complete_at_once = feature((), 1, 'whether `complete="at-once"`')
    sculptures_to_end = feature((), 5, "the sculptures of one player that end the game")
    museum_points = feature((), 5, "the points of a die in the museum")


OBSERVATION, RULES = Fields(Observation), Fields(_Rules)
_SEEN = OBSERVATION.record

# The flat forms of observation. Each makes its arrays from the int8 ones that kernels write, for
# the observation's fields or the move features', and its space from their bounds.
FORMS: dict[str, Callable[[Fields[Any], Codes], NDArray[Any]]] = {
    "int8": lambda _, codes: codes,
    "float": Fields.scaled,
    "unscaled": lambda _, codes: codes.astype(np.float32),
}


def observe_rules(states: NDArray[Any], cards: NDArray[Any], games: Ints, seats: Ints) -> Codes:
    """The `RULES` of some games, from arrays of `STATE` and `CARDS`."""
    decks, players, places = states["deck"][games], states["players"][games, None], np.arange(SEATS)
    rolls = cards["first_roll"][decks[:, None], (seats[:, None] + places) % players]
    others = (cards[field.name][decks] for field in RULES.fields[1:])
    return np.column_stack([rolls * (places < players), *others])


@small_kernel
def _show_player(seen: Observation, place: int, player: Player) -> None:
    for index, room in enumerate(player.rooms):
        copy(seen.workrooms[place, index], room.columns)
        copy(seen.missing[place, index], room.missing)
    copy(seen.museum_levels[place], player.museum_levels)
    copy(seen.bonus[place], player.bonus)
    copy(seen.showing[place], player.showing[1:])
    copy(seen.storeroom[place], player.storeroom[1:])
    seen.seated[place] = 1
    seen.supply[place] = player.supply
    seen.sculptures[place] = player.sculptures
    seen.museum_dice[place] = player.museum_dice
    seen.points[place, 0], seen.points[place, 1] = player.points & 127, player.points >> 7


@small_kernel
def _show_cards(seen: Observation, state: State, cards: Cards, behind: int) -> None:
    copy(seen.museum_plan, cards.museums[state.museum.card].plan)
    copy(seen.museum_heights, state.museum.heights)
    copy(seen.museum_values, state.museum.values)
    seen.museum_missing = state.museum.missing
    for slot, number in enumerate(state.sculptures):
        if number != NONE:
            card = cards.sculptures[number]
            copy(seen.card_shapes[slot], card.shape)
            copy(seen.card_bonus[slot], card.bonus_faces)
            seen.card_points[slot] = card.points
    for slot, artist in enumerate(state.artists):
        if artist.card != NONE:
            seen.artist_effect[slot] = 1 + cards.artists[artist.card].effect
            seen.artist_amount[slot] = cards.artists[artist.card].amount
            seen.artist_cost[slot] = cards.artists[artist.card].cost
        bidder = 1 + seat_after(state, artist.bidder, behind)
        seen.artist_bidder[slot] = bidder * (artist.bidder != NONE)
        seen.artist_bid[slot], seen.artist_ready[slot] = artist.value, artist.ready
    for size, of_size in enumerate(cards.of_size):
        seen.pile_sculptures[size] = count(state.sculpture_pile & of_size)
    for effect in range(6):
        seen.pile_artists[effect] = count(state.artist_pile & cards.with_effect[effect])
    seen.pile_discards = count(state.artist_discard)


@small_kernel
def observe(state: State, cards: Cards, seat: int, observation: Codes) -> None:
    """Write what a seat sees. In it that seat is number 0, and the next to play number 1."""
    seen = view(observation, _SEEN)
    clear(seen)
    behind = state.players - seat
    for place in range(state.players):
        _show_player(seen, place, state.seats[seat_after(state, seat, place)])
    _show_cards(seen, state, cards, behind)
    copy(seen.tray, state.tray[1:])
    copy(seen.salvage, state.salvage[1:])
    seen.mover = seat_after(state, state.current, behind)
    seen.rolled, seen.over, seen.pending = state.rolled, state.over, state.pending + 1
    if state.lifted:
        seen.lifted, seen.lifted_from[0] = state.lifted, state.lifted_room
        seen.lifted_from[1] = state.lifted_cell % ROW - 1
        seen.lifted_from[2] = state.lifted_cell // ROW - 1
    for digit in range(3):
        seen.turn[digit] = state.turn >> 7 * digit & 127
    seen.any_neighbour, seen.mirrors = cards.any_neighbour, cards.mirrors


@small_kernel
def write_mask(moves: MoveSet, mask: Codes) -> None:
    for first in range(0, ACTIONS, 32):
        spread(mask, first, shift_down(moves.words[first >> 6], first & 63))
