"""Who made which moves, in a game whose seats have changed hands."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count, groupby
from typing import Any

from cubist_env import Record

from .menu import PERSON

Names = tuple[str, ...]

NOTE = "played_by"


def names_of(seats: Sequence[str]) -> Names:
    """One person is `you`. Several are numbered."""
    numbers, several = count(1), seats.count(PERSON) > 1
    return tuple(f"person {next(numbers)}" if several and s == PERSON else s for s in seats)


def write_names(names: Sequence[Names], notes: dict[str, Any]) -> tuple[Names, dict[str, Any]]:
    """A record's names and notes, from who sat there as each position was reached."""
    by_move = names[1:] or names
    starts = [i for i, each in enumerate(by_move) if not i or each != by_move[i - 1]]
    if len(starts) == 1:
        return by_move[0], notes
    joined = (
        ", then ".join(name for name, _ in groupby(seat)) for seat in zip(*by_move, strict=True)
    )
    return tuple(joined), notes | {NOTE: [{"from": i, "names": list(by_move[i])} for i in starts]}


def read_names(record: Record) -> list[Names]:
    """The reverse. Notes can hold anything, so a note that is not in our form is passed over."""
    players = len(record.start["players"])
    given = names_of(record.names or [PERSON] * players)
    by_move, note = [given] * len(record.moves), record.notes.get(NOTE)
    for entry in note[: len(by_move)] if isinstance(note, list) else ():
        match entry:
            case {"from": int(first), "names": [*names]} if (
                0 <= first < len(by_move) and [type(name) for name in names] == [str] * players
            ):
                by_move[first:] = [tuple(names)] * (len(by_move) - first)
    return [by_move[0] if by_move else given, *by_move]
