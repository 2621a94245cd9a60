"""Results of several training runs of one method, with intervals that allow for how runs differ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..results import Result
from .intervals import Estimate, Floats, mean, normal_quantile, student_quantile

RESAMPLES = 2000
_PADDING = 2  # imaginary blocks at each extreme, as in `intervals`


@dataclass(frozen=True)
class Task(Result):
    """The results of one match of a benchmark, or of one card of solitaire.

    Attributes:
        name: Such as `"planner, 3 players"`, or a card's id.
        games: How many each agent played.
        mean: The agents' mean share of the wins, or their mean regret.
        by_agent: The same for each agent.
    """

    name: str
    games: int
    mean: Estimate
    by_agent: tuple[float, ...]

    WRITERS = {"mean": lambda _, estimate: estimate.to_dict()}


def mean_of_runs(values: ArrayLike, pooled: Estimate, most: float = 1.0) -> Estimate:
    """The mean of runs' values from 0 to `most`, given the estimate from all their games together.

    A few runs may agree by luck, so the interval over the runs takes in that of the games.
    """
    runs = mean(values, unit=0)
    low, high = min(runs.low, pooled.low), max(runs.high, pooled.high)
    return Estimate(runs.value, max(low, 0.0), min(high, most))


def _middle_half(scores: Floats) -> Floats:
    """The interquartile mean over the last two axes. A score on a quartile counts in part."""
    ordered = np.sort(scores.reshape(*scores.shape[:-2], -1))
    edges = np.linspace(0, 1, ordered.shape[-1] + 1).clip(0.25, 0.75)
    return ordered @ (2 * np.diff(edges))


def interquartile_mean(tasks: Sequence[Floats], units: Sequence[float]) -> Estimate:
    """The mean of the middle half of all runs' scores on all tasks, which are never negative.

    A task is an array (runs, blocks) whose columns share their seeds, and its unit is the score of
    an imaginary extreme block. Blocks are resampled within each task.
    """
    random = np.random.default_rng(0)
    scores = np.stack([task.mean(axis=1) for task in tasks], axis=-1)
    resampled = [_resample(*pair, random) for pair in zip(tasks, units, strict=True)]
    return _with_interval(scores, np.stack(resampled, axis=-1), random)


def interquartile_mean_of_estimates(tasks: Sequence[Sequence[Estimate]]) -> Estimate:
    """The same from each run's mean of many episodes on each task, whose error is normal.

    The runs of a task share their seeds, so at worst they all err alike.
    """
    random = np.random.default_rng(0)
    scores, highs = np.array([[(each.value, each.high) for each in task] for task in tasks]).T
    errors = (highs - scores) / normal_quantile()
    resampled = scores + errors * random.normal(size=(RESAMPLES, 1, len(tasks)))
    return _with_interval(scores, resampled, random)


def _with_interval(scores: Floats, resampled: Floats, random: np.random.Generator) -> Estimate:
    """From scores (runs, tasks), and many such arrays with other luck.

    Runs are resampled whole, since one that is good at one task is good at the rest. Student's t
    allows for how few they are.
    """
    runs = len(scores)
    by_luck = normal_quantile() * _middle_half(resampled).std()
    spread = _middle_half(scores[random.integers(runs, size=(RESAMPLES, runs))]).std()
    by_run = student_quantile(runs) * spread * math.sqrt(runs / max(runs - 1, 1))
    value, reach = float(_middle_half(scores)), math.hypot(by_luck, by_run)
    return Estimate(value, max(value - reach, 0.0), value + reach)


def _resample(task: Floats, unit: float, random: np.random.Generator) -> Floats:
    """(resamples, runs): each run's mean over blocks that are drawn with replacement."""
    padded = np.hstack([task, np.tile([0, unit], (len(task), _PADDING))])
    blocks = padded.shape[1]
    return random.multinomial(blocks, np.full(blocks, 1 / blocks), RESAMPLES) @ padded.T / blocks
