"""Intervals over seed blocks.

Games that share a seed are not independent, so every function here takes one number a seed.
Each also adds a few imaginary blocks at the two extremes, after Agresti and Coull, so that ten
wins from ten, or a hundred equal blocks, never look like certainty.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

LEVEL = 0.95

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    """A measured value and its confidence interval, at 95% unless its source says otherwise.

    Attributes:
        value: What was measured.
        low: The lower end of the interval.
        high: The upper end of the interval.
    """

    value: float
    low: float
    high: float

    @staticmethod
    def within(value: float, low: float, high: float) -> Estimate:
        """A share: its interval stops at 0 and 1, and holds the value."""
        return Estimate(value, min(max(low, 0.0), value), max(min(high, 1.0), value))

    @property
    def interval(self) -> list[float]:
        """`[low, high]`."""
        return [self.low, self.high]

    def excludes(self, value: float) -> bool:
        """Whether this value lies outside the interval."""
        return not self.low <= value <= self.high

    def to_dict(self) -> dict[str, Any]:
        """The `value` and the `interval`, for JSON."""
        return {"value": self.value, "interval": self.interval}

    def __format__(self, spec: str) -> str:
        """`f"{estimate:.1%}"` is `52.0% (48.9% to 55.1%)`."""
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def normal_quantile(level: float = LEVEL) -> float:
    """How many standard errors a two-sided interval reaches: 1.96 at 95%."""
    return NormalDist().inv_cdf((1 + level) / 2)


def student_quantile(blocks: float, level: float = LEVEL) -> float:
    """The same, when the standard error was itself estimated from so many blocks."""
    return float(stdtrit(max(blocks - 1, 1), (1 + level) / 2))


def padded_moments(
    count: ArrayLike, total: ArrayLike, squares: ArrayLike, level: float = LEVEL
) -> tuple[Floats, Floats, Floats]:
    """Count, mean and variance of shares once imaginary blocks are added at 0 and at 1.

    It takes the count, the sum and the sum of squares, or running arrays of them.
    """
    pad = normal_quantile(level) ** 2 / 2
    blocks = np.asarray(count, float) + 2 * pad
    centre = (np.asarray(total, float) + pad) / blocks
    return blocks, centre, (np.asarray(squares, float) + pad) / blocks - centre**2


def share(wins: ArrayLike, games: ArrayLike = 1, level: float = LEVEL) -> Estimate:
    """The share `sum(wins) / sum(games)`, from the wins and the games of each block.

    Blocks may differ in size or be empty, and wins may be fractions. Luck-adjusted wins may
    also lie outside 0 to `games`: the value is then left as it is, to keep it unbiased.
    """
    won, played = np.broadcast_arrays(np.asarray(wins, float), np.asarray(games, float))
    won, played = won[played > 0], played[played > 0]
    if not won.size:
        return Estimate(0.5, 0.0, 1.0)
    value = float(won.sum() / played.sum())
    # Each block's pull on the ratio. With equal sizes it is the block's share, less the value.
    pulls = (won - value * played) / played.mean()
    return share_interval(value, pulls.size, float(pulls @ pulls), level)


def share_interval(value: float, blocks: int, squares: float, level: float = LEVEL) -> Estimate:
    """The same from sums: `squares` adds up each block's squared distance from `value`."""
    count, centre, variance = padded_moments(
        blocks, blocks * value, squares + blocks * value**2, level
    )
    quantile = student_quantile(float(count), level)
    padded = quantile * math.sqrt(variance / count)
    # The imaginary blocks also pull toward a half, too far if the real ones hardly vary. So the
    # interval takes in the plain one as well.
    plain = quantile * math.sqrt(max(squares, 0)) / max(blocks, 1)
    low, high = float(centre - padded), float(centre + padded)
    return Estimate.within(value, min(low, value - plain), max(high, value + plain))


def difference(first: ArrayLike, second: ArrayLike, level: float = LEVEL) -> Estimate:
    """`first - second`, for two shares from 0 to 1 that were measured on the same seeds."""
    halved = share((1 + np.asarray(first, float) - np.asarray(second, float)) / 2, level=level)
    return Estimate(2 * halved.value - 1, 2 * halved.low - 1, 2 * halved.high - 1)


def mean(values: ArrayLike, level: float = LEVEL, unit: float = 1.0) -> Estimate:
    """The mean of a quantity with no fixed range, such as a score, from one value a block.

    `unit` is the least amount by which two values differ. It sets the imaginary blocks.
    """
    seen = np.asarray(values, float).ravel()
    if not seen.size:
        raise ValueError("a mean needs at least one value")
    value = float(seen.mean())
    return mean_interval(value, seen.size, float(((seen - value) ** 2).sum()), level, unit)


def mean_interval(
    value: float, blocks: int, squares: float, level: float = LEVEL, unit: float = 1.0
) -> Estimate:
    """The same from sums: `squares` adds up each block's squared distance from `value`."""
    padded = squares + (normal_quantile(level) * unit) ** 2
    reach = student_quantile(blocks, level) * math.sqrt(padded / max(blocks - 1, 1) / blocks)
    return Estimate(value, value - reach, value + reach)
