"""All against all: every table that the agents can fill, and the ratings. Read this first."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from cubist_env import CubistError
from cubist_env.checks import printable
from cubist_env.declared import part, settle
from cubist_env.seeds import hash_seed

from ...play.conditions import Agents, Conditions, agent_list
from ...play.folders import check_absent, check_records, claimed, next_folder
from ...play.options import ConditionOptions
from ...play.referee import PUT_OUT, Forfeit
from ...play.workers import cores
from . import tryouts, upgrades
from .history import LeagueHistory
from .journal import Journal
from .ladder import RESULTS, Ladder
from .options import TournamentOptions
from .rating import rate
from .roster import Roster
from .schedule import Schedule, meetings

RESTLESS = "each time that it played. Begin the name of any file that it writes with a dot"


def tournament(agents: Agents = (), **given: Unpack[TournamentOptions]) -> Ladder:
    """Play all against all, and rate the agents.

    `planner` joins if it is not among them, and its rating is fixed at 1000. A bot that cannot
    start is listed in the result, and the rest play.

    Args:
        agents: A list of agents or a dict of them, as `evaluate` takes, each with its own name.

    Returns:
        The ratings and the cross-table.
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
                playing = schedule.needed
                try:
                    schedule.play(options["workers"], options["executor"], options["progress"])
                finally:
                    changes = tryouts.changes(roster, playing, journal.history) if journal else {}
                    for name in changes:
                        journal.distrust(name)
            timeouts |= {n: lost for n, lost in schedule.put_out.items() if n not in changes}
            barred |= {name: f"{changes[name]} {RESTLESS}" for name in changes.keys() & has_changed}
            barred |= dict.fromkeys(timeouts, PUT_OUT)
            has_changed.update(changes)
            if schedule.tables and not changes:
                break
        roster.put_out(barred)
        ladder = rate(roster, schedule, timeouts)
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
    versions, stderr = tryouts.try_all(roster, last, conditions, players, threads)
    if journal:
        upgrades.adopt(journal.history, versions, conditions, options["entries"], journal.first)
    met = meetings(roster.names, players, roster.gauntlet)
    history = (last or LeagueHistory()).followed_by(versions.values(), met)
    tables = dict(zip(met, history.scheduled, strict=True))
    schedule = Schedule(versions, tables, conditions, options["games"], journal, options["records"])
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


def default_folder(agents: list[str], given: Mapping[str, Any]) -> Path:
    """A command's `out`, named for what was typed so that the same command finds it again.

    Without entries a finished run is not taken up again: the same command means new games.
    """
    options = settle(TournamentOptions, given)
    typed = Conditions(**part(ConditionOptions, options)).to_dict()
    typed |= {"seed": given.get("seed"), "deck": given.get("deck", "standard")}
    typed["deck"] = typed["deck"].removeprefix("builtin:")
    if "positions" in given:
        typed["positions"] = Path(given["positions"]).as_posix()
    if (entries := options["entries"]) is None and "gauntlet" in given:
        typed["gauntlet"] = given["gauntlet"]

    def folder(settings: object) -> Path:
        who = [entries.as_posix()] if entries else [agents or None, options["games"]]
        mark = f"{hash_seed(*who, options['players'], settings) % 16**6:06x}"
        if entries:
            return Path("runs", f"league-{mark}")
        return next_folder(f"tournament-{mark}", lambda each: check_absent(each, RESULTS))

    folders = list(map(folder, [sorted(typed.items()), *upgrades.folder_settings(typed)]))
    return next(filter(Path.exists, folders), folders[0])
