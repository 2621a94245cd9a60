"""A test that may be watched: play until the evidence is enough, and no further."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from cubist_env.checks import positive_number

from .intervals import LEVEL, Estimate, Floats, padded_moments

Verdict = Literal["better", "not better", "undecided"]

# The spread of the normal mixture in `watched_share`, in blocks. It is tightest near 8 times this.
MIXTURE = 50
MOST_STAKED = 0.75  # the most of a gambler's money that one block can lose


@dataclass
class SequentialTest:
    """A share of `fair` against one of `fair + margin`, tested by betting on seed blocks.

    One gambler bets that each block will beat `fair`, another that it will fall short of
    `fair + margin`. A gambler who is wrong has at most the chance `error` of ever multiplying
    their money by 1 / `error` (Ville's inequality), however the blocks are distributed.

    "Better" also waits for `watched_share` to lie above `fair`, so that the two never disagree.
    """

    fair: float
    margin: float
    error: float
    blocks: int = 0
    verdict: Verdict = "undecided"
    _total: float = 0.0
    _squares: float = 0.0
    _wealth: Floats = field(default_factory=lambda: np.zeros(2))  # in logs: better, not better

    def __post_init__(self) -> None:
        self.margin = positive_number("the margin (0.05 is 5 points)", self.margin, 1 - self.fair)

    @property
    def evidence(self) -> float:
        """From -1, enough for "not better", to 1, enough for "better"."""
        better, not_better = np.clip(self._wealth / -math.log(self.error), 0, 1).tolist()
        return better if better >= not_better else -not_better

    def add(self, shares: ArrayLike) -> Verdict:
        """Take blocks in order up to the one that decides. Any after it are ignored."""
        seen = np.asarray(shares, float)
        if self.verdict != "undecided" or not seen.size:
            return self.verdict
        count = self.blocks + np.arange(1, seen.size + 1)
        total, squares = self._total + seen.cumsum(), self._squares + (seen**2).cumsum()
        # Kelly's stake, from the blocks before each. It makes the test about as quick as Wald's.
        variance = padded_moments(count - 1, total - seen, squares - seen**2)[2]
        kelly = self.margin / (variance + self.margin**2)
        ahead = self.fair + self.margin
        stakes = np.minimum(kelly[:, None], MOST_STAKED / np.array([self.fair, 1 - ahead]))
        gains = stakes * np.stack([seen - self.fair, ahead - seen], axis=1)
        # Only a luck-adjusted share, which can lie outside 0 to 1, ever meets this floor.
        wealth = self._wealth + np.log(np.maximum(1 + gains, 0.01)).cumsum(axis=0)
        better, not_better = (wealth >= -math.log(self.error)).T
        better &= total / count - _watched_reach(count, total, squares) > self.fair
        last = -1
        if (decided := better | not_better).any():
            last = int(decided.argmax())
            self.verdict = "better" if better[last] else "not better"
        self.blocks, self._wealth = int(count[last]), wealth[last]
        self._total, self._squares = float(total[last]), float(squares[last])
        return self.verdict


def watched_share(shares: ArrayLike) -> Estimate:
    """A share whose interval holds wherever the run was stopped: Robbins's confidence sequence.

    An ordinary interval would not, because a test tends to stop on a run of luck.
    """
    seen = np.asarray(shares, float)
    value, reach = float(seen.mean()), float(_watched_reach(seen.size, seen.sum(), seen @ seen))
    return Estimate.within(value, value - reach, value + reach)


def _watched_reach(count: ArrayLike, total: ArrayLike, squares: ArrayLike) -> Floats:
    variance, spread = padded_moments(count, total, squares)[2], np.add(count, MIXTURE)
    reach = np.sqrt(variance * spread * np.log(spread / MIXTURE / (1 - LEVEL) ** 2))
    return np.divide(reach, count)
