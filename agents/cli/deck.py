"""`cubist deck`: start, check and draw a deck."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from cubist_env import CubistError, Deck, Rules
from cubist_env.checks import printable
from cubist_env.formats.decks import as_deck
from cubist_env.formats.files import check_replaceable, write_atomic
from cubist_env.rules.options import as_rules

from ..play.options import GameOptions
from .flags import PATH, Command, flags


@click.group("deck")
def app() -> None:
    """Start, check and draw a deck of your own."""


@app.command(cls=Command, first=["deck"])
@click.argument("file", type=PATH)
@flags(GameOptions, without=["rules"])
def new(file: Path, deck: Any = None) -> None:
    """Write a deck to edit, with comments.

    It is a copy of --deck. FILE must not exist, and gives the deck its name.
    """
    if file.exists():
        raise CubistError(f"{file} exists already; choose another name")
    replace(as_deck(deck), name=file.stem).save(file)
    print(f"Wrote {file}. Edit its cards, then run: cubist deck check {file}")


@app.command(cls=Command)
@click.argument("source", metavar="DECK")
@flags(GameOptions, without=["deck"])
def check(source: str, rules: Any = None) -> None:
    """List all of a deck's faults, by card and field. If it has none, rate its sculptures.

    DECK is a deck file or a shipped deck.
    """
    deck = as_deck(source)
    print(
        f"{deck.label} is valid. Sculptures: {len(deck.sculptures)}, "
        f"artists: {len(deck.artists)}, museums: {len(deck.museums)}, "
        f"players: {', '.join(map(str, deck.player_counts))}."
    )
    for players in (2, 3, 4):
        try:
            deck.check_players(players)
        except CubistError as lack:
            print(f"Note: {lack}.")
    _print_ratings(deck, as_rules(rules))


@app.command(name="show", cls=Command)
@click.argument("source", metavar="[DECK]", required=False)
@click.option("--svg", type=PATH, metavar="FILE", help="Draw the cards in this SVG file instead.")
@flags(GameOptions, without=["deck"])
def draw(source: str | None, svg: Path | None, rules: Any = None) -> None:
    """Draw a deck's cards, and rate its sculptures.

    DECK is a deck file or a shipped deck, and by default the standard one.
    """
    from cubist_env import render

    deck = as_deck(source)
    if svg is None:
        click.echo(render.text.draw_deck(deck, color=True))  # echo drops colour in a pipe
    elif svg.suffix.lower() != ".svg":
        raise CubistError(f"{svg}: the name of the picture must end in .svg")
    else:
        check_replaceable(svg, "SVG")
        write_atomic(svg, render.svg.draw_deck(deck))
        print(f"Wrote {svg}")
    _print_ratings(deck, as_rules(rules))


def _print_ratings(deck: Deck, rules: Rules) -> None:
    from ..results import table_text
    from ..solitaire.solver import BARGAIN, DUD, rate_cards
    from ..solitaire.task import MOST_DICE

    rows = [["sculpture", "dice", "points", "bonus dice", "turns", "points a turn", ""]]
    for card, turns, rate, mark in rate_cards(deck, rules):
        counts = map(str, (card.dice, card.points, len(card.bonus)))
        rows.append([card.id, *counts, f"{turns:.2f}", f"{rate:.2f}", mark])
    print()
    if rows[1:]:
        print(table_text(rows))
        print("Turns are the exact mean for the best play, building the card alone in a workroom.")
        print(
            f"A bargain scores over {BARGAIN:g} times as fast as the median card, "
            f"and a dud under {DUD:g} times."
        )
    if large := [card.id for card in deck.sculptures if card.dice > MOST_DICE]:
        print(printable(f"Not rated, with more than {MOST_DICE} dice: {', '.join(large)}."))
