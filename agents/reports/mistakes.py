"""A player's mistakes by kind of decision, and the page that shows them."""

import math
import shlex
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cubist_env import Game, Move
from cubist_env.checks import plural
from cubist_env.formats.decks import SHIPPED
from cubist_env.formats.files import write_atomic

from ..decisions import DECISIONS, line_text
from ..results import Result
from ..stats import Estimate, Floats, mean_interval
from ..words import line_in_words
from . import interval_plot, page, position_pictures

# A few costly mistakes make up much of a kind's cost, and a sample may have missed them all. So
# the imaginary deals of each interval differ by a mistake of this size.
UNSEEN_MISTAKE = 0.25
DECK = "deck.toml"


@dataclass(frozen=True)
class WorstPosition(Result):
    """One of a player's costliest mistakes.

    Attributes:
        game: The position, at the move where the two lines part.
        kinds: Its kinds of decision, which are usually one.
        cost: The chance of winning that was given away.
        played: The moves that were made.
        better: The better moves.
        record: The file of its game. None in a rating.
        index: The place of the first move in that record's `moves`, or the decision's number.
        ways: For each of the kinds, how the lines differ, in words.
    """

    game: Game
    kinds: tuple[str, ...]
    cost: float
    played: tuple[Move, ...]
    better: tuple[Move, ...]
    record: Path | None
    index: int
    ways: tuple[str, ...] = ()

    WRITERS = {"game": lambda _, game: {"position": game}}


@dataclass(frozen=True)
class KindCost:
    """What one kind of decision cost a player.

    Attributes:
        kind: "building", "storing", "abandoning", "bidding", "effects", "museum" or "ending".
        cost: The chance of winning that it gave away, for each turn or rated decision.
        mistakes: How many there were. One of several kinds counts for each.
        ways: Which way they went, in words, and how often. The costliest is first.
        examples: Mistakes of the first way where there are enough, each from another deal.
        win_rate: The player's share of wins against itself when the judge takes this kind over,
            or None if that was not measured.
    """

    kind: str
    cost: Estimate
    mistakes: int
    ways: tuple[tuple[str, int], ...] = ()
    examples: tuple[WorstPosition, ...] = ()
    win_rate: Estimate | None = None


class Charged(NamedTuple):
    deal: int
    cost: float
    ways: Mapping[str, str]  # by kind. The kinds share the cost equally.
    position: Callable[[], WorstPosition]  # which may be slow to set up


class Costs(NamedTuple):
    cost: Estimate
    kinds: tuple[KindCost, ...]
    settled: bool
    worst: tuple[WorstPosition, ...]


def add_costs(
    charges: Sequence[Charged], turns: Floats, top: int, win_rates: Mapping[str, Estimate] = {}
) -> Costs:
    """`turns` is by deal. The kinds come in the order of any win rates, or else of their costs."""
    charges = sorted(charges, key=lambda each: -each.cost)
    costs = {kind: np.zeros(len(turns)) for kind in DECISIONS}
    for each in charges:
        for kind in each.ways:
            costs[kind][each.deal] += each.cost / len(each.ways)
    first, *others = sorted(DECISIONS, key=lambda kind: -costs[kind].sum())
    settled = all(_ratio(costs[first] - costs[kind], turns).low > 0 for kind in others)
    if win_rates:
        first, *others = sorted(win_rates, key=lambda kind: -win_rates[kind].value)
        settled = all(_is_ahead(win_rates[first], win_rates[kind]) for kind in others)
        others += [kind for kind in DECISIONS if kind not in win_rates]
    kinds = []
    for kind in (first, *others):
        own, by_way = [each for each in charges if kind in each.ways], Counter[str]()
        for each in own:
            by_way.update({each.ways[kind]: each.cost / len(each.ways)})
        counts = Counter(each.ways[kind] for each in own)
        ways = tuple((way, counts[way]) for way, _ in by_way.most_common())
        # The plainest first: of the costliest way, and of this kind alone.
        own.sort(key=lambda each: (each.ways[kind] != ways[0][0], len(each.ways)))
        examples = _positions(own, top if kind == first else min(top, 1), one_a_deal=True)
        cost = cost_a_turn(costs[kind], turns)
        kinds.append(KindCost(kind, cost, len(own), ways, examples, win_rates.get(kind)))
    total = cost_a_turn(np.sum([*costs.values()], axis=0), turns)
    return Costs(total, tuple(kinds), settled, _positions(charges, top))


def _is_ahead(one: Estimate, other: Estimate) -> bool:
    return one.value - other.value > math.hypot(one.value - one.low, other.high - other.value)


def _positions(
    charges: Iterable[Charged], count: int, one_a_deal: bool = False
) -> tuple[WorstPosition, ...]:
    def distinct() -> Iterator[WorstPosition]:
        seen = set[Hashable]()
        for each in charges:
            if each.cost > 0 and each.deal not in seen:
                if (position := each.position()).game.key() not in seen:
                    yield position
                seen |= {position.game.key(), each.deal if one_a_deal else None}

    return tuple(islice(distinct(), count))


def _ratio(costs: Floats, turns: Floats) -> Estimate:
    """`sum(costs) / sum(turns)`, from each deal's sums. The costs may be differences of two."""
    value = float(costs.sum() / turns.sum())
    if len(turns) < 2:  # one deal says nothing of how deals vary
        return Estimate(value, -math.inf, math.inf)
    pulls = (costs - value * turns) / turns.mean()
    unit = UNSEEN_MISTAKE / float(turns.mean())
    return mean_interval(value, len(turns), float(pulls @ pulls), unit=unit)


def cost_a_turn(costs: Floats, turns: Floats) -> Estimate:
    """Costs are skewed, so the upper end also allows for one more game that was thrown away."""
    found = _ratio(costs, turns)
    return Estimate.within(found.value, found.low, found.high + 1 / float(turns.sum()))


def cost_rows(kinds: Sequence[KindCost], measure: str) -> list[list[str]]:
    is_measured = any(each.win_rate for each in kinds)
    rows = [["decision", *["wins if taken over"] * is_measured, f"{measure} (95% interval)"]]
    rows[0] += "mistakes", "the costliest way"
    for each in kinds:
        won = [f"{each.win_rate:.1%}" if each.win_rate else ""] * is_measured
        way = "".join(f"{way}, {plural(times, 'time')}" for way, times in each.ways[:1])
        rows.append([DECISIONS[each.kind], *won, f"{each.cost:.2%}", f"{each.mistakes:,}", way])
    return rows


def write_page(
    path: Path,
    kinds: Sequence[KindCost],
    measure: str,
    shown: Sequence[WorstPosition],
    flags: Sequence[str],
    words: Mapping[str, Any],
) -> Iterator[Path]:
    """Write a page with a file for each position beside it, and yield each file.

    `words` are its `title`, the lines of its `summary`, its `method`, and an `error` or None.
    """
    if shown and (deck := shown[0].game.deck).label not in SHIPPED:
        deck.save(path.with_name(DECK))
        flags = [*flags, "--deck", DECK]
        yield path.with_name(DECK)
    positions = []
    for number, each in enumerate(shown, 1):
        each.game.save(file := path.with_name(f"position-{number}.json"))
        command = ["cubist", "analyse", file.name, "--line", line_text(each.played), *flags]
        lines = [(line, line_in_words(each.game, line)) for line in (each.played, each.better)]
        positions.append(
            (each, lines, file.name, position_pictures(each.game), shlex.join(command))
        )
        yield file
    names, costs = [DECISIONS[k.kind] for k in kinds], [k.cost for k in kinds]
    plot = interval_plot(names, costs, measure, percent=True) if kinds else ""
    rows = cost_rows(kinds, measure)
    text = page(
        "mistakes.html", kinds=DECISIONS, costs=rows, plot=plot, positions=positions, **words
    )
    write_atomic(path, text)
    yield path
