"""cubist compare"""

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
    Players,
    Rule,
    Workers,
    rules_from,
)

STATUS = {"better": 0, "not better": 1, "undecided": 3}  # 2 is for errors


def compare(
    new: Annotated[str, typer.Argument(metavar="NEW", help=judging.NAMED_AGENTS)],
    old: Annotated[str, typer.Argument(metavar="OLD", help="It takes all the other seats.")],
    margin: Annotated[
        float, typer.Option(help="The gain in share of wins that must not be missed.")
    ] = 0.05,
    error: Annotated[float, typer.Option(help="The chance of each kind of wrong verdict.")] = 0.05,
    max_games: Annotated[int, typer.Option(min=1, help="Then it stops undecided.")] = 100_000,
    players: Players = 2,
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
    """Play until NEW is shown to be better than OLD, or not.

    The exit status is 0 for better, 1 for not better, 2 for an error and 3 for undecided,
    as it is if either never plays a game to its end.
    """
    from ..arena import comparison
    from ..play.cluster import connect

    with connect(cluster) as executor, judging.progress_bar() as show:
        result = comparison.compare(
            new,
            old,
            players=players,
            margin=margin,
            error=error,
            max_games=max_games,
            seed=seed,
            adjust_luck=adjust_luck,
            judge=judge,
            records=records,
            workers=workers,
            executor=executor,
            progress=lambda games, lean: show(
                abs(lean),
                1,
                f"{games:,} games, leaning to {'better' if lean > 0 else 'not better'}",
            ),
            deck=deck,
            rules=rules_from(rule, neighbours, mirrors),
            max_rounds=max_rounds,
            move_time=move_time,
            start_time=start_time,
            game_time=game_time,
            shared_deals=shared_deals,
            positions=positions,
        )
    with judging.written_first(json, result.to_dict()):
        print(result)
    raise typer.Exit(STATUS[result.verdict])
