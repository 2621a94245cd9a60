"""`cubist tournament`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from cubist_env.checks import printable
from cubist_env.declared import part, settle

from ..arena.tournaments.options import TournamentOptions
from ..play.options import JudgeOptions, WorkerOptions
from .flags import command, flags
from .output import json_flag, progress_bar, show
from .review import feedback_records, review_entrants


@command()
@click.argument("agents", nargs=-1, metavar="[A B C ...]")
@flags(TournamentOptions)
@json_flag("cubist-tournament")
@click.option("--feedback", is_flag=True, help="Then tell each entrant why it loses.")
@click.option(
    "--feedback-games",
    type=click.IntRange(1),
    default=100,
    show_default=True,
    metavar="N",
    help="How many of each entrant's games to review.",
)
@flags(JudgeOptions)
def tournament(
    agents: tuple[str, ...], json: Path | None, feedback: bool, feedback_games: int, **given: Any
) -> None:
    """Play all against all, and rate them. planner always takes part, fixed at 1000.

    An agent is a built-in name, a weights file, module:Class, file.py:Class or cmd:PROGRAM.
    NAME=AGENT gives it a name.

    To resume a run that was stopped, give the same command again. With --entries or the same
    --out, do so too after an entrant joins, changes or leaves: only the new tables are played.
    """
    from ..arena.tournaments.journal import LOGS
    from ..arena.tournaments.tournament import default_folder, tournament

    judge = given.pop("judge", None)
    options = settle(TournamentOptions, given)
    out, rules, players = options["out"], options["rules"], options["players"]
    out = given["out"] = out or default_folder(list(agents), given)
    given["records"] = feedback_records(feedback, judge, out, options["records"], rules, players)
    given = {"workers": None, "announce": partial(print, flush=True)} | given
    with progress_bar() as bar:
        ladder = tournament(agents, progress=bar, **given)
    out = ladder.folder or out  # a gauntlet's may be inside it
    show(ladder, json)
    print(printable(f"Wrote results.json, results.csv and report.html in {out}"))
    if (out / LOGS).exists():
        print(printable(f"Each bot's stderr is in {out / LOGS}"))
    if feedback:
        with progress_bar() as bar:
            asked = {"games": feedback_games, "judge": judge, "progress": bar}
            text = review_entrants(out, ladder, **asked, **part(WorkerOptions, given))
        print(text, end="\n" * bool(text))
        ladder.save(out)  # now with a link to the feedback
