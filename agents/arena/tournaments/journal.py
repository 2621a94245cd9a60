"""A tournament's folder: its settings, and a file for each block as soon as it is played."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from cubist_env import CubistError, Game
from cubist_env.checks import quote, suggest
from cubist_env.formats.files import parse_json, read_text, write_atomic
from cubist_env.rules.options import OPTIONS

from ...play.conditions import Conditions
from ...play.fingerprints import hash_file
from ...play.folders import (
    BLOCKS,
    check_records,
    record_name,
    record_path,
    table_label,
    tables_records,
    write_records,
)
from ...play.forfeits import Forfeit
from ...play.matches import Block, Match, Scoresheet
from ...play.options import Folder, as_folder
from . import deals, logs, upgrades
from .history import History
from .ladder import RESULTS, check_results

FORMAT = "cubist-journal/3"
# The actions, the luck and the built-in agents never change under one name of the game.
GAME = "cubist_v0"
# With their ranges. Version 1 had no times.
ARRAYS = {"shares": (0, 1), "scores": (0, 1000), "cut_off": (0, 1)}
TIMES = {"seconds": (0, 1e12), "moves": (0, 1e12)}
SETTINGS = "settings.json"
LEDGER = "records.sha256"  # every record that the run has written, as `sha256sum` lists files
EARLIER = "earlier"  # the records of tables that no longer count
GAUNTLETS = "gauntlets"  # the results of each that was run in a league's folder
BLOCK = re.compile(r"(table-[0-9]+-)seeds-([0-9]+)-([0-9]+)\.json")
LAST_RUN = ("games", "records", "gauntlet", "entered", "scheduled")


class Journal:
    """`records` is the folder of the games' records, if they are kept.

    Unless `is_seeded`, the folder's own seed replaces that of `conditions`.
    """

    def __init__(
        self,
        folder: Path,
        players: int,
        conditions: Conditions,
        is_seeded: bool,
        records: Path | None,
        gauntlet: str | None,
    ) -> None:
        self.folder, self.records, self._gauntlet = folder, records, gauntlet
        self.history, self._last = History(), {}
        if (folder / SETTINGS).exists():
            self._last, self.history = _read_settings(folder)
            if not is_seeded and type(seed := self._last.get("seed")) is int and seed >= 0:
                conditions = conditions.but(seed=seed)
        else:
            for name in (BLOCKS, deals.FILE, LEDGER, EARLIER, logs.FOLDER):
                if (folder / name).exists():
                    raise CubistError(
                        f"{folder / SETTINGS}: missing, so the {name} beside it cannot be "
                        "trusted; choose another folder"
                    )
        self.conditions = conditions
        self._settings = {"game": GAME, "players": players, **conditions.to_dict()}
        if self._last and (found := [*self._changed()]):
            raise CubistError(
                f"{folder}: it holds another tournament ({'; '.join(found)}); "
                "choose another folder, or delete this one"
            )
        self.upgraded: dict[str, Any] = self._last.get("upgraded") or {}
        self.dealer = deals.Dealer(folder, None if is_seeded else self.upgraded.get("secret"))
        self.results = folder  # where this run's go
        is_taken = self._last or (folder / RESULTS).exists()
        if gauntlet is not None and is_taken and self._last.get("gauntlet") != gauntlet:
            self.results = folder / GAUNTLETS / logs.file_stem(gauntlet)
        check_results(self.results)
        self._stops: dict[str, dict[int, int]] = defaultdict(dict)  # by table and first seed
        for named in filter(None, (BLOCK.fullmatch(p.name) for p in folder.glob(f"{BLOCKS}/*"))):
            stops, start = self._stops[named[1]], int(named[2])
            stops[start] = max(stops.get(start, start + 1), int(named[3]) + 1)
        self._at_hand = {} if records is None else self._find_records(records)

    def _changed(self) -> Iterator[str]:
        saved = {"shared_deals": self.conditions.shared_deals} | self._last
        for name in dict.fromkeys([*self._settings, *OPTIONS, "game_time", "positions"]):
            if (was := saved.get(name)) != (now := self._settings.get(name)):
                yield f"{name} was {quote(was)} and is now {quote(now)}"

    def _find_records(self, records: Path) -> dict[str, Path]:
        """Ours, by name. Any that are already in their folder must be this tournament's."""
        ledger = self.folder / LEDGER
        ours = set(
            re.findall(rb"([0-9a-f]{64})  ", ledger.read_bytes() if ledger.exists() else b"")
        )

        def is_ours(path: Path) -> bool:
            return hash_file(path).hex().encode() in ours or upgrades.is_record_of_0_1(self, path)

        check_records(records, is_ours)
        folders = [self.folder / EARLIER, records]
        if isinstance(last := self._last.get("records"), str):
            with suppress(CubistError):
                check_records(self.folder / last, is_ours)
                folders.insert(0, self.folder / last)
        return {name: each / name for each in folders for name in tables_records(each)}

    def blocks(self, table: Match, games: int) -> Iterator[Block]:
        """The table's as they were saved, and then the rest. The last may have seeds to spare."""
        stops, start = self._stops[table.label], 0
        for end in (block.numbers.stop for block in table.blocks(games)):
            while start < end:
                stop = stops.get(start) or min([end, *(each for each in stops if each > start)])
                yield Block(table, range(start, stop))
                start = stop

    def _place(self, block: Block) -> Path:
        seeds = f"{block.numbers.start}-{block.numbers.stop - 1}"
        return self.folder / BLOCKS / f"{block.match.label}seeds-{seeds}.json"

    def begin(self, entered: list[int], tables: Sequence[tuple[int, ...]], games: int) -> None:
        """Note this run: so many games at each of these tables of these versions."""
        self.history.schedule(entered, tables)
        self._games = games
        self._write()
        self.sort_records()

    def _write(self) -> None:
        """A gauntlet's own folder says what it ran, and the league's keeps its last run."""
        records = self.records and _path_from(self.results, self.records)
        saved = {"format": FORMAT, **self._settings, "upgraded": self.upgraded}
        saved |= {"games": self._games, "records": records, "gauntlet": self._gauntlet}
        saved |= vars(self.history)
        last = {"entered": [], "scheduled": []} | self._last
        files = {self.folder: saved | {key: last.get(key) for key in LAST_RUN}}
        for folder, fields in (files | {self.results: saved}).items():
            lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in fields.items())
            write_atomic(folder / SETTINGS, "{\n" + ",\n".join(lines) + "\n}\n")

    def sort_records(self) -> None:
        """Or whoever reads the folder would take two versions of an entrant for one."""
        if (records := self.records) is None:
            return
        earlier, current = self.folder / EARLIER, set(self.history.scheduled)
        for name, (table, game) in tables_records(records).items():
            if self.results == self.folder and not (table in current and game < self._games):
                earlier.mkdir(exist_ok=True)
                self._at_hand[name] = Path(shutil.move(records / name, earlier / name))
        for folder in {path.parent for path in self._at_hand.values()} - {records}:
            for name, (table, game) in tables_records(folder).items():
                if table in current and game < self._games and not (records / name).exists():
                    fetch = shutil.move if folder == earlier else shutil.copy
                    fetch(folder / name, records / name)

    def distrust(self, version: int) -> None:
        """Never use its games again, since they may be another version's."""
        self.history.versions[version]["mixed"] = True
        self._write()

    def save(self, block: Block, results: Scoresheet) -> None:
        """In this order, so that a run that is killed at any point knows its own records."""
        table, games = block.match, block.games
        met = " v ".join(entrant.name for entrant in table.entrants)
        saved: dict[str, Any] = {"format": FORMAT, "first_record": None}
        logs.add_logs(
            self.results, results.stderr, f"{met}, games {games.start} to {games.stop - 1}"
        )
        results.stderr.clear()
        if self.records is not None:
            with open(self.folder / LEDGER, "ab") as ledger:
                for game, text in results.records.items():
                    name = record_name(game, table.label)
                    ledger.write(f"{_digest(text)}  {name}\n".encode())
                ledger.flush()
                os.fsync(ledger.fileno())
            saved["first_record"] = _digest(results.records[games.start])
            write_records(self.records, results.records, table.label)
        saved |= {name: getattr(results, name).tolist() for name in ARRAYS | TIMES}
        saved["forfeits"] = [asdict(forfeit) for forfeit in results.forfeits]
        write_atomic(self._place(block), json.dumps(saved) + "\n")

    def load(self, block: Block) -> Scoresheet | None:
        """The block's results, unless it still has to be played, if only for its records."""
        if (found := self.read(block)) is None or self.records is None:
            return found and found[0]
        paths = [self._at_hand.get(record_name(game, block.match.label)) for game in block.games]
        if not all(paths):
            return None
        first = hash_file(str(paths[0])).hex()  # it may be from an earlier playing of the block
        return found[0] if found[1].get("first_record", first) == first else None

    def read(self, block: Block) -> tuple[Scoresheet, dict[str, Any]] | None:
        """Its results and all that its file says, if it has one."""
        path, table = self._place(block), block.match
        if not path.exists():
            return None
        saved, results = _read(path), Scoresheet.blank(len(block.numbers), table.players)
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
        return results, saved


def records_of(folder: Folder, entrant: str) -> list[Path]:
    """List the records of the games that one entrant played in a tournament's last run.

    Args:
        folder: The tournament's `out`, or a gauntlet's folder inside it. That run must have been
            given `records`.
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


def _digest(record: str) -> str:
    return hashlib.sha256(record.encode()).hexdigest()


def _path_from(folder: Path, other: Path) -> str:
    """Relative, so that the two may be moved together."""
    try:
        return Path(os.path.relpath(other.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return other.resolve().as_posix()


def _read_settings(folder: Path) -> tuple[dict[str, Any], History]:
    saved = _read(path := folder / SETTINGS)
    try:
        saved = saved if saved["format"] == FORMAT else upgrades.upgraded(saved, folder)
        if not isinstance(saved.get("upgraded", {}), dict):
            raise TypeError("its notes are malformed")
        return saved, History.read(saved)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise CubistError(f"{path}: damaged, where it describes the agents") from None


def _read(path: Path) -> dict[str, Any]:
    """It has no limit on size, since there is none on what a league writes."""
    saved = parse_json(read_text(path, path.stat().st_size if path.exists() else 0), str(path))
    if not isinstance(saved, dict) or saved.get("format") not in (FORMAT, *upgrades.FORMATS):
        raise CubistError(f"{path}: not a file of the format {FORMAT}")
    return saved
