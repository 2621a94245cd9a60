"""The calls from Python into the rules for one game. `states` and `decks` each have one row."""

from ..kernels.jit import entry, kernel
from ..kernels.memory import view
from ..kernels.structs import Bytes
from .chance import NOTHING, chance_due, fit_all_rooms, resolve, seeded_outcome
from .faults import fault, finishing_kind
from .invariants import breach, dice_in_play, points_held
from .moves import make_move
from .museum import survey_museum
from .state import CARDS, DICE, NONE, STATE, Cards, State
from .transitions import is_legal

ILLEGAL = -1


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
def judge_move(states: Bytes, decks: Bytes, action: int) -> tuple[int, int, int]:
    """A move's fault and its detail, and the kind of move that a pending artist waits for."""
    state, cards = view(states, STATE), view(decks, CARDS)
    reason, detail = fault(state, cards, action)
    return reason, detail, finishing_kind(state, cards) if state.pending != NONE else NONE


@entry
def work_out_the_rest(states: Bytes, decks: Bytes) -> None:
    """Fill in what a written position leaves unsaid."""
    state, cards = view(states, STATE), view(decks, CARDS)
    for seat in range(state.players):
        state.seats[seat].supply = max(DICE - dice_in_play(state, cards, seat), NONE)
        state.seats[seat].points = points_held(state, cards, seat)
    survey_museum(state, cards)
    fit_all_rooms(state, cards)


@entry
def check_invariants(states: Bytes, decks: Bytes) -> tuple[int, int]:
    return breach(view(states, STATE), view(decks, CARDS))
