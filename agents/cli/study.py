"""cubist study"""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cubist_env import CubistError
from cubist_env.checks import printable
from cubist_env.rules.options import parse_options

from . import judging
from .judging import MaxRounds, MoveTime, Out, SharedDeals, StartTime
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

if TYPE_CHECKING:
    from ..study import Study

HEADLINES = ("agent_wins", "seat_wins", "game", "points", "luck_explains")
DIFFERENCES_SHOWN = 20
_FOR_RECORDS_TOO = {"records", "out", "appraised", "judge", "workers", "cluster"}


def study(
    context: typer.Context,
    agents: Annotated[
        list[str] | None,
        typer.Argument(metavar="[A [B [C [D]]]]", help=judging.AGENTS, show_default="champion"),
    ] = None,
    games: Annotated[int, typer.Option(min=1, help="For each side of a comparison.")] = 500,
    players: Annotated[
        int | None,
        typer.Option(min=2, max=4, help="Seats, if one agent takes them all.", show_default="2"),
    ] = None,
    out: Out = None,
    records: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Study these records, and play nothing.")
    ] = None,
    appraised: Annotated[
        int, typer.Option(min=0, help="Games in which worth and luck are also estimated.")
    ] = 200,
    judge: JudgeName = None,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CHANGE",
            help="Compare with another deck, or with a rule such as "
            "mirrors=true. Repeat it to change more than one.",
        ),
    ] = None,
    seed: FreshSeed = None,
    workers: Workers = None,
    cluster: Cluster = None,
    deck: DeckName = "standard",
    neighbours: Neighbours = "all",
    mirrors: Mirrors = False,
    rule: Rule = None,
    max_rounds: MaxRounds = 60,
    move_time: MoveTime = 10,
    start_time: StartTime = 30,
    shared_deals: SharedDeals = False,
) -> None:
    """Report on how a deck plays, or on what a change to it does.

    One agent takes every seat. Several take one each.
    """
    from ..play.cluster import connect
    from ..study import study_games, study_records

    if records is not None:
        _refuse_options_of_play(context)
    with connect(cluster) as executor, judging.progress_bar() as show:
        run: dict[str, Any] = {
            "out": out or _default_folder(),
            "appraised": appraised,
            "judge": judge,
            "workers": workers,
            "executor": executor,
            "progress": show,
        }
        if records is not None:
            result = study_records(records, **run)
        else:
            result = study_games(
                agents or ["builtin:champion"],
                games=games,
                players=players,
                against=_changes(against) if against else None,
                seed=seed,
                deck=deck,
                rules=rules_from(rule, neighbours, mirrors),
                max_rounds=max_rounds,
                move_time=move_time,
                start_time=start_time,
                shared_deals=shared_deals,
                **run,
            )
    _print_study(result)


def _default_folder() -> Path:
    """A new one. No study comes back to the earlier ones, so those that were killed go now."""
    from ..play.folders import UNFINISHED, claimed

    for drafts in list(Path("runs").glob(f"study-*/{UNFINISHED}*")):
        with suppress(CubistError, OSError):  # it is in use, or holds something else
            with claimed(drafts.parent):
                pass
            drafts.parent.rmdir()
    return Path("runs", time.strftime("study-%Y%m%d-%H%M%S"))


def _changes(texts: list[str]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for name, value in map(_change, texts):
        if name in changes:
            raise CubistError(f"--against gives {name} twice, and a study has only two sides")
        changes[name] = value
    return changes


def _change(text: str) -> tuple[str, Any]:
    if "=" not in text or Path(text).exists():
        return "deck", text
    return parse_options([text]).popitem()


def _refuse_options_of_play(context: typer.Context) -> None:
    for option in context.command.params:
        source = context.get_parameter_source(str(option.name))
        if source and source.name == "COMMANDLINE" and option.name not in _FOR_RECORDS_TOO:
            name = "an agent" if option.name == "agents" else option.opts[0]
            raise CubistError(f"--records reads games that are over, so it does not take {name}")


def _print_study(result: Study) -> None:
    from ..study.decks.findings import SAME, describe, incidents, show_difference, verdict
    from ..study.decks.measures import MEASURES

    print(*map(printable, [result.setting, *incidents(result)]), sep="\n")
    if result.judge is not None:
        print(printable(f"Worth and luck: judged by {result.judge} in {result.appraised:,} games"))
    for variant, figures in result.by_variant:
        rows = [
            (describe(*key), format(figure, MEASURES[key[0]].spec))
            for key, figure in figures.items()
            if key[0] in HEADLINES
        ]
        print()
        judging.print_table([(variant, "value (95% interval)"), *rows])
        print("", *map(printable, verdict(figures)), sep="\n")
    if result.against:
        print(
            "\nWhat differs:",
            *(f"  {printable(line)}" for line in result.edits or [SAME]),
            sep="\n",
        )
        print(f"\n{len(result.flagged)} of {len(result.differences)} figures differ.")
    if result.flagged:
        changes = map(show_difference, result.flagged[:DIFFERENCES_SHOWN])
        print()
        judging.print_table([("the surest", "base", "against", "change (corrected)"), *changes])
    print(f"\nReport: {printable(str(result.report))}")
