"""Rolls and draws.

Luck is a function of the seed: a roll depends on the seat and that seat's turn, a draw on the
pile and the number of the draw. Games with one seed share their luck whatever is played.
"""

from ..kernels.bits import below, count, mix, nth, only
from ..kernels.jit import kernel, small_kernel
from ..kernels.memory import clear
from .moves import make_move
from .museum import add_to_museum
from .shapes import fit_display
from .state import ARTIST_SLOTS, DICE, NONE, ROOMS, SCULPTURE_SLOTS, SEATS, Cards, State

NOTHING, ROLL, SCULPTURE, ARTIST = range(4)

# Streams 0 to 3 are the seats' rolls.
_SCULPTURES, _ARTISTS, _SET_UP = range(SEATS, SEATS + 3)


@small_kernel
def _luck(state: State, stream: int, number: int) -> int:
    return mix(mix(state.seed, stream), number)


@small_kernel
def _draw(pile: int, luck: int) -> int:
    return nth(pile, below(luck, count(pile)))


@small_kernel
def artists_to_come(state: State) -> int:
    return state.artist_pile if state.artist_pile else state.artist_discard


@small_kernel
def roll_is_due(state: State) -> bool:
    return not state.rolled and state.pending == NONE and state.seats[state.current].supply >= 2


@small_kernel
def chance_due(state: State) -> int:
    """What luck must decide before anyone moves. Cards come before the roll."""
    if state.over:
        return NOTHING
    if min(state.sculptures[0], state.sculptures[1], state.sculptures[2]) == NONE:
        return SCULPTURE
    artists = state.artists
    if min(artists[0].card, artists[1].card, artists[2].card, artists[3].card) == NONE:
        return ARTIST
    return ROLL if roll_is_due(state) else NOTHING


@kernel
def seeded_outcome(state: State, chance: int) -> int:
    """What the seed holds: a card's number, or a roll from 0 to 35."""
    if chance == ROLL:
        return below(_luck(state, state.current, state.turn // state.players), 36)
    if chance == SCULPTURE:
        return _draw(state.sculpture_pile, _luck(state, _SCULPTURES, count(state.sculpture_pile)))
    return _draw(artists_to_come(state), _luck(state, _ARTISTS, state.artist_draws))


@kernel
def fit_all_rooms(state: State, cards: Cards) -> None:
    for seat in range(state.players):
        for room in range(ROOMS):
            fit_display(state, cards, state.seats[seat].rooms[room])


@kernel
def resolve(state: State, cards: Cards, chance: int, outcome: int) -> None:
    """Apply one possible outcome of the chance that is due."""
    slot = 0
    if chance == ROLL:
        state.tray[outcome // 6 + 1] += 1
        state.tray[outcome % 6 + 1] += 1
        state.seats[state.current].supply -= 2
        state.rolled = True
    elif chance == SCULPTURE:
        while state.sculptures[slot] != NONE:
            slot += 1
        state.sculptures[slot] = outcome
        state.sculpture_pile &= ~only(outcome)
        fit_all_rooms(state, cards)
    else:
        while state.artists[slot].card != NONE:
            slot += 1
        if state.artist_pile == 0:
            state.artist_pile, state.artist_discard = state.artist_discard, 0
        state.artists[slot].card = outcome
        state.artist_pile &= ~only(outcome)
        state.artist_draws += 1


@kernel
def let_luck_decide(state: State, cards: Cards) -> None:
    chance = chance_due(state)
    while chance != NOTHING:
        resolve(state, cards, chance, seeded_outcome(state, chance))
        chance = chance_due(state)


@small_kernel
def play(state: State, cards: Cards, action: int) -> None:
    """Make a legal move, with the rolls and draws that follow it."""
    make_move(state, cards, action)
    let_luck_decide(state, cards)


@kernel
def deal(state: State, cards: Cards, seed: int, last_turn: int) -> None:
    """Set up a new game for the same players and deck."""
    players, deck = state.players, state.deck
    clear(state)
    state.players, state.deck, state.seed, state.last_turn = players, deck, seed, last_turn
    state.pending = NONE
    state.sculpture_pile, state.artist_pile = cards.all_sculptures, cards.all_artists
    for seat in range(players):
        state.seats[seat].supply = DICE
    for slot in range(SCULPTURE_SLOTS):
        state.sculptures[slot] = NONE
    for slot in range(ARTIST_SLOTS):
        state.artists[slot].card = state.artists[slot].bidder = NONE
    state.museum.card = _draw(cards.museums_for[players], _luck(state, _SET_UP, 0))
    museum = cards.museums[state.museum.card]
    state.museum.missing = museum.dice
    add_to_museum(state, cards, museum.cornerstone, 1 + below(_luck(state, _SET_UP, 1), 6))
    let_luck_decide(state, cards)
