"""Running sums over seeds, from which every figure and difference gets its interval.

Each figure is a ratio of two totals, such as claims over deals. Games that share a seed are not
independent, so the unit is the seed. Only sums and sums of products are kept, which is why a
study's memory does not depend on its length.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...stats import LEVEL, Estimate, Floats, mean_interval, share_interval
from .measures import BY_CARD, MEASURES, Counts, FigureKey

FEWEST_SEEDS = 30  # on each side of a comparison: with fewer, the normal tail is not to be trusted

# A seed's row has an amount, its events and whether it had any, for each of two variants, and a 1.
_AMOUNT, _EVENTS, _SEEN, _PER_VARIANT = 0, 1, 2, 3
_ONE = 2 * _PER_VARIANT
# For each kind of figure: the least spread that we will believe, and the values that it can take.
_UNITS = {"share": 1.0, "mean": 1.0, "worth": 0.05, "explained": 1.0}
_RANGES = {
    "share": (0.0, 1.0),
    "mean": (0.0, math.inf),
    "worth": (-1.0, 1.0),
    "explained": (-math.inf, 1.0),
}


@dataclass(frozen=True)
class Difference:
    """One figure under two variants.

    Attributes:
        measure: What was measured, such as "claimed".
        subject: Of what, such as a card. A renamed card has its old id here.
        base: The figure with the study's own deck and rules.
        against: The figure in the comparison.
        change: `against` less `base`. The intervals of all of a study's changes hold at once.
    """

    measure: str
    subject: str
    base: Estimate
    against: Estimate
    change: Estimate

    @property
    def flagged(self) -> bool:
        """Whether the corrected interval of the change leaves out zero."""
        return self.change.excludes(0)


class Sums:
    def __init__(self, seeds: Iterable[Sequence[Counts]] = ()) -> None:
        """Each seed brings its counts under the base variant, and perhaps under another."""
        rows = defaultdict(list)
        for variants in seeds:
            for key in {key for counts in variants for key in counts}:
                row = [0.0] * _ONE + [1.0]
                for start, counts in zip(range(0, _ONE, _PER_VARIANT), variants, strict=False):
                    if key in counts:
                        row[start : start + _PER_VARIANT] = *counts[key], 1.0
                rows[key].append(row)
        self.products: dict[FigureKey, Floats] = {}
        for key, of_key in rows.items():
            matrix = np.array(of_key)
            self.products[key] = np.einsum("si,sj->ij", matrix, matrix)

    def add(self, other: "Sums") -> None:
        for key, products in other.products.items():
            self.products[key] = self.products.get(key, 0) + products

    def renamed(self, ids: Mapping[str, str]) -> "Sums":
        """The same, with other ids for these cards."""
        found = Sums()
        for (measure, subject), products in self.products.items():
            is_card = MEASURES[measure].topic in BY_CARD
            found.products[measure, ids.get(subject, subject) if is_card else subject] = products
        return found

    def figures(self, variant: int = 0) -> dict[FigureKey, Estimate]:
        """Every figure that had an event, in the order of the report."""
        found = {}
        for key in sorted(self.products, key=_report_order):
            if seeds := self._total(key, variant, _SEEN):
                value, weights = self._ratio(key, variant)
                squares, kind = self._squares(key, weights, seeds), MEASURES[key[0]].kind
                found[key] = _estimate(kind, value, int(seeds), squares)
        return found

    def amount(self, key: FigureKey, variant: int = 0) -> float:
        return self._total(key, variant, _AMOUNT)

    def events(self, key: FigureKey, variant: int = 0) -> float:
        return self._total(key, variant, _EVENTS) if key in self.products else 0.0

    def differences(self) -> list[Difference]:
        """The paired change in each figure, the surest first, with Bonferroni's correction."""
        base, against = self.figures(0), self.figures(1)
        keys = [
            key
            for key in base
            if MEASURES[key[0]].compared
            and min(self._total(key, variant, _SEEN) for variant in (0, 1)) >= FEWEST_SEEDS
        ]
        found = []
        for key in keys:
            (before, pull_before), (after, pull_after) = self._ratio(key, 0), self._ratio(key, 1)
            seeds = self.products[key][_ONE, _ONE]
            change = mean_interval(
                after - before,
                int(seeds),
                self._squares(key, pull_after - pull_before, seeds),
                level=1 - (1 - LEVEL) / len(keys),
                unit=_UNITS[MEASURES[key[0]].kind],
            )
            least, most = _RANGES[MEASURES[key[0]].kind]
            possible = _within(change, least - most, most - least)
            sureness = abs(change.value) / (change.high - change.low)
            found.append((sureness, Difference(*key, base[key], against[key], possible)))
        return [difference for _, difference in sorted(found, key=lambda pair: -pair[0])]

    def _total(self, key: FigureKey, variant: int, column: int) -> float:
        return float(self.products[key][variant * _PER_VARIANT + column, _ONE])

    def _ratio(self, key: FigureKey, variant: int) -> tuple[float, Floats]:
        """The figure, and the weights that turn a seed's row into its share of the error."""
        events = self.events(key, variant)
        value = self.amount(key, variant) / events
        weights = np.zeros(_ONE + 1)
        weights[variant * _PER_VARIANT + _AMOUNT] = 1 / events
        weights[variant * _PER_VARIANT + _EVENTS] = -value / events
        return value, weights

    def _squares(self, key: FigureKey, weights: Floats, seeds: float) -> float:
        return max(float(seeds**2 * weights @ self.products[key] @ weights), 0.0)


def _estimate(kind: str, value: float, seeds: int, squares: float) -> Estimate:
    if kind == "share":
        return share_interval(value, seeds, squares)
    return _within(mean_interval(value, seeds, squares, unit=_UNITS[kind]), *_RANGES[kind])


def _within(found: Estimate, least: float, most: float) -> Estimate:
    return Estimate(found.value, max(found.low, least), min(found.high, most))


def _report_order(key: FigureKey) -> tuple[int, str, str]:
    """By measure, then by subject, with "round 9" before "round 10"."""
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(9), key[1])
    return list(MEASURES).index(key[0]), padded, key[1]
