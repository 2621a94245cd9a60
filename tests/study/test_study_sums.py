"""A study's running sums give honest intervals."""

import pickle

import numpy as np
import pytest

from cubist_agents import stats as statistics
from cubist_agents.study.decks.measures import Counts
from cubist_agents.study.decks.sums import Sums


def counts(measure="claimed", **subjects):
    made = Counts()
    for subject, (amount, events) in subjects.items():
        made.add(measure, subject, amount, events)
    return made


def test_sums_taken_in_pieces_give_the_intervals_of_all_the_seeds_at_once():
    rng = np.random.default_rng(0)
    dealt = rng.integers(0, 4, 300)
    claimed, scores = rng.binomial(dealt, 0.3), rng.integers(0, 30, 300)
    seeds = [
        [Counts(counts(gate=pair) | counts("game", score=(score, 1)))]
        for *pair, score in zip(claimed, dealt, scores, strict=True)
    ]
    sums = Sums(seeds[:70])
    sums.add(Sums(seeds[70:]))
    figures = sums.figures()
    assert vars(figures["claimed", "gate"]) == pytest.approx(vars(statistics.share(claimed, dealt)))
    assert vars(figures["game", "score"]) == pytest.approx(vars(statistics.mean(scores)))


def test_the_sums_do_not_grow_with_their_seeds():
    seed = [counts(gate=(1, 2))]
    assert len(pickle.dumps(Sums([seed] * 3000))) == len(pickle.dumps(Sums([seed] * 3)))


def comparison(rng, seeds, cards, shift=0.0):
    """Cards that are claimed half the time, but for `shift` in the first of the second variant."""
    rates = np.full((seeds, 2, cards), 0.5)
    rates[:, 1, 0] += shift
    claims = (rng.random(rates.shape) < rates).tolist()
    return Sums(
        [counts(**{f"c{n}": (claim, 1) for n, claim in enumerate(side)}) for side in seed]
        for seed in claims
    ).differences()


def test_chance_alone_seldom_flags_any_of_many_figures():
    rng = np.random.default_rng(1)
    alarms = sum(any(d.flagged for d in comparison(rng, 100, 20)) for _ in range(60))
    assert alarms <= 6  # 3 are allowed for on average; uncorrected, there would be about 38


def test_a_real_difference_is_flagged_and_comes_first():
    found = comparison(np.random.default_rng(2), 400, 20, shift=0.25)
    assert [d.subject for d in found if d.flagged] == [found[0].subject] == ["c0"]
    assert found[0].change.low < 0.25 < found[0].change.high


def test_pairing_by_seed_finds_a_shift_that_the_seeds_spread_would_hide():
    scores = np.random.default_rng(3).integers(0, 100, 200)
    (found,) = Sums(
        [counts("game", score=(score, 1)), counts("game", score=(score + 1, 1))] for score in scores
    ).differences()
    assert found.flagged
    assert found.base.high > found.against.value


def test_a_figure_seen_on_few_seeds_is_not_compared():
    seeds = [[counts(gate=(0, 1)), counts(gate=(1, n < 29))] for n in range(100)]
    assert Sums(seeds).differences() == []
