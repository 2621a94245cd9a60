"""A study's folder: tidy CSV tables that are written as games come in, and its report."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from operator import attrgetter
from pathlib import Path

from cubist_env import CubistError

from ...judges import warning_entry
from ...play.folders import UNFINISHED, claimed
from ...reports import csv_text
from .logs import GameLog, GameRow, PlayerRow, Showing, TurnRow
from .measures import MEASURES
from .tally import Difference, Tally

VARIANTS = ("base", "against")
REPORT = "report.html"

_ROW_TYPES = {"games": GameRow, "players": PlayerRow, "turns": TurnRow, "cards": Showing}
_FILES = (*(f"{name}.csv" for name in (*_ROW_TYPES, "figures", "differences", "left_out")), REPORT)


def _columns(third_die: bool) -> dict[str, list[str]]:
    return {
        name: [field.name for field in fields(row) if third_die or field.name != "roll_3"]
        for name, row in _ROW_TYPES.items()
    }


class Rows:
    """What each table gains from some games."""

    def __init__(self, third_die: bool) -> None:
        self._columns = _columns(third_die)
        self._rows: dict[str, list[Sequence[object]]] = {name: [] for name in _ROW_TYPES}

    def add(self, variant: int, number: int, log: GameLog) -> None:
        found: list[Sequence[object]] = [[log.game], log.players, log.turns, log.cards]
        for (name, rows), more in zip(self._rows.items(), found, strict=True):
            cells = attrgetter(*self._columns[name])
            rows += [(VARIANTS[variant], number, *cells(row)) for row in more]

    def lines(self) -> dict[str, str]:
        return {name: csv_text([], rows).removeprefix("\n") for name, rows in self._rows.items()}


class Drafts:
    """A study's files, while they are still drafts."""

    def __init__(self, drafts: Path) -> None:
        self._drafts = drafts

    def write_headers(self, third_die: bool) -> None:
        for name, columns in _columns(third_die).items():
            self.write(f"{name}.csv", csv_text(["variant", "game", *columns], []))

    def add_rows(self, lines: dict[str, str]) -> None:
        for name, text in lines.items():
            self.write(f"{name}.csv", text)

    def write(self, name: str, text: str) -> None:
        with open(self._drafts / name, "a", encoding="utf-8", newline="") as file:
            file.write(text)

    def write_figures(self, tally: Tally, judge: str | None, warning: str | None) -> None:
        header = ("variant", "measure", "subject", "basis", "events", "value", "low", "high")
        notes = {"judge": judge, **warning_entry(warning)}
        rows = (
            (variant, *key, MEASURES[key[0]].basis, tally.events(key, index), e.value, *e.interval)
            + tuple(note if MEASURES[key[0]].basis == "model" else None for note in notes.values())
            for index, variant in enumerate(VARIANTS)
            for key, e in tally.figures(index).items()
        )
        self.write("figures.csv", csv_text((*header, *notes), rows))

    def write_left_out(self, causes: dict[str, str]) -> None:
        self.write("left_out.csv", csv_text(("record", "cause"), causes.items()))

    def write_differences(self, differences: list[Difference]) -> None:
        header = ("measure", "subject", *VARIANTS, "change", "low", "high", "flagged")
        rows = (
            (d.measure, d.subject, d.base.value, d.against.value)
            + (d.change.value, *d.change.interval, d.flagged)
            for d in differences
        )
        self.write("differences.csv", csv_text(header, rows))


@contextmanager
def new_folder(out: Path) -> Iterator[Drafts]:
    """Files appear in `out` only if the study finishes, and never replace another study's."""
    with claimed(out):
        _check_free(out)
        with tempfile.TemporaryDirectory(
            prefix=UNFINISHED, dir=out, ignore_cleanup_errors=True
        ) as drafts:
            yield Drafts(Path(drafts))
            _check_free(out)
            for name in _FILES:
                if Path(drafts, name).exists():
                    os.replace(Path(drafts, name), out / name)


def _check_free(out: Path) -> None:
    for name in _FILES:
        if (out / name).exists():
            raise CubistError(f"{out / name} exists already; choose another folder")
