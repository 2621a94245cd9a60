"""`cubist play`."""

import contextlib
import sys
import threading
import webbrowser
from collections.abc import Sequence
from typing import Any

import click

from cubist_env.declared import Option, whole
from cubist_env.rules.options import as_rules

from ..names import DEFAULT_JUDGE
from ..play.options import GameOptions, JudgeOptions
from .flags import AGENT_FORMS, SEED, command, flags, own_flag


@command(note=AGENT_FORMS)
@click.argument("seats", nargs=-1, metavar="[SEAT]...")
@click.option("--new", is_flag=True, help="Deal a game, even if the last one is unfinished.")
@click.option("--open", "file", metavar="FILE", help="Open a record or a position.")
@click.option(
    "--agent", "agents", multiple=True, metavar="AGENT", help="Add an agent to the page's menu."
)
@click.option(
    "--deck", "decks", multiple=True, metavar="DECK", help="Add a deck to it. The first is dealt."
)
@own_flag("seed", Option(None, SEED, "Fix the rolls and draws."))
@own_flag("port", Option(None, whole(0, 65535), "0 takes any free port.", shown="8642 if free"))
@click.option("--browser/--no-browser", default=True, help="Open the page, or only print its URL.")
@flags(JudgeOptions)
@flags(GameOptions, without=["deck"])
def play(
    seats: Sequence[str],
    agents: Sequence[str],
    decks: Sequence[str],
    file: str | None,
    new: bool,
    port: int | None,
    browser: bool,
    seed: int | None,
    **given: Any,
) -> None:
    """Play, watch or review a game at a table in your browser.

    Each of two to four seats is 'you', for a person, or an agent. One agent alone plays you. With
    none, your last game goes on if it is unfinished, or else you play grandmaster,rating=800.
    """
    from ..extras import require

    require("web")

    from cubist_env import Deck
    from cubist_env.formats.files import read_text

    from ..play.compiling import compiling_ahead
    from ..web.manager import MAX_UPLOAD, SessionManager
    from ..web.menu import RIVAL, Menu
    from ..web.server import address, create_server, listen, warm_up
    from ..web.session import PERSON

    named = [PERSON if seat.lower() in ("you", "human") else seat for seat in seats]
    seats = named
    if len(seats) < 2:  # one name means a game against that agent
        seats = [PERSON, *(seat for seat in seats if seat != PERSON), RIVAL][:2]
    with listen(port) as listener, compiling_ahead(DEFAULT_JUDGE, "planner"):
        menu = Menu([*named, *agents], map(Deck.load, decks), given.get("judge"))
        deck, rules = next(iter(menu.decks.values())), as_rules(given.get("rules"))
        # The bare command goes on with any game. Any other must get the game that it describes.
        is_bare = not (named or decks or "rules" in given) and seed is None
        with contextlib.closing(SessionManager(menu, seed)) as manager:
            is_resumed = False
            if file:
                manager.open(read_text(file, MAX_UPLOAD), file)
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
