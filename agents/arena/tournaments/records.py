"""A league's folder of records, which holds those of the games that count and no others."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from cubist_env import CubistError

from ...play.fingerprints import hash_file
from ...play.folders import check_records, record_name, write_records
from ...play.matches import Block

# These two are in the league's own folder.
LEDGER = "records.sha256"  # every record that the league has written, as `sha256sum` lists files
EARLIER = "earlier"  # the records of tables that no longer count
TABLE_RECORD = re.compile(r"table-([0-9]+)-game-([0-9]+)\.jsonl")


def table_label(number: int) -> str:
    """How the names begin of a table's files."""
    return f"table-{number:03}-"


class RecordKeeper:
    """Any records that `folder` has must be this league's. `last` is where the last run's went."""

    def __init__(
        self, folder: Path, league: Path, last: Path | None, is_unlisted: Callable[[Path], bool]
    ) -> None:
        self.folder, self._ledger, self._earlier = folder, league / LEDGER, league / EARLIER
        ledger = self._ledger.read_bytes() if self._ledger.exists() else b""
        listed = set(re.findall(rb"([0-9a-f]{64})  ", ledger))

        def is_ours(path: Path) -> bool:
            return hash_file(path).hex().encode() in listed or is_unlisted(path)

        check_records(folder, is_ours)
        places = [self._earlier, folder]
        with suppress(CubistError):
            check_records(last, is_ours)
            places = [last, *places] if last else places
        self._at_hand = {name: place / name for place in places for name in _held(place)}

    def first_hash(self, block: Block) -> str | None:
        """That of a block's first record, if all of them are at hand."""
        paths = [self._at_hand.get(record_name(game, block.match.label)) for game in block.games]
        return hash_file(str(paths[0])).hex() if all(paths) else None

    def save(self, block: Block, records: dict[int, str]) -> str:
        """Give the first one's hash. The ledger comes first, so that a killed run knows its own."""
        hashes = {game: hashlib.sha256(text.encode()).hexdigest() for game, text in records.items()}
        with open(self._ledger, "ab") as ledger:
            for game, digest in hashes.items():
                ledger.write(f"{digest}  {record_name(game, block.match.label)}\n".encode())
            ledger.flush()
            os.fsync(ledger.fileno())
        write_records(self.folder, records, block.match.label)
        return hashes[block.games.start]

    def sort(self, tables: set[int], games: int, is_clearing: bool) -> None:
        """Fetch those that count. Others go, or a reader would take two versions for one."""
        folder, earlier = self.folder, self._earlier
        for name, (table, game) in _held(folder).items():
            if is_clearing and not (table in tables and game < games):
                earlier.mkdir(exist_ok=True)
                self._at_hand[name] = Path(shutil.move(folder / name, earlier / name))
        for place in {path.parent for path in self._at_hand.values()} - {folder}:
            for name, (table, game) in _held(place).items():
                if table in tables and game < games and not (folder / name).exists():
                    (shutil.move if place == earlier else shutil.copy)(place / name, folder / name)


def _held(folder: Path) -> dict[str, tuple[int, int]]:
    """The names of a tournament's records in a folder, each with its table and its game."""
    named = map(TABLE_RECORD.fullmatch, os.listdir(folder) if folder.is_dir() else ())
    return {each[0]: (int(each[1]), int(each[2])) for each in named if each}
