"""Intervals, sequential tests and ratings, all over seed blocks.

Games that share a seed are not independent, so every function here takes one number a seed.
Each also adds a few imaginary blocks at the two extremes, after Agresti and Coull, so that ten
wins from ten, or a hundred equal blocks, never look like certainty.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cubist_env.checks import positive_number

from .results import Result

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
    from scipy.special import stdtrit  # slow to import, and a bot's own process never needs it

    return float(stdtrit(max(blocks - 1, 1), (1 + level) / 2))


def _padded_moments(count: ArrayLike, total: ArrayLike, squares: ArrayLike) -> tuple[Floats, ...]:
    """Count, mean and variance of shares once imaginary blocks are added at 0 and at 1.

    It takes the count, the sum and the sum of squares, or running arrays of them.
    """
    pad = normal_quantile() ** 2 / 2
    blocks = np.asarray(count, float) + 2 * pad
    centre = (np.asarray(total, float) + pad) / blocks
    return blocks, centre, (np.asarray(squares, float) + pad) / blocks - centre**2


def share(wins: ArrayLike, games: ArrayLike = 1) -> Estimate:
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
    return share_interval(value, pulls.size, float(pulls @ pulls))


def share_interval(value: float, blocks: int, squares: float) -> Estimate:
    """The same from sums: `squares` adds up each block's squared distance from `value`."""
    count, centre, variance = _padded_moments(blocks, blocks * value, squares + blocks * value**2)
    quantile = student_quantile(float(count))
    padded = quantile * math.sqrt(variance / count)
    # The imaginary blocks also pull toward a half, too far if the real ones hardly vary. So the
    # interval takes in the plain one as well.
    plain = quantile * math.sqrt(max(squares, 0)) / max(blocks, 1)
    low, high = float(centre - padded), float(centre + padded)
    return Estimate.within(value, min(low, value - plain), max(high, value + plain))


def difference(first: ArrayLike, second: ArrayLike) -> Estimate:
    """`first - second`, for two shares from 0 to 1 that were measured on the same seeds."""
    halved = share((1 + np.asarray(first, float) - np.asarray(second, float)) / 2)
    return Estimate(2 * halved.value - 1, 2 * halved.low - 1, 2 * halved.high - 1)


def mean(values: ArrayLike, unit: float = 1.0, level: float = LEVEL) -> Estimate:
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
        variance = _padded_moments(count - 1, total - seen, squares - seen**2)[2]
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
    variance, spread = _padded_moments(count, total, squares)[2], np.add(count, MIXTURE)
    reach = np.sqrt(variance * spread * np.log(spread / MIXTURE / (1 - LEVEL) ** 2))
    return np.divide(reach, count)


RESAMPLES = 2000
_PADDING = 2  # imaginary blocks at each extreme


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


ANCHOR_RATING = 1000.0
EMPTY = -1
POINTS = 400 / math.log(10)


@dataclass(frozen=True)
class Fit:
    ratings: Floats
    covariance: Floats
    quantile: float

    def lead(self, agent: int, other: int) -> Estimate:
        """By how many points one is ahead of another."""
        pair = [agent, other]
        variance = np.array([1, -1]) @ self.covariance[np.ix_(pair, pair)] @ np.array([1, -1])
        lead, reach = self.ratings[agent] - self.ratings[other], self.quantile * math.sqrt(variance)
        return Estimate(float(lead), float(lead - reach), float(lead + reach))

    def estimates(self) -> list[Estimate]:
        """A rating for each agent, with an interval for its distance from the anchor."""
        reaches = self.quantile * np.sqrt(np.diag(self.covariance))
        return [
            Estimate(rating, rating - reach, rating + reach)
            for rating, reach in zip(self.ratings.tolist(), reaches.tolist(), strict=True)
        ]


def fit(tables: Sequence[Sequence[int]], wins: Sequence[Floats], anchor: int) -> Fit:
    """Ratings from all games at once, so that the order of play does not matter.

    An agent's chance of winning is its strength over the sum of the strengths at its table (Luce's
    model). The scale is Elo's: 400 points are ten times the strength.

    `tables[t]` lists the agents at a table, of whom one that could not win is EMPTY. `wins[t]` is
    (seeds, seats): the games that each of them won there on each seed. Every table played as many.
    """
    from scipy.optimize import minimize  # slow to import
    from scipy.sparse import csr_array, identity, kron
    from scipy.special import log_softmax

    agents, sitting = 1 + max(map(max, tables)), np.array(tables)
    handicap = np.where(sitting == EMPTY, -700, 0)  # in logs: no chance at all
    won = np.array(wins, float)  # (tables, seeds, seats)
    _, seeds, players = won.shape
    # A row for each seat of each table. It is sparse, so that the work grows only with those.
    taken = np.flatnonzero(sitting != EMPTY)
    seated = csr_array((np.ones(len(taken)), (taken, sitting.flat[taken])), (sitting.size, agents))
    free = seated[:, np.delete(np.arange(agents), anchor)]
    # One imaginary win for each agent, spread over its seats, keeps every rating finite.
    imagined = (seated @ (1 / seated.sum(axis=0))).reshape(sitting.shape)
    totals = won.sum(axis=1) + imagined
    games = totals.sum(axis=1, keepdims=True)
    table_of = kron(identity(len(sitting)), np.ones((players, players)), "csr")

    def log_chances(strengths: Floats) -> Floats:
        return log_softmax((free @ strengths).reshape(sitting.shape) + handicap, axis=1)

    def loss(strengths: Floats) -> tuple[float, Floats]:
        logs = log_chances(strengths)
        return -(totals * logs).sum(), free.T @ (games * np.exp(logs) - totals).ravel()

    def surprises(strengths: Floats) -> tuple[Floats, Any]:
        """Each seat's chance, and the way that a win by it would pull the strengths."""
        chances = np.exp(log_chances(strengths))
        return chances, free - table_of @ free.multiply(chances.reshape(-1, 1))

    def squares(pulls: Any, weights: Floats) -> Floats:
        return (pulls.T @ pulls.multiply(weights.reshape(-1, 1))).toarray()

    def information(strengths: Floats) -> Floats:
        chances, pulls = surprises(strengths)
        return squares(pulls, games * chances)

    best = minimize(loss, np.zeros(agents - 1), jac=True, hess=information, method="trust-exact").x

    # A sandwich estimate over whole seeds, since the games of one seed may share their luck.
    # Its last two terms are the imaginary wins, and imaginary seeds that went all one way.
    pulls, known = surprises(best)[1], information(best)
    by_seed = pulls.T @ won.swapaxes(1, 2).reshape(sitting.size, seeds)
    spread = by_seed @ by_seed.T + squares(pulls, imagined)
    spread += normal_quantile() ** 2 * players * known / seeds
    inverse = np.linalg.inv(known)
    covariance = np.insert(np.insert(inverse @ spread @ inverse, anchor, 0, 0), anchor, 0, 1)
    ratings = ANCHOR_RATING + POINTS * np.insert(best, anchor, 0)
    return Fit(ratings, POINTS**2 * covariance, student_quantile(seeds + 4))
