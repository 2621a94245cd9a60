"""A tournament's folder: its settings, each block once it is played, records and bots' stderr."""

import hashlib
import json
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from cubist_env import CubistError, Game
from cubist_env.checks import printable, quote, suggest
from cubist_env.formats.files import parse_json, read_text, write_atomic

from ...play.conditions import Conditions
from ...play.fingerprints import hash_file
from ...play.folders import check_records, record_name, write_records
from ...play.matches import Block, Match, Scoresheet
from ...play.options import Folder, as_folder
from ...play.referee import Forfeit
from . import old_formats
from .ladder import RESULTS, check_results
from .versions import TABLE_RECORD, LeagueHistory, table_label

FORMAT = "cubist-journal/3"
# The actions, the luck and the built-in agents never change under one name of the game.
GAME = "cubist_v0"
SETTINGS, BLOCKS, LOGS = "settings.json", "blocks", "stderr"
DEALT = "dealt.txt"  # the games that were begun
LEDGER = "records.sha256"  # every record that the league has written, as `sha256sum` lists files
EARLIER = "earlier"  # the records of tables that no longer count
GAUNTLETS = "gauntlets"  # the results of each that was run in a league's folder
BLOCK = re.compile(r"(table-[0-9]+-)seeds-([0-9]+)-([0-9]+)\.json")
# The arrays in a block's file, and the most that each can hold.
ARRAYS = {"shares": 1, "scores": 1000, "cut_off": 1, "seconds": 1e12, "moves": 1e12, "tokens": 1e15}
MAX_LOG = 10_000_000  # bytes, after which an entrant's file grows no more
FULL = f"[the limit of {MAX_LOG:,} bytes is reached, and no more is kept]\n"


class Journal:
    """Unless `is_seeded`, the folder's own seed replaces that of `conditions`."""

    def __init__(
        self, options: Mapping[str, Any], conditions: Conditions, is_seeded: bool, gauntlet: Any
    ) -> None:
        self.folder = folder = Path(options["out"])
        self._gauntlet = gauntlet
        self.history = self._last = last = _open(folder)
        if not is_seeded and type(seed := last.settings.get("seed")) is int and seed >= 0:
            conditions = conditions.but(seed=seed)
        self.conditions = conditions
        settings = {"game": GAME, "players": options["players"], **old_formats.noted(conditions)}
        if last.versions and (found := "; ".join(_differences(last.settings, settings))):
            raise CubistError(
                f"{folder}: it holds another tournament ({found}); "
                "choose another folder, or delete this one"
            )
        self.results = folder  # where this run's go
        is_taken = last.versions or (folder / RESULTS).exists()
        if gauntlet is not None and is_taken and last.gauntlet != gauntlet:
            self.results = folder / GAUNTLETS / _file_stem(gauntlet)
        check_results(self.results)
        last.settings = settings
        self.secret = None if is_seeded else last.upgraded.get("secret")  # for new deals
        records = options["records"]
        self._records = _RecordKeeper(records, folder, last, conditions) if records else None
        self._stops: dict[str, dict[int, int]] = defaultdict(dict)  # by table and first seed
        for named in filter(None, (BLOCK.fullmatch(p.name) for p in folder.glob(f"{BLOCKS}/*"))):
            stops, start = self._stops[named[1]], int(named[2])
            stops[start] = max(stops.get(start, start + 1), int(named[3]) + 1)
        self._begun: dict[int, list[list[int]]] = defaultdict(list)
        for line in re.findall(rb"(\d+) (\d+)-(\d+) (\d+);", _bytes_of(folder / DEALT)):
            table, *rest = map(int, line)
            self._begun[table].append(rest)

    def begin(self, history: LeagueHistory, games: int, try_outs: Mapping[str, str]) -> None:
        """Note a run of so many games a table, and the stderr of those whose logs begin anew."""
        records = _path_from(self.results, self._records.folder) if self._records else None
        self.history = replace(history, games=games, records=records, gauntlet=self._gauntlet)
        self._write()
        self.sort_records()
        for name in try_outs:
            _log_path(self.results, name).unlink(missing_ok=True)
        add_logs(self.results, try_outs, "try-out")

    def distrust(self, name: str) -> None:
        """Never use this entrant's games again, since they may be another version's."""
        self.history.entrants[name].mixed = True
        self._write()

    def _write(self) -> None:
        """A gauntlet's own folder says what it ran, and the league's keeps its last run."""
        league = replace(self._last, versions=self.history.versions, tables=self.history.tables)
        for folder, history in {self.folder: league, self.results: self.history}.items():
            fields = {"format": FORMAT, **vars(history)}
            lines = (f'  "{key}": {json.dumps(each, default=vars)}' for key, each in fields.items())
            write_atomic(folder / SETTINGS, "{\n" + ",\n".join(lines) + "\n}\n")

    def sort_records(self) -> None:
        if self._records:
            self._records.sort(self.history, is_clearing=self.results == self.folder)

    def count_begun(self, table: int, seeds: range) -> int:
        """Note that these games begin, and give how often any of them has, this time included."""
        start, stop = seeds.start, seeds.stop
        times = (n for first, end, n in self._begun[table] if first < stop and start < end)
        time = max(times, default=0) + 1
        with open(self.folder / DEALT, "a") as file:
            file.write(f"\n{table} {start}-{stop} {time};")
        return time

    def blocks(
        self, match: Match, games: int, with_records: bool = True
    ) -> Iterator[tuple[Block, Scoresheet | None]]:
        """A table's as they were saved, and then the rest. The last may have seeds to spare."""
        stops, start = self._stops[match.label], 0
        for end in (block.numbers.stop for block in match.blocks(games)):
            while start < end:
                stop = stops.get(start) or min([end, *(each for each in stops if each > start)])
                yield (block := Block(match, range(start, stop))), self._load(block, with_records)
                start = stop

    def _place(self, block: Block) -> Path:
        seeds = f"{block.numbers.start}-{block.numbers.stop - 1}"
        return self.folder / BLOCKS / f"{block.match.label}seeds-{seeds}.json"

    def save(self, block: Block, sheet: Scoresheet) -> None:
        """The block's own file comes last: with it, all the rest is there."""
        met, games = " v ".join(each.name for each in block.match.entrants), block.games
        add_logs(self.results, sheet.stderr, f"{met}, games {games.start} to {games.stop - 1}")
        sheet.stderr.clear()
        first = self._records.save(block, sheet.records) if self._records else None
        saved: dict[str, Any] = {"format": FORMAT, "first_record": first}
        saved |= {name: getattr(sheet, name).tolist() for name in ARRAYS}
        saved["forfeits"] = [asdict(forfeit) for forfeit in sheet.forfeits]
        write_atomic(self._place(block), json.dumps(saved) + "\n")

    def _load(self, block: Block, with_records: bool) -> Scoresheet | None:
        """The block's results, unless it still has to be played, if only for its records."""
        if not (path := self._place(block)).exists():
            return None
        saved = old_formats.upgraded_block(_read(path), block.match.players)
        try:
            sheet = _as_sheet(saved, block)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise CubistError(f"{path}: damaged ({error}); delete it to play it again") from None
        if self._records and with_records:
            first = self._records.first_hash(block)  # it may be from an earlier playing of these
            if first is None or saved.get("first_record", first) != first:
                return None
        return sheet


def _differences(saved: Mapping[str, Any], settings: dict[str, Any]) -> Iterator[str]:
    saved = old_formats.with_unnoted(saved, settings)
    for name in settings | saved:
        if (was := saved.get(name)) != (now := settings.get(name)):
            yield f"{name} was {quote(was)} and is now {quote(now)}"


def _as_sheet(saved: Mapping[str, Any], block: Block) -> Scoresheet:
    sheet = Scoresheet.blank(len(block.numbers), block.match.players)
    for name, most in ARRAYS.items():
        found, target = np.array(saved[name], float), getattr(sheet, name)
        if found.shape != target.shape or not 0 <= found.min() <= found.max() <= most:
            raise ValueError(f"{name} has the wrong shape or range")
        target[...] = found
    sheet.forfeits += (Forfeit(**fields) for fields in saved["forfeits"])
    for forfeit in sheet.forfeits:
        texts = (forfeit.agent, forfeit.cause, forfeit.detail, forfeit.stderr)
        places = (forfeit.game, block.games), (forfeit.seat, range(block.match.players))
        is_placed = all(type(place) is int and place in span for place, span in places)
        if not is_placed or not all(isinstance(text, str) for text in texts):
            raise ValueError("a forfeit is malformed")
        Game.from_dict(forfeit.position, deck=block.match.conditions.deck)
    return sheet


def records_of(folder: Folder, entrant: str) -> list[Path]:
    """List the records of the games that one entrant played in a tournament's last run.

    Args:
        folder: The `out` of a run that was given `records`, or a gauntlet's folder inside it.
        entrant: Its name, as the standings have it.

    Returns:
        The files, for `Record.load`, by table and then by game. A record's `names` says where
            the entrant sat. The games of its earlier versions, and of its rivals', are left out.
    """
    history = _read_history(folder := as_folder("folder", folder))
    if not isinstance(history.records, str) or type(history.games) is not int:
        raise CubistError(f"{folder}: its games' records were not kept; run it with --records")
    if entrant not in (names := list(history.entrants)):
        raise CubistError(f"{folder}: it has no entrant {quote(entrant)}{suggest(entrant, names)}")
    if not (records := folder / history.records).is_dir():
        raise CubistError(f"{folder}: its folder of records, {history.records}, is gone")
    labels = (table_label(table) for table in history.scheduled if entrant in history.lineup(table))
    paths = (records / record_name(n, label) for label in labels for n in range(history.games))
    return list(filter(os.path.isfile, paths))


def _open(folder: Path) -> LeagueHistory:
    """It is blank if the folder is new."""
    if (folder / SETTINGS).exists():
        return _read_history(folder)
    for name in (BLOCKS, DEALT, LEDGER, EARLIER, LOGS):
        if (folder / name).exists():
            raise CubistError(
                f"{folder / SETTINGS}: missing, so the {name} beside it cannot be trusted; "
                "choose another folder"
            )
    return LeagueHistory()


def _read_history(folder: Path) -> LeagueHistory:
    saved = _read(path := folder / SETTINGS)
    try:
        is_older = saved.pop("format") != FORMAT
        return LeagueHistory.read(old_formats.upgraded(saved, folder) if is_older else saved)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise CubistError(f"{path}: damaged, where it describes the agents") from None


def _read(path: Path) -> dict[str, Any]:
    """It has no limit on size, since there is none on what a league writes."""
    saved = parse_json(read_text(path, path.stat().st_size if path.exists() else 0), str(path))
    if not isinstance(saved, dict) or saved.get("format") not in (FORMAT, *old_formats.FORMATS):
        raise CubistError(f"{path}: not a file of the format {FORMAT}")
    return saved


def _bytes_of(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _path_from(folder: Path, other: Path) -> str:
    """Relative, so that the two may be moved together."""
    try:
        return Path(os.path.relpath(other.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return other.resolve().as_posix()


def add_logs(folder: Path, texts: Mapping[str, str], heading: str) -> None:
    """`texts` is each entrant's stderr. One that wrote nothing gets no file."""
    for name, text in texts.items():
        if text.strip():
            (path := _log_path(folder, name)).parent.mkdir(exist_ok=True)
            lines = [f"--- {heading}", *text.expandtabs().splitlines()]
            with open(path, "ab") as file:
                if file.tell() < MAX_LOG:
                    file.write("".join(f"{printable(line)}\n" for line in lines).encode())
                    file.write(FULL.encode() * (file.tell() >= MAX_LOG))


def _log_path(folder: Path, name: str) -> Path:
    return folder / LOGS / f"{_file_stem(name)}.txt"


def _file_stem(name: str) -> str:
    """An entrant's name or, if no file could have that, something like it."""
    stem = re.sub(r"[^\w ,=+'.-]+|^[. ]+", "_", name)[:60]
    if stem == name and not re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)?", name):
        return stem
    return f"{stem}-{hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}"


class _RecordKeeper:
    """The folder of records, which holds those of the games that count and no others."""

    def __init__(
        self, folder: Path, league: Path, last: LeagueHistory, conditions: Conditions
    ) -> None:
        self.folder, self._ledger, self._earlier = folder, league / LEDGER, league / EARLIER
        listed = set(re.findall(rb"([0-9a-f]{64})  ", _bytes_of(self._ledger)))

        def is_ours(path: Path) -> bool:
            is_listed = hash_file(path).hex().encode() in listed
            return is_listed or old_formats.is_record_of_0_1(last, conditions, path)

        check_records(folder, is_ours)
        places = [self._earlier, folder]
        if isinstance(last.records, str):  # where the last run's went
            with suppress(CubistError):
                check_records(league / last.records, is_ours)
                places.insert(0, league / last.records)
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

    def sort(self, run: LeagueHistory, is_clearing: bool) -> None:
        """Fetch those that count. Others go, or a reader would take two versions for one."""
        folder, earlier, tables = self.folder, self._earlier, set(run.scheduled)
        games = run.games or 0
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
