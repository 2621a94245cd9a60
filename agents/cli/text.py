"""`cubist puzzles`."""

import json
from pathlib import Path
from typing import Any

import click

from cubist_env.checks import printable
from cubist_env.declared import settle
from cubist_env.formats.files import check_replaceable, write_atomic

from ..text.options import PuzzleOptions
from .flags import PATH, command, flags
from .output import progress_bar


@command(first=["count", "seed", "out"])
@click.option("--out", type=PATH, required=True, metavar="FILE", help="The JSON Lines file.")
@flags(PuzzleOptions)
def puzzles(out: Path, **given: Any) -> None:
    """Write one-turn puzzles for a language model, each with a clearly best line."""
    from ..text.puzzles import FORMAT, make_puzzles

    check_replaceable(out, FORMAT)
    count, lines = settle(PuzzleOptions, given)["count"], []
    with progress_bar() as bar:
        for puzzle in make_puzzles(**given):
            lines.append(f"{json.dumps(puzzle)}\n")
            bar(len(lines), count, f"{len(lines):,} of {count:,} puzzles")
    write_atomic(out, "".join(lines))
    print(printable(f"Wrote {count:,} puzzles in {out}"))
