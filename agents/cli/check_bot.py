"""cubist check-bot"""

from typing import Annotated

import typer

from cubist_env.checks import printable

from .judging import MoveTime, StartTime
from .options import DeckName, Mirrors, Neighbours, Rule, rules_from


def check_bot(
    bot: Annotated[
        str, typer.Argument(metavar="BOT", help="module:Class, file.py:Class or cmd:PROGRAM.")
    ],
    move_time: MoveTime = 10,
    start_time: StartTime = 30,
    deck: DeckName = "standard",
    neighbours: Neighbours = "all",
    mirrors: Mirrors = False,
    rule: Rule = None,
) -> None:
    """Try your bot, and say what it does wrong.

    The exit status is 1 if it would forfeit a game.
    """
    from cubist_env import Deck

    from ..arena import checkup
    from ..play.conditions import Conditions
    from ..play.text import scene_lines

    cards = Deck.load(deck)
    rules = rules_from(rule, neighbours, mirrors)
    conditions = Conditions(deck=cards, rules=rules, move_time=move_time, start_time=start_time)
    for finding in checkup.check_bot(bot, conditions):
        if forfeit := finding.forfeit:
            print(printable(f"FAIL  {finding.check}: {forfeit.cause}: {forfeit.detail}"))
            print(finding.detail)
            print(*scene_lines(forfeit, cards), sep="\n")
            raise typer.Exit(1)
        detail = f": {finding.detail}" if finding.detail else ""
        print(f"{'ok  ' if finding.passed else 'warn'}  {finding.check}{detail}", flush=True)
    print(printable(f"{bot} is ready for the arena."))
