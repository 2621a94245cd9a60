"""All against all: every table that the agents can fill, and the ratings. Read this first."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from cubist_env import CubistError
from cubist_env.checks import printable
from cubist_env.declared import part, settle
from cubist_env.seeds import hash_seed

from ...play.conditions import ANCHOR, Agents, Conditions, agent_list
from ...play.folders import check_absent, check_records, claimed, next_folder
from ...play.matches import Scoresheet, never_played
from ...play.options import ConditionOptions
from ...play.referee import PUT_OUT, Forfeit, count_causes
from ...play.workers import cores
from ...stats import EMPTY, Floats, fit, share
from . import old_formats
from .journal import Journal
from .ladder import RESULTS, Ladder, Rated
from .options import TournamentOptions
from .roster import Roster
from .schedule import Schedule, meetings
from .versions import LeagueHistory, Lineup, changes, try_all

RESTLESS = "each time that it played. Begin the name of any file that it writes with a dot"


def tournament(agents: Agents = (), **given: Unpack[TournamentOptions]) -> Ladder:
    """Play all against all, and rate the agents.

    `agents` is a list or a dict, as `evaluate` takes, in which each has its own name. `planner`
    joins if it is not among them, and its rating is fixed at 1000. A bot that cannot start is
    listed in the result, and the rest play.
    """
    options, agents = settle(TournamentOptions, given), agent_list(agents)
    out, records, players = options["out"], options["records"], options["players"]
    conditions, is_seeded = Conditions.of(options, players), given.get("seed") is not None
    _check_apart(options["entries"], out, records)
    barred: dict[str, str] = {}  # why each of these bots sits at no table from here on
    timeouts: dict[str, list[Forfeit]] = {}
    has_changed: set[str] = set()  # while it played
    with claimed(out, records):
        if out is None:
            check_records(records)
        while True:  # again if a bot changes during its games, or one that is put out had them all
            roster = Roster(agents, options["entries"], options["gauntlet"], options["announce"])
            with closing(roster):
                roster.put_out(barred)
                meetings(roster.names, players, roster.gauntlet)  # too many are refused at once
                journal = out and Journal(options, conditions, is_seeded, roster.gauntlet)
                conditions = journal.conditions if journal else conditions
                schedule = _draw_up(roster, journal, conditions, options)
                playing = set[str]().union(*schedule.unplayed)
                try:
                    schedule.play()
                finally:
                    changed = changes(roster, playing, journal.history) if journal else {}
                    for name in changed:
                        journal.distrust(name)
            timeouts |= {n: lost for n, lost in schedule.put_out.items() if n not in changed}
            barred |= {name: f"{changed[name]} {RESTLESS}" for name in changed.keys() & has_changed}
            barred |= dict.fromkeys(timeouts, PUT_OUT)
            has_changed.update(changed)
            if schedule.tables and not changed:
                break
        roster.put_out(barred)
        ladder = _rate(roster, schedule, timeouts)
        if journal:
            ladder = replace(ladder, folder=journal.results)
            journal.sort_records()
            ladder.save(journal.results)
        return ladder


def _draw_up(
    roster: Roster, journal: Journal | None, conditions: Conditions, options: Mapping[str, Any]
) -> Schedule:
    """Try the bots out, find which games are still to play, and say why."""
    last, players = journal.history if journal else None, options["players"]
    threads = min(options["workers"] or cores(), cores())
    versions, stderr = try_all(roster, last, conditions, players, threads)
    if journal:
        old_formats.adopt(journal.history, versions, conditions, options["entries"], journal.blocks)
    met = meetings(roster.names, players, roster.gauntlet)
    history = (last or LeagueHistory()).followed_by(versions.values(), met)
    tables = dict(zip(met, history.scheduled, strict=True))
    schedule = Schedule(versions, tables, conditions, options, journal)
    if journal and last:
        if last.entered:
            count = f"Tables to play: {len(schedule.unplayed):,} of {len(schedule.tables):,}"
            for sentence in (*history.explain(last, schedule.unplayed), count):
                options["announce"](printable(sentence))
        new = [*history.news(last), *roster.cannot_start]
        journal.begin(history, schedule.games, {name: stderr.get(name, "") for name in new})
    return schedule


def _check_apart(entries: Path | None, *written: Path | None) -> None:
    for folder in written:
        if entries and folder and folder.resolve().is_relative_to(entries.resolve()):
            inside = folder.resolve().relative_to(entries.resolve()).parts
            if not inside or not inside[0].startswith((".", "_")):
                raise CubistError(
                    f"{folder}: it would be taken for an entry; choose a folder outside {entries}"
                )


def _rate(roster: Roster, schedule: Schedule, timeouts: Mapping[str, list[Forfeit]]) -> Ladder:
    """`timeouts` has the games for which any bot was put out."""
    sheets = schedule.sheets()
    absent = never_played(list(sheets), list(sheets.values()))
    # The tables that the others would have filled alone or, if too few are left, met at.
    counted = {who: each for who, each in sheets.items() if set(who).isdisjoint(absent)}
    counted = counted or {who: each for who, each in sheets.items() if len({*who} - {*absent}) > 1}
    present = set().union(*counted).difference(absent)
    agents, contenders = _rank([name for name in roster.names if name in present], counted)
    times: dict[str, Floats] = defaultdict(lambda: np.zeros(3))  # seconds, moves and tokens
    for lineup, sheet in sheets.items():
        for seat in np.flatnonzero(sheet.moves):
            times[lineup[seat]] += sheet.seconds[seat], sheet.moves[seat], sheet.tokens[seat]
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
        move_times={name: float(seconds / moves) for name, (seconds, moves, _) in times.items()},
        tokens={name: round(tokens) for name, (*_, tokens) in times.items() if tokens},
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


def default_folder(agents: list[str], given: Mapping[str, Any]) -> Path:
    """A command's `out`, named for what was typed so that the same command finds it again.

    Without entries a finished run is not taken up again: the same command means new games.
    """
    options = settle(TournamentOptions, given)
    typed = old_formats.noted(Conditions(**part(ConditionOptions, options)))
    typed |= {"seed": given.get("seed"), "deck": given.get("deck", "standard")}
    typed["deck"] = typed["deck"].removeprefix("builtin:")
    if "positions" in given:
        typed["positions"] = Path(given["positions"]).as_posix()
    if (entries := options["entries"]) is None and "gauntlet" in given:
        typed["gauntlet"] = given["gauntlet"]
    # Only what differs from the defaults, so that a new option does not rename every folder.
    defaults = old_formats.default_settings() | {"seed": None}
    chosen = {name: value for name, value in typed.items() if value != defaults.get(name)}

    def folder(settings: object) -> Path:
        who = [entries.as_posix()] if entries else [agents or None, options["games"]]
        mark = f"{hash_seed(*who, options['players'], settings) % 16**6:06x}"
        if entries:
            return Path("runs", f"league-{mark}")
        return next_folder(f"tournament-{mark}", lambda each: check_absent(each, RESULTS))

    older = old_formats.folder_settings(typed, set(chosen))
    folders = list(map(folder, [sorted(chosen.items()), *older]))
    return next(filter(Path.exists, folders), folders[0])
