"""Results as JSON and as text. A result is a dataclass, with each field written under its name."""

import io
import json
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from pathlib import PurePath
from typing import Any, ClassVar

from cubist_env import Move
from cubist_env.checks import printable

#: From a field's name and its value to the entries that stand for it.
Writer = Callable[[str, Any], Mapping[str, Any]]


class Result:
    FORMAT: ClassVar[str] = ""  # that of a file of its own, where it has one
    WRITERS: ClassVar[Mapping[str, Writer]] = {}  # for the fields that are written otherwise

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` writes it. Its `format` has a version."""
        found: dict[str, Any] = {"format": self.FORMAT} if self.FORMAT else {}
        for name, value in _fields(self).items():
            found |= self.WRITERS[name](name, value) if name in self.WRITERS else {name: value}
        return as_json(found)


class Judged(Result):
    @property
    def warning(self) -> None:
        """Always None, since a judge that has not learnt a game's rules is refused."""


def json_text(result: Result) -> str:
    return json.dumps(result.to_dict(), indent=2) + "\n"


def as_json(value: Any) -> Any:
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if isinstance(value, Move | PurePath):
        return str(value)
    if is_dataclass(value):
        value = _fields(value)
    if isinstance(value, Mapping):
        return {key: as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(each) for each in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value)}


def unwritten(name: str, value: Any) -> Mapping[str, Any]:
    return {}


def if_set(name: str, value: Any) -> Mapping[str, Any]:
    return {name: value} if value else {}


def with_interval(name: str, estimate: Any) -> Mapping[str, Any]:
    """An estimate as `NAME` and `NAME_interval`, or as `win_rate` and `interval`."""
    key = "interval" if name == "win_rate" else f"{name}_interval"
    return {} if estimate is None else {name: estimate.value, key: estimate.interval}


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
