"""Results as plain text, for a terminal or for `print`."""

import io
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence

from cubist_env import Deck
from cubist_env.checks import printable

from .forfeits import Forfeit, Incidents, first_of_each_kind

STDERR_LINES = 12


def table_text(rows: Sequence[Sequence[str]], text_last: bool = False) -> str:
    """A header and its rows: a column of text, first or last, and columns of figures.

    Nothing is ever cut. Only text that comes last is wrapped, and only to fit a terminal.
    """
    from rich.box import Box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    header, *body = ([Text(printable(cell)) for cell in row] for row in rows)
    dashes = Box("    \n" * 2 + " -  \n" + "    \n" * 5)  # under the header, and no other line
    table = Table(box=dashes, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for name in header:
        table.add_column(name, justify="right", overflow="fold")
    for row in body:
        table.add_row(*row)
    text = table.columns[-1 if text_last else 0]
    text.justify = "left"
    console = Console(file=io.StringIO(), width=1_000_000, height=1)
    if text_last and sys.stdout and sys.stdout.isatty():
        text.max_width = 1
        text.max_width = max(
            shutil.get_terminal_size().columns - console.measure(table).maximum, 20
        )
    lines = console.render_lines(table, pad=False)
    return "\n".join("".join(segment.text for segment in line).rstrip() for line in lines)


def incident_lines(result: Incidents, deck: Deck) -> Iterator[str]:
    yield f"Games cut off at the round limit and decided by score: {result.cut_off:,}"
    if result.forfeits:
        yield f"Forfeits, which count as losses: {len(result.forfeits):,}"
    for name in result.never_played:
        yield printable(
            f"{name} NEVER PLAYED a game to its end, so nothing here measures its play."
        )
    yield from forfeit_lines(result.forfeits, lambda _: deck)


def forfeit_lines(forfeits: Sequence[Forfeit], deck: Callable[[Forfeit], Deck]) -> Iterator[str]:
    for forfeit, count in first_of_each_kind(forfeits):
        yield f"\n{printable(forfeit.describe(count))}"
        yield from scene_lines(forfeit, deck(forfeit))


def stderr_lines(forfeit: Forfeit) -> Iterator[str]:
    if lines := forfeit.stderr.splitlines()[-STDERR_LINES:]:
        yield "The end of its stderr:"
        yield from (f"  | {printable(line)}" for line in lines)


def scene_lines(forfeit: Forfeit, deck: Deck) -> Iterator[str]:
    """A bot's last words, and the position in which it failed."""
    from cubist_env.render.text import draw

    yield from stderr_lines(forfeit)
    yield from ("The position:", draw(forfeit.position, deck))
