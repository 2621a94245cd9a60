"""`cubist tournament`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from cubist_env.checks import printable
from cubist_env.declared import Option, part, settle, whole

from ..arena.tournaments.options import TournamentOptions
from ..play.options import JudgeOptions, WorkerOptions
from .flags import AGENT_FORMS, command, flags, own_flag
from .output import json_flag, playing, show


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
    from ..study.feedback.reviews import feedback_records, review_entrants

    judge = given.pop("judge", None)
    options = settle(TournamentOptions, given)
    out, rules, players = options["out"], options["rules"], options["players"]
    out = given["out"] = out or default_folder(list(agents), given)
    given["records"] = feedback_records(feedback, judge, out, options["records"], rules, players)
    with playing(given) as options:
        ladder = tournament(agents, announce=partial(print, flush=True), **options)
    out = ladder.folder or out  # a gauntlet's may be inside it
    show(ladder, json)
    print(printable(f"Wrote results.json, results.csv and report.html in {out}"))
    if (out / LOGS).exists():
        print(printable(f"Each bot's stderr is in {out / LOGS}"))
    if feedback:
        with playing(part(WorkerOptions, given)) as options:
            text = review_entrants(out, ladder, games=feedback_games, judge=judge, **options)
        print(text, end="\n" * bool(text))
        ladder.save(out)  # again, to link to the feedback
