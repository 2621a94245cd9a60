"""`cubist deck`: start, check and draw a deck."""

from pathlib import Path
from typing import Annotated

import typer

from cubist_env import CubistError

app = typer.Typer(no_args_is_help=True, help="Start, check and draw a deck of your own.")

Source = Annotated[str, typer.Argument(metavar="DECK", help="A deck file or a shipped deck.")]


@app.command()
def new(
    file: Annotated[Path, typer.Argument(help="The TOML file to write. It must not exist.")],
    start: Annotated[
        str, typer.Option("--deck", metavar="DECK", help="The deck whose cards to start from.")
    ] = "standard",
) -> None:
    """Write a commented deck to edit, named after its file."""
    from dataclasses import replace

    from cubist_env import Deck

    if file.exists():
        raise CubistError(f"{file} exists already; choose another name")
    replace(Deck.load(start), name=file.stem).save(file)
    typer.echo(f"Wrote {file}. Edit its cards, then run: cubist deck check {file}")


@app.command()
def check(source: Source) -> None:
    """List all of a deck's faults, by card and field."""
    from cubist_env import Deck

    deck = Deck.load(source)
    typer.echo(
        f"{deck.label} is valid. Sculptures: {len(deck.sculptures)}, "
        f"artists: {len(deck.artists)}, museums: {len(deck.museums)}, "
        f"players: {', '.join(map(str, deck.player_counts))}."
    )
    for players in (2, 3, 4):
        try:
            deck.check_players(players)
        except CubistError as lack:
            typer.echo(f"Note: {lack}.")


@app.command()
def show(
    source: Source = "standard",
    svg: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the cards in this SVG file instead.")
    ] = None,
) -> None:
    """Draw a deck's cards."""
    from cubist_env import Deck, render
    from cubist_env.formats.files import write_atomic

    deck = Deck.load(source)
    if svg is None:
        typer.echo(render.text.draw_deck(deck, color=True))  # echo drops colour in a pipe
    elif svg.suffix.lower() != ".svg":
        raise CubistError(f"{svg}: the name of the picture must end in .svg")
    else:
        write_atomic(svg, render.svg.draw_deck(deck))
        typer.echo(f"Wrote {svg}")
