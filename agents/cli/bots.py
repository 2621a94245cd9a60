"""`cubist bot` and `check-bot`."""

import sys
from contextlib import suppress
from typing import Any

import click

from cubist_env.checks import printable
from cubist_env.declared import Option

from ..play.options import ClockOptions, GameOptions
from .flags import AGENT_FORMS, SEED, command, flags, own_flag


@command(note=AGENT_FORMS)
@click.argument("agent")
@own_flag("seed", Option(0, SEED, "The same seed gives the same moves."))
@click.option(
    "--deck",
    metavar="DECK",
    help="A deck file or a shipped deck.  [default: the shipped deck that each position names]",
)
def bot(agent: str, seed: int, deck: str | None) -> None:
    """Give an agent's moves to a program in any language.

    Send it a position as a line of JSON on stdin, or speak the bot protocol. It answers on stdout,
    as in {"move": "end 3"}.
    """
    from ..bots.host import take_streams

    requests, replies = take_streams()
    from cubist_env import Deck

    from ..bots.serving import Server, maker_of
    from ..registry import make

    cards = None if deck is None else Deck.load(deck)
    server = Server(maker_of(agent, make), seed, cards)
    with suppress(BrokenPipeError), requests, replies:
        server.serve(requests, replies)


@command(name="check-bot", first=["move_time", "start_time"])
@click.argument("bot")
@flags(GameOptions)
@flags(ClockOptions, without=["game_time"])
def check_bot(bot: str, **given: Any) -> None:
    """Try your bot, and say what it does wrong.

    BOT is module:Class, file.py:Class or cmd:PROGRAM. The exit status is 1 if it would forfeit a
    game.
    """
    from ..arena import checkup
    from ..play.conditions import Conditions
    from ..play.referee import scene_lines

    for finding in checkup.check_bot(bot, conditions := Conditions(**given)):
        if forfeit := finding.forfeit:
            print(printable(f"FAIL  {finding.check}: {forfeit.cause}: {forfeit.detail}"))
            print(finding.detail, *scene_lines(forfeit, conditions.deck), sep="\n")
            sys.exit(1)
        detail = f": {finding.detail}" if finding.detail else ""
        print(f"{'ok  ' if finding.passed else 'warn'}  {finding.check}{detail}", flush=True)
    print(printable(f"{bot} is ready for the arena."))
