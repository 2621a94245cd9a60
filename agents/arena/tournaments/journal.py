"""A tournament's folder: its settings, each block as soon as it is played, and the bots' stderr."""

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cubist_env import CubistError, Game
from cubist_env.checks import printable, quote, suggest
from cubist_env.declared import options_of
from cubist_env.formats.files import parse_json, read_text, write_atomic
from cubist_env.rules.options import OPTIONS

from ...play.conditions import Conditions
from ...play.folders import record_name
from ...play.matches import Block, Match, Scoresheet
from ...play.options import ConditionOptions, Folder, as_folder
from ...play.referee import Forfeit
from . import upgrades
from .history import LeagueHistory
from .ladder import RESULTS, check_results
from .records import EARLIER, LEDGER, RecordKeeper, table_label

FORMAT = "cubist-journal/3"
# The actions, the luck and the built-in agents never change under one name of the game.
GAME = "cubist_v0"
SETTINGS, BLOCKS, LOGS = "settings.json", "blocks", "stderr"
DEALT = "dealt.txt"  # the games that were begun
GAUNTLETS = "gauntlets"  # the results of each that was run in a league's folder
BLOCK = re.compile(r"(table-[0-9]+-)seeds-([0-9]+)-([0-9]+)\.json")
# The arrays in a block's file, and the most that each can hold.
ARRAYS = {"shares": 1, "scores": 1000, "cut_off": 1, "seconds": 1e12, "moves": 1e12}
LAST_RUN: dict[str, Any] = {
    "games": None,
    "records": None,
    "gauntlet": None,
    "entered": [],
    "scheduled": [],
}
MAX_LOG = 10_000_000  # bytes, after which an entrant's file grows no more
FULL = f"[the limit of {MAX_LOG:,} bytes is reached, and no more is kept]\n"


class Journal:
    """Unless `is_seeded`, the folder's own seed replaces that of `conditions`."""

    def __init__(
        self, options: Mapping[str, Any], conditions: Conditions, is_seeded: bool, gauntlet: Any
    ) -> None:
        self.folder = folder = Path(options["out"])
        self._gauntlet = gauntlet
        self._last, self.history = _open(folder)
        if not is_seeded and type(seed := self._last.get("seed")) is int and seed >= 0:
            conditions = conditions.but(seed=seed)
        self.conditions = conditions
        self._settings = {"game": GAME, "players": options["players"], **conditions.to_dict()}
        if self._last and (found := "; ".join(self._changed())):
            raise CubistError(
                f"{folder}: it holds another tournament ({found}); "
                "choose another folder, or delete this one"
            )
        self.secret = None if is_seeded else self.history.upgraded.get("secret")  # for new deals
        self.results = folder  # where this run's go
        is_taken = self._last or (folder / RESULTS).exists()
        if gauntlet is not None and is_taken and self._last.get("gauntlet") != gauntlet:
            self.results = folder / GAUNTLETS / _file_stem(gauntlet)
        check_results(self.results)
        self._records = self._keeper(options["records"]) if options["records"] else None
        self._stops: dict[str, dict[int, int]] = defaultdict(dict)  # by table and first seed
        for named in filter(None, (BLOCK.fullmatch(p.name) for p in folder.glob(f"{BLOCKS}/*"))):
            stops, start = self._stops[named[1]], int(named[2])
            stops[start] = max(stops.get(start, start + 1), int(named[3]) + 1)

    def _changed(self) -> Iterator[str]:
        saved = upgrades.with_unnoted(self._last, self._settings)
        names = [*self._settings, *OPTIONS, *options_of(ConditionOptions), "positions"]
        for name in dict.fromkeys(names):
            if (was := saved.get(name)) != (now := self._settings.get(name)):
                yield f"{name} was {quote(was)} and is now {quote(now)}"

    def _keeper(self, folder: Path) -> RecordKeeper:
        last = self.folder / path if isinstance(path := self._last.get("records"), str) else None
        is_unlisted = partial(upgrades.is_record_of_0_1, self.history, self.conditions)
        return RecordKeeper(folder, self.folder, last, is_unlisted)

    def begin(self, history: LeagueHistory, games: int, try_outs: Mapping[str, str]) -> None:
        """Note a run of so many games a table, and the stderr of those whose logs begin anew."""
        self.history, self._games = history, games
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
        records = self._records and _path_from(self.results, self._records.folder)
        saved = {"format": FORMAT, **self._settings, **vars(self.history)}
        saved |= {"games": self._games, "records": records, "gauntlet": self._gauntlet}
        last = {key: self._last.get(key, blank) for key, blank in LAST_RUN.items()}
        for folder, fields in {self.folder: saved | last, self.results: saved}.items():
            lines = (f'  "{key}": {json.dumps(each, default=vars)}' for key, each in fields.items())
            write_atomic(folder / SETTINGS, "{\n" + ",\n".join(lines) + "\n}\n")

    def sort_records(self) -> None:
        if self._records:
            self._records.sort(
                set(self.history.scheduled), self._games, self.results == self.folder
            )

    def blocks(self, match: Match, games: int) -> Iterator[Block]:
        """A table's as they were saved, and then the rest. The last may have seeds to spare."""
        stops, start = self._stops[match.label], 0
        for end in (block.numbers.stop for block in match.blocks(games)):
            while start < end:
                stop = stops.get(start) or min([end, *(each for each in stops if each > start)])
                yield Block(match, range(start, stop))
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

    def load(self, block: Block, with_records: bool = True) -> Scoresheet | None:
        """The block's results, unless it still has to be played, if only for its records."""
        if not (path := self._place(block)).exists():
            return None
        saved = upgrades.upgraded_block(_read(path), block.match.players)
        try:
            sheet = _as_sheet(saved, block)
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise CubistError(f"{path}: damaged ({error}); delete it to play it again") from None
        if self._records and with_records:
            first = self._records.first_hash(block)  # it may be from an earlier playing of these
            if first is None or saved.get("first_record", first) != first:
                return None
        return sheet

    def first(self, match: Match) -> tuple[Block, Scoresheet | None]:
        """A table's first block, and its results if they are there."""
        block = next(self.blocks(match, 1))
        return block, self.load(block, with_records=False)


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
    if entrant not in (names := list(history.entrants)):
        raise CubistError(f"{folder}: it has no entrant {quote(entrant)}{suggest(entrant, names)}")
    if not (records := folder / saved["records"]).is_dir():
        raise CubistError(f"{folder}: its folder of records, {saved['records']}, is gone")
    labels = (table_label(table) for table in history.scheduled if entrant in history.lineup(table))
    paths = (records / record_name(n, label) for label in labels for n in range(saved["games"]))
    return list(filter(os.path.isfile, paths))


def _open(folder: Path) -> tuple[dict[str, Any], LeagueHistory]:
    """A folder's settings and history, which are blank if it is new."""
    if (folder / SETTINGS).exists():
        return _read_settings(folder)
    for name in (BLOCKS, DEALT, LEDGER, EARLIER, LOGS):
        if (folder / name).exists():
            raise CubistError(
                f"{folder / SETTINGS}: missing, so the {name} beside it cannot be trusted; "
                "choose another folder"
            )
    return {}, LeagueHistory()


def _read_settings(folder: Path) -> tuple[dict[str, Any], LeagueHistory]:
    saved = _read(path := folder / SETTINGS)
    try:
        saved = saved if saved["format"] == FORMAT else upgrades.upgraded(saved, folder)
        return saved, LeagueHistory.read(saved)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise CubistError(f"{path}: damaged, where it describes the agents") from None


def _read(path: Path) -> dict[str, Any]:
    """It has no limit on size, since there is none on what a league writes."""
    saved = parse_json(read_text(path, path.stat().st_size if path.exists() else 0), str(path))
    if not isinstance(saved, dict) or saved.get("format") not in (FORMAT, *upgrades.FORMATS):
        raise CubistError(f"{path}: not a file of the format {FORMAT}")
    return saved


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
