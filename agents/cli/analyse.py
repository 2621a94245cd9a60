"""`cubist analyse`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from .options import Seed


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
    deck: Annotated[
        str | None,
        typer.Option("--deck", metavar="DECK", help="The position's deck, unless it is shipped."),
    ] = None,
    json_file: Annotated[
        Path | None, typer.Option("--json", metavar="FILE", help="Also write the result here.")
    ] = None,
) -> None:
    """Show the best turns in a position, each with its chance of winning."""
    from rich.console import Console
    from rich.table import Table

    from cubist_env import CubistError, Game
    from cubist_env.formats.files import write_atomic
    from cubist_env.render import text

    from ..study import analysis

    game = Game.load(position, deck=deck)
    if game.is_over:
        raise CubistError(f"{position}: the game is over, so there is no turn to analyse")
    console = Console(markup=False, highlight=False, emoji=False)
    print(text.draw(game.to_dict(), game.deck, color=console.color_system is not None), end="\n\n")
    with console.status("Analysing"):
        result = analysis.analyse(game, top, playouts, seed)

    table = Table(box=None, pad_edge=False)
    table.add_column("chance", justify="right")
    if playouts:
        table.add_column("won (95% interval)", no_wrap=True)
        table.add_column("behind the first", no_wrap=True)
    table.add_column(f"seat {result.seat} plays")
    for line in result.lines:
        played = (
            [f"{line.won:.1%}", f"{line.behind:.1%}" if line.behind else ""] if playouts else []
        )
        table.add_row(f"{line.chance:.1%}", *played, "; ".join(map(str, line.moves)))
    console.print(table)
    if playouts:
        console.print(f"Each line was played out {playouts:,} times, all on the same luck.")
    if any(line.moves[-1].kind != "end" for line in result.lines):
        console.print("A line without an end stops at a draw, a roll or the end of the game.")
    if json_file:
        write_atomic(json_file, json.dumps(result.to_dict(), indent=2) + "\n")
