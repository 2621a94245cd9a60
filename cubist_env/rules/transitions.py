"""Moves and chance as separate steps, for one position or for many at once."""

import numpy as np

from ..kernels.bits import count, members, mix
from ..kernels.jit import entry, kernel, small_kernel
from ..kernels.memory import clear, copy, prefetch, scratch, view, word
from ..kernels.structs import Bytes, Floats, Ints
from .actions import ACTIONS, END, KIND_OF, MOVE_SET, MoveSet, is_offered
from .chance import (
    NOTHING,
    ROLL,
    SCULPTURE,
    artists_to_come,
    chance_due,
    dice_to_roll,
    let_luck_decide,
    number_roll,
    resolve,
    rolls_of,
    seeded_outcome,
)
from .legal import offer_moves
from .moves import make_move
from .state import CARDS, NONE, POSITION_START, STATE, Cards, State

MAX_OUTCOMES = 64
ILLEGAL = -1

# By the number of dice: each roll and its odds, and then zeros.
_ROLLS, _ROLL_ODDS = np.zeros((4, MAX_OUTCOMES), np.int64), np.zeros((4, MAX_OUTCOMES))
for _dice in range(1, 4):
    for _place, (_roll, _ways) in enumerate(rolls_of(_dice).items()):
        _ROLLS[_dice, _place], _ROLL_ODDS[_dice, _place] = number_roll(_roll), _ways / 6**_dice
_POSITION_WORDS = POSITION_START // 8, STATE.itemsize // 8


@small_kernel
def offer_if_due(state: State, cards: Cards, sensible: bool, moves: MoveSet) -> None:
    """As `offer_moves`, with none where luck must come first."""
    if chance_due(state) == NOTHING:
        offer_moves(state, cards, sensible, moves)
    else:
        clear(moves)


@kernel
def is_legal(state: State, cards: Cards, action: int) -> bool:
    if not 0 <= action < ACTIONS:
        return False
    moves = scratch(MOVE_SET)
    offer_moves(state, cards, False, moves)
    return is_offered(moves, action)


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
    state, cards = view(states, STATE), view(decks, CARDS)
    if not is_legal(state, cards, action):
        return ILLEGAL, 0
    make_move(state, cards, action)
    return _next_chance(state, cards)


@entry
def apply_outcome(states: Bytes, decks: Bytes, chance: int, outcome: int) -> tuple[int, int]:
    state, cards = view(states, STATE), view(decks, CARDS)
    resolve(state, cards, chance, outcome)
    return _next_chance(state, cards)


@entry
def advance(states: Bytes, decks: Bytes, rows: Ints, actions: Ints, seeds: Ints, to: Bytes) -> int:
    """Copy rows and make their moves, then draw their luck if there are seeds.

    Gives the index of the first action that is refused, or NONE.
    """
    for index in range(len(rows)):
        prefetch(view(states[rows[min(index + 1, len(rows) - 1)]], STATE))
        copy(to[index], states[rows[index]])
        state = view(to[index], STATE)
        cards = view(decks[state.deck], CARDS)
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
        chances[row] = chance_due(view(states[row], STATE))


@entry
def list_outcomes(states: Bytes, decks: Bytes, rows: Ints, outcomes: Ints, odds: Floats) -> int:
    """List what each row's next roll or draw can bring, and give the length of the list."""
    length = 0
    for row in range(len(states)):
        state = view(states[row], STATE)
        chance = chance_due(state)
        if chance == ROLL:
            dice, place = dice_to_roll(state, view(decks[state.deck], CARDS)), 0
            while _ROLLS[dice, place]:
                rows[length], outcomes[length] = row, _ROLLS[dice, place]
                odds[length] = _ROLL_ODDS[dice, place]
                length, place = length + 1, place + 1
        elif chance != NOTHING:
            pile = state.sculpture_pile if chance == SCULPTURE else artists_to_come(state)
            for card in members(pile):
                rows[length], outcomes[length], odds[length] = row, card, 1 / count(pile)
                length += 1
    return length


@entry
def resolve_outcomes(states: Bytes, decks: Bytes, outcomes: Ints) -> None:
    for row in range(len(states)):
        state = view(states[row], STATE)
        resolve(state, view(decks[state.deck], CARDS), chance_due(state), outcomes[row])
        state.artist_draws = 0


@entry
def hash_positions(states: Bytes, variant_keys: Ints, keys: Ints) -> None:
    for row in range(len(states)):
        key = variant_keys[view(states[row], STATE).deck]
        for index in range(_POSITION_WORDS[0], _POSITION_WORDS[1]):
            key ^= mix(word(states[row], index), index)
        keys[row] = mix(key, 0)
