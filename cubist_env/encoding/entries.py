"""The calls from Python that deal and show games. `games` lists rows of `states`."""

from ..kernels.bits import mix, shift_down
from ..kernels.jit import entry, small_kernel
from ..kernels.memory import scratch, view
from ..kernels.structs import Bytes, Codes, Floats, Ints
from ..rules.actions import MOVE_SET, move_count
from ..rules.chance import deal
from ..rules.scoring import share_without
from ..rules.state import CARDS, STATE
from ..rules.transitions import offer_if_due
from .move_features import MAX_MOVES, describe_moves
from .observation import observe, write_mask
from .rewards import standing


@small_kernel
def game_seed(series: int, games_so_far: int) -> int:
    """A series of games begins with the game of its own seed."""
    return shift_down(mix(series, games_so_far), 1) if games_so_far else series


@entry
def deal_games(
    states: Bytes, decks: Bytes, games: Ints, series: Ints, dealt: Ints, rounds: int
) -> None:
    """Start the next game of each row's series. `dealt` counts its games so far."""
    for row in games:
        state = view(states[row], STATE)
        seed = game_seed(series[row], dealt[row])
        deal(state, view(decks[state.deck], CARDS), seed, rounds * state.players)
        dealt[row] += 1


@entry
def write_observations(states: Bytes, decks: Bytes, games: Ints, seats: Ints, seen: Codes) -> None:
    for index in range(len(games)):
        state = view(states[games[index]], STATE)
        observe(state, view(decks[state.deck], CARDS), seats[index], seen[index])


@entry
def write_masks(
    states: Bytes, decks: Bytes, games: Ints, sensible: bool, masks: Codes, offsets: Ints
) -> None:
    """Write the masks or, if there are no rows for them, the running total of their moves."""
    moves = scratch(MOVE_SET)
    for index in range(len(games)):
        state = view(states[games[index]], STATE)
        offer_if_due(state, view(decks[state.deck], CARDS), sensible, moves)
        if len(masks):
            write_mask(moves, masks[index])
        else:
            offsets[index + 1] = offsets[index] + min(move_count(moves), MAX_MOVES)


@entry
def describe_games(
    states: Bytes,
    decks: Bytes,
    games: Ints,
    sensible: bool,
    recipes: Bytes,
    starts: Ints,
    features: Codes,
) -> None:
    """Write each mover's rows of `features`, from the game's start on."""
    moves = scratch(MOVE_SET)
    for index in range(len(games)):
        state = view(states[games[index]], STATE)
        cards = view(decks[state.deck], CARDS)
        offer_if_due(state, cards, sensible, moves)
        describe_moves(state, cards, moves, recipes, features[starts[index] :])


@entry
def write_standings(states: Bytes, games: Ints, per_point: float, standings: Floats) -> None:
    for index in range(len(games)):
        state = view(states[games[index]], STATE)
        for seat in range(state.players):
            standings[index, seat] = standing(state, seat, per_point)


@entry
def write_shares(states: Bytes, games: Ints, excluded: Ints, shares: Floats) -> None:
    for index in range(len(games)):
        state = view(states[games[index]], STATE)
        for seat in range(state.players):
            shares[index, seat] = share_without(state, seat, excluded[index])
