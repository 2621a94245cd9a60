"""cubist tournament"""

from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from cubist_env.messages import printable

from . import judging
from .judging import Independent, JsonFile, MaxRounds, MoveTime, Out, Records, StartTime
from .options import (
    Cluster,
    DeckName,
    Mirrors,
    Neighbours,
    Players,
    Rule,
    Seed,
    Workers,
    rules_from,
)


def tournament(
    agents: Annotated[list[str], typer.Argument(metavar="A B C ...", help=judging.AGENTS)],
    games: Annotated[int, typer.Option(min=1, help="At each table.")] = 200,
    players: Players = 2,
    seed: Seed = 0,
    out: Out = None,
    json: JsonFile = None,
    records: Records = None,
    workers: Workers = None,
    cluster: Cluster = None,
    deck: DeckName = "standard",
    neighbours: Neighbours = "all",
    mirrors: Mirrors = False,
    rule: Rule = None,
    max_rounds: MaxRounds = 60,
    move_time: MoveTime = 10,
    start_time: StartTime = 30,
    independent: Independent = False,
) -> None:
    """Play all against all, and rate them. planner always takes part, fixed at 1000.

    The run's folder gets results.json, results.csv and report.html.
    To resume a run that was stopped, give the same command again.
    """
    from cubist_env.seeds import hash_seed

    from ..arena import ladder, tournaments
    from ..arena.cluster import connect

    rules = rules_from(rule, neighbours, mirrors)
    conditions = {
        "seed": seed,
        "deck": deck,
        **rules.to_dict(),
        "max_rounds": max_rounds,
        "move_time": move_time,
        "start_time": start_time,
        "independent": independent,
    }
    if out is None:
        # A finished run is not taken up again unasked: its bots may have changed since.
        name = f"runs/tournament-{hash_seed(agents, games, players, conditions) % 16**6:06x}"
        folders = (Path(f"{name}-{number}") for number in count(1))
        out = next(folder for folder in folders if not (folder / ladder.RESULTS).exists())
    with connect(cluster) as executor, judging.progress_bar() as show:
        result = tournaments.tournament(
            agents,
            players=players,
            games=games,
            out=out,
            records=records,
            workers=workers,
            executor=executor,
            progress=show,
            seed=seed,
            deck=deck,
            rules=rules,
            max_rounds=max_rounds,
            move_time=move_time,
            start_time=start_time,
            independent=independent,
        )
    with judging.written_first(json, result.to_dict()):
        print(printable(result.conditions.describe(result.games, players)))
        if result.resumed:
            print(printable(f"Resumed: {result.resumed:,} of them were already in {out}"))
        if result.agents:
            print()
            judging.print_table(result.rating_rows())
            print(f"\n{ladder.CROSS_TABLE}\n")
            judging.print_table(result.cross_rows())
        print("", *map(printable, ladder.unrated(result)), sep="\n")
        judging.print_incidents(result, result.conditions.deck)
        print(printable(f"Wrote results.json, results.csv and report.html in {out}"))
