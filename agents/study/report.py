"""A study as one self-contained page."""

from collections.abc import Iterator

from ..arena.statistics import Estimate
from ..reports import INK, Html, interval_plot, new_plot, page, plot, table, tag
from .findings import Study, show_difference, subjects, verdict
from .measures import MEASURES, TOPICS, Key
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


def report(study: Study) -> str:
    return page("A study of Cubist", *_parts(study))


def _parts(study: Study) -> Iterator[Html]:
    yield tag("p", study.setting)
    yield tag(
        "p",
        "Brackets and bars are 95% intervals, taken over seeds. A figure marked ",
        tag("b", "correlation"),
        " does not show a cause: a player who is already ahead claims more cards, for one. "
        "A figure marked ",
        tag("b", "model"),
        f" is the opinion of the champion's value network on the first {study.appraised:,} games."
        " Its interval covers the sampling of games, but not the network's own error.",
    )
    if len(study.variants) > 1:
        yield from _comparison(study)
    for variant, figures in study.by_variant:
        yield tag("h2", variant)
        yield tag("ul", *(tag("li", line) for line in verdict(figures)))
        for topic in TOPICS:
            yield from _topic(topic, figures)


def _comparison(study: Study) -> Iterator[Html]:
    yield tag("h2", "What changes")
    yield tag(
        "p",
        f"From {study.variants[0]} to {study.variants[1]}, on the same seeds. Of the "
        f"{len(study.differences)} figures seen on at least {FEWEST_SEEDS} seeds of each, "
        f"{len(study.flagged)} differ. These intervals are widened by Bonferroni's correction, "
        "so there is at most a 5% chance that any row is a false alarm. A figure that is not "
        "here may still differ by less than this many games can show.",
    )
    if study.flagged:
        yield table(("figure", "base", "against", "change"), map(show_difference, study.flagged))


def _topic(topic: str, figures: dict[Key, Estimate]) -> Iterator[Html]:
    columns = {
        name: found
        for name, measure in MEASURES.items()
        if measure.topic == topic and (found := subjects(figures, name))
    }
    if not columns:
        return
    yield tag("h3", topic)
    if "last_round" in columns:
        yield _histogram(columns["last_round"])
        return
    for name in _PLOTTED:
        if name in columns:
            yield dot_plot(name, columns[name])
    rows = dict.fromkeys(subject for column in columns.values() for subject in column)
    yield table(
        ["", *(MEASURES[name].title for name in columns)],
        ([row, *(_cell(name, columns[name].get(row)) for name in columns)] for row in rows),
    )
    notes = (
        tag("li", tag("b", MEASURES[name].heading), ": ", MEASURES[name].meaning)
        for name in columns
    )
    yield tag("ul", *notes)


def _cell(name: str, figure: Estimate | None) -> Html:
    if figure is None:
        return Html("")
    value, _, interval = format(figure, MEASURES[name].spec).partition(" ")
    return tag("span", value, Html("<br>"), tag("small", interval.replace(" ", "\xa0")))


def dot_plot(name: str, column: dict[str, Estimate]) -> Html:
    measure, names = MEASURES[name], list(column)
    if measure.topic in _RANKED_TOPICS:
        names.sort(key=lambda subject: -column[subject].value)
    estimates = [column[subject] for subject in names]
    fair = 1 / len(names) if name == "seat_wins" else 0.0 if measure.kind == "worth" else None
    return interval_plot(names, estimates, measure.title, reference=fair, percent=True)


def _histogram(column: dict[str, Estimate]) -> Html:
    seen = [index for index, figure in enumerate(column.values()) if figure.value]
    bars = dict(list(column.items())[seen[0] : seen[-1] + 1])
    axes = new_plot(height=2.6)
    axes.bar(list(bars), [100 * bar.value for bar in bars.values()], color=INK, alpha=0.6)
    lows, highs = [100 * b.low for b in bars.values()], [100 * b.high for b in bars.values()]
    axes.vlines(list(bars), lows, highs, color=INK)
    axes.set(xlabel="last round", ylabel="% of games")
    return plot(axes, "The share of games that end in each round")
