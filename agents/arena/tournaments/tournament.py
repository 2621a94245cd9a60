"""All against all: every table that the agents can fill, and the ratings."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from cubist_env import CubistError, Rules
from cubist_env.checks import printable, quote, whole_number
from cubist_env.formats.decks import DeckLike
from cubist_env.rules.options import as_rules

from ...bots.protocol import MOVE_TIME, START_TIME
from ...bots.running import stop_bots
from ...play.conditions import Conditions, Positions, read_positions
from ...play.entrants import Agents, Entrant, check_hooks, listed
from ...play.folders import check_records, claimed, optional_folder
from ...play.forfeits import PUT_OUT, Forfeit
from ...play.options import MAX_GAMES, Folder, Progress
from ...play.workers import MAX_WORKERS, cores
from . import upgrades
from .journal import Journal
from .ladder import Ladder
from .logs import add_logs, log_path
from .roster import Roster
from .schedule import Schedule, meetings

OWN_FILES = "Begin the name of any file that it writes with a dot"


def tournament(
    agents: Agents = (),
    *,
    entries: Folder | None = None,
    gauntlet: Any = None,
    players: int = 2,
    games: int = 200,
    out: Folder | None = None,
    records: Folder | None = None,
    workers: int | None = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
    announce: Callable[[str], object] | None = None,
    seed: int | None = None,
    deck: DeckLike = None,
    neighbours: str = "all",
    mirrors: bool = False,
    rules: Rules | None = None,
    max_rounds: int = 60,
    shared_deals: bool = False,
    move_time: float = MOVE_TIME,
    start_time: float = START_TIME,
    game_time: float | None = None,
    positions: Positions = None,
) -> Ladder:
    """Play all against all, and rate the agents.

    `planner` joins if it is not among them, and its rating is fixed at 1000. A bot that cannot
    start is listed in the result, and the rest play. The arguments that are not listed here are
    those of `evaluate`.

    Args:
        agents: A list of agents or a dict of them, as `evaluate` takes, each with its own name.
        entries: A folder in which each file or subfolder is one more entrant, named for it.
        gauntlet: Play only this one's tables. It is an entrant's name, or one more agent.
        players: The number of seats at each table, from 2 to 4.
        games: How many to play at each table.
        out: A folder that gets the games' results as they come, and then results.json,
            results.csv and report.html. Games that are there are not played again, unless an
            entrant at their table has changed. It is refused if another run is using it, or if a
            setting has changed. A gauntlet in a league's folder writes to gauntlets/NAME.
        records: A folder in which to keep each game's record. It may hold this run's own.
        announce: Called before the games with each sentence on who cannot start, and on which
            tables are to be played and why. Pass `print` to see them.
        seed: None takes that of the tournament in `out`, or draws a fresh one.

    Returns:
        The ratings and the cross-table.
    """
    players = whole_number("players", players, 2, 4)
    rules = as_rules(rules, neighbours, mirrors)
    conditions = Conditions(
        seed=seed,
        deck=deck,
        rules=rules,
        max_rounds=max_rounds,
        move_time=move_time,
        start_time=start_time,
        shared_deals=shared_deals,
        game_time=game_time,
    )
    conditions.deck.check_players(players)
    starts = read_positions(positions, players, conditions.deck, rules)
    conditions = conditions.but(positions=starts)
    games = whole_number("games at each table", games, 1, MAX_GAMES)
    workers = cores() if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
    check_hooks(executor, progress)
    if announce is not None and not callable(announce):
        raise CubistError(f"announce must be a function of a sentence, not {quote(announce)}")
    say = announce or (lambda _: None)
    out, records = optional_folder("out", out), optional_folder("records", records)
    entries = optional_folder("entries", entries)
    _check_apart(entries, out, records)
    agents = listed(agents)
    unsettled: set[str] = set()  # the bots that have changed while they played
    barred: dict[str, str] = {}  # why each bot sits at no table from here on
    timeouts: dict[str, list[Forfeit]] = {}

    def attempt(stack: ExitStack, conditions: Conditions) -> Ladder | None:
        """None if the tables must be drawn up again."""
        roster = Roster(agents, entries, gauntlet, say)
        stack.callback(stop_bots, [entrant.player for entrant in roster.entrants])
        roster.put_out(barred)
        meetings(roster.entrants, players, roster.gauntlet)  # too many are refused at once
        journal = None
        if out is not None:
            journal = Journal(out, players, conditions, seed is not None, records, roster.gauntlet)
            conditions = journal.conditions
        elif not barred:
            check_records(records)
        history = journal.history if journal else None
        found = roster.try_out(history, players, conditions, min(workers, cores()))
        if journal is not None:
            upgrades.adopt(journal, found, [entries or Path()])
        versions = {e: history.place(found[e]) if history else n for n, e in enumerate(found)}
        met = meetings(roster.entrants, players, roster.gauntlet)
        schedule = Schedule(versions, met, games, conditions, journal, records)
        playing, changed = schedule.needed, {}
        if journal is not None:
            _begin(journal, schedule, roster, say)
        try:
            results = schedule.play(workers, executor, progress)
        finally:
            if journal is not None:
                changed = _distrust(journal, roster, {each: versions[each] for each in playing})
        for name, how in changed.items():
            if name in unsettled:
                barred[name] = f"{how} each time that it played. {OWN_FILES}"
            unsettled.add(name)
        timeouts.update({n: lost for n, lost in schedule.put_out.items() if n not in changed})
        barred.update(dict.fromkeys(timeouts, PUT_OUT))
        if changed or not results:
            return None
        roster.put_out(barred)
        names = [entrant.name for entrant in versions]
        ladder = Ladder.of(names, [*results], [*results.values()], conditions, schedule.kept)
        failed = dict(sorted(roster.cannot_start.items()))
        ladder = replace(
            ladder,
            forfeits=(*ladder.forfeits, *(each for lost in timeouts.values() for each in lost)),
            never_played=(*ladder.never_played, *failed),
            cannot_start=failed,
            gauntlet=roster.gauntlet,
            folder=journal.results if journal else None,
        )
        if journal is not None:
            journal.sort_records()
            ladder.save(journal.results)
        return ladder

    with claimed(out, records):
        while True:
            with ExitStack() as stack:
                if ladder := attempt(stack, conditions):
                    return ladder


def _check_apart(entries: Path | None, *written: Path | None) -> None:
    for folder in written:
        if entries and folder and folder.resolve().is_relative_to(entries.resolve()):
            inside = folder.resolve().relative_to(entries.resolve()).parts
            if not inside or not inside[0].startswith((".", "_")):
                raise CubistError(
                    f"{folder}: it would be taken for an entry; choose a folder outside {entries}"
                )


def _begin(
    journal: Journal, schedule: Schedule, roster: Roster, say: Callable[[str], object]
) -> None:
    history, unplayed = journal.history, schedule.unplayed
    for sentence in history.explain(schedule.entered, unplayed):
        say(printable(sentence))
    if history.entered:
        say(f"Tables to play: {len(unplayed):,} of {len(schedule.on):,}")
    new = [*history.names_at(list(history.news(schedule.entered))), *roster.cannot_start]
    journal.begin(schedule.entered, schedule.keys, schedule.games)
    for name in new:
        log_path(journal.results, name).unlink(missing_ok=True)  # it is another version's
    add_logs(journal.results, {name: roster.stderr.get(name, "") for name in new}, "try-out")


def _distrust(journal: Journal, roster: Roster, versions: dict[Entrant, int]) -> dict[str, str]:
    """Those whose files changed during their games, which may then be of either version."""
    found = {}
    for entrant, place in versions.items():
        if how := roster.changed(entrant, journal.history.versions[place]):
            journal.distrust(place)
            found[entrant.name] = how
    return found
