"""A tournament's result, and its forms: text, JSON, CSV and a page."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from cubist_env import CubistError
from cubist_env.checks import printable
from cubist_env.formats.files import write_atomic
from cubist_env.render.text import draw

from ... import reports
from ...play.conditions import ANCHOR, Conditions
from ...play.options import Folder, as_folder
from ...play.referee import (
    PUT_OUT,
    Forfeit,
    count_causes,
    first_of_each_kind,
    forfeit_lines,
    token_lines,
)
from ...results import Result, if_set, json_text, table_text, unwritten, with_interval
from ...stats import ANCHOR_RATING, Estimate

RESULTS = "results.json"
FEEDBACK = "feedback/feedback.html"
# By which each file of results is known for a tournament's, in any release.
MARKS = {
    "results.csv": b"name,rating,rating_low,",
    "report.html": b"<title>Cubist tournament</title>",
    RESULTS: b'"cubist-tournament/',
}
CROSS_TABLE = (
    "Of the games that the row's or the column's agent won when they met, the row's share."
)
MOST_CROSSED = 20  # agents in a cross-table that is printed
NAMED = 5  # agents in one sentence


def _by_rival(name: str, rates: Mapping[str, Estimate]) -> Mapping[str, Any]:
    return {name: {rival: with_interval("win_rate", rate) for rival, rate in rates.items()}}


@dataclass(frozen=True)
class Rated(Result):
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

    WRITERS: ClassVar = {"rating": with_interval, "win_rate": with_interval, "against": _by_rival}

    name: str
    rating: Estimate
    win_rate: Estimate
    games: int
    forfeits: int
    against: dict[str, Estimate]
    cut_off: int = 0
    rival_forfeits: int = 0
    forfeits_by_cause: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Ladder(Result):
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
        tokens: By name, how many each language model used.
    """

    FORMAT = "cubist-tournament/1"
    WRITERS: ClassVar = {"resumed": unwritten, "folder": unwritten, "tokens": if_set}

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
    tokens: dict[str, int] = field(default_factory=dict)

    def __str__(self) -> str:
        found = [printable(self.conditions.describe(self.games, self.players))]
        if self.resumed:
            found += [f"Resumed: {self.resumed:,} of them were already played"]
        found += ["", table_text(rows(self)), "", *map(printable, notes(self) + _unrated(self))]
        if 0 < len(self.agents) <= MOST_CROSSED:
            found += ["", CROSS_TABLE, "", table_text(_cross_rows(self))]
        found += ["", *_incidents(self), *token_lines(self.tokens.items())]
        found += forfeit_lines(self.forfeits, lambda _: self.conditions.deck)
        return "\n".join(found)

    def to_csv(self) -> str:
        """The text of results.csv: a row for each agent, with those that never played last."""
        header = ["name", "rating", "rating_low", "rating_high", "win_rate", "win_rate_low"]
        header += ["win_rate_high", "games", "forfeits", *(f"vs {a.name}" for a in self.agents)]
        header += ["cut_off", "rival_forfeits", "note", "forfeits_by_cause", "move_time"]
        found: dict[str, dict[str, Any]] = {}
        for agent in self.agents:
            row = vars(agent) | {f"vs {name}": rate.value for name, rate in agent.against.items()}
            for key, each in ("rating", agent.rating), ("win_rate", agent.win_rate):
                row |= {key: each.value, f"{key}_low": each.low, f"{key}_high": each.high}
            found[agent.name] = row
        for name in self.never_played:
            error, lost = self.cannot_start.get(name), count_causes(self.forfeits, name)
            note = "never played" if error is None else absence("", error).strip()
            found[name] = {"note": note, "forfeits": sum(lost.values()), "forfeits_by_cause": lost}
        for name, row in found.items():
            causes = _in_words(row["forfeits_by_cause"])
            row.update(name=name, forfeits_by_cause=causes, move_time=self.move_times.get(name))
        return reports.csv_text(header, [list(map(row.get, header)) for row in found.values()])

    def to_html(self) -> str:
        """The text of report.html: the standings and the cross-table, in one page."""
        return _page(self)

    def save(self, folder: Folder) -> None:
        """Write results.csv, report.html and, last of all, results.json.

        A file of one of those names is replaced only if it is a tournament's.
        """
        check_results(folder := as_folder("folder", folder))
        page = _page(self, FEEDBACK if (folder / FEEDBACK).is_file() else None)
        texts = self.to_csv(), page, json_text(self)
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


class _Line(NamedTuple):
    """One entrant's, in words. One that has no rating has the reason in its place."""

    label: str
    rating: str
    rating_interval: str
    share: str
    share_interval: str
    games: str
    move_time: str
    forfeits: str


def _lines(ladder: Ladder) -> list[_Line]:
    found = []
    for place, agent in enumerate(ladder.agents, 1):
        rating, share = agent.rating, agent.win_rate
        points = f"{rating.value:.0f}", f"{rating.low:.0f} to {rating.high:.0f}"
        if rating.low == rating.high:
            points = points[0], "fixed"
        elif _never_won(agent):
            points = f"below {rating.high:.0f}", "never won"
        shares = f"{share.value:.1%}", f"{share.low:.1%} to {share.high:.1%}"
        conduct = _move_time(ladder, agent.name), _in_words(agent.forfeits_by_cause)
        label = f"{place}. {agent.name}"
        found.append(_Line(label, *points, *shares, f"{agent.games:,}", *conduct))
    for name in ladder.never_played:
        error = ladder.cannot_start.get(name)
        why = {None: "never played", PUT_OUT: "put out"}.get(error, "cannot start")
        conduct = _move_time(ladder, name), _in_words(count_causes(ladder.forfeits, name))
        found.append(_Line(name, why, "", "", "", "", *conduct))
    return found


def _never_won(agent: Rated) -> bool:
    return agent.win_rate.value == 0


def _move_time(ladder: Ladder, name: str) -> str:
    if (seconds := ladder.move_times.get(name)) is None:
        return ""
    return f"{seconds:,.2f} s" if seconds >= 1 else f"{1000 * seconds:.1f} ms"


def _in_words(causes: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {cause}" for cause, count in causes.items())


def rows(ladder: Ladder) -> list[list[str]]:
    """The header, then a row for each entrant. A column that would be empty is left out."""
    header = ["agent", "rating (95% interval)", "share of wins (95% interval)", "games"]
    found = [[*header, "time a move", "forfeits"]]
    for line in _lines(ladder):
        pairs = (line.rating, line.rating_interval), (line.share, line.share_interval)
        estimates = [f"{value} ({interval})" if interval else value for value, interval in pairs]
        found.append([line.label, *estimates, line.games, line.move_time, line.forfeits])
    columns = [column for column in zip(*found, strict=True) if any(column[1:])]
    return list(map(list, zip(*columns, strict=True)))


def _cross_rows(ladder: Ladder) -> list[list[str]]:
    found = [["agent", *(f"vs {place}" for place in range(1, len(ladder.agents) + 1))]]
    for place, agent in enumerate(ladder.agents, 1):
        rates = [agent.against.get(rival.name) for rival in ladder.agents]
        found.append([f"{place}. {agent.name}", *(f"{r.value:.0%}" if r else "" for r in rates)])
    return found


def notes(ladder: Ladder) -> list[str]:
    """How to read the ratings, in sentences."""
    if len(ladder.agents) < 2:
        return []
    first = ladder.agents[0].name
    found = [
        f"First place is not settled: {first}'s lead over {_listed(ladder.contenders)} could be "
        "luck. More games may tell."
        if ladder.contenders
        else f"First place is settled: {first} is ahead of every other, with 95% confidence.",
        f"Ratings hang on {ANCHOR}, which is fixed at {ANCHOR_RATING:.0f}: each interval is for "
        f"the distance from {ANCHOR}, and not from a neighbour in the list.",
    ]
    if winless := [agent.name for agent in ladder.agents if _never_won(agent)]:
        found.append(
            f"{_listed(winless)} never won. For such an agent the games show only that its rating "
            "is below some figure, and not how far."
        )
    if ladder.gauntlet is not None:
        found.append(
            f"Only {ladder.gauntlet}'s tables were played, so every rating rests on games with it."
        )
    return found


def _listed(names: Sequence[str]) -> str:
    if len(names) > NAMED:
        names = [*names[: NAMED - 1], f"{len(names) - NAMED + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def absence(name: str, error: str) -> str:
    return f"{name} {'has no tables' if error == PUT_OUT else 'cannot start'}: {error}"


def _incidents(ladder: Ladder) -> list[str]:
    """The games that were cut off or forfeited, in sentences."""
    found = [f"Games cut off at the round limit and decided by score: {ladder.cut_off:,}"]
    if losses := sum(agent.forfeits for agent in ladder.agents):
        found.append(f"Forfeits, which count as losses: {losses:,}")
    if rest := len(ladder.forfeits) - losses:
        found.append(f"Forfeits that are in no rating or share of their bot: {rest:,}")
    return found


def _unrated(ladder: Ladder) -> list[str]:
    """Who has no rating and why, in sentences."""
    found = [
        absence(name, ladder.cannot_start[name])
        if name in ladder.cannot_start
        else f"{name} never played a game to its end, so it has no rating."
        for name in ladder.never_played
    ]
    if ladder.left_out:
        found.append(
            "Games left out of every rating and share, because one that never played sat in them: "
            f"{ladder.left_out:,}"
        )
    return found


def _page(ladder: Ladder, feedback: str | None = None) -> str:
    """It is for the entrants to read, so it leaves out the seed, from which deals follow."""
    # The bar of one that never won has no lower end, and so runs to the edge.
    ends = [ANCHOR_RATING, *(agent.rating.high for agent in ladder.agents)]
    ends += (agent.rating.low for agent in ladder.agents if not _never_won(agent))
    least, most = min(ends) - 50, max(ends) + 10

    def across(rating: float) -> float:
        return round(100 * max(rating - least, 0) / (most - least), 1)

    conditions = ladder.conditions.describe(ladder.games, ladder.players)
    return reports.page(
        "tournament.html",
        ladder=ladder,
        heading=re.sub(r", seed \d+", "", conditions, count=1),
        feedback=feedback,
        incidents=_incidents(ladder),
        lines=_lines(ladder),
        notes=notes(ladder),
        unrated=_unrated(ladder),
        across=across,
        anchor=ANCHOR_RATING,
        never_won=_never_won,
        cross_meaning=CROSS_TABLE,
        forfeits=first_of_each_kind(ladder.forfeits),
        draw=draw,
    )
