"""A tournament's result, and its forms: rows of text, JSON, CSV and a page."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cubist_env import CubistError
from cubist_env.formats.files import write_atomic
from cubist_env.render.text import draw

from .. import reports
from . import statistics
from .entrants import Conditions
from .evaluation import rate_fields
from .folders import Folder, as_folder
from .forfeits import Forfeit, first_of_each_kind, incident_fields
from .matches import Results, never_played
from .ratings import ANCHOR_RATING, EMPTY, fit_ratings
from .statistics import Estimate

FORMAT = "cubist-tournament/1"
ANCHOR = "planner"
RESULTS = "results.json"
CROSS_TABLE = (
    "Of the games that the row's or the column's agent won when they met, the row's share."
)

Rows = list[list[str]]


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
    """

    name: str
    rating: Estimate
    win_rate: Estimate
    games: int
    forfeits: int
    against: dict[str, Estimate]
    cut_off: int = 0
    rival_forfeits: int = 0

    def to_dict(self) -> dict[str, Any]:
        """This agent's entry in results.json."""
        return {
            "name": self.name,
            "rating": self.rating.value,
            "rating_interval": self.rating.interval,
            **rate_fields(self.win_rate),
            "games": self.games,
            **{name: getattr(self, name) for name in ("forfeits", "cut_off", "rival_forfeits")},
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
        never_played: The names of the bots that forfeited and played no game to its end. They
            have no rating, and are not among `agents`.
        left_out: How many of the games count for nobody, because one of those sat in them.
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

    @staticmethod
    def of(
        names: Sequence[str],
        tables: Sequence[Sequence[int]],
        results: Sequence[Results],
        conditions: Conditions,
        resumed: int = 0,
    ) -> Ladder:
        absent = never_played(tables, results)
        counted = _counted(tables, absent)
        seeds, players = results[0].cut_off.shape
        seats = [[EMPTY if agent in absent else agent for agent in tables[n]] for n in counted]
        return Ladder(
            agents=_rate(names, seats, [results[number] for number in counted]),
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
        )

    def rating_rows(self) -> Rows:
        """The header, then a row for each agent."""
        rows = [["agent", "rating (95% interval)", "share of wins (95% interval)", "games"]]
        for place, agent in enumerate(self.agents, 1):
            fixed = agent.rating.low == agent.rating.high
            rating = f"{agent.rating.value:.0f} (fixed)" if fixed else f"{agent.rating:.0f}"
            rows.append(
                [f"{place}. {agent.name}", rating, f"{agent.win_rate:.1%}", f"{agent.games:,}"]
            )
        return rows

    def cross_rows(self, intervals: bool = False) -> Rows:
        rows = [["agent", *(f"vs {place}" for place in range(1, len(self.agents) + 1))]]
        for place, agent in enumerate(self.agents, 1):
            rates = [agent.against.get(rival.name) for rival in self.agents]
            cells = [f"{rate if intervals else rate.value:.0%}" if rate else "" for rate in rates]
            cells = [
                cell.replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}") for cell in cells
            ]
            rows.append([f"{place}. {agent.name}", *cells])
        return rows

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
            **incident_fields(self),
        }

    def to_csv(self) -> str:
        """The text of results.csv: a row for each agent, with those that never played last."""
        header = ["name", "rating", "rating_low", "rating_high", "win_rate", "win_rate_low"]
        header += ["win_rate_high", "games", "forfeits", *(f"vs {a.name}" for a in self.agents)]
        header += ["cut_off", "rival_forfeits", "note"]
        rows = []
        for agent in self.agents:
            rates = [agent.against.get(rival.name) for rival in self.agents]
            rows.append(
                [agent.name, agent.rating.value, *agent.rating.interval]
                + [agent.win_rate.value, *agent.win_rate.interval, agent.games, agent.forfeits]
                + [rate and rate.value for rate in rates]
                + [agent.cut_off, agent.rival_forfeits, None]
            )
        for name in self.never_played:
            lost = sum(forfeit.agent == name for forfeit in self.forfeits)
            found = {"name": name, "forfeits": lost, "note": "never played"}
            rows.append([found.get(column) for column in header])
        return reports.csv_text(header, rows)

    def to_html(self) -> str:
        """The text of report.html: the tables and their plots, in one page."""
        names, ratings = [a.name for a in self.agents], [a.rating for a in self.agents]
        return reports.page(
            "tournament.html",
            ladder=self,
            unrated=unrated(self),
            rating_plot=names
            and reports.interval_plot(
                names, ratings, "Rating and 95% interval", reference=ANCHOR_RATING
            ),
            cross_meaning=CROSS_TABLE,
            cross_plot=names and self._cross_plot(),
            forfeits=first_of_each_kind(self.forfeits),
            draw=draw,
        )

    def _cross_plot(self) -> str:
        names = [agent.name for agent in self.agents]
        axes = reports.new_plot(3 + 0.55 * len(names), 0.8 + 0.45 * len(names))
        rates = np.full((len(names), len(names)), np.nan)
        for row, agent in enumerate(self.agents):
            for name, rate in agent.against.items():
                rates[row, names.index(name)] = rate.value
                ink = "white" if abs(rate.value - 0.5) > 0.3 else "black"
                axes.text(
                    names.index(name), row, f"{rate.value:.0%}", color=ink, ha="center", va="center"
                )
        places = np.arange(len(names))
        axes.pcolormesh(places, places, rates, cmap="RdBu", vmin=0, vmax=1)
        axes.invert_yaxis()
        axes.set_xticks(places, [f"vs {place + 1}" for place in places])
        axes.set_yticks(places, [f"{n}. {reports.label(name)}" for n, name in enumerate(names, 1)])
        return reports.plot(axes)

    def save(self, folder: Folder) -> None:
        """Write results.csv, report.html and, last of all, results.json."""
        folder = as_folder("folder", folder)
        write_atomic(folder / "results.csv", self.to_csv())
        write_atomic(folder / "report.html", self.to_html())
        write_atomic(folder / RESULTS, json.dumps(self.to_dict(), indent=2) + "\n")


def unrated(ladder: Ladder) -> list[str]:
    """Who has no rating and why, in sentences."""
    lines = [f"{name} never played, so it has no rating." for name in ladder.never_played]
    if ladder.left_out:
        lines.append(f"Games left out of every rating and share for that: {ladder.left_out:,}")
    return lines


def _counted(tables: Sequence[Sequence[int]], absent: Sequence[int]) -> list[int]:
    """The tables that the others would have filled alone or, if too few are left, met at."""
    present = [set(table) - set(absent) for table in tables]
    whole = [number for number, table in enumerate(tables) if present[number] == set(table)]
    return whole or [number for number, agents in enumerate(present) if len(agents) > 1]


def _rate(
    names: Sequence[str], tables: Sequence[Sequence[int]], results: Sequence[Results]
) -> tuple[Rated, ...]:
    """Those who sit at these tables, the best first."""
    if not tables:
        return ()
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
    ratings = fit_ratings(seated.tolist(), wins, lowered.index(ANCHOR))
    # beat[a, b]: on each seed, the games that a won at tables where b sat too.
    beat = np.zeros((len(names), len(names), seeds))
    incidents = np.zeros((len(names), 3), int)
    for table, won, part in zip(seated, wins, results, strict=True):
        taken, lost = np.flatnonzero(table != EMPTY), part.forfeited
        for seat in taken:
            beat[table[seat], np.unique(table[taken])] += won[:, seat]
            rivals = np.delete(lost, seat, axis=2).any(axis=2)
            incidents[table[seat]] += lost[..., seat].sum(), part.cut_off.sum(), rivals.sum()
    order = sorted(range(len(names)), key=lambda agent: -ratings[agent].value)
    rated = []
    for a in order:
        played = players * int((seated == a).sum())
        against = {
            names[b]: statistics.share(beat[a, b], beat[a, b] + beat[b, a])
            for b in order
            if b != a and (beat[a, b].any() or beat[b, a].any())
        }
        win_rate = statistics.share(beat[a, a], played)
        forfeits, *others = incidents[a].tolist()
        rated.append(
            Rated(names[a], ratings[a], win_rate, played * seeds, forfeits, against, *others)
        )
    return tuple(rated)
