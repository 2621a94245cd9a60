"""What a tournament's folder has seen: each version of each entrant, and each table of them.

A table keeps its number for good, and its files are named by it. So its games are found again
whenever the same versions meet in the same order, whoever else is entered.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .entrants import Entrant
from .fingerprints import ENTRY, Fingerprint, changes, first_fingerprint
from .matches import lineups

Version = dict[str, Any]  # a name and a fingerprint or, from release 0.1, a name and "first"
NAMED = {"name": str}
# Why a table of unchanged entrants has games to play, by whether the folder has seen it.
REASONS = {True: "for want of games or records", False: "not yet met in this order"}
SHOWN = 5  # tables that are named for each reason


@dataclass
class History:
    versions: list[Version] = field(default_factory=list)
    tables: list[tuple[int, ...]] = field(default_factory=list)  # of places among the versions
    entered: list[int] = field(default_factory=list)  # the versions of the last run
    scheduled: list[int] = field(default_factory=list)  # and its tables

    @staticmethod
    def read(saved: Mapping[str, Any]) -> History:
        """From settings.json. If that is damaged, it raises a built-in error."""
        if "versions" in saved:
            tables = list(map(tuple, saved["tables"]))
            found = History(saved["versions"], tables, saved["entered"], saved["scheduled"])
        else:  # version 1 knew one list of agents
            prints = saved.get("entrants") or [{"first": each} for each in saved["files"]]
            versions = [
                {"name": n, **each} for n, each in zip(saved["agents"], prints, strict=True)
            ]
            tables = lineups(len(versions), saved["players"])
            found = History(versions, tables, [*range(len(versions))], [*range(len(tables))])
        places = {place for table in [*found.tables, found.entered] for place in table}
        for numbers, items in (places, found.versions), (found.scheduled, found.tables):
            if not all(type(number) is int and 0 <= number < len(items) for number in numbers):
                raise ValueError("a number is out of range")
        for version in found.versions:
            kinds = {"first": str} if "first" in version else {"source": str, "files": dict}
            if not all(isinstance(version[key], kind) for key, kind in (kinds | NAMED).items()):
                raise ValueError("a version is malformed")
        return found

    def adopt(self, prints: Mapping[Entrant, Fingerprint]) -> bool:
        """Take these for what release 0.1 knew by their names, if what it noted is the same."""
        entrants, adopted = {entrant.name: entrant for entrant in prints}, False
        for place, version in enumerate(self.versions):
            entrant = entrants.get(version["name"]) if "first" in version else None
            if entrant is None or prints[entrant]["source"] == ENTRY:
                continue
            if version["first"] == first_fingerprint(entrant):
                self.versions[place], adopted = {"name": entrant.name, **prints[entrant]}, True
        return adopted

    def find(self, name: str, fingerprint: Fingerprint) -> int | None:
        version = {"name": name, **fingerprint}
        return self.versions.index(version) if version in self.versions else None

    def place(self, name: str, fingerprint: Fingerprint) -> int:
        """Among the versions, which it joins if it is new."""
        if (found := self.find(name, fingerprint)) is not None:
            return found
        self.versions.append({"name": name, **fingerprint})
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
            was = self.versions[before[name]] if name in before else None
            if was is None:
                found[place] = f"{name} has joined"
            elif "first" in was:
                found[place] = f"{name}'s files have changed"
            else:
                found[place] = next(changes(name, was, now), f"{name} changed during the last run")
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


def _count(tables: int) -> str:
    return f"{tables:,} table{'s' * (tables != 1)}"
