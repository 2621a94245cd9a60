"""What a tournament's folder has seen: each version of each entrant, and each table of them.

A table keeps its number for good, and its files are named by it. So its games are found again
whenever the same versions meet in the same order, whoever else is entered.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...play.fingerprints import Version
from .tryouts import plays_alike

KINDS = {"name": str, "source": str, "files": dict}
# Why a table of unchanged entrants has games to play, by whether the folder has seen it.
REASONS = {True: "for want of games or records", False: "not yet met in this order"}
SHOWN = 5  # tables or files that are named in a sentence


@dataclass
class History:
    versions: list[Version] = field(default_factory=list)
    tables: list[tuple[int, ...]] = field(default_factory=list)  # of places among the versions
    entered: list[int] = field(default_factory=list)  # the versions of the last run
    scheduled: list[int] = field(default_factory=list)  # and its tables

    @staticmethod
    def read(saved: Mapping[str, Any]) -> History:
        """From settings.json. If that is damaged, it raises a built-in error."""
        tables = list(map(tuple, saved["tables"]))
        found = History(saved["versions"], tables, saved["entered"], saved["scheduled"])
        places = {place for table in [*found.tables, found.entered] for place in table}
        for numbers, items in (places, found.versions), (found.scheduled, found.tables):
            if not all(type(number) is int and 0 <= number < len(items) for number in numbers):
                raise ValueError("a number is out of range")
        for version in found.versions:
            is_sound = all(isinstance(version[key], kind) for key, kind in KINDS.items())
            if not is_sound or list(map(type, version.get("answers", ["", ""]))) != [str, str]:
                raise ValueError("a version is malformed")
        return found

    def find(self, now: Version) -> int | None:
        """The place of the version that this entrant is. The last run's are tried first."""
        for place in [*self.entered, *reversed(range(len(self.versions)))]:
            if (was := self.versions[place])["name"] == now["name"] and not change(was, now):
                return place
        return None

    def place(self, version: Version) -> int:
        """Among the versions, which it joins if it is new."""
        if (found := self.find(version)) is not None:
            return found
        self.versions.append(version)
        return len(self.versions) - 1

    def numbers(self, tables: Sequence[tuple[int, ...]]) -> list[int]:
        """Each table's number. New ones get the next numbers, which `schedule` makes theirs."""
        known = {table: number for number, table in enumerate(self.tables)}
        return [known.setdefault(table, len(known)) for table in tables]

    def schedule(self, entered: list[int], tables: Sequence[tuple[int, ...]]) -> None:
        self.entered, self.scheduled = entered, self.numbers(tables)
        first_new = len(self.tables)
        self.tables += (t for t, n in zip(tables, self.scheduled, strict=True) if n >= first_new)

    def names_at(self, table: Sequence[int]) -> list[str]:
        return [self.versions[place]["name"] for place in table]

    def news(self, entered: Sequence[int]) -> dict[int, str]:
        """In words, each of these versions that the last run did not have."""
        before = dict(zip(self.names_at(self.entered), self.entered, strict=True))
        found = {}
        for place in (place for place in entered if place not in self.entered):
            name = (now := self.versions[place])["name"]
            found[place] = (
                change(self.versions[before[name]], now) or f"{name} is as it was earlier"
                if name in before
                else f"{name} has joined"
            )
        return found

    def explain(self, entered: Sequence[int], unplayed: Sequence[tuple[int, ...]]) -> Iterator[str]:
        """Before `schedule`: what has changed since the last run, and which tables that costs."""
        if not self.entered:
            return
        names = self.names_at(entered)
        for name in (name for name in self.names_at(self.entered) if name not in names):
            yield f"{name} is out, and its games no longer count."
        news, known = self.news(entered), set(self.tables)
        for place, words in news.items():
            own = sum(place in table for table in unplayed)
            yield f"{words}: {_count(own)} to play." if own else f"{words}: its games were kept."
        others = [table for table in unplayed if news.keys().isdisjoint(table)]
        for is_known, reason in REASONS.items():
            if tables := [table for table in others if (table in known) == is_known]:
                shown = [" v ".join(self.names_at(table)) for table in tables[:SHOWN]]
                more = f", and {len(tables) - SHOWN:,} more" * (len(tables) > SHOWN)
                yield f"{_count(len(tables))} to play, {reason}: {', '.join(shown)}{more}."


def change(was: Version, now: Version) -> str:
    """From a version to an entrant of its name, in words. It is empty if they are the same."""
    name, old, new = now["name"], was["files"], now["files"]
    if "mixed" in was:
        return f"{name} changed while it played"
    if was["source"] not in (now["source"], ""):
        return f"{name} stood for {was['source']} and now stands for {now['source']}"
    if edited := [f for f in (old if "writes" in was else old | new) if old.get(f) != new.get(f)]:
        more = f" and {len(edited) - SHOWN:,} more" * (len(edited) > SHOWN)
        return f"{name}'s files have changed ({', '.join(edited[:SHOWN])}{more})"
    if was.get("state") != now["state"] or "unasked" in was:
        return f"{name}'s weights, settings or code have changed"
    if "answers" in now and not plays_alike(was.get("answers", []), now["answers"]):
        return f"{name}'s play has changed"
    return ""


def _count(tables: int) -> str:
    return f"{tables:,} table{'s' * (tables != 1)}"
