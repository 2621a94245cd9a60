"""`cubist compare`."""

import sys
from pathlib import Path
from typing import Any

import click

from ..arena.options import CompareOptions
from .flags import command, flags
from .output import json_flag, progress_bar, show

STATUS = {"better": 0, "not better": 1, "undecided": 3}  # 2 is for errors


@command()
@click.argument("new")
@click.argument("old")
@flags(CompareOptions)
@json_flag("cubist-comparison")
def compare(new: str, old: str, json: Path | None, **given: Any) -> None:
    """Play until NEW is shown to be better than OLD, or not.

    Agents are named as for evaluate. The exit status is 0 for better, 1 for not better, 2 for an
    error and 3 for undecided, as it is if either never plays a game to its end.
    """
    from ..arena.comparison import compare

    with progress_bar() as bar:

        def progress(games: int, evidence: float) -> None:
            leaning = "better" if evidence > 0 else "not better"
            bar(abs(evidence), 1, f"{games:,} games, leaning to {leaning}")

        given = {"workers": None, "progress": progress} | given
        result = compare(new, old, **given)
    show(result, json)
    sys.exit(STATUS[result.verdict])
