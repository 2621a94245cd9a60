"""cubist evaluate"""

from __future__ import annotations

from functools import partial
from typing import Annotated

import typer

from . import judging
from .judging import (
    AdjustLuck,
    GameTime,
    JsonFile,
    MaxRounds,
    MoveTime,
    Positions,
    Records,
    SharedDeals,
    StartTime,
)
from .options import (
    Cluster,
    DeckName,
    FreshSeed,
    JudgeName,
    Mirrors,
    Neighbours,
    Rule,
    Workers,
    rules_from,
)

BASELINE = "builtin:planner"
BUILT_IN = ("random", "greedy", "ppo", "champion")
GAMES, OVERVIEW_GAMES = 1000, 200


def evaluate(
    agents: Annotated[
        list[str] | None, typer.Argument(metavar="[A B [C D]]", help=judging.NAMED_AGENTS)
    ] = None,
    games: Annotated[
        int | None,
        typer.Option(
            min=1,
            help="Rounded up, so that each agent has each seat equally often.",
            show_default=f"{GAMES}, or {OVERVIEW_GAMES} with no agents",
        ),
    ] = None,
    seed: FreshSeed = None,
    adjust_luck: AdjustLuck = False,
    judge: JudgeName = None,
    positions: Positions = None,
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
    game_time: GameTime = None,
    shared_deals: SharedDeals = False,
) -> None:
    """Play agents against each other, one a seat, and show how often each wins.

    One agent alone plays planner. With none, random, greedy, ppo and champion each do.
    """
    from ..arena import evaluation
    from ..arena.blocks import fresh_seed
    from ..arena.cluster import connect

    with connect(cluster) as executor, judging.progress_bar() as show:
        play = partial(
            evaluation.evaluate,
            games=games or (GAMES if agents else OVERVIEW_GAMES),
            seed=fresh_seed() if seed is None else seed,
            adjust_luck=adjust_luck,
            judge=judge,
            workers=workers,
            executor=executor,
            progress=show,
            deck=deck,
            rules=rules_from(rule, neighbours, mirrors),
            max_rounds=max_rounds,
            move_time=move_time,
            start_time=start_time,
            game_time=game_time,
            shared_deals=shared_deals,
            positions=positions,
        )
        if agents:
            result = play(agents if len(agents) > 1 else [*agents, BASELINE], records=records)
        else:
            matches = [
                play([f"builtin:{name}", BASELINE], records=records and records / name)
                for name in BUILT_IN
            ]
            result = evaluation.Evaluation.side_by_side(matches)
    with judging.written_first(json, result.to_dict()):
        print(result)
