"""The result of a study and its verdict on a deck, as text and as one self-contained page."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cubist_env.checks import printable

from ...reports import INK, PAGE_PLOT, interval_plot, new_plot, page, plot
from ...results import Judged, table_text
from ...stats import Estimate
from .advice import Advice
from .logs import FIFTH_SCULPTURE, LAST_SCULPTURE, MUSEUM
from .measures import MEASURES, TOPICS, FigureKey, Measure
from .sums import FEWEST_SEEDS, Difference

Figures = dict[FigureKey, Estimate]

RARE, CERTAIN = 0.1, 0.9  # a sculpture taken less or more often than this is no real choice
FAIR_ENDING = 0.2
_SAME = "No card and no rule."
_CHANGES_SHOWN = 20
_HEADLINES = ("agent_wins", "seat_wins", "game", "points", "luck_explains")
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


def _by_measure(name: str, figures: Figures) -> dict[str, Any]:
    return {name: {measure: _subjects(figures, measure) for measure, _ in figures}}


@dataclass(frozen=True)
class Study(Judged):
    """The result of `study_games` or `study_records`.

    Attributes:
        setting: Who played what, in words.
        variants: The deck and rules, then those of the comparison if there is one.
        games: How many of each variant were studied.
        appraised: How many of them the estimates of worth and luck come from.
        figures: Each figure by its measure and its subject: `("claimed", "gate")`.
        against: The same figures in the comparison.
        differences: The change in each figure that could be tested, the surest first.
        report: The path of report.html.
        cut_off: For each variant, how many games stopped early, and were decided by score.
        left_out: The paths of the records that were not studied, being forfeited or unfinished.
        judge: The name of the judge of worth and luck, or None if no game was appraised.
        edits: The rules and cards that differ in the comparison, in words.
        seed: The seed that plays the same games again, or None for records.
        advice: Rules that sum up the judge's play with the first deck and rules.
    """

    setting: str
    variants: tuple[str, ...]
    games: int
    appraised: int
    figures: Figures
    against: Figures
    differences: list[Difference]
    report: Path
    cut_off: tuple[int, ...]
    left_out: tuple[str, ...]
    judge: str | None
    edits: tuple[str, ...]
    seed: int | None
    advice: tuple[Advice, ...] = ()

    WRITERS = {"figures": _by_measure, "against": _by_measure}

    @property
    def flagged(self) -> list[Difference]:
        """The differences that survive the correction for many comparisons."""
        return [difference for difference in self.differences if difference.flagged]

    @property
    def by_variant(self) -> list[tuple[str, Figures]]:
        """Each variant's name, with its figures."""
        return list(zip(self.variants, (self.figures, self.against), strict=False))

    def __str__(self) -> str:
        """The main figures and the verdict, as `cubist study` prints them."""
        text = [*map(printable, [self.setting, *_incidents(self)])]
        if judge := self.judge and printable(self.judge):
            text.append(f"Worth and luck: judged by {judge} in {self.appraised:,} games")
        for variant, figures in self.by_variant:
            rows = [(variant, "value (95% interval)")]
            rows += [(_title(*key), _cell(key, figures)) for key in figures if key[0] in _HEADLINES]
            text += "", table_text(rows), "", *map(printable, verdict(figures))
        if self.advice:
            text += "", table_text(_advice_rows(self), text_last=True)
        if self.against:
            text += "\nWhat differs:", *(f"  {printable(line)}" for line in self.edits or [_SAME])
            text.append(f"\n{len(self.flagged)} of {len(self.differences)} figures differ.")
        if changes := [*map(_change_row, self.flagged[:_CHANGES_SHOWN])]:
            header = "the surest", "base", "against", "change (corrected)"
            text += "", table_text([header, *changes])
        return "\n".join([*text, "", printable(f"Report: {self.report}")])


def _advice_rows(study: Study) -> list[list[str]]:
    rows = [["cases", "the judge does", "doing it gains", "rule"]]
    for each in study.advice:
        gain = f"{each.gain:+z.1%}" if each.gain else ""
        rows.append([f"{each.cases:,}", f"{each.taken:.0%}", gain, str(each)])
    return rows


def _incidents(study: Study) -> list[str]:
    """What shaped the figures, other than play."""
    counts = " and ".join(f"{count:,}" for count in study.cut_off)
    lines = [f"Games cut off before their end and decided by score: {counts}"]
    if study.left_out:
        count = len(study.left_out)
        lines.append(f"Records left out as forfeited or unfinished: {count:,} (see left_out.csv)")
    return lines


def _subjects(figures: Figures, measure: str) -> dict[str, Estimate]:
    return {subject: figure for (name, subject), figure in figures.items() if name == measure}


def _title(measure: str, subject: str) -> str:
    return f"{MEASURES[measure].topic}, {subject}: {MEASURES[measure].title}"


def _change_row(difference: Difference) -> tuple[str, str, str, str]:
    """What changed, from what, to what, and by how much."""
    spec = MEASURES[difference.measure].spec
    return (
        _title(difference.measure, difference.subject),
        format(difference.base.value, spec),
        format(difference.against.value, spec),
        format(difference.change, "+" + spec.lstrip("+")),
    )


def verdict(figures: Figures) -> list[str]:
    """The marks of a good deck that one study can judge, each with the figure behind it.

    Of the sculptures it names the least and the most taken, and any other that is out of range.
    """
    claimed = _subjects(figures, "claimed")
    lines = []
    by_cards = LAST_SCULPTURE if ("ending", LAST_SCULPTURE) in figures else FIFTH_SCULPTURE
    for ending in (by_cards, MUSEUM):
        figure = figures["ending", ending]
        lines.append(
            f"{_mark(figure, FAIR_ENDING, 1)}: at least {FAIR_ENDING:.0%} of games end by the "
            f"{ending}: {figure:.1%}"
        )
    ranked = sorted(claimed, key=lambda card: claimed[card].value)
    for card in ranked:
        figure = claimed[card]
        if card in (ranked[0], ranked[-1]) or not RARE <= figure.value <= CERTAIN:
            lines.append(
                f"{_mark(figure, RARE, CERTAIN)}: {card} is taken {RARE:.0%} to {CERTAIN:.0%} "
                f"of the times that it is dealt: {figure:.1%}"
            )
    return lines


def _mark(figure: Estimate, least: float, most: float) -> str:
    if least <= figure.low and figure.high <= most:
        return "Met"
    return "Missed" if figure.high < least or figure.low > most else "Unsettled"


class _Topic(NamedTuple):
    name: str
    plots: list[tuple[str, str]]  # each with its description first
    measures: list[Measure]
    rows: list[list[str]]  # a subject, then its figure for each measure


def study_page(study: Study) -> str:
    return page(
        "study.html",
        study=study,
        incidents=_incidents(study),
        changes=[_change_row(difference) for difference in study.flagged],
        advice=[[row[-1], *row[:-1]] for row in _advice_rows(study)],
        fewest_seeds=FEWEST_SEEDS,
        edits=study.edits or [_SAME],
        sides=[(name, verdict(figures), [*_topics(figures)]) for name, figures in study.by_variant],
    )


def _topics(figures: Figures) -> Iterator[_Topic]:
    for topic in TOPICS:
        columns = {
            name: found
            for name, measure in MEASURES.items()
            if measure.topic == topic and (found := _subjects(figures, name))
        }
        if "last_round" in columns:
            description = "The share of games that end in each round"
            yield _Topic(topic, [(description, _histogram(columns["last_round"]))], [], [])
        elif columns:
            plots = [(MEASURES[n].title, dot_plot(n, columns[n])) for n in _PLOTTED if n in columns]
            rows = [
                [subject, *(_cell((name, subject), figures) for name in columns)]
                for subject in dict.fromkeys(each for column in columns.values() for each in column)
            ]
            yield _Topic(topic, plots, [MEASURES[name] for name in columns], rows)


def _cell(key: FigureKey, figures: Figures) -> str:
    return format(figures[key], MEASURES[key[0]].spec) if key in figures else ""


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
