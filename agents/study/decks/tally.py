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

from ...stats.intervals import LEVEL, Estimate, Floats, mean_interval, share_interval
from .measures import BY_CARD, MEASURES, Key, Kind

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


class Counts(dict[Key, list[float]]):
    """The amount and the number of events of each figure, in the games of one seed."""

    def add(self, measure: str, subject: str, amount: float, events: float = 1) -> None:
        if events:
            totals = self.setdefault((measure, subject), [0.0, 0.0])
            totals[_AMOUNT] += amount
            totals[_EVENTS] += events

    def pick(self, measure: str, subjects: Iterable[str], chosen: str) -> None:
        """One event, which fell to one of several subjects."""
        for subject in subjects:
            self.add(measure, subject, subject == chosen)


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


class Tally:
    def __init__(
        self, seeds: Iterable[Sequence[Counts]] = (), new_ids: Mapping[str, str] = {}
    ) -> None:
        """Each seed brings its counts under the base variant, and perhaps under another.

        Both count a renamed card under its old id. The second one's figures give it its new one.
        """
        self._new_ids = new_ids
        rows = defaultdict(list)
        for variants in seeds:
            for key in {key for counts in variants for key in counts}:
                row = [0.0] * _ONE + [1.0]
                for start, counts in zip(range(0, _ONE, _PER_VARIANT), variants, strict=False):
                    if key in counts:
                        row[start : start + _PER_VARIANT] = *counts[key], 1.0
                rows[key].append(row)
        self.products: dict[Key, Floats] = {}
        for key, of_key in rows.items():
            matrix = np.array(of_key)
            self.products[key] = np.einsum("si,sj->ij", matrix, matrix)

    def add(self, other: "Tally") -> None:
        for key, products in other.products.items():
            self.products[key] = self.products.get(key, 0) + products

    def figures(self, variant: int = 0) -> dict[Key, Estimate]:
        """Every figure that had an event, in the order of the report."""
        new_ids = self._new_ids if variant else {}
        found = {_renamed(key, new_ids): each for key, each in self._estimates(variant).items()}
        return {key: found[key] for key in sorted(found, key=_report_order)}

    def _estimates(self, variant: int) -> dict[Key, Estimate]:
        found = {}
        for key in sorted(self.products, key=_report_order):
            if seeds := self._total(key, variant, _SEEN):
                value, weights = self._ratio(key, variant)
                squares, kind = self._squares(key, weights, seeds), MEASURES[key[0]].kind
                found[key] = _estimate(kind, value, int(seeds), squares)
        return found

    def events(self, key: Key, variant: int = 0) -> float:
        old_ids = {new: old for old, new in self._new_ids.items()} if variant else {}
        return self._total(_renamed(key, old_ids), variant, _EVENTS)

    def differences(self) -> list[Difference]:
        """The paired change in each figure, the surest first, with Bonferroni's correction."""
        base, against = self._estimates(0), self._estimates(1)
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

    def _total(self, key: Key, variant: int, column: int) -> float:
        return float(self.products[key][variant * _PER_VARIANT + column, _ONE])

    def _ratio(self, key: Key, variant: int) -> tuple[float, Floats]:
        """The figure, and the weights that turn a seed's row into its share of the error."""
        events = self._total(key, variant, _EVENTS)
        value = self._total(key, variant, _AMOUNT) / events
        weights = np.zeros(_ONE + 1)
        weights[variant * _PER_VARIANT + _AMOUNT] = 1 / events
        weights[variant * _PER_VARIANT + _EVENTS] = -value / events
        return value, weights

    def _squares(self, key: Key, weights: Floats, seeds: float) -> float:
        return max(float(seeds**2 * weights @ self.products[key] @ weights), 0.0)


def _estimate(kind: Kind, value: float, seeds: int, squares: float) -> Estimate:
    if kind == "share":
        return share_interval(value, seeds, squares)
    return _within(mean_interval(value, seeds, squares, unit=_UNITS[kind]), *_RANGES[kind])


def _within(found: Estimate, least: float, most: float) -> Estimate:
    return Estimate(found.value, max(found.low, least), min(found.high, most))


def _renamed(key: Key, ids: Mapping[str, str]) -> Key:
    measure, subject = key
    return (measure, ids.get(subject, subject)) if MEASURES[measure].topic in BY_CARD else key


def _report_order(key: Key) -> tuple[int, str, str]:
    """By measure, then by subject, with "round 9" before "round 10"."""
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(9), key[1])
    return list(MEASURES).index(key[0]), padded, key[1]
