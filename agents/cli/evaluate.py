"""`cubist evaluate`."""

from pathlib import Path
from typing import Any

import click

from ..arena.options import EvaluateOptions
from ..play.options import fresh_seed
from .flags import command, flags
from .output import json_flag, progress_bar, show

BASELINE = "builtin:planner"
OVERVIEW, OVERVIEW_GAMES = ("random", "greedy", "ppo", "master"), 200


@command()
@click.argument("agents", nargs=-1, metavar="[A B [C D]]")
@flags(EvaluateOptions)
@json_flag("cubist-evaluation")
def evaluate(agents: tuple[str, ...], json: Path | None, **given: Any) -> None:
    """Play agents against each other, one a seat, and show how often each wins.

    An agent is a built-in name, a weights file, module:Class, file.py:Class or cmd:PROGRAM.
    NAME=AGENT gives it a name. One alone plays planner. With none, random, greedy, ppo and master
    each do, for 200 games.
    """
    from ..arena.evaluation import Evaluation, evaluate

    with progress_bar() as bar:
        given = {"workers": None, "progress": bar} | given
        if agents:
            result = evaluate(agents if len(agents) > 1 else [*agents, BASELINE], **given)
        else:
            given = {"games": OVERVIEW_GAMES, "seed": fresh_seed()} | given
            folder, matches = given.pop("records", None), []
            for name in OVERVIEW:
                records = folder and Path(folder, name)
                matches.append(evaluate([f"builtin:{name}", BASELINE], records=records, **given))
            result = Evaluation.side_by_side(matches)
    show(result, json)
