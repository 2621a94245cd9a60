"""`cubist review`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rich.table import Table

    from ..study.review import Review


def review(
    record: Annotated[Path, typer.Argument(metavar="RECORD", help="A game's record.")],
    top: Annotated[int, typer.Option(min=0, help="How many of the costliest turns to show.")] = 5,
    json_file: Annotated[
        Path | None, typer.Option("--json", metavar="FILE", help="Also write the result here.")
    ] = None,
) -> None:
    """Go through a game: the chances of winning, what luck gave and what each turn cost."""
    from rich.console import Console

    from cubist_env import CubistError, Record
    from cubist_env.formats.files import write_atomic

    from ..study import review as study

    console = Console(markup=False, highlight=False, emoji=False)
    loaded = Record.load(record)
    try:
        with console.status("Reviewing"):
            result = study.review(loaded)
    except CubistError as error:
        raise CubistError(f"{record}: {error}") from None

    console.print("Each seat's chance after its roll, and the mover's luck and cost", style="bold")
    console.print(_turns(result))
    console.print("\nHow each seat's chance got from start to end", style="bold")
    console.print(_accounts(result))
    if costliest := result.costliest(top):
        console.print("\nThe costliest turns", style="bold")
    for turn in costliest:
        verdict = ", a blunder" if turn.cost >= study.BLUNDER else ""
        console.print(f"Turn {turn.number}, seat {turn.seat}: cost {turn.cost:.1%}{verdict}")
        for mistake in turn.mistakes:
            print(f"  played  {_line(mistake.played)}\n  better  {_line(mistake.better)}")
    if json_file:
        write_atomic(json_file, json.dumps(result.to_dict(), indent=2) + "\n")


def _turns(result: "Review") -> "Table":
    table = _table("turn", "seat", *(f"seat {n}" for n in range(len(result.names))), "luck", "cost")
    table.add_column("moves")
    for turn in result.turns:
        table.add_row(
            str(turn.number),
            str(turn.seat),
            *(f"{chance:.0%}" for chance in result.chances[turn.index]),
            f"{turn.luck[turn.seat]:+z.1%}",
            f"{turn.cost:.1%}" if turn.cost else "",
            _line(turn.moves),
        )
    return table


def _accounts(result: "Review") -> "Table":
    from cubist_env.messages import printable

    table = _table("seat", "start", "luck", "own turns", "gifts", "drift", "end", "relative cost")
    table.add_column("player", overflow="fold")
    for seat, (name, account) in enumerate(zip(result.names, result.accounts, strict=True)):
        changes = account.luck, -account.cost, account.gifts, account.drift
        table.add_row(
            str(seat),
            f"{account.start:.1%}",
            *(f"{change:+z.1%}" for change in changes),
            f"{account.end:.1%}",
            f"{account.relative_cost:.1%}",
            printable(name),
        )
    return table


def _table(*numbers: str) -> "Table":
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for heading in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _line(moves: Iterable[object]) -> str:
    return "; ".join(map(str, moves))
