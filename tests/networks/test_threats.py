"""The features that only grandmaster's network reads."""

import numpy as np
import pytest

from cubist_agents import make
from cubist_agents.networks.grandmaster_features import GRANDMASTER_SEAT
from cubist_agents.networks.master_features import MASTER_SEAT
from cubist_env import Deck, Rules, States

HOUSE = Rules(sculptures_to_end=3, museum_points=4, mirrors=True, neighbours="any")


def endings_of(states):
    """Each position that a line leaves, before its luck, in whole games."""
    agent, found = make("master,budget=0"), []
    while len(states):
        for step in range(max(map(len, lines := agent.plan_batch(states)))):
            states = states.apply([line[step] if step < len(line) else -1 for line in lines])
        found.append(states := states[~states.is_over])
        states = states.sample(len(found))
    return States.concatenate(found)


def movers(states):
    features = make("grandmaster").seat_features(states)
    return GRANDMASTER_SEAT.split(features[np.arange(len(states)), states.player])


@pytest.mark.parametrize("rules", [Rules(), Rules(mirrors=True, neighbours="any")])
def test_the_rolls_that_win_are_those_with_which_a_search_wins(rules):
    """The search misses some long wins, and the count leaves out some uses of artists."""
    states = endings_of(States.deal(24, [2, 3], 0, rules=rules))
    states = states[states.is_chance & ~movers(states)["undrawn"].any(1)]
    states = states[movers(states)["end_rolls"] > 0][:30]
    rows, odds, rolled = states.outcomes()
    endings = make("master,quantised=true").search(rolled).endings
    wins = endings.shares[np.arange(len(rolled)), rolled.player] == 1
    counted = movers(states)["win_rolls"]
    assert len(set(counted)) > 5
    assert np.mean(np.abs(counted - 36 * np.bincount(rows, odds * wins)) < 1) > 0.6
    assert np.corrcoef(counted, np.bincount(rows, odds * wins))[0, 1] > 0.9
    assert np.bincount(rows, odds * movers(rolled)["win_rolls"]) == pytest.approx(counted)


def test_where_one_card_ends_the_game_the_rolls_that_finish_one_end_it():
    seen = movers(endings_of(States.deal(6, 2, 0, rules=Rules(sculptures_to_end=1))))
    assert seen["end_rolls"].any() and (seen["end_rolls"] == seen["card_rolls"][:, 0]).all()
    assert (seen["win_rolls"] == seen["end_rolls"]).all() and not seen["card_rolls"][:, 1].any()


def test_the_features_begin_with_masters_and_keep_their_bounds_in_any_order():
    decks = [Deck.generate(seed) for seed in range(3)]
    states = endings_of(States.deal(12, [2, 3, 4, 2], 0, deck=decks, rules=HOUSE))
    features = make("grandmaster").seat_features(states)
    assert (features[..., : MASTER_SEAT.size] == make("master").seat_features(states)).all()
    assert ((features >= GRANDMASTER_SEAT.low) & (features <= GRANDMASTER_SEAT.high)).all()
    order = np.random.default_rng(0).permutation(len(states))
    assert (make("grandmaster").seat_features(states[order]) == features[order]).all()


@pytest.mark.parametrize(
    "option",
    [
        {"neighbours": "any"},
        {"mirrors": True},
        {"first_roll": (2, 3)},
        {"complete": "at-once"},
        {"sculptures_to_end": 4},
        {"museum_points": 0},
    ],
)
def test_every_rule_option_shows_from_the_first_position(option):
    pair = (States.deal(1, 2, 0, rules=rules) for rules in (Rules(), Rules(**option)))
    published, changed = map(make("grandmaster").seat_features, pair)
    assert (published != changed).any()
