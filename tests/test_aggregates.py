import numpy as np
import pytest
from scipy import stats

from cubist_agents.stats import Estimate, interquartile_mean, interquartile_mean_of_estimates


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr("cubist_agents.stats.RESAMPLES", 100)


def steady(*scores, blocks=1000):
    return np.repeat(np.array(scores, float)[:, None], blocks, axis=1)


def test_it_is_the_mean_of_the_middle_half_of_all_runs_on_all_tasks():
    scores = np.random.default_rng(0).exponential(size=(16, 3))
    found = interquartile_mean([steady(*task, blocks=4) for task in scores], [1] * 16)
    assert found.value == pytest.approx(stats.trim_mean(scores.ravel(), 0.25))


def test_a_score_on_a_quartile_counts_in_part():
    found = interquartile_mean([steady(0, 1, 8)], [1])
    assert found.value == pytest.approx((0 * 0.25 + 1 + 8 * 0.25) / 1.5)


def test_an_agent_that_never_wins_is_not_certain_never_to():
    found = interquartile_mean([steady(0, blocks=60)], [2])
    assert (found.value, found.low) == (0, 0) and 0.04 < found.high < 0.12


def test_errors_of_estimates_add_up_over_runs_and_cancel_over_tasks():
    runs = [Estimate(5, 4, 6)] * 3
    one, many = (interquartile_mean_of_estimates([runs] * n) for n in (1, 16))
    assert one.interval == pytest.approx([4, 6], abs=0.15)
    assert many.interval == pytest.approx([4.73, 5.27], abs=0.05)


def test_more_tasks_do_not_make_runs_that_differ_look_alike():
    one, many = (interquartile_mean([steady(0.9, 1, 1.1)] * n, [2] * n) for n in (1, 8))
    assert many.interval == pytest.approx(one.interval, abs=0.02)
    # The middle half of three varies a little more than their mean.
    assert 1 < (many.high - 1) / (stats.t.ppf(0.975, 2) * 0.1 / 3**0.5) < 1.4


@pytest.mark.parametrize(("runs", "spread"), [(1, 0), (3, 0), (3, 0.08)])
def test_the_interval_holds_the_true_value_and_is_not_needlessly_wide(runs, spread):
    random, rates, held, errors, reaches = (
        np.random.default_rng(0),
        np.linspace(0.3, 0.7, 4),
        0,
        [],
        [],
    )
    for _ in range(150):
        skills = random.normal(0, spread, (runs, 1))
        tasks = [random.random((runs, 50)) < rate + skills for rate in rates]
        found = interquartile_mean(tasks, [1] * 4)
        held += not found.excludes(0.5)
        errors.append(abs(found.value - 0.5)), reaches.append(found.high - found.value)
    assert held >= 138
    assert np.median(reaches) < 3 * np.quantile(errors, 0.95)
