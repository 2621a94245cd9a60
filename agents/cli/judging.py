"""What the commands that judge agents share: their options, and how they print."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cubist_env import CubistError
from cubist_env.checks import printable
from cubist_env.formats.files import check_replaceable, write_atomic

if TYPE_CHECKING:
    from cubist_env import Deck

    from ..play.forfeits import Forfeit, Incidents

AGENTS = "A built-in name, a weights file, module:Class, file.py:Class or cmd:PROGRAM."
NAMED_AGENTS = f"{AGENTS} NAME=AGENT gives one a name."
_BOTS = "Your own bots"
# What `--json` writes, where that is not named as its command is.
_RESULTS = {"evaluate": "evaluation", "compare": "comparison", "analyse": "analysis"}


def _writable(context: typer.Context, path: Path | None) -> Path | None:
    """Refuse a path that cannot be written now, and not after the games."""
    if path is not None:
        command = str(context.command.name)
        check_replaceable(path, f"cubist-{_RESULTS.get(command, command)}")
    if path is not None and not path.exists():
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise CubistError(f"{path}: {folder} is not a folder that can be written to")
    return path


def _path(name: str, text: str, folder: bool = False) -> Any:
    return typer.Option(
        name,
        metavar="DIR" if folder else "FILE",
        help=text,
        file_okay=not folder,
        dir_okay=folder,
        writable=True,
        readable=False,
        callback=_writable,
    )


JsonFile = Annotated[Path | None, _path("--json", "Also write the results here.")]
Records = Annotated[Path | None, _path("--records", "Keep each game's record here.", folder=True)]
Out = Annotated[
    Path | None, _path("--out", "Keep the run here. Default: under runs/.", folder=True)
]
MaxRounds = Annotated[
    int, typer.Option("--max-rounds", min=1, help="Then a game is cut off, and decided by score.")
]
AdjustLuck = Annotated[
    bool, typer.Option("--adjust-luck", help="Also subtract the luck of each roll and draw.")
]
MoveTime = Annotated[
    float,
    typer.Option("--move-time", metavar="SECONDS", help="For each move.", rich_help_panel=_BOTS),
]
StartTime = Annotated[
    float,
    typer.Option(
        "--start-time", metavar="SECONDS", help="To get ready for a game.", rich_help_panel=_BOTS
    ),
]
GameTime = Annotated[
    float | None,
    typer.Option(
        "--game-time", metavar="SECONDS", help="For all its moves in a game.", rich_help_panel=_BOTS
    ),
]
Positions = Annotated[
    Path | None,
    typer.Option("--positions", metavar="DIR", help="Start from these positions, not a deal."),
]
SharedDeals = Annotated[
    bool,
    typer.Option(
        "--shared-deals",
        help="Play each deal from every seat. Only for bots that you trust to remember no dice.",
        rich_help_panel=_BOTS,
    ),
]


@contextmanager
def progress_bar() -> Iterator[Callable[..., None]]:
    """A function of (done, total, text) that draws a bar on stderr, if that is a terminal."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = progress.BarColumn(), "{task.description}", progress.TimeElapsedColumn()
    with progress.Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("starting", total=None)

        def show(done: float, total: float, text: str = "") -> None:
            text = text or f"{done:,} of {total:,} games"
            bar.update(task, completed=done, total=total, description=text)

        yield show


def print_table(rows: Sequence[Sequence[str]], *, text_last: bool = False) -> None:
    from ..play.text import table_text

    print(table_text(rows, text_last))


def print_incidents(result: Incidents, deck: Deck) -> None:
    from ..play.text import incident_lines

    print(*incident_lines(result, deck), sep="\n")


def print_scene(forfeit: Forfeit, deck: Deck) -> None:
    from ..play.text import scene_lines

    print(*scene_lines(forfeit, deck), sep="\n")


@contextmanager
def written_first(path: Path | None, data: dict[str, Any]) -> Iterator[None]:
    """Around the printing of a result. If its JSON cannot be written, it is still printed."""
    failure = None
    try:
        if path is not None:
            check_replaceable(path, data["format"])  # the run itself may have written there
            write_atomic(path, json.dumps(data, indent=2) + "\n")
    except BrokenPipeError:
        pass  # its reader has had enough
    except (OSError, CubistError) as error:
        failure = error
    yield
    if failure is not None:
        raise failure


def print_judge(judge: str, warning: str | None) -> None:
    print(printable(f"Judged by {judge}."))
    if warning:
        print(f"Warning: {warning}")
