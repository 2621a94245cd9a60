"""The table's games on disk: a record for each, with a note of how it sat at the table."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from cubist_env import CubistError, Record
from cubist_env.formats.files import Node, parse_json, read_text
from cubist_env.formats.records import MAX_BYTES

from ..names import data_folder
from ..study.review import MAX_MOVES

NOTE = "cubist_table"
_VERSION = 1


@dataclass(frozen=True)
class TableNote:
    """All that the table knows of a game besides its record. The seed is never stored."""

    seats: tuple[str, ...]
    players: str  # in words, as are the next two
    state: str
    source: str
    moves: int
    joined: tuple[int, ...]
    origin: str | None
    stops_at: int | None
    played: str  # when it was last on a table, in ISO form and UTC


class InUse(CubistError):
    """Another table has the game."""


class SavedGames:
    """A table locks each game that it reads or writes, so no other table can write over it."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or (data_folder() / "games").absolute()
        self._locks: dict[str, BaseFileLock] = {}

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("[!.]*.jsonl"))

    def note(self, name: str) -> TableNote:
        """From the first line alone, so that a long list is quick to make."""
        where = f"{self._path(name)}, line 1"
        first = read_text(self._path(name), MAX_BYTES).lstrip().partition("\n")[0]
        notes = Node(parse_json(first, where), where).entries(100).get("notes")
        return _read_note(notes and notes.value, where)

    def load(self, name: str) -> tuple[Record, TableNote]:
        path = self._path(name)
        self._lock(name)
        try:
            record = Record.load(path)
            note = _read_note(record.notes, f"{path}, line 1")
            if len(record.moves) != note.moves:
                raise CubistError(f"{path}: it has {len(record.moves)} of its {note.moves} moves")
            if len(note.seats) != len(record.start["players"]):
                raise CubistError(f"{path}, line 1: the seats are not those of the game")
        except CubistError:
            self.release(name)
            raise
        del record.notes[NOTE]
        return record, note

    def save(self, name: str, record: Record, note: TableNote) -> None:
        self._lock(name)
        notes = record.notes | {NOTE: {"version": _VERSION, **asdict(note)}}
        replace(record, notes=notes).save(self._path(name))

    def release(self, name: str) -> None:
        self._locks.pop(name).release()

    def close(self) -> None:
        for name in list(self._locks):
            self.release(name)

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.jsonl"

    def _lock(self, name: str) -> None:
        """The system holds the lock, so it ends with the process, however that ends."""
        if name not in self._locks:
            lock = FileLock(self.folder / ".locks" / name, timeout=0, thread_local=False)
            try:
                lock.acquire()
            except Timeout:
                raise InUse("that game is open in another 'cubist play'; stop it first") from None
            self._locks[name] = lock


def _read_note(notes: object, where: str) -> TableNote:
    if not isinstance(notes, dict) or NOTE not in notes:
        raise CubistError(f"{where}: the note {NOTE!r} is missing; open this record as a file")
    note = Node(notes[NOTE], where, f"notes.{NOTE}")
    if (version := note.entries(100).get("version")) and version.value != _VERSION:
        version.refuse(f"expected {_VERSION}; a newer release of Cubist may read it")
    given = note.fields("version", *TableNote.__annotations__)
    origin, stops_at = given["origin"], given["stops_at"]
    return TableNote(
        seats=tuple(seat.text() for seat in given["seats"].items(2, 4)),
        players=given["players"].text(),
        state=given["state"].text(),
        source=given["source"].text(),
        moves=given["moves"].number(0, MAX_MOVES),
        joined=tuple(each.number(1, MAX_MOVES) for each in given["joined"].items(0, MAX_MOVES)),
        origin=None if origin.value is None else origin.text(),
        stops_at=None if stops_at.value is None else stops_at.number(0, MAX_MOVES),
        played=given["played"].text(),
    )
