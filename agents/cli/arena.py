"""`cubist evaluate`, `compare` and `benchmark`."""

import sys
from pathlib import Path
from typing import Any

import click

from ..arena.options import BenchmarkOptions, CompareOptions, EvaluateOptions
from ..play.options import fresh_seed
from .flags import AGENT_FORMS, command, flags
from .output import json_flag, playing, show

BASELINE = "builtin:planner"
OVERVIEW, OVERVIEW_GAMES = ("random", "greedy", "ppo", "master"), 200
STATUS = {"better": 0, "not better": 1, "undecided": 3}  # 2 is for errors


@command(first=["games", "seed", "json", "records", "adjust_luck", "judge"], note=AGENT_FORMS)
@click.argument("agents", nargs=-1, metavar="[A [B [C [D]]]]")
@flags(EvaluateOptions)
@json_flag("cubist-evaluation")
def evaluate(agents: tuple[str, ...], json: Path | None, **given: Any) -> None:
    """Play agents against each other, and show how often each wins.

    Each agent takes one seat, and NAME=AGENT gives it a name. One alone plays planner. With none,
    random, greedy, ppo and master each play planner, for 200 games.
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
