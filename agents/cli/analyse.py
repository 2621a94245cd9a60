"""`cubist analyse`."""

from pathlib import Path
from typing import Any

import click

from cubist_env import CubistError

from ..study.options import AnalyseOptions
from .flags import command, flags
from .output import json_flag, progress_bar, show


@command()
@click.argument("position", type=click.Path(readable=False, path_type=Path))
@flags(AnalyseOptions)
@click.option(
    "--line", multiple=True, metavar="MOVES", help="Also price your own: 'build 4 A 0,0; end 2'."
)
@click.option("--deck", metavar="DECK", help="The position's deck, unless it is shipped.")
@json_flag("cubist-analysis")
def analyse(
    position: Path, line: tuple[str, ...], deck: str | None, json: Path | None, **given: Any
) -> None:
    """Show the best turns in a position file, each with its chance of winning."""
    from rich.console import Console

    from cubist_env import Game
    from cubist_env.render.text import draw

    from ..study.analysis import analyse

    if len(line) > 1:
        raise CubistError("--line is given more than once, and one line is priced at a time")
    game = Game.load(position, deck=deck)
    if game.is_over:
        raise CubistError(f"{position}: the game is over, so there is no turn to analyse")
    with progress_bar() as bar:
        bar(0, None, "Analysing")
        result = analyse(game, line=line[0] if line else None, **given)
    picture = draw(game.to_dict(), game.deck, color=Console().color_system is not None)
    show(result, json, f"{picture}\n\n{result}")
