"""Folders of records, and their play as arrays: each position, its move, and how its game ended.

`Record` itself is in game.py. Release 0.2's pickles look for it here.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import numpy as np

from .checks import CubistError, quote
from .formats.files import read_text
from .formats.packing import Variant, variants_of
from .formats.records import MAX_BYTES, KnownLines
from .game import Record, read_record
from .kernels.structs import Floats, Ints
from .packed import ONLY_ROW, Packed, packed, require_memory
from .rules.state import SEATS, STATE

__all__ = ["Record", "RecordFiles", "read_play", "record_files"]

RecordFiles: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_SAMPLE = 100  # so many files tell what all of them will need


def record_files(given: RecordFiles) -> list[Path]:
    """The files that are named, with a folder's records in the order of their names."""
    files = []
    for each in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        if not isinstance(each, str | os.PathLike) or each == "":
            raise CubistError(f"expected a folder of records or their files, not {quote(each)}")
        try:
            names = sorted(name for name in os.listdir(each) if not name.startswith("."))
        except NotADirectoryError:
            files.append(Path(each))
            continue
        except (OSError, ValueError) as error:
            raise CubistError(f"{each}: {getattr(error, 'strerror', None) or error}") from None
        if not (records := [Path(each, name) for name in names if name.lower().endswith(".jsonl")]):
            raise CubistError(f"{each}: it holds no records (files that end in .jsonl)")
        files += records
    return files


def read_play(given: RecordFiles, unfinished: str, skip_bad: bool) -> tuple[Packed, Ints, Floats]:
    """No record is left out unless the caller asked for that."""
    files, rows, actions, games = record_files(given), bytearray(), [], []
    known: KnownLines = {}
    places: dict[Variant, int] = {}
    left_out: dict[str, list[str]] = {}
    for number, path in enumerate(files):
        if number == _SAMPLE:
            require_memory(len(files), len(rows) // _SAMPLE)
        before: list[bytes] = []
        try:
            record, end = read_record(read_text(path, MAX_BYTES), str(path), known, before)
        except CubistError as error:
            if not skip_bad:
                raise
            left_out.setdefault("unreadable", []).append(str(error))
            continue
        forfeited = record.notes.get("forfeits")
        if unfinished == "raise" and (forfeited or not end.is_over):
            remedy = "" if forfeited else ', or unfinished="score" to decide them by score'
            raise CubistError(
                f"{path}: the game {'was forfeited' if forfeited else 'is not over'}, so play gave "
                f'it no result; pass unfinished="skip" to leave such games out{remedy}'
            )
        if forfeited:
            left_out.setdefault("forfeited", []).append(str(path))
        elif not (end.is_over or unfinished == "score"):
            left_out.setdefault('not over, which unfinished="score" keeps', []).append(str(path))
        elif before:
            rows += b"".join(before)
            actions += [int(move) for move, _ in record.moves]
            place = places.setdefault(Variant(end.deck, end.rules), len(places))
            shares = np.pad(packed(end).shares(ONLY_ROW)[0], (0, SEATS - end.players))
            games.append((len(before), place, shares))

    if not games:
        reasons = "; ".join(
            f"{len(found):,} {why} ({found[0]}{' and more' * (len(found) > 1)})"
            for why, found in left_out.items()
        )
        raise CubistError(f"{quote(given)} has no moves to use. {reasons}".strip())
    lengths, decks, endings = zip(*games, strict=True)
    play = Packed(np.frombuffer(rows, np.uint8).reshape(-1, STATE.itemsize), variants_of(*places))
    play.fields["deck"] = np.repeat(decks, lengths)
    return play, np.array(actions), np.array(endings)[:, : play.seats].repeat(lengths, axis=0)
