"""`cubist evaluate`, `compare`, `rate`, `benchmark` and `tournament`."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from cubist_env.checks import CubistError, printable
from cubist_env.declared import Option, part, settle, whole

from ..arena.options import BenchmarkOptions, CompareOptions, EvaluateOptions, RateOptions
from ..arena.tournaments.options import TournamentOptions
from ..play.options import MAX_GAMES, ClockOptions, JudgeOptions, WorkerOptions, fresh_seed
from .flags import AGENT_FORMS, command, flags, own_flag
from .output import json_flag, playing, show

BASELINE = "builtin:planner"
OVERVIEW, OVERVIEW_GAMES = ("random", "greedy", "ppo", "grandmaster"), 200
STATUS = {"better": 0, "not better": 1, "undecided": 3}  # 2 is for errors
_TAKEOVERS = (
    "With --feedback, measure what each entrant gains when the judge takes over each kind of "
    "decision, in so many games a kind. They are played again in every run."
)


@command(first=["games", "seed", "json", "records", "adjust_luck", "judge"], note=AGENT_FORMS)
@click.argument("agents", nargs=-1, metavar="[A [B [C [D]]]]")
@flags(EvaluateOptions)
@json_flag("cubist-evaluation")
def evaluate(agents: tuple[str, ...], json: Path | None, **given: Any) -> None:
    """Play agents against each other, and show how often each wins.

    Each agent takes one seat, and NAME=AGENT gives it a name. One alone plays planner. With none,
    random, greedy, ppo and grandmaster each play planner, for 200 games.
    """
    from ..arena.evaluation import Evaluation, evaluate

    with playing(given) as options:
        if agents:
            result = evaluate(agents if len(agents) > 1 else [*agents, BASELINE], **options)
        else:
            options = {"games": OVERVIEW_GAMES, "seed": fresh_seed()} | options
            folder, matches = options.pop("records", None), []
            for name in OVERVIEW:
                records = folder and Path(folder, name)
                matches.append(evaluate([f"builtin:{name}", BASELINE], records=records, **options))
            result = Evaluation.side_by_side(matches)
    show(result, json)


@command(
    first=["margin", "error", "max_games", "players", "seed", "json", "adjust_luck", "judge"],
    note=AGENT_FORMS,
)
@click.argument("new")
@click.argument("old")
@flags(CompareOptions)
@json_flag("cubist-comparison")
def compare(new: str, old: str, json: Path | None, **given: Any) -> None:
    """Play until one agent is shown to be better than another, or not.

    The exit status is 0 if the agent NEW is better than the agent OLD, 1 if it is not, 2 for an
    error and 3 for undecided, as it is if either never plays a game to its end.
    """
    from ..arena.evaluation import compare

    with playing(given) as options:
        bar = options.pop("progress")

        def progress(games: int, evidence: float) -> None:
            leaning = "better" if evidence > 0 else "not better"
            bar(abs(evidence), 1, f"{games:,} games, leaning to {leaning}")

        result = compare(new, old, progress=progress, **options)
    show(result, json)
    sys.exit(STATUS[result.verdict])


@command(first=["against", "decisions", "json"], note=AGENT_FORMS)
@click.argument("agent")
@flags(RateOptions)
@json_flag("cubist-rating")
def rate(agent: str, json: Path | None, **given: Any) -> None:
    """Show how much an agent gives away in a decision, on a test set that rollouts labelled."""
    from ..arena.rating import rate
    from ..play.folders import next_folder

    with playing(given | {"out": given.get("out") or next_folder("rating")}) as options:
        bar = options["progress"]
        options["progress"] = lambda done, total: bar(
            done, total, f"{done:,} of {total:,} decisions"
        )
        result = rate(agent, **options)
    show(result, json)


@command(first=["name", "json", "seed"], note=AGENT_FORMS)
@click.argument("agents", nargs=-1, required=True, metavar="AGENT...")
@flags(BenchmarkOptions)
@json_flag("cubist-benchmark")
def benchmark(agents: tuple[str, ...], json: Path | None, **given: Any) -> None:
    """Play the fixed suite, and print a row for a table of results.

    Several agents are the seeds of one method.
    """
    from ..arena.benchmark import benchmark

    with playing(given) as options:
        result = benchmark(agents, **options)
    show(result, json)


@command(first=["entries", "games", "players", "seed", "out", "json"], note=AGENT_FORMS)
@click.argument("agents", nargs=-1, metavar="[A B C ...]")
@flags(TournamentOptions)
@json_flag("cubist-tournament")
@click.option("--feedback", is_flag=True, help="Then tell each entrant why it loses.")
@own_flag("feedback_games", Option(100, whole(1), "How many of each entrant's games to review."))
@own_flag("takeover_games", Option(0, whole(0, MAX_GAMES), _TAKEOVERS))
@flags(JudgeOptions)
def tournament(agents: tuple[str, ...], json: Path | None, feedback: bool, **given: Any) -> None:
    """Play all against all, and rate them.

    planner always takes part, with its rating fixed at 1000. NAME=AGENT gives an entrant a name.

    To resume a run that was stopped, give the same command again. With --entries or the same
    --out, do so too after an entrant joins, changes or leaves: only the new tables are played.
    """
    from ..arena.tournaments.journal import LOGS
    from ..arena.tournaments.roster import Roster
    from ..arena.tournaments.tournament import default_folder, tournament
    from ..judges import as_judge
    from ..study.feedback.reviews import review_entrants

    judge, takeovers = given.pop("judge", None), given.pop("takeover_games")
    review = {"judge": judge, "games": given.pop("feedback_games")}
    if not feedback and (judge is not None or takeovers):
        raise CubistError(f"--{'takeover-games' if takeovers else 'judge'} is for --feedback")
    options = settle(TournamentOptions, given)
    out, rules, players = options["out"], options["rules"], options["players"]
    out = given["out"] = out or default_folder(list(agents), given)
    if feedback:
        if objection := as_judge(judge).objection(rules, players):  # now, and not after the games
            raise CubistError(f"--feedback: {objection}")
        given["records"] = options["records"] or out / "records"
    entrants = list(agents), options["entries"], options["gauntlet"]
    with playing(given) as options:
        ladder = tournament(agents, announce=partial(print, flush=True), **options)
    out = ladder.folder or out  # a gauntlet's may be inside it
    show(ladder, json)
    print(printable(f"Wrote results.json, results.csv and report.html in {out}"))
    if (out / LOGS).exists():
        print(printable(f"Each bot's stderr is in {out / LOGS}"))
    if feedback:
        if takeovers:
            rated = {each.name for each in ladder.agents}
            entered = Roster(*entrants, say=lambda _: None).given
            review["agents"] = [each for each in entered if each.name in rated]
            review |= {"takeover_games": takeovers, **part(ClockOptions, vars(ladder.conditions))}
        with playing(part(WorkerOptions, given)) as options:
            text = review_entrants(out, ladder, **review, **options)
        print(text, end="\n" * bool(text))
        ladder.save(out)  # again, to link to the feedback
