"""`cubist review`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cubist_env.messages import printable

from .judging import JsonFile, print_table, written_first
from .options import JudgeName

if TYPE_CHECKING:
    from ..study.review import Review


def review(
    record: Annotated[Path, typer.Argument(metavar="RECORD", help="A game's record.")],
    top: Annotated[int, typer.Option(min=0, help="How many of the costliest turns to show.")] = 5,
    judge: JudgeName = None,
    json_file: JsonFile = None,
) -> None:
    """Go through a game: the chances of winning, what luck gave and what each turn cost."""
    from rich.console import Console

    from cubist_env import CubistError, Record

    from ..judges import as_judge
    from ..study import review as study

    loaded, chosen = Record.load(record), as_judge(judge)
    try:
        with Console().status("Reviewing"):
            result = study.review(loaded, judge=chosen)
    except CubistError as error:
        raise CubistError(f"{record}: {error}") from None
    with written_first(json_file, result.to_dict()):
        _print_review(result, top)


def _print_review(result: "Review", top: int) -> None:
    from rich.console import Console

    from ..study.review import BLUNDER

    console = Console(markup=False, highlight=False, emoji=False)
    console.print("Each seat's chance after its roll, and the mover's luck and cost", style="bold")
    print_table([*_turns(result)], text_last=True)
    console.print("\nHow each seat's chance got from start to end", style="bold")
    print_table([*_accounts(result)], text_last=True)
    print(printable(f"Judged by {result.judge}."))
    if result.forfeited:
        print("A seat forfeited this game, and greedy made any later moves of that seat.")
    if not result.finished:
        print("The game stopped before its end, so the last chances are estimates.")
    if costliest := result.costliest(top):
        console.print("\nThe costliest turns", style="bold")
    for turn in costliest:
        verdict = ", a blunder" if turn.cost >= BLUNDER else ""
        print(f"Turn {turn.number}, seat {turn.seat}: cost {turn.cost:.1%}{verdict}")
        for mistake in turn.mistakes:
            print(f"  played  {_line(mistake.played)}\n  better  {_line(mistake.better)}")


def _turns(result: "Review") -> Iterator[list[str]]:
    seats = (f"seat {seat}" for seat in range(len(result.names)))
    yield ["turn", "seat", *seats, "luck", "cost", "moves"]
    for turn in result.turns:
        yield [
            str(turn.number),
            str(turn.seat),
            *(f"{chance:.0%}" for chance in result.chances[turn.index]),
            f"{turn.luck[turn.seat]:+z.1%}",
            f"{turn.cost:.1%}" if turn.cost else "",
            _line(turn.moves),
        ]


def _accounts(result: "Review") -> Iterator[list[str]]:
    yield ["seat", "start", "luck", "own turns", "gifts", "drift", "end", "relative cost", "player"]
    for seat, (name, account) in enumerate(zip(result.names, result.accounts, strict=True)):
        changes = account.luck, -account.cost, account.gifts, account.drift
        yield [
            str(seat),
            f"{account.start:.1%}",
            *(f"{change:+z.1%}" for change in changes),
            f"{account.end:.1%}",
            f"{account.relative_cost:.1%}",
            name,
        ]


def _line(moves: Iterable[object]) -> str:
    return "; ".join(map(str, moves))
