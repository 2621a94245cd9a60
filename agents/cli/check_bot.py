"""`cubist check-bot`."""

import sys
from typing import Any

import click

from cubist_env.checks import printable

from ..play.options import ClockOptions, GameOptions
from .flags import command, flags


@command("check-bot")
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
    from ..play.text import scene_lines

    for finding in checkup.check_bot(bot, conditions := Conditions(**given)):
        if forfeit := finding.forfeit:
            print(printable(f"FAIL  {finding.check}: {forfeit.cause}: {forfeit.detail}"))
            print(finding.detail, *scene_lines(forfeit, conditions.deck), sep="\n")
            sys.exit(1)
        detail = f": {finding.detail}" if finding.detail else ""
        print(f"{'ok  ' if finding.passed else 'warn'}  {finding.check}{detail}", flush=True)
    print(printable(f"{bot} is ready for the arena."))
