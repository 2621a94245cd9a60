import zlib
from itertools import product

import numpy as np
import pytest

from cubist_agents import make
from cubist_agents.arena import evaluate
from cubist_agents.judges import as_judge
from cubist_agents.play.conditions import Conditions
from cubist_agents.play.luck import luck_along, luck_weights, total_luck
from cubist_agents.play.matches import Match, Scoresheet
from cubist_agents.play.runner import play_games
from cubist_agents.stats import share
from cubist_env import Game


def games_in(states):
    return [states.game(row) for row in range(len(states))]


def nonsense(states):
    """A deliberately bad value: noise, with a large bias toward seat 0."""
    noise = np.array([zlib.crc32(game.key()) / 2**32 for game in games_in(states)])
    return np.stack([0.8 + 0.2 * noise, 0.2 - 0.2 * noise], axis=1)


def dice_in_tray(states):
    return np.array([[sum(game.to_dict()["tray"]), 0] for game in games_in(states)])


def test_a_roll_is_lucky_by_its_distance_from_the_mean():
    game = Game(seed=0)
    game.play("end", [(5, 6)])
    game.play("end", [(1, 1)])
    found = luck_along(game.record(), dice_in_tray)
    assert [(luck.move, luck.outcome) for luck in found] == [(0, (5, 6)), (1, (1, 1))]
    assert [luck.change[0] for luck in found] == pytest.approx([4, -5])
    assert total_luck(game.record(), dice_in_tray) == pytest.approx([-1, 0])


def test_every_kind_of_luck_averages_to_exactly_zero_under_a_bad_value():
    played, checked = play_games([make("random"), make("planner")], range(12)), set()
    for record in map(played.record, range(12)):
        for game, (move, outcomes) in zip(record.games(), record.moves, strict=False):
            if not outcomes or (move.kind, len(outcomes)) in checked:
                continue
            checked.add((move.kind, len(outcomes)))
            for step in range(len(outcomes)):
                changes, odds = [], []
                for outcome, chance in game.chances(move, outcomes[:step]):
                    other = game.copy(seed=len(odds))  # what follows it differs each time
                    other.play(move, (*outcomes[:step], outcome))
                    changes.append(luck_along(other.record(), nonsense)[step].change[0])
                    odds.append(chance)
                assert np.dot(changes, odds) == pytest.approx(0, abs=1e-12)
                assert len(odds) == 1 or np.ptp(changes) > 0.01
    assert {("end", 1), ("complete", 1), ("bid", 4)} <= checked


def test_adjusting_for_luck_leaves_the_plain_rate_alone_and_still_sums_to_one():
    plain = evaluate(["planner", "greedy"], games=2, seed=0)
    adjusted = evaluate(["planner", "greedy"], games=2, seed=0, adjust_luck=True)
    assert plain.agents[0].adjusted is None
    assert adjusted.agents[0].win_rate == plain.agents[0].win_rate
    assert adjusted.agents[0].adjusted.value != plain.agents[0].win_rate.value
    assert sum(agent.adjusted.value for agent in adjusted.agents) == pytest.approx(1, abs=1e-4)
    assert adjusted.to_dict()["agents"][0]["adjusted"] == adjusted.agents[0].adjusted.value


def test_by_the_champions_value_the_luckier_seat_tends_to_win():
    played, values = play_games([make("planner")] * 2, range(24)), make("champion,budget=60").values
    luck = [total_luck(played.record(game), values)[0] for game in range(24)]
    assert np.corrcoef(luck, played.shares[:, 0])[0, 1] > 0.2


def less_luck(wins, luck, judge=None, earlier_only=False):
    """Each is the first entrant's of two, by seed."""
    results = Scoresheet.blank(len(wins), 2)
    results.shares[:] = np.stack([wins, 1 - wins], axis=1)[:, None]
    results.luck[:] = np.stack([luck, -luck], axis=1)[:, None]
    return Match((), Conditions(), as_judge(judge)).less_luck(results, earlier_only)


@pytest.mark.parametrize("earlier_only", [False, True])
def test_fitted_weights_add_exactly_no_bias(earlier_only):
    # A seed's win, its luck and their chance. The luck is skewed, and averages zero.
    kinds = np.array([(1, 0.2, 0.6), (1, -0.6, 0.1), (0, -0.3, 0.2), (0, 0, 0.1)])
    runs = [np.array(seeds).T for seeds in product(kinds, repeat=3)]
    found = np.array([less_luck(wins, luck, None, earlier_only) for wins, luck, _ in runs])
    assert np.tensordot([odds.prod() for *_, odds in runs], found, 1) == pytest.approx(
        np.tile([0.7, 0.3], (3, 1)), abs=1e-12
    )


def test_a_test_that_may_stop_weighs_a_seed_by_the_earlier_ones_alone():
    shares, luck = np.random.default_rng(0).normal(size=(2, 20, 2))
    weights = luck_weights(shares, luck, earlier_only=True)
    assert weights[:9] == pytest.approx(luck_weights(shares[:9], luck[:9], earlier_only=True))
    assert weights[0] == 1 > weights.min()


def test_luck_that_hardly_decides_narrows_the_interval_whoever_judges():
    rng = np.random.default_rng(1)
    luck = rng.uniform(-0.4, 0.4, 1000)
    wins = (rng.random(1000) < 0.9 + 0.2 * luck).astype(float)
    fitted, by_champion = (less_luck(wins, luck, judge)[:, 0] for judge in (None, "champion"))
    assert np.ptp(share(fitted).interval) < np.ptp(share(wins).interval)
    assert np.ptp(share(wins).interval) < np.ptp(share(wins - luck).interval)
    assert (by_champion == fitted).all()
