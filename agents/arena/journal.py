"""A tournament's folder: its settings, and a file for each block as soon as it is played."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from cubist_env import CubistError, Game, Record
from cubist_env.engine import OPTIONS
from cubist_env.formats.files import parse_json, read_bytes, read_text, write_atomic
from cubist_env.messages import quote, suggest

from .blocks import game_seeds
from .entrants import Conditions, Entrant
from .fingerprints import Fingerprint
from .folders import BLOCKS, Folder, as_folder
from .forfeits import Forfeit
from .history import History
from .logs import add_logs
from .matches import Block, Results, seatings
from .records import (
    TABLE_RECORD,
    check_records,
    record_name,
    record_path,
    table_label,
    tables_records,
    write_records,
)

FORMAT = "cubist-journal/2"
FORMATS = ("cubist-journal/1", FORMAT)
# The actions, the luck and the built-in agents never change under one name of the game.
GAME = "cubist_v0"
MAX_BYTES = 1 << 26
# With their ranges. Version 1 had no times.
ARRAYS = {"shares": (0, 1), "scores": (0, 1000), "cut_off": (0, 1)}
TIMES = {"seconds": (0, 1e12), "moves": (0, 1e12)}
SETTINGS = "settings.json"
LEDGER = "records.sha256"  # every record that the run has written, as `sha256sum` lists files
EARLIER = "earlier"  # the records of tables that no longer count
UNCHECKED = (
    "release 0.1 began this tournament, and did not note all that its agents depend on. "
    "Its games are used as they are: if an agent has changed since, choose another folder. "
    "From now on every change is checked"
)


class Journal:
    """`records` is the folder of the games' records, if they are kept."""

    def __init__(
        self, folder: Path, players: int, conditions: Conditions, records: Path | None
    ) -> None:
        self.folder, self.records = folder, records
        self._players, self._conditions = players, conditions
        self._settings = {"game": GAME, "players": players, **conditions.to_dict()}
        self._extra: dict[str, Any] = {}
        self._recorded: set[str] = set()  # the names of the records that are at hand
        self.history = History()
        if (folder / SETTINGS).exists():
            saved, self.history = _read_settings(folder)
            if found := [*self._changed({"game": "cubist_v0"} | saved)]:  # 0.1 did not name it
                raise CubistError(
                    f"{folder}: it holds another tournament ({'; '.join(found)}); "
                    "choose another folder, or delete this one"
                )
            if "files" in saved or saved.get("begun_by") == "0.1":
                self._extra["begun_by"] = "0.1"
        elif (folder / BLOCKS).exists():
            raise CubistError(
                f"{folder / SETTINGS}: missing, so the blocks beside it cannot be trusted"
            )
        if records is not None:
            self._check_records(records)

    def _changed(self, saved: dict[str, Any]) -> Iterator[str]:
        for name in dict.fromkeys([*self._settings, *OPTIONS, "game_time", "positions"]):
            if (was := saved.get(name)) != (now := self._settings.get(name)):
                yield f"{name} was {quote(was)} and is now {quote(now)}"

    def adopt(self, prints: Mapping[Entrant, Fingerprint]) -> None:
        if self.history.adopt(prints):
            warnings.warn(f"{self.folder}: {UNCHECKED}", stacklevel=3)

    def knows(self, entrant: Entrant, fingerprint: Fingerprint) -> bool:
        return self.history.find(entrant.name, fingerprint) is not None

    def _check_records(self, records: Path) -> None:
        """Any that are already in their folder must be this tournament's."""
        ledger = self.folder / LEDGER
        ours = set(
            re.findall(rb"([0-9a-f]{64})  ", ledger.read_bytes() if ledger.exists() else b"")
        )

        def is_ours(path: Path) -> bool:
            if hashlib.sha256(read_bytes(path, MAX_BYTES)).hexdigest().encode() in ours:
                return True
            return "begun_by" in self._extra and self._opens_as_ours(path)

        check_records(records, is_ours)
        for folder in (records, self.folder / EARLIER):
            self._recorded.update(tables_records(folder))

    def _opens_as_ours(self, path: Path) -> bool:
        """Whether a record has the seating and the deal that its name says. 0.1 kept no ledger."""
        named = TABLE_RECORD.fullmatch(path.name)
        if named is None or int(named[1]) >= len(self.history.tables):
            return False
        names = self.history.names_at(self.history.tables[int(named[1])])
        record, conditions = Record.load(path), self._conditions
        number, rotation = divmod(int(named[2]), self._players)
        seated = seatings(self._players, range(number, number + 1))[0, rotation]
        (seed,) = game_seeds(conditions.seed, [number])
        dealt = Game(self._players, seed, deck=conditions.deck, rules=conditions.rules)
        return record.names == tuple(names[place] for place in seated) and (
            conditions.independent or record.start == dealt.to_dict()
        )

    def _place(self, block: Block) -> Path:
        seeds = f"{block.numbers.start}-{block.numbers.stop - 1}"
        return self.folder / BLOCKS / f"{block.table.label}seeds-{seeds}.json"

    def begin(self, entered: list[int], tables: Sequence[tuple[int, ...]], games: int) -> None:
        """Note this run: so many games at each of these tables of these versions."""
        self.history.schedule(entered, tables)
        self._extra |= {"games": games, "records": None}
        if self.records is not None:
            self._extra["records"] = _path_from(self.folder, self.records)
        self._write()
        if self.records is not None:
            self._sort_records(self.records, set(self.history.scheduled), games)

    def _write(self) -> None:
        saved = {"format": FORMAT, **self._settings, **self._extra, **vars(self.history)}
        lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in saved.items())
        write_atomic(self.folder / SETTINGS, "{\n" + ",\n".join(lines) + "\n}\n")

    def _sort_records(self, records: Path, current: Collection[int], games: int) -> None:
        """Or whoever reads the folder would take two versions of an entrant for one."""
        earlier = self.folder / EARLIER
        for source, target in (records, earlier), (earlier, records):
            for name, (table, game) in tables_records(source).items():
                if (table in current and game < games) == (target is records):
                    target.mkdir(exist_ok=True)
                    shutil.move(source / name, target / name)

    def distrust(self, version: int) -> None:
        """Never use its games again, since they may be another version's."""
        self.history.versions[version]["mixed"] = True
        self._write()

    def save(self, block: Block, results: Results) -> None:
        """In this order, so that a run that is killed at any point knows its own records."""
        table, games = block.table, block.games
        met = " v ".join(entrant.name for entrant in table.entrants)
        add_logs(self.folder, results.stderr, f"{met}, games {games.start} to {games.stop - 1}")
        results.stderr.clear()
        if self.records is not None:
            with open(self.folder / LEDGER, "ab") as ledger:
                for game, text in results.records.items():
                    name = record_name(game, table.label)
                    ledger.write(f"{hashlib.sha256(text.encode()).hexdigest()}  {name}\n".encode())
                ledger.flush()
                os.fsync(ledger.fileno())
            write_records(self.records, results.records, table.label)
        saved = {name: getattr(results, name).tolist() for name in ARRAYS | TIMES}
        saved["forfeits"] = [asdict(forfeit) for forfeit in results.forfeits]
        write_atomic(self._place(block), json.dumps({"format": FORMAT, **saved}) + "\n")

    def load(self, block: Block) -> Results | None:
        """The block's results, unless it still has to be played, if only for its records."""
        path, table = self._place(block), block.table
        if not path.exists():
            return None
        if self.records and not self._recorded.issuperset(
            record_name(game, table.label) for game in block.games
        ):
            return None
        saved, results = _read(path), Results.blank(len(block.numbers), table.players)
        try:
            for name, (least, most) in (ARRAYS | (TIMES if "moves" in saved else {})).items():
                found, target = np.array(saved[name], float), getattr(results, name)
                if found.shape != target.shape or not least <= found.min() <= found.max() <= most:
                    raise ValueError(f"{name} has the wrong shape or range")
                target[...] = found
            for fields in saved["forfeits"]:
                forfeit = Forfeit(**fields)
                texts = (forfeit.agent, forfeit.cause, forfeit.detail, forfeit.stderr)
                places = (forfeit.game, block.games), (forfeit.seat, range(table.players))
                is_placed = all(type(place) is int and place in span for place, span in places)
                if not is_placed or not all(isinstance(text, str) for text in texts):
                    raise ValueError("a forfeit is malformed")
                Game.from_dict(forfeit.position, deck=table.conditions.deck)
                results.forfeits.append(forfeit)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise CubistError(f"{path}: damaged ({error}); delete it to play it again") from None
        return results


def records_of(folder: Folder, entrant: str) -> list[Path]:
    """List the records of the games that one entrant played in a tournament's last run.

    Args:
        folder: The tournament's `out`. That run must have been given `records`.
        entrant: The entrant's name, as the standings have it.

    Returns:
        The files, for `Record.load`, by table and then by game. A record's `names` says where
            the entrant sat. The games of its earlier versions, and of its rivals', are left out.
    """
    saved, history = _read_settings(folder := as_folder("folder", folder))
    if not isinstance(saved.get("records"), str) or type(saved.get("games")) is not int:
        raise CubistError(f"{folder}: its games' records were not kept; run it with --records")
    if entrant not in (names := history.names_at(history.entered)):
        raise CubistError(f"{folder}: it has no entrant {quote(entrant)}{suggest(entrant, names)}")
    version, records = history.entered[names.index(entrant)], folder / saved["records"]
    if not records.is_dir():
        raise CubistError(f"{folder}: its folder of records, {saved['records']}, is gone")
    paths = (
        record_path(records, game, table_label(number))
        for number in history.scheduled
        if version in history.tables[number]
        for game in range(saved["games"])
    )
    return list(filter(os.path.isfile, paths))


def _path_from(folder: Path, other: Path) -> str:
    """Relative, so that the two may be moved together."""
    try:
        return Path(os.path.relpath(other.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return other.resolve().as_posix()


def _read_settings(folder: Path) -> tuple[dict[str, Any], History]:
    saved = _read(path := folder / SETTINGS)
    try:
        return saved, History.read(saved)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise CubistError(f"{path}: damaged, where it describes the agents") from None


def _read(path: Path) -> dict[str, Any]:
    saved = parse_json(read_text(path, MAX_BYTES), str(path))
    if not isinstance(saved, dict) or saved.get("format") not in FORMATS:
        raise CubistError(f"{path}: not a file of the format {FORMAT}")
    return saved
