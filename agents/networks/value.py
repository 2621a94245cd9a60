"""The value network: each seat's chance of winning.

One tower reads each seat. A head sets a seat's tower against the strongest of the others', and a
softmax over the seats gives the chances. So one set of weights serves every table size.
"""

from math import exp, log
from typing import Any, NamedTuple

import numpy as np

from cubist_env.encoding.projects import Outlook, survey_projects
from cubist_env.encoding.recipes import recipe_cache
from cubist_env.kernels.bits import mix
from cubist_env.kernels.jit import entry, kernel, method
from cubist_env.kernels.lanes import LANES, load, store, where_above
from cubist_env.kernels.memory import clear, copy, scratch, view, word
from cubist_env.kernels.structs import Bytes, Codes, Floats, Matrix, Struct, Vector, field
from cubist_env.packed import Packed
from cubist_env.rules.scoring import share_of_win
from cubist_env.rules.state import NONE, SEATS, Cards, State

from .grandmaster_features import GRANDMASTER_SEAT, describe_for_grandmaster
from .master_features import MASTER_SEAT, Piles, describe_for_master
from .network import BLOCK, Activations, Network, aligned, dense, first_layer, reset, run_to_score
from .quantised import MAX_INPUTS, Accumulator, Whole
from .seat_features import SEAT, describe_seat
from .threats import TableThreats, find_threats

SEAT_FIELDS = {each.size: each for each in (SEAT, MASTER_SEAT, GRANDMASTER_SEAT)}
TOWER_LAYERS = 2
SUMMARY = BLOCK  # the width of a tower's last layer

_CERTAIN = 30.0  # log-odds beyond any that a network gives
_SEAT_SIZE, _MASTER_SIZE = SEAT.size, MASTER_SEAT.size
_CACHE_SLOTS = 64


class _Cache(Struct):
    """What one search keeps between positions, in most of which the opponents look the same."""

    kept: Vector[Accumulator] = field(Accumulator, SEATS)
    towers: Matrix[float] = field("f4", _CACHE_SLOTS, SUMMARY)
    features: Matrix[int] = field("i1", SEATS, MAX_INPUTS)
    outlook: Outlook = field(Outlook)
    piles: Piles = field(Piles)
    threats: TableThreats = field(TableThreats)
    keys: Vector[int] = field("i8", _CACHE_SLOTS)


class _Seats(Struct):
    towers: Matrix[float] = field("f4", SEATS, SUMMARY)


class _WholeSeats(Struct):
    towers: Matrix[int] = field("i2", SEATS, 2 * SUMMARY)  # the same bytes


@kernel
def _run_tower(network: Network, seat: int, cache: _Cache, summary: Vector[float]) -> None:
    features, key = cache.features[seat], 0
    for index in range(network.layers[0, 1] + 7 >> 3):
        key ^= mix(word(features, index), index)
    slot = key & _CACHE_SLOTS - 1
    if cache.keys[slot] != key:
        hidden = scratch(Activations).values
        first_layer(network, features, cache.kept[seat], hidden)
        dense(network, 1, hidden, cache.towers[slot])
        cache.keys[slot] = key
    copy(summary, cache.towers[slot])


@kernel
def _set_against_rivals(towers: Matrix[Any], players: int, own: int, numbers: Vector[Any]) -> None:
    for first in range(0, SUMMARY, LANES):
        strongest = load(towers[int(own == 0)], first)
        for other in range(1, players):
            if other != own:
                theirs = load(towers[other], first)
                strongest = where_above(theirs, strongest, theirs, strongest)
        store(numbers, first, load(towers[own], first))
        store(numbers, SUMMARY + first, strongest)


@kernel
def _run_head(network: Network, seats: _Seats, players: int, own: int) -> float:
    numbers = scratch(Activations).values
    if len(network.whole):
        towers = view(seats, _WholeSeats).towers
        _set_against_rivals(towers, players, own, view(numbers, Whole).values)
    else:
        _set_against_rivals(seats.towers, players, own, numbers)
    return run_to_score(network, TOWER_LAYERS, numbers)


@kernel
def _softmax(scores: Vector[float], players: int, seat: int) -> float:
    """Turn the seats' scores into chances, and give one seat's log-odds, which never saturate."""
    own_score, rest = scores[seat], 0.0
    for other in range(players):
        scores[other] = exp(min(max(scores[other] - own_score, 1 - _CERTAIN), _CERTAIN - 3))
        rest += scores[other] * (other != seat)
    for other in range(players):
        scores[other] /= 1 + rest
    return -log(rest)


class ValueEvaluator(NamedTuple):
    """A value network as the search's evaluator, for the thread that makes it."""

    network: Network
    recipes: Bytes
    cache: Bytes

    @classmethod
    def of(cls, network: Network) -> "ValueEvaluator":
        return cls(network, recipe_cache(), aligned(_Cache.size, np.uint8))

    @method
    def start(self, root: State, cards: Cards) -> None:
        cache = view(self.cache, _Cache)
        clear(cache.keys)
        clear(cache.piles)
        clear(cache.threats)
        for seat in range(SEATS):
            reset(self.network, cache.kept[seat])

    @method
    def describe(self, state: State, cards: Cards, features: Matrix[int]) -> None:
        """Write the network's input for each seat. A finished game has none."""
        cache, players = view(self.cache, _Cache), 0 if state.over else state.players
        outlook, threats, size = cache.outlook, cache.threats, self.network.layers[0, 1]
        for seat in range(players):
            survey_projects(state, cards, seat, self.recipes, outlook.seats[seat])
        if players and size > _MASTER_SIZE:
            find_threats(state, cards, self.recipes, threats)
        for seat in range(players):
            row = features[seat]
            describe_seat(state, cards, outlook, seat, row)
            if size > _SEAT_SIZE:
                describe_for_master(state, cards, outlook, seat, cache.piles, row)
            if size > _MASTER_SIZE:
                describe_for_grandmaster(state, cards, outlook, threats, seat, cache.piles, row)

    @method
    def evaluate(self, state: State, cards: Cards, seat: int, chances: Vector[float]) -> float:
        clear(chances)
        if state.over:
            for other in range(state.players):
                chances[other] = share_of_win(state, other)
            share = chances[seat]
            return log(share / (1 - share)) if 0 < share < 1 else _CERTAIN * (2 * share - 1)
        seats, cache = scratch(_Seats), view(self.cache, _Cache)
        self.describe(state, cards, cache.features)
        for other in range(state.players):
            _run_tower(self.network, other, cache, seats.towers[other])
        for other in range(state.players):
            chances[other] = _run_head(self.network, seats, state.players, other)
        return _softmax(chances, state.players, seat)


@entry
def _read(
    states: Bytes, decks: Bytes, evaluator: ValueEvaluator, chances: Floats, features: Codes
) -> None:
    """Write whichever of the chances and the features have any rows."""
    deck = NONE
    for row in range(len(states)):
        state = view(states[row], State)
        cards = view(decks[state.deck], Cards)
        if state.deck != deck:
            evaluator.start(state, cards)
            deck = state.deck
        if len(chances):
            evaluator.evaluate(state, cards, 0, chances[row])
        if len(features):
            evaluator.describe(state, cards, features[row])


def _run(network: Network, source: Packed, chances: int, features: int) -> tuple[Floats, Codes]:
    found = np.zeros((chances, SEATS)), np.zeros((features, SEATS, GRANDMASTER_SEAT.size), np.int8)
    _read(source.states, source.variants.cards, ValueEvaluator.of(network), *found)
    return found


def estimate_chances(network: Network, source: Packed) -> Floats:
    """(rows, largest table): each seat's chance by the network alone, with no search."""
    return _run(network, source, len(source.states), 0)[0][:, : source.seats]


def describe_seats(network: Network, source: Packed) -> Codes:
    """(rows, largest table, features): what the network reads."""
    _, features = _run(network, source, 0, len(source.states))
    return features[:, : source.seats, : network.layers[0, 1]]
