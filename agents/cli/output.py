"""What commands write: a JSON file beside what they print, and the progress bar."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cubist_env import CubistError
from cubist_env.checks import printable
from cubist_env.formats.files import check_replaceable, write_atomic

if TYPE_CHECKING:
    from ..results import Result


def json_flag(kind: str | None = None) -> Callable[[Any], Any]:
    """`--json FILE`, for a result of this format if one is given. A bad path is refused at once."""

    def writable(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
        if path is not None and kind is not None:
            check_replaceable(path, kind)
        if path is not None and not path.exists():
            folder = next(parent for parent in path.absolute().parents if parent.exists())
            if not folder.is_dir() or not os.access(folder, os.W_OK):
                raise CubistError(f"{path}: {folder} is not a folder that can be written to")
        return path

    file = click.Path(dir_okay=False, writable=True, readable=False, path_type=Path)
    text = "Also write the results to this file, as JSON."
    return click.option("--json", type=file, help=text, callback=writable)


def show(result: "Result", json: Path | None, text: str | None = None) -> None:
    """Write a result's JSON, and print it or `text` even if that fails."""
    from ..results import json_text

    try:
        if json is not None:
            check_replaceable(json, result.FORMAT)  # the run itself may have written there
            write_atomic(json, json_text(result))
    except BrokenPipeError:
        pass  # its reader has had enough
    finally:
        print(result if text is None else text)


@contextmanager
def progress_bar() -> Iterator[Callable[..., None]]:
    """A function of (done, total, text) that draws a bar on stderr, if that is a terminal."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    with progress.Progress(
        progress.BarColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=console.is_terminal and Console().is_terminal,  # to print above the bar
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("starting", total=None)

        def advance(done: float, total: float, text: str = "") -> None:
            text = printable(text) or f"{done:,} of {total:,} games"
            bar.update(task, completed=done, total=total, description=text)

        yield advance


@contextmanager
def playing(given: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The options that were typed, and a command's own defaults: every core, and the bar."""
    with progress_bar() as bar:
        yield {"workers": None, "progress": bar} | given
