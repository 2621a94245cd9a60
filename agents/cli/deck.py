"""`cubist deck`: start, check and draw a deck."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cubist_env import CubistError
from cubist_env.checks import printable
from cubist_env.rules.options import Rules, parse_options

from .default_deck import shipped_by_default
from .judging import print_table
from .options import Rule

if TYPE_CHECKING:
    from cubist_env import Deck

app = typer.Typer(no_args_is_help=True, help="Start, check and draw a deck of your own.")

Source = Annotated[
    str,
    typer.Argument(
        metavar="DECK", help="A deck file or a shipped deck.", callback=shipped_by_default
    ),
]


@app.command()
def new(
    file: Annotated[Path, typer.Argument(help="The TOML file to write. It must not exist.")],
    start: Annotated[
        str,
        typer.Option(
            "--deck",
            metavar="DECK",
            help="The deck whose cards to start from.",
            callback=shipped_by_default,
        ),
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
def check(source: Source, rule: Rule = None) -> None:
    """List all of a deck's faults, by card and field. If it has none, rate its sculptures."""
    from cubist_env import Deck

    deck, rules = Deck.load(source), Rules(**parse_options(rule or ()))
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
    _print_ratings(deck, rules)


@app.command()
def show(
    source: Source = "standard",
    svg: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the cards in this SVG file instead.")
    ] = None,
    rule: Rule = None,
) -> None:
    """Draw a deck's cards, and rate its sculptures."""
    from cubist_env import Deck, render
    from cubist_env.formats.files import check_replaceable, write_atomic

    deck, rules = Deck.load(source), Rules(**parse_options(rule or ()))
    if svg is None:
        typer.echo(render.text.draw_deck(deck, color=True))  # echo drops colour in a pipe
    elif svg.suffix.lower() != ".svg":
        raise CubistError(f"{svg}: the name of the picture must end in .svg")
    else:
        check_replaceable(svg, "SVG")
        write_atomic(svg, render.svg.draw_deck(deck))
        typer.echo(f"Wrote {svg}")
    _print_ratings(deck, rules)


def _print_ratings(deck: "Deck", rules: Rules) -> None:
    from ..solitaire.solver import BARGAIN, DUD, rate_cards
    from ..solitaire.task import MOST_DICE

    rows = [["sculpture", "dice", "points", "bonus dice", "turns", "points a turn", ""]]
    for card, turns, rate, mark in rate_cards(deck, rules):
        counts = map(str, (card.dice, card.points, len(card.bonus)))
        rows.append([card.id, *counts, f"{turns:.2f}", f"{rate:.2f}", mark])
    print()
    if rows[1:]:
        print_table(rows)
        print("Turns are the exact mean for the best play, building the card alone in a workroom.")
        print(
            f"A bargain scores over {BARGAIN:g} times as fast as the median card, "
            f"and a dud under {DUD:g} times."
        )
    if large := [card.id for card in deck.sculptures if card.dice > MOST_DICE]:
        print(printable(f"Not rated, with more than {MOST_DICE} dice: {', '.join(large)}."))
