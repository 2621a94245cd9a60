"""A tournament's result for people: its rows and sentences, in the terminal and in a page."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from cubist_env.checks import printable
from cubist_env.render.text import draw

from ... import reports
from ...play.entrants import ANCHOR
from ...play.forfeits import PUT_OUT, count_causes, first_of_each_kind
from ...play.text import scene_lines, table_text
from ...stats.ratings import ANCHOR_RATING

if TYPE_CHECKING:
    from .ladder import Ladder, Rated

CROSS_TABLE = (
    "Of the games that the row's or the column's agent won when they met, the row's share."
)
MOST_CROSSED = 20  # agents in a cross-table that is printed
NAMED = 5  # agents in one sentence


class Line(NamedTuple):
    """One entrant's, in words. One that has no rating has the reason in its place."""

    label: str
    rating: str
    rating_interval: str
    share: str
    share_interval: str
    games: str
    move_time: str
    forfeits: str


def lines(ladder: Ladder) -> list[Line]:
    found = []
    for place, agent in enumerate(ladder.agents, 1):
        rating, share = agent.rating, agent.win_rate
        points = f"{rating.value:.0f}", f"{rating.low:.0f} to {rating.high:.0f}"
        if rating.low == rating.high:
            points = points[0], "fixed"
        elif _never_won(agent):
            points = f"below {rating.high:.0f}", "never won"
        shares = f"{share.value:.1%}", f"{share.low:.1%} to {share.high:.1%}"
        conduct = _move_time(ladder, agent.name), in_words(agent.forfeits_by_cause)
        found.append(Line(f"{place}. {agent.name}", *points, *shares, f"{agent.games:,}", *conduct))
    for name in ladder.never_played:
        error = ladder.cannot_start.get(name)
        why = {None: "never played", PUT_OUT: "put out"}.get(error, "cannot start")
        conduct = _move_time(ladder, name), in_words(count_causes(ladder.forfeits, name))
        found.append(Line(name, why, "", "", "", "", *conduct))
    return found


def _never_won(agent: Rated) -> bool:
    return agent.win_rate.value == 0


def _move_time(ladder: Ladder, name: str) -> str:
    if (seconds := ladder.move_times.get(name)) is None:
        return ""
    return f"{seconds:,.2f} s" if seconds >= 1 else f"{1000 * seconds:.1f} ms"


def in_words(causes: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {cause}" for cause, count in causes.items())


def rows(ladder: Ladder) -> list[list[str]]:
    """The header, then a row for each entrant. A column that would be empty is left out."""
    header = ["agent", "rating (95% interval)", "share of wins (95% interval)", "games"]
    found = [[*header, "time a move", "forfeits"]]
    for line in lines(ladder):
        pairs = (line.rating, line.rating_interval), (line.share, line.share_interval)
        estimates = [f"{value} ({interval})" if interval else value for value, interval in pairs]
        found.append([line.label, *estimates, line.games, line.move_time, line.forfeits])
    columns = [column for column in zip(*found, strict=True) if any(column[1:])]
    return list(map(list, zip(*columns, strict=True)))


def cross_rows(ladder: Ladder) -> list[list[str]]:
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


def incidents(ladder: Ladder) -> list[str]:
    """The games that were cut off or forfeited, in sentences."""
    found = [f"Games cut off at the round limit and decided by score: {ladder.cut_off:,}"]
    if losses := sum(agent.forfeits for agent in ladder.agents):
        found.append(f"Forfeits, which count as losses: {losses:,}")
    if rest := len(ladder.forfeits) - losses:
        found.append(f"Forfeits that are in no rating or share of their bot: {rest:,}")
    return found


def unrated(ladder: Ladder) -> list[str]:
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


def text(ladder: Ladder) -> str:
    found = [printable(ladder.conditions.describe(ladder.games, ladder.players))]
    if ladder.resumed:
        found += [f"Resumed: {ladder.resumed:,} of them were already played"]
    found += ["", table_text(rows(ladder)), "", *map(printable, notes(ladder) + unrated(ladder))]
    if 0 < len(ladder.agents) <= MOST_CROSSED:
        found += ["", CROSS_TABLE, "", table_text(cross_rows(ladder))]
    found += ["", *incidents(ladder)]
    for forfeit, count in first_of_each_kind(ladder.forfeits):
        found += ["", printable(forfeit.describe(count))]
        found += scene_lines(forfeit, ladder.conditions.deck)
    return "\n".join(found)


def page(ladder: Ladder, feedback: str | None = None) -> str:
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
        incidents=incidents(ladder),
        lines=lines(ladder),
        notes=notes(ladder),
        unrated=unrated(ladder),
        across=across,
        anchor=ANCHOR_RATING,
        never_won=_never_won,
        cross_meaning=CROSS_TABLE,
        forfeits=first_of_each_kind(ladder.forfeits),
        draw=draw,
    )
