"""What a tournament's folder has seen: each version of each entrant, and each table of them.

A table keeps its number for good, and its files are named by it. So its games are found again
whenever the same versions meet in the same order, whoever else is entered.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

#: The names of those who meet at a table.
Lineup = tuple[str, ...]

# Why a table of unchanged entrants has games to play, by whether the folder has seen it.
REASONS = {True: "for want of games or records", False: "not yet met in this order"}
SHOWN = 5  # tables or files that are named in a sentence


@dataclass
class Version:
    """What an entrant is made of and how it plays, in a form that is the same in any process."""

    name: str
    source: str = ""  # the name that it was made from, or that it is an entry or an object
    files: dict[str, str] = field(default_factory=dict)  # a hash of each
    state: str | None = None  # a hash of an object's code and data
    answers: list[str] = field(default_factory=list)  # a bot's, in each try-out
    writes: bool = False  # whether it puts files among its own
    mixed: bool = False  # it changed while it played, so its games are never used again
    older: dict[str, Any] | None = None  # what an earlier release noted in place of these

    def change_to(self, now: Version) -> str:
        """How an entrant of its name differs from it, in words. It is empty if they are one."""
        name, old, new = now.name, self.files, now.files
        if self.mixed:
            return f"{name} changed while it played"
        if self.source not in (now.source, ""):
            return f"{name} stood for {self.source} and now stands for {now.source}"
        if edited := [f for f in (old if self.writes else old | new) if old.get(f) != new.get(f)]:
            return f"{name}'s files have changed ({_first_few(edited)})"
        if self.state != now.state or self.older is not None:
            return f"{name}'s weights, settings or code have changed"
        if now.answers and not plays_alike(self.answers, now.answers):
            return f"{name}'s play has changed"
        return ""


def plays_alike(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether two sets of try-outs may be of one bot. `old` has two, and `new` one or two.

    A bot need not repeat itself. So it has changed only if it firmly answers otherwise in more
    positions than it wavers in, or if it has gone from wavering in half of them to none, or back.
    """
    if not set(old).isdisjoint(new) or len(old) < 2 or len(new) < 2:
        return not set(old).isdisjoint(new)
    was, now = (list(map(set, zip(*map(str.split, each), strict=False))) for each in (old, new))
    wavers = [[len(each) > 1 for each in answers] for answers in (was, now)]
    fewer, more = sorted(map(sum, wavers))
    if fewer == 0 and 2 * more >= len(now):
        return False
    unsure = list(map(max, *wavers))
    firm = sum(a != b and not skip for a, b, skip in zip(was, now, unsure, strict=False))
    return firm <= sum(unsure)


@dataclass
class LeagueHistory:
    versions: list[Version] = field(default_factory=list)
    tables: list[tuple[int, ...]] = field(default_factory=list)  # of places among the versions
    entered: list[int] = field(default_factory=list)  # the versions of the latest run
    scheduled: list[int] = field(default_factory=list)  # and its tables
    upgraded: dict[str, Any] = field(default_factory=dict)  # notes on an earlier release's folder

    @staticmethod
    def read(saved: Mapping[str, Any]) -> LeagueHistory:
        """From settings.json. If that is damaged, it raises a built-in error."""
        versions = [Version(**each) for each in saved["versions"]]
        tables, notes = list(map(tuple, saved["tables"])), dict(saved.get("upgraded", {}))
        places = {place for table in [*tables, saved["entered"]] for place in table}
        for numbers, items in (places, versions), (saved["scheduled"], set(tables)):
            if not all(type(number) is int and 0 <= number < len(items) for number in numbers):
                raise ValueError("a number is out of range")
        for each in versions:
            texts = [each.name, each.source, *each.files.values(), *each.answers]
            if not all(isinstance(text, str) for text in texts):
                raise ValueError("a version is malformed")
        return LeagueHistory(versions, tables, saved["entered"], saved["scheduled"], notes)

    @property
    def entrants(self) -> dict[str, Version]:
        """Those of the latest run, by name."""
        return {self.versions[place].name: self.versions[place] for place in self.entered}

    def lineup(self, table: int) -> Lineup:
        return tuple(self.versions[place].name for place in self.tables[table])

    def find(self, now: Version) -> int | None:
        """The place of the version that this entrant is. The latest run's are tried first."""
        for place in [*self.entered, *reversed(range(len(self.versions)))]:
            if (was := self.versions[place]).name == now.name and not was.change_to(now):
                return place
        return None

    def followed_by(self, entrants: Iterable[Version], lineups: Iterable[Lineup]) -> LeagueHistory:
        """With one more run. Versions and tables that are new get the next numbers."""
        versions, places = list(self.versions), {}
        for version in entrants:
            if (place := self.find(version)) is None:
                place = len(versions)
                versions.append(version)
            places[version.name] = place
        numbers = {table: number for number, table in enumerate(self.tables)}
        tables = (tuple(places[name] for name in lineup) for lineup in lineups)
        scheduled = [numbers.setdefault(table, len(numbers)) for table in tables]
        return LeagueHistory(
            versions, list(numbers), list(places.values()), scheduled, self.upgraded
        )

    def news(self, last: LeagueHistory) -> dict[str, str]:
        """By name and in words, each version that the run before this one did not have."""
        before, found = last.entrants, {}
        for name, now in self.entrants.items():
            if name not in before:
                found[name] = f"{name} has joined"
            elif before[name] is not now:
                found[name] = before[name].change_to(now) or f"{name} is as it was earlier"
        return found

    def explain(self, last: LeagueHistory, unplayed: Mapping[Lineup, int]) -> Iterator[str]:
        """What has changed since the run before this one, and which tables that costs."""
        names, news = self.entrants, self.news(last)
        for name in (name for name in last.entrants if name not in names):
            yield f"{name} is out, and its games no longer count."
        for name, words in news.items():
            own = sum(name in lineup for lineup in unplayed)
            yield f"{words}: {_tables(own)} to play." if own else f"{words}: its games were kept."
        others = {" v ".join(who): n for who, n in unplayed.items() if news.keys().isdisjoint(who)}
        for is_known, reason in REASONS.items():
            if shown := [who for who, n in others.items() if (n < len(last.tables)) == is_known]:
                yield f"{_tables(len(shown))} to play, {reason}: {_first_few(shown)}."


def _tables(count: int) -> str:
    return f"{count:,} table{'s' * (count != 1)}"


def _first_few(texts: Sequence[str]) -> str:
    return ", ".join(texts[:SHOWN]) + f" and {len(texts) - SHOWN:,} more" * (len(texts) > SHOWN)
