import math

import numpy as np
import pytest
from scipy import stats

from cubist_agents.arena import compare
from cubist_agents.stats import SequentialTest, difference, fit, mean, share, watched_share
from cubist_env.checks import CubistError


def test_ten_wins_from_ten_is_not_certainty():
    ten = share([1] * 10)
    assert ten.value == ten.high == 1
    assert ten.low == pytest.approx(0.66, abs=0.01)


def test_blocks_that_never_differ_still_leave_doubt():
    assert share([0.5] * 100).interval == pytest.approx([0.481, 0.519], abs=0.001)
    assert difference([1] * 50, [1] * 50).high > 0.05
    assert mean([20] * 50).high > 20.05
    assert watched_share([1] * 10).low < 0.6
    assert share([], []).interval == [0, 1]


def test_many_blocks_give_the_textbook_intervals():
    wins = np.arange(10_000) % 10 < 3
    wilson = stats.binomtest(3000, 10_000).proportion_ci(method="wilson")
    assert share(wins).interval == pytest.approx(list(wilson), abs=2e-4)
    scores = np.random.default_rng(0).normal(20, 5, 10_000)
    student = stats.ttest_1samp(scores, 0).confidence_interval()
    assert mean(scores).interval == pytest.approx(list(student), abs=1e-4)


def test_games_that_repeat_within_a_block_count_once():
    wins = np.arange(200) % 2
    assert share(4 * wins, games=4) == share(wins)


def test_blocks_of_different_sizes_weigh_by_their_games():
    assert share([9, 0, 0], games=[9, 1, 0]).value == 0.9


@pytest.mark.parametrize("seeds", [5, 20, 100])
def test_intervals_cover_95_percent_by_exact_count(seeds):
    found = [share(np.arange(seeds) < wins) for wins in range(seeds + 1)]
    coverage = [
        stats.binom.pmf(range(seeds + 1), seeds, p) @ [not rate.excludes(p) for rate in found]
        for p in np.linspace(0.01, 0.99, 50)
    ]
    assert 0.95 < np.mean(coverage) < 0.995
    assert min(coverage) > 0.935


@pytest.mark.parametrize("fair", [0.5, 0.25])
@pytest.mark.parametrize(("gain", "wrong"), [(0, "better"), (0.1, "not better")])
def test_the_sequential_test_errs_no_more_often_than_it_says(fair, gain, wrong):
    rng, errors, misses, runs = np.random.default_rng(1), 0, 0, 1500
    for _ in range(runs):
        test, blocks = SequentialTest(fair, 0.1, 0.05), rng.random(2000) < fair + gain
        errors += test.add(blocks) == wrong
        misses += watched_share(blocks[: test.blocks]).excludes(fair + gain)
    least = 0.002 if wrong == "better" else 0.02  # "better" also waits for its interval
    assert least < errors / runs <= 0.05 + 2 * math.sqrt(0.05 * 0.95 / runs)
    assert misses / runs < 0.05


def test_the_sequential_test_stops_at_the_same_block_however_they_arrive():
    blocks = np.random.default_rng(2).binomial(2, 0.56, 3000) / 2
    whole, pieces = SequentialTest(0.5, 0.05, 0.05), SequentialTest(0.5, 0.05, 0.05)
    whole.add(blocks)
    for piece in np.array_split(blocks, 431):
        pieces.add(piece)
    assert (pieces.verdict, pieces.blocks) == (whole.verdict, whole.blocks)
    assert 10 < whole.blocks < 3000


@pytest.mark.parametrize(("margin", "error"), [(5, 0.05), (0, 0.05), (math.nan, 0.05), (0.1, 0.5)])
def test_a_margin_or_error_out_of_range_is_refused(margin, error):
    with pytest.raises(CubistError, match="must be a number above 0 and below 0.5"):
        compare("greedy", "random", margin=margin, error=error)


def test_winning_ten_games_to_one_is_400_points():
    wins = np.tile([[1, 0]] + [[0, 1]] * 10, (1000, 1))
    anchor, other = fit([(0, 1)], [wins], anchor=0).estimates()
    assert (anchor.value, anchor.low, anchor.high) == (1000, 1000, 1000)
    assert other.value == pytest.approx(1400, abs=0.5)


def test_ratings_are_finite_and_ordered_when_one_agent_wins_every_game():
    always = np.tile([2.0, 0.0], (50, 1))
    best, middle, worst = fit([(0, 1), (0, 2), (1, 2)], [always] * 3, anchor=1).estimates()
    assert 3000 > best.high > best.low > middle.value > worst.high > worst.low > -1000


@pytest.mark.parametrize("tables", [[(0, 1), (0, 2), (1, 2)], [(0, 1, 2)], [(0, 1, 1, 2)]])
def test_rating_intervals_cover_when_all_games_of_a_seed_agree(tables):
    rng, truth, covered = np.random.default_rng(3), np.array([1000, 900, 1150]), []
    for _ in range(200):
        luck = rng.gumbel(size=(80, 4))
        wins = []
        for table in tables:
            winners = (luck[:, : len(table)] + truth[list(table)] * math.log(10) / 400).argmax(1)
            wins.append(np.eye(len(table))[winners] * len(table))
        fitted = fit(tables, wins, anchor=0).estimates()
        covered += [not fitted[agent].excludes(truth[agent]) for agent in (1, 2)]
    assert 0.92 < np.mean(covered) < 0.99
