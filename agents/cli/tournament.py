"""`cubist tournament`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cubist_env import CubistError, Rules
from cubist_env.checks import printable
from cubist_env.declared import Option, part, settle, whole

from ..arena.tournaments.options import TournamentOptions
from ..play.options import JudgeOptions, WorkerOptions
from .flags import AGENT_FORMS, command, flags, own_flag
from .output import json_flag, playing, show

if TYPE_CHECKING:
    from ..arena.tournaments.ladder import Ladder


@command(first=["entries", "games", "players", "seed", "out", "json"], note=AGENT_FORMS)
@click.argument("agents", nargs=-1, metavar="[A B C ...]")
@flags(TournamentOptions)
@json_flag("cubist-tournament")
@click.option("--feedback", is_flag=True, help="Then tell each entrant why it loses.")
@own_flag("feedback_games", Option(100, whole(1), "How many of each entrant's games to review."))
@flags(JudgeOptions)
def tournament(
    agents: tuple[str, ...], json: Path | None, feedback: bool, feedback_games: int, **given: Any
) -> None:
    """Play all against all, and rate them.

    planner always takes part, with its rating fixed at 1000. NAME=AGENT gives an entrant a name.

    To resume a run that was stopped, give the same command again. With --entries or the same
    --out, do so too after an entrant joins, changes or leaves: only the new tables are played.
    """
    from ..arena.tournaments.journal import LOGS
    from ..arena.tournaments.tournament import default_folder, tournament

    judge = given.pop("judge", None)
    options = settle(TournamentOptions, given)
    out, rules, players = options["out"], options["rules"], options["players"]
    out = given["out"] = out or default_folder(list(agents), given)
    given["records"] = _feedback_records(feedback, judge, out, options["records"], rules, players)
    with playing(given) as options:
        ladder = tournament(agents, announce=partial(print, flush=True), **options)
    out = ladder.folder or out  # a gauntlet's may be inside it
    show(ladder, json)
    print(printable(f"Wrote results.json, results.csv and report.html in {out}"))
    if (out / LOGS).exists():
        print(printable(f"Each bot's stderr is in {out / LOGS}"))
    if feedback:
        with playing(part(WorkerOptions, given)) as options:
            text = _review_entrants(out, ladder, games=feedback_games, judge=judge, **options)
        print(text, end="\n" * bool(text))
        ladder.save(out)  # again, to link to the feedback


def _feedback_records(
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


def _review_entrants(out: Path, ladder: "Ladder", **options: Any) -> str:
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
