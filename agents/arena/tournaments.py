"""All against all: every table that the agents can fill, on the same seeds."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from cubist_env import CubistError, Rules
from cubist_env.arguments import whole_number
from cubist_env.engine import as_rules
from cubist_env.formats.decks import DeckLike, as_deck
from cubist_env.messages import printable, quote

from ..outside.bots import Bot
from ..outside.protocol import MOVE_TIME, START_TIME
from ..outside.running import stop_bots
from .entrants import MAX_GAMES, Agents, Conditions, Entrant, check_hooks
from .evaluation import Progress
from .fingerprints import Fingerprint, changes, fingerprint
from .folders import Folder, claimed, optional_folder
from .journal import Journal
from .ladder import Ladder
from .logs import add_logs, log_path
from .pool import MAX_WORKERS, cores
from .positions import Positions, read_positions
from .records import check_records
from .roster import Roster
from .schedule import Schedule, meetings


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
    seed: int = 0,
    deck: DeckLike = None,
    neighbours: str = "all",
    mirrors: bool = False,
    rules: Rules | None = None,
    max_rounds: int = 60,
    independent: bool = False,
    move_time: float = MOVE_TIME,
    start_time: float = START_TIME,
    game_time: float | None = None,
    positions: Positions = None,
) -> Ladder:
    """Play all against all on the same seeds, and rate the agents.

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
            setting has changed.
        records: A folder in which to keep each game's record. It may hold this run's own.
        announce: Called before the games with each sentence on who cannot start, and on which
            tables are to be played and why. Pass `print` to see them.

    Returns:
        The ratings and the cross-table.
    """
    players = whole_number("players", players, 2, 4)
    rules = as_rules(rules, neighbours, mirrors)
    conditions = Conditions(
        seed, as_deck(deck), rules, max_rounds, move_time, start_time, independent, game_time
    )
    conditions.deck.check_players(players)
    starts = read_positions(positions, players, conditions.deck, rules)
    conditions = replace(conditions, positions=starts)
    games = whole_number("games at each table", games, 1, MAX_GAMES)
    workers = cores() if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
    check_hooks(executor, progress)
    if announce is not None and not callable(announce):
        raise CubistError(f"announce must be a function of a sentence, not {quote(announce)}")
    say = announce or (lambda _: None)
    out, records = optional_folder("out", out), optional_folder("records", records)
    entries = optional_folder("entries", entries)
    _check_apart(entries, out, records)
    with claimed(out, records):
        roster = Roster(agents, entries, gauntlet, say)
        meetings(roster.entrants, players, roster.gauntlet)  # too many are refused at once
        journal, prints = None, {}
        if out is None:
            check_records(records)
        else:
            journal = Journal(out, players, conditions, records)
            journal.adopt(prints := roster.fingerprints())

        def try_out(entrants: list[Entrant]) -> bool:
            return roster.try_out(entrants, players, conditions, min(workers, cores()))

        def draw_up() -> Schedule:
            versions = {
                each: journal.history.place(each.name, prints[each]) if journal else place
                for place, each in enumerate(roster.entrants)
            }
            met = meetings(roster.entrants, players, roster.gauntlet)
            return Schedule(versions, met, games, conditions, journal, records)

        with ExitStack() as stack:
            stack.callback(stop_bots, [entrant.player for entrant in roster.entrants])
            # One that the folder knows has started before, and is tried only if it is to play.
            try_out([e for e in roster.entrants if not (journal and journal.knows(e, prints[e]))])
            while not try_out((schedule := draw_up()).needed):
                pass
            if journal is not None:
                _begin(journal, schedule, roster, say)
                playing = {each: prints[each] for each in schedule.needed}
                stack.callback(_check_unchanged, journal, roster, playing)
            results = schedule.play(workers, executor, progress)
        names = [entrant.name for entrant in roster.entrants]
        ladder = Ladder.of(names, schedule.met, results, conditions, schedule.kept)
        failed = dict(sorted(roster.cannot_start.items()))
        ladder = replace(
            ladder,
            never_played=(*ladder.never_played, *failed),
            cannot_start=failed,
            gauntlet=roster.gauntlet,
        )
        if out is not None:
            ladder.save(out)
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
        say(f"Tables to play: {len(unplayed):,} of {len(schedule.met):,}")
    for name in [*history.names_at(list(history.news(schedule.entered))), *roster.cannot_start]:
        log_path(journal.folder, name).unlink(missing_ok=True)  # it is another version's
    journal.begin(schedule.entered, schedule.keys, schedule.games)
    add_logs(journal.folder, roster.stderr, "starting")


def _check_unchanged(
    journal: Journal, roster: Roster, prints: Mapping[Entrant, Fingerprint]
) -> None:
    """A bot's files are read at each of its starts, and may have been replaced in between."""
    for entrant, was in prints.items():
        if not isinstance(entrant.player, Bot) or was["state"] is not None:
            continue
        try:
            change = next(
                changes(entrant.name, was, fingerprint(roster.given[entrant], entrant)), ""
            )
        except (CubistError, OSError):
            change = printable(f"{entrant.name}'s files have changed")
        if change:
            journal.distrust(journal.history.place(entrant.name, was))
            warnings.warn(
                f"{change} during the run, so its games may be of either version. "
                "The next run plays them again",
                stacklevel=5,
            )
