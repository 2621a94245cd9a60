"""`cubist review`, and the feedback of `cubist tournament`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cubist_env import CubistError, Rules
from cubist_env.declared import options_of
from cubist_env.formats.files import check_replaceable

from ..study.options import TOP, FeedbackOptions
from .flags import command, flags
from .output import json_flag, progress_bar, show

if TYPE_CHECKING:
    from ..arena.tournaments.ladder import Ladder


@command()
@click.argument("record", metavar="RECORD|DIR", type=click.Path(readable=False, path_type=Path))
@click.option(
    "--top",
    type=click.IntRange(0),
    default=TOP,
    show_default=True,
    metavar="N",
    help="How many of the costliest turns or positions to show.",
)
@flags(FeedbackOptions, without=["top"])
@json_flag()
def review(record: Path, top: int, json: Path | None, **given: Any) -> None:
    """Go through a game, for its luck and what each turn cost, or a folder, for why players lose.

    For a folder, each player gets a page: its cost by kind of decision, and its worst positions.
    The same command again reviews only the records that are new.
    """
    from cubist_env.seeds import hash_seed

    if json is not None:
        check_replaceable(json, "cubist-feedback" if record.is_dir() else "cubist-review")
    if not record.is_dir():
        return _review_game(record, top, json, **given)

    from ..study import review_records

    out = f"runs/review-{hash_seed(str(record.resolve())) % 16**6:06x}"
    with progress_bar() as bar:
        defaults: dict[str, Any] = {"out": out, "top": top, "workers": None, "progress": bar}
        result = review_records(record, **defaults | given)
    show(result, json)


def _review_game(path: Path, top: int, json: Path | None, judge: Any = None, **others: Any) -> None:
    from cubist_env import Record

    from ..judges import as_judge
    from ..study.review import review

    for name in others:
        flag = options_of(FeedbackOptions)[name].flag_of(name)
        raise CubistError(f"{path}: no such folder, and {flag} is for a folder of records")
    record, judge = Record.load(path), as_judge(judge)
    with progress_bar() as bar:
        bar(0, None, "Reviewing")
        try:
            result = review(record, judge=judge)
        except CubistError as error:
            raise CubistError(f"{path}: {error}") from None
    show(result, json, result.text(top))


def feedback_records(
    feedback: bool, judge: str | None, out: Path, records: Path | None, rules: Rules, players: int
) -> Path | None:
    """Where a tournament keeps its records. A bad judge is refused now, and not after the games."""
    from ..judges import as_judge

    if not feedback:
        if judge is not None:
            raise CubistError("--judge is for --feedback")
        return records
    if objection := as_judge(judge).objection(rules, players):
        raise CubistError(f"--feedback: {objection}")
    return records or out / "records"


def review_entrants(out: Path, ladder: "Ladder", **options: Any) -> str:
    """Write the feedback of the tournament in `out`. The options are those of `review_records`."""
    from ..arena import records_of
    from ..play.forfeits import first_of_each_kind
    from ..play.text import stderr_lines
    from ..study import review_records
    from ..study.feedback.costs import extent_of

    names = {name for table in ladder.tables for name in table}
    files = sorted({path for name in names for path in records_of(out, name)})
    errors = {
        name: f"It could not take part: {error}" for name, error in ladder.cannot_start.items()
    }
    for forfeit, count in first_of_each_kind(ladder.forfeits):
        earlier = [errors[forfeit.agent], ""] if forfeit.agent in errors else []
        errors[forfeit.agent] = "\n".join(
            [*earlier, forfeit.describe(count), *stderr_lines(forfeit)]
        )
    if not (files or errors):
        return ""
    # One entrant's endless game must not cost the others their pages.
    options |= {"out": out / "feedback", "errors": errors, "skip_bad": True}
    return extent_of(review_records(files, **options))
