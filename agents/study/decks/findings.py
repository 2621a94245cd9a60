"""The result of a study, and the verdict that it gives on a deck."""

from dataclasses import dataclass
from pathlib import Path

from ...stats.intervals import Estimate
from .logs import FIFTH_SCULPTURE, LAST_SCULPTURE, MUSEUM
from .measures import MEASURES, Key
from .tally import Difference

RARE, CERTAIN = 0.1, 0.9  # a sculpture taken less or more often than this is no real choice
FAIR_ENDING = 0.2
SAME = "No card and no rule."


@dataclass(frozen=True)
class Study:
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
        warning: Under house rules, that worth and luck were left out, or that they are the guesses
            of a judge which you named. Otherwise None.
        edits: The rules and cards that differ in the comparison, in words.
        seed: The seed that plays the same games again, or None for records.
    """

    setting: str
    variants: tuple[str, ...]
    games: int
    appraised: int
    figures: dict[Key, Estimate]
    against: dict[Key, Estimate]
    differences: list[Difference]
    report: Path
    cut_off: tuple[int, ...] = ()
    left_out: tuple[str, ...] = ()
    judge: str | None = None
    warning: str | None = None
    edits: tuple[str, ...] = ()
    seed: int | None = None

    @property
    def flagged(self) -> list[Difference]:
        """The differences that survive the correction for many comparisons."""
        return [difference for difference in self.differences if difference.flagged]

    @property
    def by_variant(self) -> list[tuple[str, dict[Key, Estimate]]]:
        """Each variant's name, with its figures."""
        return list(zip(self.variants, (self.figures, self.against), strict=False))


def incidents(study: Study) -> list[str]:
    """What shaped the figures, other than play."""
    counts = " and ".join(f"{count:,}" for count in study.cut_off)
    lines = [f"Games cut off before their end and decided by score: {counts}"]
    if study.left_out:
        count = len(study.left_out)
        lines.append(f"Records left out as forfeited or unfinished: {count:,} (see left_out.csv)")
    if study.warning:
        lines.append(study.warning)
    return lines


def subjects(figures: dict[Key, Estimate], measure: str) -> dict[str, Estimate]:
    return {subject: figure for (name, subject), figure in figures.items() if name == measure}


def describe(measure: str, subject: str) -> str:
    return f"{MEASURES[measure].topic}, {subject}: {MEASURES[measure].title}"


def show_difference(difference: Difference) -> tuple[str, str, str, str]:
    """What changed, from what, to what, and by how much."""
    spec = MEASURES[difference.measure].spec
    return (
        describe(difference.measure, difference.subject),
        format(difference.base.value, spec),
        format(difference.against.value, spec),
        format(difference.change, "+" + spec.lstrip("+")),
    )


def verdict(figures: dict[Key, Estimate]) -> list[str]:
    """The marks of a good deck that one study can judge, each with the figure behind it.

    Of the sculptures it names the least and the most taken, and any other that is out of range.
    """
    claimed = subjects(figures, "claimed")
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
