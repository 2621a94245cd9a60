"""cubist benchmark"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from cubist_env.checks import printable

from . import judging
from .judging import JsonFile, MoveTime, SharedDeals, StartTime
from .options import Cluster, Workers

if TYPE_CHECKING:
    from ..arena.benchmark.results import Benchmark


def benchmark(
    agents: Annotated[list[str], typer.Argument(metavar="AGENT...", help=judging.AGENTS)],
    name: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="The method's name.", show_default="the first agent's"),
    ] = None,
    solitaire: Annotated[
        bool, typer.Option("--solitaire", help="Measure regret on the standard cards instead.")
    ] = False,
    seed: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=2**63 - 1,
            metavar="N",
            help="The same seed gives the same result.",
            show_default="a fresh one for your own bot, else the suite's dice",
        ),
    ] = None,
    json: JsonFile = None,
    workers: Workers = None,
    cluster: Cluster = None,
    move_time: MoveTime = 10,
    start_time: StartTime = 30,
    shared_deals: SharedDeals = False,
) -> None:
    """Play the fixed suite, and print a row for a table of results.

    Several agents are the seeds of one method.
    """
    from ..arena.benchmark import benchmarking
    from ..play.cluster import connect

    with connect(cluster) as executor, judging.progress_bar() as show:
        result = benchmarking.benchmark(
            agents,
            name=name,
            solitaire=solitaire,
            seed=seed,
            shared_deals=shared_deals,
            workers=workers,
            executor=executor,
            progress=show,
            move_time=move_time,
            start_time=start_time,
        )
    with judging.written_first(json, result.to_dict()):
        dice = "its own dice" if result.seed is None else f"seed {result.seed}"
        print(f"The suite {result.suite}, on {dice}\n")
        (_print_solitaire if solitaire else _print_games)(result)
        print(f"\n{result.to_markdown()}")


def _print_games(result: Benchmark) -> None:
    from cubist_env import Deck

    from ..arena.benchmark.games import deck_of
    from ..play.forfeits import first_of_each_kind

    rows = [[task.name, f"{task.games:,}", f"{task.mean:.1%}"] for task in result.tasks]
    judging.print_table([["against", "games", "share of wins (95% interval)"], *rows])
    print()
    judging.print_incidents(replace(result, forfeits=()), Deck.standard())
    for forfeit, count in first_of_each_kind(result.forfeits):  # each has a deck of its own
        print(f"\n{printable(forfeit.describe(count))}")
        judging.print_scene(forfeit, deck_of(forfeit))


def _print_solitaire(result: Benchmark) -> None:
    rows = [[task.name, f"{task.games:,}", f"{task.mean:.2f}"] for task in result.tasks]
    judging.print_table([["card", "episodes", "regret in turns (95% interval)"], *rows])
    print(f"\nEpisodes that were cut off, whose regret is too low: {result.cut_off:,}")
