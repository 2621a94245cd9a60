"""Rollouts: their dice, their luck, their intervals and when they stop."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from puzzles import puzzle, race

from cubist_agents import analyse, make
from cubist_agents.play import rollouts
from cubist_agents.play.conditions import Entrant
from cubist_agents.play.rollouts import Playouts, Trials, roll_out
from cubist_env import CubistError, Game, Move

ALONE = {"workers": 1, "executor": None, "progress": None}
OPEN = puzzle(tray=[2, 3], a={"0,0": [3]})


def lines(*texts):
    return [tuple(map(Move.parse, text.split("; "))) for text in texts]


def test_lines_share_their_dice_and_36_trials_have_each_roll_once():
    trays = []

    def note(source, games, seeds):
        trays.append(source.fields["tray"][games].copy())
        return make("greedy").lines(source, games, seeds)

    watched = Playouts(Entrant("watched", SimpleNamespace(lines=note)), horizon=1)
    watched.play(Game.from_dict(OPEN), lines("end", "end 2"), 5, range(36, 72))
    first, second = trays[0][::2], trays[0][1::2]
    assert (first == second).all()
    assert sorted(Counter(map(bytes, first)).values()) == [1] * 6 + [2] * 15


def test_subtracting_luck_keeps_the_mean_and_cuts_the_noise(monkeypatch):
    """The rival wins unless its roll fails, so the judge sees nearly all of the luck."""
    position = race() | {"tray": []}
    position["players"][1]["storeroom"] = []
    play = lambda: Playouts(horizon=0).play(Game.from_dict(position), lines("end"), 1, range(180))  # noqa: E731
    less_luck = play().results
    monkeypatch.setattr(rollouts._LuckCounted, "_values", lambda _, states: states.shares * 0)
    plain = play().results
    assert set(plain.ravel()) <= {0, 0.5, 1} and 0.1 < plain.mean() < 0.9
    assert less_luck.mean() == pytest.approx(plain.mean(), abs=0.06)
    assert less_luck.var() < plain.var() / 3


class MadeUp(Playouts):
    """A line is its true worth, and its trials have normal noise."""

    def play(self, game, lines, seed, trials):
        noise = np.random.default_rng([seed, trials.start]).normal(
            0, 0.1, (len(trials), len(lines))
        )
        return Trials(lines + noise, np.full(noise.shape, bool(self.horizon)))


def made_up(worths, seed=0, most=0, within=None, horizon=0):
    method = MadeUp(Entrant("", None), horizon=horizon)
    return roll_out(None, worths, len(worths), method, seed, most, within, ALONE)


def test_intervals_hold_wherever_the_rollout_stops():
    worths, held, runs = [0.5, 0.5, 0.49, 0.46], 0, 120
    for seed in range(runs):
        found = made_up(worths, seed, within=0.015)
        best = next(worth for worth, line in zip(worths, found, strict=True) if not line.behind)
        gaps = [
            (line.behind, best - w) for w, line in zip(worths, found, strict=True) if line.behind
        ]
        held += not any(gap.excludes(true) for gap, true in gaps)
    assert held >= 0.9 * runs


def test_it_runs_until_close_lines_are_known_well_enough_and_drops_the_rest():
    best, close, far = sorted(made_up([0.5, 0.499, 0.3], within=0.005), key=lambda x: -x.won.value)
    assert 0.004 < close.behind.high - close.behind.value <= 0.005
    assert far.playouts == 144 < best.playouts == close.playouts
    assert [line.playouts for line in made_up([0.5, 0.5, 0.3], most=200, within=0.001)] == [
        200,
        200,
        144,
    ]


def test_no_number_of_playouts_takes_away_the_bias_of_stopping_early():
    def reach(horizon):
        gap = next(x.behind for x in made_up([0.5, 0.5], most=50_000, horizon=horizon) if x.behind)
        return gap.high - gap.value

    assert reach(1) > reach(3) > 3 * reach(0)


def test_a_finer_answer_plays_further_and_a_horizon_too_short_for_it_is_refused():
    assert 4 == rollouts.horizon_for(0.01) < rollouts.horizon_for(0.004)
    with pytest.raises(CubistError, match="needs a horizon of 4, or 0"):
        analyse(OPEN, within=0.01, horizon=1)


def test_workers_change_nothing_and_progress_reaches_its_total():
    counts, options = [], {"top": 2, "playouts": 80, "horizon": 1, "luck": "network"}
    alone = analyse(OPEN, **options, progress=lambda *both: counts.append(both))
    with ThreadPoolExecutor(2) as executor:
        assert analyse(OPEN, **options, executor=executor) == alone
    assert counts == [(144, 160), (160, 160)]


def test_any_agent_can_play_and_then_plays_to_the_end():
    class Passes:
        def act(self, game):
            return game.legal_moves()[0] if game.why_not("end") else "end"

    result = analyse(race(), 1, 2, line="end", agent=Passes, luck="network")
    assert (result.playout_agent, result.horizon, result.own.cut_off) == ("Passes", 0, 2)


def test_an_agent_that_fails_stops_the_rollout():
    class Cheats:
        def act(self, game):
            return "complete B 2"

    with pytest.raises(CubistError, match="the rollout cannot go on: Cheats forfeited"):
        analyse(OPEN, 1, 2, agent=Cheats)


@pytest.mark.parametrize("option", [{"agent": "planner"}, {"horizon": 2}, {"luck": "search"}])
def test_a_rollouts_option_is_not_dropped_in_silence(option):
    with pytest.raises(CubistError, match="give playouts or within too"):
        analyse(OPEN, **option)
