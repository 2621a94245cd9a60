"""The start of the planes' vector: what a small network needs, with counts capped to be near 1."""

from ..kernels.bits import has
from ..kernels.jit import kernel, small_kernel
from ..kernels.memory import clear
from ..rules.shapes import is_live
from ..rules.state import ARTIST_SLOTS, GAINS, NONE, ROOMS, SCULPTURE_SLOTS, Cards, State
from ..rules.workrooms import spots
from .fields import Fields, feature
from .holdings import lead_of

MOST_HELD, MOST_POINTS = 3, 8
NEAR = 60  # it is divided by a number of dice
_MOST_DICE, _MOST_LEAD = 8, 12


class Summary:
    hand = feature((3, 6), 1, "by N and value: whether the hand has more than N such dice")
    bonus_values = feature((6,), 2, "by value: the bonus dice that can show it")
    bonus_dice = feature((), 4, "the bonus dice")
    salvaged = feature((6,), MOST_HELD, "by value: the salvage, on the observer's turn")
    room_dice = feature((2,), _MOST_DICE, "by workroom: its dice")
    dead = feature((2,), 1, "by workroom: whether it fits no card")
    finished = feature((2, 3), 1, "by workroom and slot: whether it matches the card")
    progress = feature((2, 3), NEAR, "by workroom and slot: if it fits, 60 ÷ (1 + the dice to go)")
    wanted = feature((2, 6), 3, "by workroom and value: the cards that such a die would add to")
    threat = feature((3,), NEAR, "by slot: the greatest `progress` of any opponent")
    card_worth = feature((3,), MOST_POINTS, "by slot: the card's points")
    card_dice = feature((3,), _MOST_DICE, "by slot: the dice in its shape")
    card_rewards = feature((3,), 2, "by slot: its bonus dice")
    museum_wants = feature((6,), 1, "by value: whether the museum has a place for it")
    museum_left = feature((), _MOST_DICE, "the dice that would finish the museum")
    effects = feature((4, 6), 1, "by slot and effect: whether the artist has it")
    gifts = feature((4, 6), 1, "by slot and value: whether it is a `gain` artist of that value")
    costs = feature((4,), 4, "by slot: the artist's cost")
    own_bids = feature((4,), 1, "by slot: whether the observer's dice are on it")
    rival_bids = feature((4,), 6, "by slot: the value of an opponent's dice on it")
    pending_effect = feature((6,), 1, "by effect: whether such an artist is pending")
    lead = feature((), _MOST_LEAD, "the score, less the best opponent's", -_MOST_LEAD)
    cards_won = feature((2,), 5, "the observer's sculpture cards, and the most of any opponent")
    spare = feature((), _MOST_DICE, "the dice in the supply")
    moving = feature((), 1, "whether it is the observer's turn")


SUMMARY = Fields(Summary)


@small_kernel
def held(state: State, seat: int, value: int) -> int:
    """A seat's hand: its storeroom or, on its turn, its tray and any lifted die."""
    on_turn = (state.tray[value] + (state.lifted == value)) * (seat == state.current)
    return min(state.seats[seat].storeroom[value] + on_turn, MOST_HELD)


@small_kernel
def _progress(missing: int) -> int:
    return 0 if missing == NONE else NEAR // (1 + missing)


@small_kernel
def _show_workrooms(state: State, cards: Cards, seat: int, shown: Summary) -> None:
    for index in range(ROOMS):
        room = state.seats[seat].rooms[index]
        shown.room_dice[index], shown.dead[index] = min(room.dice, _MOST_DICE), not is_live(room)
        for slot in range(SCULPTURE_SLOTS):
            shown.finished[index, slot] = room.missing[slot] == 0
            shown.progress[index, slot] = _progress(room.missing[slot])
        for value in range(1, 7):
            cells = spots(room, value, cards.any_neighbour)
            for slot in range(SCULPTURE_SLOTS):
                shown.wanted[index, value - 1] += cells & room.growth[slot] != 0


@small_kernel
def _show_display(state: State, cards: Cards, seat: int, shown: Summary) -> None:
    for slot in range(SCULPTURE_SLOTS):
        if state.sculptures[slot] != NONE:
            card = cards.sculptures[state.sculptures[slot]]
            shown.card_worth[slot] = min(card.points, MOST_POINTS)
            shown.card_dice[slot] = min(card.dice, _MOST_DICE)
            shown.card_rewards[slot] = card.bonus_dice
    for slot in range(ARTIST_SLOTS):
        place = state.artists[slot]
        if place.card != NONE:
            artist = cards.artists[place.card]
            shown.effects[slot, artist.effect], shown.costs[slot] = 1, artist.cost
            if artist.effect == GAINS:
                shown.gifts[slot, artist.amount - 1] = 1
            shown.own_bids[slot] = place.bidder == seat
            shown.rival_bids[slot] = place.value * (place.bidder != seat)
            shown.pending_effect[artist.effect] |= slot == state.pending


@small_kernel
def _show_rivals(state: State, seat: int, shown: Summary) -> None:
    shown.lead = min(max(lead_of(state, seat), -_MOST_LEAD), _MOST_LEAD)
    for other in range(state.players):
        if other != seat:
            rival = state.seats[other]
            shown.cards_won[1] = max(shown.cards_won[1], rival.sculptures)
            for index in range(ROOMS):
                for slot in range(SCULPTURE_SLOTS):
                    progress = _progress(rival.rooms[index].missing[slot])
                    shown.threat[slot] = max(shown.threat[slot], progress)


@kernel
def summarise(state: State, cards: Cards, seat: int, shown: Summary) -> None:
    clear(shown)
    player, shown.moving = state.seats[seat], seat == state.current
    for value in range(1, 7):
        for dice in range(held(state, seat, value)):
            shown.hand[dice, value - 1] = 1
        shown.bonus_values[value - 1] = min(player.showing[value], 2)
        shown.salvaged[value - 1] = min(state.salvage[value], MOST_HELD) * shown.moving
        shown.museum_wants[value - 1] = has(state.museum.faces, value)
    shown.bonus_dice, shown.spare = min(player.bonus_dice, 4), min(player.supply, _MOST_DICE)
    shown.museum_left, shown.cards_won[0] = min(state.museum.missing, _MOST_DICE), player.sculptures
    _show_workrooms(state, cards, seat, shown)
    _show_display(state, cards, seat, shown)
    _show_rivals(state, seat, shown)
