"""A run's learning curve: measuring its points, the mean of several seeds', and drawing it."""

import io
import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import astuple, dataclass, field, fields
from operator import attrgetter
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from cubist_env.formats.files import write_atomic
from cubist_env.seeds import hash_seed

from ..names import parse
from ..registry import from_weights
from ..reports import csv_text, label, new_plot
from ..solo.games import SoloGames
from ..solo.opponents import most_rows
from ..stats import Estimate, mean_of_runs, share, share_interval
from .config import TrainConfig, curve_opponent
from .learner import Learner


@dataclass
class Point:
    """A measurement on the learning curve."""

    minutes: float
    steps: int
    games: int
    win_rate: float
    low: float
    high: float


@dataclass
class MeanPoint(Point):
    """The mean of one point of each run. `games` are those of all the runs."""

    runs: int


@dataclass
class History:
    """How a run has gone so far."""

    folder: Path
    config: TrainConfig
    seconds: float = 0.0
    steps: int = 0
    curve: list[Point] = field(default_factory=list)
    series: Path | None = None  # the folder of all the seeds, if this run is one of several


def measure(learner: Learner, games: int, occasion: object) -> Estimate:
    """The share of wins against the curve's opponent.

    Every check has the same deals, unless the opponent is a user's bot, which could learn them.
    """
    config, opponent = learner.config, parse(curve_opponent(learner.config))
    agent = from_weights(learner.weights(), "learner", budget=learner.hyper.check_budget)
    purpose = ["check", config.seed, *[occasion] * opponent.is_bot]
    options: Any = {"deck": config.deck, "rules": config.rules, "threads": learner.threads}
    most, shares = most_rows([opponent.pinned], config.players) or games, []
    for part, rows in enumerate(np.array_split(np.arange(games), -(-games // most))):
        with closing(SoloGames(len(rows), config.players, opponent.pinned, **options)) as table:
            table.reset(hash_seed(*purpose, *[part] * (part > 0)))
            shares.append(table.play_out(agent))
    return share(np.concatenate(shares))


def mean_curve(curves: Sequence[Sequence[Point]], by: str) -> list[MeanPoint]:
    """For each point of the shortest curve, the mean of each run's nearest in `steps` or `minutes`.

    A round may span several checks, so runs need not have the same number of points.
    """
    place = attrgetter(by)

    def nearest(curve: Sequence[Point], point: Point) -> Point:
        return min(curve, key=lambda other: abs(place(other) - place(point)))

    return [_mean([nearest(curve, point) for curve in curves]) for point in min(curves, key=len)]


def _mean(points: Sequence[Point]) -> MeanPoint:
    rates, games = [point.win_rate for point in points], sum(point.games for point in points)
    # The curves do not say which wins were shared, and whole wins vary the most.
    pooled = share_interval(rate := fmean(rates), games, games * rate * (1 - rate))
    found = mean_of_runs(rates, pooled)
    minutes, steps = fmean(each.minutes for each in points), fmean(each.steps for each in points)
    return MeanPoint(minutes, round(steps), games, found.value, found.low, found.high, len(points))


def save_curve(
    folder: Path, config: TrainConfig, curve: Sequence[Point], runs: Sequence[Sequence[Point]] = ()
) -> None:
    """Write a curve's table and picture. If it is the mean of `runs`, they are drawn behind it."""
    opponent, even = curve_opponent(config), fmean(1 / players for players in config.players)
    header = [column.name for column in fields(curve[0])]
    _show(folder / "curve.csv", csv_text(header, map(astuple, curve)))
    axes: Any = new_plot()
    for number, run in enumerate(runs):
        minutes, _, _, rates, *_ = zip(*map(astuple, run), strict=True)
        axes.plot(minutes, rates, "C0", alpha=0.4, linewidth=0.7, label=None if number else "a run")
    minutes, _, _, rates, lows, highs, *_ = zip(*map(astuple, curve), strict=True)
    axes.fill_between(minutes, lows, highs, alpha=0.2, label="95% interval")
    axes.plot(minutes, rates, marker="o", label=f"the mean of {len(runs)}" if runs else None)
    axes.axhline(even, color="grey", linestyle=":", label="an even share")
    axes.set(xlabel="minutes", ylabel=f"share of wins against {label(opponent)}", ylim=(0, 1))
    axes.legend()
    axes.figure.savefig(picture := io.BytesIO(), format="png", dpi=100)
    _show(folder / "curve.png", picture.getvalue())


def _show(path: Path, data: str | bytes) -> None:
    """Write a file that only informs. The checkpoint has the whole curve, so nothing is lost."""
    try:
        write_atomic(path, data)
    except OSError as error:
        logging.getLogger(__name__).warning("%s was not updated: %s", path, error.strerror)
