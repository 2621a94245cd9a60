"""`cubist play`."""

import contextlib
import sys
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from .options import JudgeName, Mirrors, Neighbours, Rule, rules_from


def play(
    seats: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SEAT]...",
            help="Two to four seats: 'you' for a person, or an agent.",
            show_default="you easy",
        ),
    ] = None,
    agents: Annotated[
        list[str] | None,
        typer.Option("--agent", metavar="AGENT", help="Also offer this agent. Repeatable."),
    ] = None,
    decks: Annotated[
        list[str] | None,
        typer.Option("--deck", metavar="DECK", help="Offer this deck. The first is dealt."),
    ] = None,
    file: Annotated[
        Path | None, typer.Option("--open", metavar="FILE", help="Open a record or a position.")
    ] = None,
    new: Annotated[
        bool, typer.Option("--new", help="Deal a game, even if the last one is unfinished.")
    ] = False,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="0 takes any free port.", show_default="8642 if free"),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    seed: Annotated[
        int | None,
        typer.Option(min=0, max=2**63 - 1, metavar="N", help="Fix the rolls and draws."),
    ] = None,
    judge: JudgeName = None,
    neighbours: Neighbours = "all",
    mirrors: Mirrors = False,
    rule: Rule = None,
) -> None:
    """Play, watch or review a game at a table in your browser."""
    from ..extras import require

    require("web")

    from cubist_env import Deck, Rules
    from cubist_env.formats.files import read_text

    from ..web.advice import warm_up
    from ..web.manager import MAX_UPLOAD, SessionManager
    from ..web.menu import PERSON, RIVAL, Menu
    from ..web.server import address, create_server, listen

    named = [PERSON if seat.lower() in ("you", "human") else seat for seat in seats or ()]
    seats = named
    if len(seats) < 2:  # one name means a game against that agent
        seats = [PERSON, *(seat for seat in seats if seat != PERSON), RIVAL][:2]
    with listen(port) as listener:
        menu = Menu([*named, *(agents or ())], map(Deck.load, decks or ()), judge)
        deck, rules = next(iter(menu.decks.values())), rules_from(rule, neighbours, mirrors)
        # The bare command goes on with any game. Any other must get the game that it describes.
        is_bare = not (named or decks or rule) and seed is None and rules == Rules()
        with contextlib.closing(SessionManager(menu, seed)) as manager:
            is_resumed = False
            if file:
                manager.open(read_text(file, MAX_UPLOAD), str(file))
                if named and manager.session.phase != "review":
                    manager.play_on(seats)
            elif not new and manager.resume(None if is_bare else (seats, deck, rules)):
                is_resumed = True
            else:
                manager.deal(seats, deck, rules)
            warm_up(menu.judge)
            print(f"The table is at {address(listener)}  (Ctrl+C closes it)", flush=True)
            if is_resumed:
                print("It goes on with your last game. --new deals another.", flush=True)
            for problem in manager.unreadable:
                print(problem, file=sys.stderr, flush=True)
            if browser:  # some browsers do not return until they are closed
                url = address(listener)
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            with contextlib.suppress(KeyboardInterrupt):
                create_server(manager).run([listener])
