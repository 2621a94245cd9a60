"""A run's folder of records. They are written here, and never by a worker."""

from collections.abc import Callable
from pathlib import Path

from cubist_env import CubistError
from cubist_env.formats.files import write_atomic


def record_path(folder: Path, game: int, label: str = "") -> Path:
    return folder / f"{label}game-{game:06}.jsonl"


def check_records(folder: Path | None, is_ours: Callable[[Path], bool] = lambda _: False) -> None:
    """Refuse a folder that holds another run's records."""
    for path in sorted(folder.glob("*game-*.jsonl")) if folder else ():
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
