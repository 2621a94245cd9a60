"""A study as one self-contained page."""

from collections.abc import Iterator
from typing import NamedTuple

from ...reports import INK, PAGE_PLOT, interval_plot, new_plot, page, plot
from ...stats.intervals import Estimate
from .findings import SAME, Study, incidents, show_difference, subjects, verdict
from .measures import MEASURES, TOPICS, Key, Measure
from .tally import FEWEST_SEEDS

_PLOTTED = (
    "agent_wins",
    "seat_wins",
    "ending",
    "claimed",
    "claim_worth",
    "artist_used",
    "artist_worth",
    "museum_by_round",
    "stored_worth",
)
_RANKED_TOPICS = ("Sculptures", "Artists")


class _Topic(NamedTuple):
    name: str
    plots: list[tuple[str, str]]  # each with its description first
    measures: list[Measure]
    rows: list[list[str]]  # a subject, then its figure for each measure


def report(study: Study) -> str:
    return page(
        "study.html",
        study=study,
        incidents=incidents(study),
        changes=[show_difference(difference) for difference in study.flagged],
        fewest_seeds=FEWEST_SEEDS,
        edits=study.edits or [SAME],
        sides=[(name, verdict(figures), [*_topics(figures)]) for name, figures in study.by_variant],
    )


def _topics(figures: dict[Key, Estimate]) -> Iterator[_Topic]:
    for topic in TOPICS:
        columns = {
            name: found
            for name, measure in MEASURES.items()
            if measure.topic == topic and (found := subjects(figures, name))
        }
        if "last_round" in columns:
            description = "The share of games that end in each round"
            yield _Topic(topic, [(description, _histogram(columns["last_round"]))], [], [])
        elif columns:
            plots = [(MEASURES[n].title, dot_plot(n, columns[n])) for n in _PLOTTED if n in columns]
            rows = [
                [subject, *(_cell(name, columns[name].get(subject)) for name in columns)]
                for subject in dict.fromkeys(each for column in columns.values() for each in column)
            ]
            yield _Topic(topic, plots, [MEASURES[name] for name in columns], rows)


def _cell(name: str, figure: Estimate | None) -> str:
    return "" if figure is None else format(figure, MEASURES[name].spec)


def dot_plot(name: str, column: dict[str, Estimate]) -> str:
    measure, names = MEASURES[name], list(column)
    if measure.topic in _RANKED_TOPICS:
        names.sort(key=lambda subject: -column[subject].value)
    estimates = [column[subject] for subject in names]
    fair = 1 / len(names) if name == "seat_wins" else 0.0 if measure.kind == "worth" else None
    return interval_plot(names, estimates, measure.title, reference=fair, percent=True)


def _histogram(column: dict[str, Estimate]) -> str:
    seen = [index for index, figure in enumerate(column.values()) if figure.value]
    bars = dict(list(column.items())[seen[0] : seen[-1] + 1])
    axes = new_plot(PAGE_PLOT, 2.6)
    axes.bar(list(bars), [100 * bar.value for bar in bars.values()], color=INK, alpha=0.6)
    lows, highs = [100 * b.low for b in bars.values()], [100 * b.high for b in bars.values()]
    axes.vlines(list(bars), lows, highs, color=INK)
    axes.set_xticks(range(0, len(bars), -(-len(bars) // 10)))
    axes.set(xlabel="last round", ylabel="% of games")
    return plot(axes)
