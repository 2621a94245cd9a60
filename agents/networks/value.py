"""The value network: each seat's chance of winning.

One tower reads each seat. A head sets a seat's tower against the strongest of the others', and a
softmax over the seats gives the chances. So one set of weights serves every table size.
"""

from math import exp, log

import numpy as np

from cubist_env import Game
from cubist_env.engine import (
    CARDS,
    LANES,
    OUTLOOK,
    SEATS,
    STATE,
    Array,
    Cards,
    State,
    clear,
    copy,
    entry,
    floats,
    kernel,
    load,
    mix,
    recipe_cache,
    scratch,
    share_of_win,
    store,
    survey_projects,
    untyped_layout,
    view,
    where_above,
    word,
)

from .network import BLOCK, NUMBERS, Network, dense, run_to_score
from .seat_features import SEAT, describe_seat

TOWER_LAYERS = 2
SUMMARY = BLOCK  # the width of a tower's last layer

_CERTAIN = 30.0  # log-odds beyond any that a network gives
_SEAT_SIZE = SEAT.size
_TOWERS = untyped_layout(seats=("f4", SEATS, SUMMARY))
_REMEMBERED = 64

# What one search keeps between positions, in most of which the opponents look the same.
RECALL = untyped_layout(
    outlook=OUTLOOK, keys=("i8", _REMEMBERED), towers=("f4", _REMEMBERED, SUMMARY)
)
VERDICT = untyped_layout(log_odds="f8", chances=("f8", SEATS), features=("i1", SEATS, SEAT.size))


@kernel
def forget(recall: Array) -> None:
    clear(recall.outlook)
    clear(recall.keys)


@kernel
def _run_tower(network: Network, features: Array, recall: Array, summary: Array) -> None:
    key = mix(word(features[_SEAT_SIZE - 8 :], 0), 0)
    for index in range(_SEAT_SIZE // 8):
        key ^= mix(word(features, index), index + 1)
    slot = key & _REMEMBERED - 1
    if recall.keys[slot] != key:
        numbers, hidden = scratch(NUMBERS).values, scratch(NUMBERS).values
        for index in range(_SEAT_SIZE):
            numbers[index] = features[index]
        dense(network, 0, numbers, hidden)
        dense(network, 1, hidden, recall.towers[slot])
        recall.keys[slot] = key
    copy(summary, recall.towers[slot])


@kernel
def appraise(
    state: State,
    cards: Cards,
    network: Network,
    book: Array,
    recall: Array,
    seat: int,
    verdict: Array,
) -> None:
    """Write every seat's features and chance, and one seat's log-odds, which never saturate."""
    if state.over:
        clear(verdict)
        for other in range(state.players):
            verdict.chances[other] = share_of_win(state, other)
        share = verdict.chances[seat]
        verdict.log_odds = log(share / (1 - share)) if 0 < share < 1 else _CERTAIN * (2 * share - 1)
        return
    clear(verdict.chances)
    numbers, towers, outlook = scratch(NUMBERS).values, scratch(_TOWERS).seats, recall.outlook
    for other in range(state.players):
        survey_projects(state, cards, other, book, outlook.seats[other])
    for other in range(state.players):
        describe_seat(state, cards, outlook, other, verdict.features[other])
        _run_tower(network, verdict.features[other], recall, towers[other])

    for own in range(state.players):
        for first in range(0, SUMMARY, LANES):
            strongest = floats(0)
            for other in range(state.players):
                if other != own:
                    theirs = load(towers[other], first)
                    strongest = where_above(theirs, strongest, theirs, strongest)
            store(numbers, first, load(towers[own], first))
            store(numbers, SUMMARY + first, strongest)
        verdict.chances[own] = run_to_score(network, TOWER_LAYERS, numbers)

    own_score, rest = verdict.chances[seat], 0.0
    for other in range(state.players):
        gap = min(max(verdict.chances[other] - own_score, 1 - _CERTAIN), _CERTAIN - 3)
        verdict.chances[other] = exp(gap)
        rest += verdict.chances[other] * (other != seat)
    verdict.log_odds = -log(rest)
    for other in range(state.players):
        verdict.chances[other] /= 1 + rest


@entry
def _judge(states: Array, decks: Array, network: Network, book: Array, verdict: Array) -> None:
    recall = scratch(RECALL)
    forget(recall)
    appraise(
        view(states, STATE), view(decks, CARDS), network, book, recall, 0, view(verdict, VERDICT)
    )


def judge_position(network: Network, game: Game) -> tuple[Array, Array]:
    """Each seat's features, and its chance by the network alone, with no search."""
    verdict = np.zeros(1, VERDICT)
    _judge(game._states, game._decks, network, recipe_cache(), verdict.view(np.uint8))
    return verdict["features"][0, : game.players], verdict["chances"][0, : game.players]
