"""cubist tournament"""

from functools import partial
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

from cubist_env.checks import printable

from . import judging, review
from .judging import (
    GameTime,
    JsonFile,
    MaxRounds,
    MoveTime,
    Out,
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


def tournament(
    agents: Annotated[
        list[str] | None, typer.Argument(metavar="[A B C ...]", help=judging.NAMED_AGENTS)
    ] = None,
    entries: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Each file or subfolder is an entrant, named for it."),
    ] = None,
    gauntlet: Annotated[
        str | None,
        typer.Option(metavar="AGENT", help="Play only the tables of this entrant, or new agent."),
    ] = None,
    games: Annotated[int, typer.Option(min=1, help="At each table.")] = 200,
    players: Players = 2,
    seed: FreshSeed = None,
    positions: Positions = None,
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
    game_time: GameTime = None,
    shared_deals: SharedDeals = False,
    feedback: Annotated[
        bool, typer.Option("--feedback", help="Then review each entrant's games.")
    ] = False,
    feedback_games: Annotated[
        int, typer.Option(min=1, help="How many of each entrant's to review.")
    ] = 100,
    judge: JudgeName = None,
) -> None:
    """Play all against all, and rate them. planner always takes part, fixed at 1000.

    The run's folder gets results.json, results.csv and report.html.
    To resume a run that was stopped, give the same command again. With --entries or the same
    --out, do so too after an entrant joins, changes or leaves: only the new tables are played.
    """
    from ..arena.tournaments import logs
    from ..arena.tournaments import tournament as tournaments
    from ..play.cluster import connect

    rules = rules_from(rule, neighbours, mirrors)
    conditions = {
        "seed": seed,
        "deck": deck.removeprefix("builtin:"),
        **rules.to_dict(),
        "max_rounds": max_rounds,
        "move_time": move_time,
        "start_time": start_time,
        "shared_deals": shared_deals,
    }
    given = {"game_time": game_time, "positions": positions and positions.as_posix()}
    conditions |= {name: value for name, value in given.items() if value is not None}
    if out is None and entries is not None:
        names = _names("league", conditions, entries.as_posix(), players)
        out = next(filter(Path.exists, map(Path, names)), Path(names[0]))
    elif out is None:
        conditions |= {} if gauntlet is None else {"gauntlet": gauntlet}
        folders = [*map(_unfinished, _names("tournament", conditions, agents, games, players))]
        out = next(filter(Path.exists, folders), folders[0])
    records = review.feedback_records(feedback, judge, out, records, rules, players)
    with connect(cluster) as executor, judging.progress_bar() as show:
        result = tournaments.tournament(
            agents or [],
            entries=entries,
            gauntlet=gauntlet,
            players=players,
            games=games,
            out=out,
            records=records,
            workers=workers,
            executor=executor,
            progress=show,
            announce=partial(print, flush=True),
            seed=seed,
            deck=deck,
            rules=rules,
            max_rounds=max_rounds,
            move_time=move_time,
            start_time=start_time,
            game_time=game_time,
            shared_deals=shared_deals,
            positions=positions,
        )
    out = result.folder or out
    with judging.written_first(json, result.to_dict()):
        print(
            result, printable(f"Wrote results.json, results.csv and report.html in {out}"), sep="\n"
        )
        if (out / logs.FOLDER).exists():
            print(printable(f"Each bot's stderr is in {out / logs.FOLDER}"))
    if feedback:
        with connect(cluster) as executor, judging.progress_bar() as bar:
            pool = {"workers": workers, "executor": executor, "progress": bar}
            text = review.review_entrants(out, result, games=feedback_games, judge=judge, **pool)
        print(text)
        result.save(out)  # now with a link to the feedback


def _names(kind: str, conditions: dict[str, Any], *settings: Any) -> list[str]:
    """The default folder's, and then those that an earlier release may have given it."""
    from cubist_env.seeds import hash_seed

    from ..arena.tournaments.upgrades import folder_settings

    forms = [conditions, *folder_settings(conditions)]
    return [f"runs/{kind}-{hash_seed(*settings, form) % 16**6:06x}" for form in forms]


def _unfinished(name: str) -> Path:
    """A finished run is not taken up again unasked: the same command means new games."""
    from ..arena.tournaments.ladder import RESULTS

    folders = (Path(f"{name}-{number}") for number in count(1))
    return next(folder for folder in folders if not (folder / RESULTS).exists())
