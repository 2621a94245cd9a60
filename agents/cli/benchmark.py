"""cubist benchmark"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from . import judging
from .judging import JsonFile, MoveTime, StartTime
from .options import Cluster, Workers

if TYPE_CHECKING:
    from ..suite.results import Benchmark


def benchmark(
    agents: Annotated[list[str], typer.Argument(metavar="AGENT...", help=judging.AGENTS)],
    name: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="The method's name.", show_default="the first agent's"),
    ] = None,
    json: JsonFile = None,
    workers: Workers = None,
    cluster: Cluster = None,
    move_time: MoveTime = 10,
    start_time: StartTime = 30,
) -> None:
    """Play the fixed suite, and print a row for a table of results.

    Several agents are the seeds of one method.
    """
    from ..arena.cluster import connect
    from ..suite import benchmarking

    with connect(cluster) as executor, judging.progress_bar() as show:
        result = benchmarking.benchmark(
            agents,
            name=name,
            workers=workers,
            executor=executor,
            progress=show,
            move_time=move_time,
            start_time=start_time,
        )
    with judging.written_first(json, result.to_dict()):
        _print_games(result)
        print(f"\n{result.to_markdown()}")


def _print_games(result: Benchmark) -> None:
    from ..suite.games import deck_of

    rows = [[task.name, f"{task.games:,}", f"{task.mean:.1%}"] for task in result.tasks]
    judging.print_table([["against", "games", "share of wins (95% interval)"], *rows])
    print()
    judging.print_incidents(result, deck_of)
