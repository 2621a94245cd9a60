"""Rolls and draws, and the steps of a game: a move and its luck, together or apart.

Luck is a function of the seed: a roll depends on the seat and that seat's turn, a draw on the
pile and the number of the draw. Games with one seed share their luck whatever is played.

As an outcome, a roll is a number whose digits in base 8 are the values of its dice.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import product

import numpy as np

from ..kernels.bits import below, count, members, mix, nth, only
from ..kernels.jit import entry, kernel, small_kernel
from ..kernels.memory import clear, copy, prefetch, view
from ..kernels.structs import Bytes, Floats, Ints
from .actions import END, KIND_OF, MoveSet
from .legal import is_legal, offer_moves
from .moves import make_move
from .shapes import add_to_museum, fit_all_rooms
from .state import BYTES_USED, DICE, NONE, SCULPTURE_SLOTS, SEATS, Cards, State

NOTHING, ROLL, SCULPTURE, ARTIST = range(4)
ILLEGAL = -1
MAX_OUTCOMES = 64

# Streams 0 to 3 are the seats' rolls.
_SCULPTURES, _ARTISTS, _SET_UP = range(SEATS, SEATS + 3)


def number_roll(dice: Iterable[int]) -> int:
    return sum(int(value) << 3 * place for place, value in enumerate(dice))


def name_roll(outcome: int) -> tuple[int, ...]:
    return tuple(sorted(map(int, f"{outcome:o}")))


def rolls_of(dice: int) -> dict[tuple[int, ...], int]:
    """Each sorted roll of so many dice, in order, with the number of ways that it can fall."""
    return Counter(tuple(sorted(roll)) for roll in product(range(1, 7), repeat=dice))


@small_kernel
def _luck(state: State, stream: int, number: int) -> int:
    return mix(mix(state.seed, stream), number)


@small_kernel
def _draw(pile: int, luck: int) -> int:
    return nth(pile, below(luck, count(pile)))


@small_kernel
def _artists_to_come(state: State) -> int:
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


@small_kernel
def dice_to_roll(state: State, cards: Cards) -> int:
    if state.turn >= state.players:
        return 2
    # Only a position that was set up by hand can be short of the third die.
    return min(cards.first_roll[state.current], state.seats[state.current].supply)


@kernel
def seeded_outcome(state: State, cards: Cards, chance: int) -> int:
    """What the seed holds: a card's number, or a roll."""
    if chance == ROLL:
        luck = _luck(state, state.current, state.turn // state.players)
        pair, dice = below(luck, 36), dice_to_roll(state, cards)
        # A first roll of another size shares its dice with the usual one, to pair comparisons.
        third = 1 + below(mix(luck, 0), 6) if dice == 3 else 0
        return pair // 6 + 1 | (pair % 6 + 1) * (dice > 1) << 3 | third << 6
    if chance == SCULPTURE:
        return _draw(state.sculpture_pile, _luck(state, _SCULPTURES, count(state.sculpture_pile)))
    return _draw(_artists_to_come(state), _luck(state, _ARTISTS, state.artist_draws))


@kernel
def resolve(state: State, cards: Cards, chance: int, outcome: int) -> None:
    """Apply one possible outcome of the chance that is due."""
    slot = 0
    if chance == ROLL:
        while outcome:
            state.tray[outcome & 7] += 1
            state.seats[state.current].supply -= 1
            outcome >>= 3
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


@small_kernel
def let_luck_decide(state: State, cards: Cards) -> None:
    chance = chance_due(state)
    while chance != NOTHING:
        resolve(state, cards, chance, seeded_outcome(state, cards, chance))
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
    for artist in state.artists:
        artist.card = artist.bidder = NONE
    state.museum.card = _draw(cards.museums_for[players], _luck(state, _SET_UP, 0))
    museum = cards.museums[state.museum.card]
    state.museum.missing = museum.dice
    add_to_museum(state, cards, museum.cornerstone, 1 + below(_luck(state, _SET_UP, 1), 6))
    let_luck_decide(state, cards)


# By the number of dice: each roll and its odds, and then zeros.
_ROLLS, _ROLL_ODDS = np.zeros((4, MAX_OUTCOMES), np.int64), np.zeros((4, MAX_OUTCOMES))
for _dice in range(1, 4):
    for _place, (_roll, _ways) in enumerate(rolls_of(_dice).items()):
        _ROLLS[_dice, _place], _ROLL_ODDS[_dice, _place] = number_roll(_roll), _ways / 6**_dice


@small_kernel
def offer_if_due(state: State, cards: Cards, sensible: bool, moves: MoveSet) -> None:
    """As `offer_moves`, with none where luck must come first."""
    if chance_due(state) == NOTHING:
        offer_moves(state, cards, sensible, moves)
    else:
        clear(moves)


@small_kernel
def ends_line(state: State, action: int) -> bool:
    """Whether a line stops at the move that has just been made."""
    return KIND_OF[action] == END or state.over != 0 or chance_due(state) != NOTHING


@kernel
def _next_chance(state: State, cards: Cards) -> tuple[int, int]:
    chance = chance_due(state)
    return chance, seeded_outcome(state, cards, chance) if chance != NOTHING else 0


@entry
def try_move(states: Bytes, decks: Bytes, action: int) -> tuple[int, int]:
    """Make a move if it is legal. Gives ILLEGAL, or the chance now due and the seed's outcome."""
    state, cards = view(states, State), view(decks, Cards)
    if not is_legal(state, cards, action):
        return ILLEGAL, 0
    make_move(state, cards, action)
    return _next_chance(state, cards)


@entry
def apply_outcome(states: Bytes, decks: Bytes, chance: int, outcome: int) -> tuple[int, int]:
    state, cards = view(states, State), view(decks, Cards)
    resolve(state, cards, chance, outcome)
    return _next_chance(state, cards)


@entry
def advance(states: Bytes, decks: Bytes, rows: Ints, actions: Ints, seeds: Ints, to: Bytes) -> int:
    """Copy rows and make their moves, then draw their luck if there are seeds.

    Gives the index of the first action that is refused, or NONE.
    """
    for index in range(len(rows)):
        state, source = view(to[index], State), view(states[rows[index]], State)
        used, coming = BYTES_USED[source.players], min(index + 2, len(rows) - 1)
        prefetch(states[rows[coming]], used)
        copy(to[index][:used], source)
        clear(to[index][used:])
        prefetch(to[coming], len(to[coming]))
        cards = view(decks[state.deck], Cards)
        if actions[index] != NONE:
            if chance_due(state) != NOTHING or not is_legal(state, cards, actions[index]):
                return index
            make_move(state, cards, actions[index])
        if len(seeds):
            # A position does not count its draws, and one seed must not repeat the last of them.
            state.seed, state.artist_draws = seeds[index], mix(state.turn, state.artist_pile) >> 1
            let_luck_decide(state, cards)
            state.seed = state.artist_draws = 0
    return NONE


@entry
def write_chances(states: Bytes, chances: Ints) -> None:
    for row in range(len(states)):
        chances[row] = chance_due(view(states[row], State))


@entry
def list_outcomes(states: Bytes, decks: Bytes, rows: Ints, outcomes: Ints, odds: Floats) -> int:
    """List what each row's next roll or draw can bring, and give the length of the list."""
    length = 0
    for row in range(len(states)):
        state = view(states[row], State)
        chance = chance_due(state)
        if chance == ROLL:
            dice, place = dice_to_roll(state, view(decks[state.deck], Cards)), 0
            while _ROLLS[dice, place]:
                rows[length], outcomes[length] = row, _ROLLS[dice, place]
                odds[length] = _ROLL_ODDS[dice, place]
                length, place = length + 1, place + 1
        elif chance != NOTHING:
            pile = state.sculpture_pile if chance == SCULPTURE else _artists_to_come(state)
            for card in members(pile):
                rows[length], outcomes[length], odds[length] = row, card, 1 / count(pile)
                length += 1
    return length


@entry
def resolve_outcomes(states: Bytes, decks: Bytes, outcomes: Ints) -> None:
    for row in range(len(states)):
        state = view(states[row], State)
        resolve(state, view(decks[state.deck], Cards), chance_due(state), outcomes[row])
        state.artist_draws = 0
