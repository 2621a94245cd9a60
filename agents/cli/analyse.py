"""`cubist analyse`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .judging import JsonFile, print_judge, print_table, written_first
from .options import JudgeName, Seed

if TYPE_CHECKING:
    from ..study.analysis import Analysis


def analyse(
    position: Annotated[Path, typer.Argument(metavar="POSITION", help="A position file.")],
    top: Annotated[int, typer.Option(min=1, max=100, help="How many lines to show.")] = 5,
    playouts: Annotated[
        int,
        typer.Option(
            min=0, max=100_000, help="Play each line out this often, on shared luck, for intervals."
        ),
    ] = 0,
    seed: Seed = 0,
    line: Annotated[
        list[str] | None,
        typer.Option(metavar="MOVES", help="Also price your own line: 'build 4 A 0,0; end 2'."),
    ] = None,
    judge: JudgeName = None,
    deck: Annotated[
        str | None,
        typer.Option("--deck", metavar="DECK", help="The position's deck, unless it is shipped."),
    ] = None,
    json_file: JsonFile = None,
) -> None:
    """Show the best turns in a position, each with its chance of winning."""
    from rich.console import Console

    from cubist_env import CubistError, Game
    from cubist_env.render import text

    from ..judges import as_judge
    from ..study import analysis

    if line and len(line) > 1:
        raise CubistError("--line is given more than once, and one line is priced at a time")
    game = Game.load(position, deck=deck)
    if game.is_over:
        raise CubistError(f"{position}: the game is over, so there is no turn to analyse")
    (chosen := as_judge(judge)).check(game)
    console = Console()
    print(text.draw(game.to_dict(), game.deck, color=console.color_system is not None), end="\n\n")
    with console.status("Analysing"):
        result = analysis.analyse(
            game, top, playouts, seed, judge=chosen, line=line[0] if line else None
        )
    with written_first(json_file, result.to_dict()):
        _print_analysis(result)


def _print_analysis(result: "Analysis") -> None:
    playouts = result.playouts
    intervals = ["won (95% interval)", "behind the first"] if playouts else []
    rows = [["chance", *intervals, f"seat {result.seat} plays"]]
    lines = [*result.lines, *filter(None, [result.own])]
    for line in lines:
        played = (
            [f"{line.won:.1%}", f"{line.behind:.1%}" if line.behind else ""] if playouts else []
        )
        moves = "; ".join(map(str, line.moves)) + (" (your line)" if line is result.own else "")
        rows.append([f"{line.chance:.1%}", *played, moves])
    print_table(rows, text_last=True)
    print_judge(result.judge, result.warning)
    if playouts:
        print(f"Each line was played out {playouts:,} times, all on the same luck.")
        print(f"Every seat was played by {result.playout_agent}.")
        cut_off = sum(line.cut_off for line in lines)
        print(f"Playouts cut off at the round limit and decided by score: {cut_off:,}")
    if any(line.moves[-1].kind != "end" for line in lines):
        print("A line without an end stops at a draw, a roll or the end of the game.")
