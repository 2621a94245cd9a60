"""From the games of a tournament to its ratings, shares of wins and cross-table."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cubist_env import CubistError

from ...play.conditions import ANCHOR
from ...play.matches import Scoresheet, never_played
from ...play.referee import Forfeit, count_causes
from ...stats import EMPTY, Floats, fit, share
from .history import Lineup
from .ladder import Ladder, Rated
from .roster import Roster
from .schedule import Schedule


def rate(roster: Roster, schedule: Schedule, timeouts: Mapping[str, list[Forfeit]]) -> Ladder:
    """`timeouts` has the games for which any bot was put out."""
    sheets = schedule.sheets()
    absent = never_played(list(sheets), list(sheets.values()))
    # The tables that the others would have filled alone or, if too few are left, met at.
    counted = {who: each for who, each in sheets.items() if set(who).isdisjoint(absent)}
    counted = counted or {who: each for who, each in sheets.items() if len({*who} - {*absent}) > 1}
    present = set().union(*counted).difference(absent)
    agents, contenders = _rank([name for name in roster.names if name in present], counted)
    times: dict[str, Floats] = defaultdict(lambda: np.zeros(2))  # seconds, and moves
    for lineup, sheet in sheets.items():
        for seat in np.flatnonzero(sheet.moves):
            times[lineup[seat]] += sheet.seconds[seat], sheet.moves[seat]
    lost = (replace(f, table=n) for n, sheet in enumerate(sheets.values()) for f in sheet.forfeits)
    return Ladder(
        agents=agents,
        players=len(next(iter(sheets))),
        tables=tuple(sheets),
        games=len(sheets) * schedule.games,
        cut_off=sum(int(sheet.cut_off.sum()) for sheet in sheets.values()),
        forfeits=(*lost, *(forfeit for each in timeouts.values() for forfeit in each)),
        conditions=schedule.conditions,
        resumed=schedule.kept,
        never_played=(*absent, *sorted(roster.cannot_start)),
        left_out=(len(sheets) - len(counted)) * schedule.games,
        cannot_start=dict(sorted(roster.cannot_start.items())),
        contenders=contenders,
        move_times={name: float(seconds / moves) for name, (seconds, moves) in times.items()},
        gauntlet=roster.gauntlet,
    )


def _rank(
    names: Sequence[str], sheets: Mapping[Lineup, Scoresheet]
) -> tuple[tuple[Rated, ...], tuple[str, ...]]:
    """These agents, the best first; and those that it is not clear of. Other seats are empty."""
    if not sheets:
        return (), ()
    if ANCHOR not in (lowered := [name.lower() for name in names]):
        raise CubistError(
            f"ratings are measured from {ANCHOR}, but the bot of that name never played"
        )
    places = {name: place for place, name in enumerate(names)}
    wins = [sheet.shares.sum(axis=1) for sheet in sheets.values()]
    seeds, players = wins[0].shape
    seated = [[places.get(name, EMPTY) for name in lineup] for lineup in sheets]
    ratings = (fitted := fit(seated, wins, lowered.index(ANCHOR))).estimates()
    # beat[a, b]: on each seed, the games that a won at tables where b sat too.
    beat: dict[tuple[str, str], Floats] = defaultdict(lambda: np.zeros(seeds))
    seats, cut_off, rivals_lost = Counter[str](), Counter[str](), Counter[str]()
    for (lineup, sheet), won in zip(sheets.items(), wins, strict=True):
        for seat, name in enumerate(lineup):
            for other in set(lineup):
                beat[name, other] += won[:, seat]
            seats[name] += 1
            cut_off[name] += int(sheet.cut_off.sum())
            if sheet.forfeits:
                rivals_lost[name] += int(np.delete(sheet.forfeited, seat, axis=2).any(axis=2).sum())
    forfeits = [forfeit for sheet in sheets.values() for forfeit in sheet.forfeits]
    first, *rest = order = sorted(names, key=lambda name: -ratings[places[name]].value)

    def rated(a: str) -> Rated:
        rivals = (b for b in order if b != a and (a, b) in beat and (beat[a, b] + beat[b, a]).any())
        causes = count_causes(forfeits, a)
        return Rated(
            name=a,
            rating=ratings[places[a]],
            win_rate=share(beat[a, a], players * seats[a]),
            games=players * seats[a] * seeds,
            forfeits=sum(causes.values()),
            against={b: share(beat[a, b], beat[a, b] + beat[b, a]) for b in rivals},
            cut_off=cut_off[a],
            rival_forfeits=rivals_lost[a],
            forfeits_by_cause=causes,
        )

    contenders = (name for name in rest if fitted.lead(places[first], places[name]).low <= 0)
    return tuple(map(rated, order)), tuple(contenders)
