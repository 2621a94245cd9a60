"""Results of several training runs of one method, with intervals that allow for how runs differ."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .statistics import Estimate, Floats, mean, normal_quantile, student_quantile

RESAMPLES = 2000
_PADDING = 2  # imaginary blocks at each extreme, as in `statistics`


def share_of_runs(shares: ArrayLike, pooled: Estimate) -> Estimate:
    """The mean of runs' shares, given the estimate from all their games together.

    A few runs may agree by luck, so the interval over the runs takes in that of the games.
    """
    runs = mean(shares, unit=0)
    return Estimate.within(runs.value, min(runs.low, pooled.low), max(runs.high, pooled.high))


def _middle_half(scores: Floats) -> Floats:
    """The interquartile mean over the last two axes. A score on a quartile counts in part."""
    ordered = np.sort(scores.reshape(*scores.shape[:-2], -1))
    edges = np.linspace(0, 1, ordered.shape[-1] + 1).clip(0.25, 0.75)
    return ordered @ (2 * np.diff(edges))


def interquartile_mean(tasks: Sequence[Floats], units: Sequence[float]) -> Estimate:
    """The mean of the middle half of all runs' scores on all tasks, which are never negative.

    A task is an array (runs, blocks) whose columns share their seeds, and its unit is the score of
    an imaginary extreme block. Blocks are resampled within each task. Runs are resampled whole,
    since one that is good at one task is good at the rest, and their few are allowed for by
    Student's t.
    """
    random, runs = np.random.default_rng(0), len(tasks[0])
    scores = np.stack([task.mean(axis=1) for task in tasks], axis=-1)
    resampled = [_resample(*pair, random) for pair in zip(tasks, units, strict=True)]
    by_luck = normal_quantile() * _middle_half(np.stack(resampled, axis=-1)).std()
    spread = _middle_half(scores[random.integers(runs, size=(RESAMPLES, runs))]).std()
    by_run = student_quantile(runs) * spread * math.sqrt(runs / max(runs - 1, 1))
    value, reach = float(_middle_half(scores)), math.hypot(by_luck, by_run)
    return Estimate(value, max(value - reach, 0.0), value + reach)


def _resample(task: Floats, unit: float, random: np.random.Generator) -> Floats:
    """(resamples, runs): each run's mean over blocks that are drawn with replacement."""
    padded = np.hstack([task, np.tile([0, unit], (len(task), _PADDING))])
    blocks = padded.shape[1]
    return random.multinomial(blocks, np.full(blocks, 1 / blocks), RESAMPLES) @ padded.T / blocks
