"""A tournament's folder: its settings, and a file for each block as soon as it is played."""

from __future__ import annotations

import hashlib
import json
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from cubist_env import CubistError, Game, Record
from cubist_env.engine import OPTIONS
from cubist_env.formats.files import parse_json, read_bytes, read_text, write_atomic
from cubist_env.messages import printable, quote

from .blocks import game_seeds
from .entrants import Entrant
from .fingerprints import Fingerprint, changes, first_fingerprint
from .folders import BLOCKS, Folder, as_folder
from .forfeits import Forfeit
from .matches import Block, Results, Table, lineups, seatings
from .records import check_records, record_path, write_records

FORMAT = "cubist-journal/1"
# The actions, the luck and the built-in agents never change under one name of the game.
GAME = "cubist_v0"
MAX_BYTES = 1 << 26
ARRAYS = {"shares": (0, 1), "scores": (0, 1000), "cut_off": (0, 1)}  # with their ranges
LEDGER = "records.sha256"  # every record that the run has written, as `sha256sum` lists files
UNCHECKED = (
    "release 0.1 began this tournament, and did not note all that its agents depend on. "
    "Its games are used as they are: if an agent has changed since, choose another folder. "
    "From now on every change is checked"
)


class Journal:
    """`records` is the folder of the games' records, if they are kept."""

    def __init__(
        self,
        folder: Path,
        settings: dict[str, Any],
        entrants: Sequence[Entrant],
        fingerprints: Sequence[Fingerprint],
        records: Path | None,
    ) -> None:
        self.folder, self.records = folder, records
        self.settings = {"format": FORMAT, "game": GAME, **settings}
        self.path = folder / "settings.json"
        self._extra: dict[str, Any] = {"entrants": list(fingerprints)}
        if self.path.exists():
            saved = {"game": "cubist_v0"} | _read(self.path)  # 0.1 did not name it
            if found := [*self._changed(saved)] or [*self._changed_entrants(saved, entrants)]:
                raise CubistError(
                    f"{folder}: it holds another tournament ({'; '.join(found)}); "
                    "choose another folder, or delete this one"
                )
            if "entrants" not in saved:
                warnings.warn(f"{folder}: {UNCHECKED}", stacklevel=3)
            if "entrants" not in saved or saved.get("begun_by") == "0.1":
                self._extra["begun_by"] = "0.1"
        elif (folder / BLOCKS).exists():
            raise CubistError(f"{self.path}: missing, so the blocks beside it cannot be trusted")

    def _changed(self, saved: dict[str, Any]) -> Iterator[str]:
        for name in dict.fromkeys([*self.settings, *(name for name in OPTIONS if name in saved)]):
            was, now = saved.get(name), self.settings.get(name)
            if was != now and name == "agents" and isinstance(was, list) and now:
                gone = [f"{quote(each)} has left" for each in was if each not in now]
                new = [f"{quote(each)} is new" for each in now if each not in was]
                yield from gone + new or ["the agents are in another order"]
            elif was != now:
                yield f"{name} was {quote(was)} and is now {quote(now)}"

    def _changed_entrants(
        self, saved: dict[str, Any], entrants: Sequence[Entrant]
    ) -> Iterator[str]:
        try:
            if "entrants" in saved:
                prints = zip(entrants, saved["entrants"], self._extra["entrants"], strict=True)
                for entrant, was, now in prints:
                    yield from changes(entrant.name, was, now)
                return
            for entrant, was in zip(entrants, saved["files"], strict=True):
                if was != first_fingerprint(entrant):
                    yield printable(f"{entrant.name}'s files have changed")
        except (AttributeError, KeyError, TypeError, ValueError):
            raise CubistError(f"{self.path}: damaged, where it describes the agents") from None

    def check_records(self, tables: Sequence[Table]) -> None:
        """Any records that are already in their folder must be this tournament's."""
        ledger = self.folder / LEDGER
        ours = set(
            re.findall(rb"([0-9a-f]{64})  ", ledger.read_bytes() if ledger.exists() else b"")
        )

        def is_ours(path: Path) -> bool:
            if hashlib.sha256(read_bytes(path, MAX_BYTES)).hexdigest().encode() in ours:
                return True
            return "begun_by" in self._extra and _opens_as_ours(path, tables)

        check_records(self.records, is_ours)

    def _place(self, block: Block) -> Path:
        seeds = f"{block.numbers.start}-{block.numbers.stop - 1}"
        return self.folder / BLOCKS / f"{block.table.label}seeds-{seeds}.json"

    def begin(self) -> None:
        self._extra["records"] = self.records and os.path.relpath(self.records, self.folder)
        write_atomic(self.path, json.dumps(self.settings | self._extra, indent=2) + "\n")

    def save(self, block: Block, results: Results) -> None:
        """In this order, so that a run that is killed at any point knows its own records."""
        if self.records is not None:
            with open(self.folder / LEDGER, "ab") as ledger:
                for game, text in results.records.items():
                    name = record_path(self.records, game, block.table.label).name
                    ledger.write(f"{hashlib.sha256(text.encode()).hexdigest()}  {name}\n".encode())
                ledger.flush()
                os.fsync(ledger.fileno())
            write_records(self.records, results.records, block.table.label)
        saved = {name: getattr(results, name).tolist() for name in ARRAYS}
        saved["forfeits"] = [asdict(forfeit) for forfeit in results.forfeits]
        write_atomic(self._place(block), json.dumps({"format": FORMAT, **saved}) + "\n")

    def load(self, block: Block) -> Results | None:
        """The block's results, unless it still has to be played, if only for its records."""
        path, table = self._place(block), block.table
        if not path.exists():
            return None
        if self.records and not all(
            record_path(self.records, game, table.label).exists() for game in block.games
        ):
            return None
        saved, results = _read(path), Results.blank(len(block.numbers), table.players)
        try:
            for name, (least, most) in ARRAYS.items():
                found, target = np.array(saved[name], float), getattr(results, name)
                if found.shape != target.shape or not ((least <= found) & (found <= most)).all():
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
    """List the records of the games that one entrant played in a tournament.

    Args:
        folder: The tournament's `out`. Its last run must have been given `records`.
        entrant: The entrant's name, as the standings have it.

    Returns:
        The files, for `Record.load`, by table and then by game. A record's `names` says where
            the entrant sat.
    """
    folder = as_folder("folder", folder)
    saved = _read(folder / "settings.json")
    if saved.get("records") is None:
        raise CubistError(f"{folder}: its games' records were not kept; run it with --records")
    if entrant not in (names := saved["agents"]):
        raise CubistError(f"{folder}: there is no entrant {quote(entrant)}")
    return [
        path
        for number, lineup in enumerate(lineups(len(names), saved["players"]))
        if names.index(entrant) in lineup
        for path in sorted((folder / saved["records"]).glob(f"table-{number:03}-game-*.jsonl"))
    ]


def _opens_as_ours(path: Path, tables: Sequence[Table]) -> bool:
    """Whether a record has the seating and the deal that its name says. 0.1 kept no ledger."""
    named = re.fullmatch(r"(.*)game-(\d+)\.jsonl", path.name)
    table = next((each for each in tables if named and each.label == named[1]), None)
    if named is None or table is None:
        return False
    record, conditions = Record.load(path), table.conditions
    number, rotation = divmod(int(named[2]), table.players)
    seated = seatings(table.players, range(number, number + 1))[0, rotation]
    (seed,) = game_seeds(conditions.seed, [number])
    dealt = Game(table.players, seed, deck=conditions.deck, rules=conditions.rules)
    return record.names == tuple(table.entrants[place].name for place in seated) and (
        conditions.independent or record.start == dealt.to_dict()
    )


def _read(path: Path) -> dict[str, Any]:
    saved = parse_json(read_text(path, MAX_BYTES), str(path))
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise CubistError(f"{path}: not a file of the format {FORMAT}")
    return saved
