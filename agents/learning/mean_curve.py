"""One learning curve from those of several seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from statistics import fmean

from ..stats.aggregates import mean_of_runs
from ..stats.intervals import share_interval
from .run_folder import Point


@dataclass
class MeanPoint(Point):
    """The mean of one point of each run. `games` are those of all the runs."""

    runs: int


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
