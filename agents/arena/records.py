"""A run's folder of records. They are written here, and never by a worker."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from cubist_env import CubistError
from cubist_env.formats.files import write_atomic

TABLE_RECORD = re.compile(r"table-([0-9]+)-game-([0-9]+)\.jsonl")


def table_label(number: int) -> str:
    """How the names begin of the files of a tournament's table."""
    return f"table-{number:03}-"


def record_name(game: int, label: str = "") -> str:
    return f"{label}game-{game:06}.jsonl"


def record_path(folder: Path, game: int, label: str = "") -> Path:
    return folder / record_name(game, label)


def tables_records(folder: Path) -> dict[str, tuple[int, int]]:
    """The names of a tournament's records in a folder, each with its table and its game."""
    named = map(TABLE_RECORD.fullmatch, os.listdir(folder) if folder.is_dir() else ())
    return {each[0]: (int(each[1]), int(each[2])) for each in named if each}


def check_records(folder: Path | None, is_ours: Callable[[Path], bool] = lambda _: False) -> None:
    """Refuse a folder that holds another run's records. A table's first speaks for the rest."""
    firsts: dict[str, Path] = {}
    for path in sorted(folder.glob("*game-*.jsonl"), key=str) if folder else ():
        firsts.setdefault(path.name.rpartition("game-")[0], path)
    for path in firsts.values():
        if not is_ours(path):
            raise CubistError(
                f"{folder}: it already holds records of another run, such as {path.name}; "
                "choose another folder"
            )


def write_records(folder: Path | None, records: dict[int, str], label: str = "") -> None:
    """Move the records, which are by game number, from memory to the folder."""
    if folder is not None:
        for game, text in records.items():
            write_atomic(record_path(folder, game, label), text)
    records.clear()
