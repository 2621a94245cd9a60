"""A tournament's result, and its forms: rows of text, JSON, CSV and a page."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from cubist_env import CubistError
from cubist_env.formats.files import write_atomic

from ... import reports
from ...play.conditions import Conditions
from ...play.entrants import ANCHOR
from ...play.forfeits import Forfeit, count_causes, incident_fields
from ...play.matches import Scoresheet, never_played
from ...play.options import Folder, as_folder
from ...stats import intervals
from ...stats.intervals import Estimate, Floats
from ...stats.ratings import EMPTY, fit
from ..evaluation import rate_fields
from . import standings

FORMAT = "cubist-tournament/1"
RESULTS = "results.json"
FEEDBACK = "feedback/feedback.html"
# By which each file of results is known for a tournament's, in any release.
MARKS = {
    "results.csv": b"name,rating,rating_low,",
    "report.html": b"<title>Cubist tournament</title>",
    RESULTS: b'"cubist-tournament/',
}


@dataclass(frozen=True)
class Rated:
    """One agent's results in a tournament.

    Attributes:
        name: The agent's name.
        rating: On Elo's scale, with an interval for its distance from `planner`.
        win_rate: Its share of the wins.
        games: How many it sat in, counting each of its seats.
        forfeits: How many of them it lost by its own fault.
        against: By rival, its share of the games that either of the two won when they met.
            A rival is left out if neither won any.
        cut_off: How many of its games reached the round limit, and were decided by score.
        rival_forfeits: In how many of its games another seat forfeited.
        forfeits_by_cause: Its `forfeits`, by each cause that there was.
    """

    name: str
    rating: Estimate
    win_rate: Estimate
    games: int
    forfeits: int
    against: dict[str, Estimate]
    cut_off: int = 0
    rival_forfeits: int = 0
    forfeits_by_cause: dict[str, int] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """This agent's entry in results.json."""
        return {
            "name": self.name,
            "rating": self.rating.value,
            "rating_interval": self.rating.interval,
            **rate_fields(self.win_rate),
            "games": self.games,
            **{name: getattr(self, name) for name in ("forfeits", "cut_off", "rival_forfeits")},
            "forfeits_by_cause": self.forfeits_by_cause,
            "against": {name: rate_fields(rate) for name, rate in self.against.items()},
        }


@dataclass(frozen=True)
class Ladder:
    """The result of `tournament`.

    Attributes:
        agents: The results of each agent that could be rated, the best first.
        players: The number of seats at each table.
        tables: The names of those who sat at each table.
        games: How many were played in all.
        cut_off: How many of them reached the round limit, and were decided by score.
        forfeits: Each game that a bot lost by its own fault.
        conditions: The seed, deck, rules and limits of the games.
        resumed: How many of the games were found in `out`, and not played again.
        never_played: The names of the bots that cannot start, or that forfeited and played no game
            to its end. They have no rating, and are not among `agents`.
        left_out: How many of the games count for nobody, because one of those sat in them.
        cannot_start: By name, the error of each entrant that cannot start, or that was put out,
            and so has no table.
        contenders: The names of those who may yet be better than the first of `agents`: the
            interval of its lead over each takes in 0. With none, first place is settled.
        move_times: By name, the mean seconds that each bot took over a move. Built-in agents and
            weights have no clock. Times vary from run to run, so `==` ignores them.
        gauntlet: None, or the name of the one entrant whose tables were played.
        folder: Where `tournament` saved these results, or None.
    """

    agents: tuple[Rated, ...]
    players: int
    tables: tuple[tuple[str, ...], ...]
    games: int
    cut_off: int
    forfeits: tuple[Forfeit, ...]
    conditions: Conditions
    resumed: int = field(default=0, compare=False)
    never_played: tuple[str, ...] = ()
    left_out: int = 0
    cannot_start: dict[str, str] = field(default_factory=dict)
    contenders: tuple[str, ...] = ()
    move_times: dict[str, float] = field(default_factory=dict, compare=False)
    gauntlet: str | None = None
    folder: Path | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return standings.text(self)

    @staticmethod
    def of(
        names: Sequence[str],
        tables: Sequence[Sequence[int]],
        results: Sequence[Scoresheet],
        conditions: Conditions,
        resumed: int = 0,
    ) -> Ladder:
        absent = never_played(tables, results)
        counted = _counted(tables, absent)
        seeds, players = results[0].cut_off.shape
        seats = [[EMPTY if agent in absent else agent for agent in tables[n]] for n in counted]
        agents, contenders = _rate(names, seats, [results[number] for number in counted])
        seconds, moves = (
            np.bincount(np.ravel(tables), np.ravel([getattr(part, name) for part in results]))
            for name in ("seconds", "moves")
        )
        return Ladder(
            agents=agents,
            players=players,
            tables=tuple(tuple(names[agent] for agent in table) for table in tables),
            games=len(tables) * seeds * players,
            cut_off=sum(int(part.cut_off.sum()) for part in results),
            forfeits=tuple(
                replace(forfeit, table=number)
                for number, part in enumerate(results)
                for forfeit in part.forfeits
            ),
            conditions=conditions,
            resumed=resumed,
            never_played=tuple(names[agent] for agent in absent),
            left_out=(len(tables) - len(counted)) * seeds * players,
            contenders=contenders,
            move_times={names[a]: float(seconds[a] / moves[a]) for a in np.flatnonzero(moves)},
        )

    def to_dict(self) -> dict[str, Any]:
        """What results.json holds, in the format `cubist-tournament/1`."""
        return {
            "format": FORMAT,
            "agents": [agent.to_dict() for agent in self.agents],
            "players": self.players,
            "tables": [list(table) for table in self.tables],
            "games": self.games,
            "left_out": self.left_out,
            "conditions": self.conditions.to_dict(),
            "gauntlet": self.gauntlet,
            "contenders": list(self.contenders),
            "cannot_start": self.cannot_start,
            "move_times": self.move_times,
            **incident_fields(self),
        }

    def to_csv(self) -> str:
        """The text of results.csv: a row for each agent, with those that never played last."""
        header = ["name", "rating", "rating_low", "rating_high", "win_rate", "win_rate_low"]
        header += ["win_rate_high", "games", "forfeits", *(f"vs {a.name}" for a in self.agents)]
        header += ["cut_off", "rival_forfeits", "note", "forfeits_by_cause", "move_time"]
        rows = []
        for agent in self.agents:
            rates = [agent.against.get(rival.name) for rival in self.agents]
            rows.append(
                [agent.name, agent.rating.value, *agent.rating.interval]
                + [agent.win_rate.value, *agent.win_rate.interval, agent.games, agent.forfeits]
                + [rate and rate.value for rate in rates]
                + [agent.cut_off, agent.rival_forfeits, None]
                + [standings.in_words(agent.forfeits_by_cause), self.move_times.get(agent.name)]
            )
        for name in self.never_played:
            lost, error = count_causes(self.forfeits, name), self.cannot_start.get(name)
            found = {
                "name": name,
                "forfeits": sum(lost.values()),
                "note": "never played" if error is None else standings.absence("", error).strip(),
                "forfeits_by_cause": standings.in_words(lost),
                "move_time": self.move_times.get(name),
            }
            rows.append([found.get(column) for column in header])
        return reports.csv_text(header, rows)

    def to_html(self) -> str:
        """The text of report.html: the standings and the cross-table, in one page."""
        return standings.page(self)

    def save(self, folder: Folder) -> None:
        """Write results.csv, report.html and, last of all, results.json.

        A file of one of those names is replaced only if it is a tournament's.
        """
        check_results(folder := as_folder("folder", folder))
        page = standings.page(self, FEEDBACK if (folder / FEEDBACK).is_file() else None)
        texts = self.to_csv(), page, json.dumps(self.to_dict(), indent=2) + "\n"
        for name, text in zip(MARKS, texts, strict=True):
            write_atomic(folder / name, text.encode(errors="backslashreplace"))


def check_results(folder: Path) -> None:
    for name, mark in MARKS.items():
        if (path := folder / name).exists():
            with open(path, "rb") as file:
                if (head := file.read(1000)) and mark not in head:
                    raise CubistError(
                        f"{path}: it is not a tournament's, and so is not replaced; "
                        "move it, or choose another folder"
                    )


def _counted(tables: Sequence[Sequence[int]], absent: Sequence[int]) -> list[int]:
    """The tables that the others would have filled alone or, if too few are left, met at."""
    present = [set(table) - set(absent) for table in tables]
    whole = [number for number, table in enumerate(tables) if present[number] == set(table)]
    return whole or [number for number, agents in enumerate(present) if len(agents) > 1]


def _rate(
    names: Sequence[str], tables: Sequence[Sequence[int]], results: Sequence[Scoresheet]
) -> tuple[tuple[Rated, ...], tuple[str, ...]]:
    """Those who sit at these tables, the best first; and those that it is not clear of."""
    if not tables:
        return (), ()
    present = np.unique(tables)
    present = present[present != EMPTY]
    seated = np.where(np.equal(tables, EMPTY), EMPTY, present.searchsorted(tables))
    names = [names[agent] for agent in present]
    if ANCHOR not in (lowered := [name.lower() for name in names]):
        raise CubistError(
            f"ratings are measured from {ANCHOR}, but the bot of that name never played"
        )
    wins = [part.shares.sum(axis=1) for part in results]
    seeds, players = wins[0].shape
    ratings = (fitted := fit(seated.tolist(), wins, lowered.index(ANCHOR))).estimates()
    # beat[a, b]: on each seed, the games that a won at tables where b sat too.
    beat: dict[tuple[int, int], Floats] = defaultdict(lambda: np.zeros(seeds))
    incidents = np.zeros((len(names), 2), int)
    for table, won, part in zip(seated.tolist(), wins, results, strict=True):
        lost = part.forfeited
        for seat, agent in ((seat, agent) for seat, agent in enumerate(table) if agent != EMPTY):
            for other in set(table) - {EMPTY}:
                beat[agent, other] += won[:, seat]
            rivals = np.delete(lost, seat, axis=2).any(axis=2).sum() if part.forfeits else 0
            incidents[agent] += part.cut_off.sum(), rivals
    forfeits = [forfeit for part in results for forfeit in part.forfeits]
    order = sorted(range(len(names)), key=lambda agent: -ratings[agent].value)
    rated = []
    for a in order:
        played = players * int((seated == a).sum())
        against = {
            names[b]: intervals.share(beat[a, b], beat[a, b] + beat[b, a])
            for b in order
            if b != a and (a, b) in beat and (beat[a, b].any() or beat[b, a].any())
        }
        win_rate, causes = intervals.share(beat[a, a], played), count_causes(forfeits, names[a])
        counts = played * seeds, sum(causes.values())
        cut_off, rivals = incidents[a].tolist()
        rated.append(
            Rated(names[a], ratings[a], win_rate, *counts, against, cut_off, rivals, causes)
        )
    return tuple(rated), tuple(names[a] for a in order[1:] if fitted.lead(order[0], a).low <= 0)
