"""All against all: every table that the agents can fill, on the same seeds."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from pathlib import Path

from cubist_env import CubistError, Rules
from cubist_env.arguments import whole_number
from cubist_env.engine import as_rules
from cubist_env.formats.decks import DeckLike, as_deck
from cubist_env.messages import quote

from ..outside.protocol import MOVE_TIME, START_TIME
from .entrants import (
    MAX_GAMES,
    Agents,
    Conditions,
    Entrant,
    bots_running,
    check_hooks,
    enter,
    listed,
)
from .evaluation import Progress
from .fingerprints import fingerprint
from .folders import Folder, claimed, optional_folder
from .journal import Journal
from .ladder import ANCHOR, Ladder
from .matches import Results, Table, lineups, play_blocks
from .records import check_records, write_records

MAX_TABLES = 2000


def tournament(
    agents: Agents,
    *,
    players: int = 2,
    games: int = 200,
    out: Folder | None = None,
    records: Folder | None = None,
    workers: int | None = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
    seed: int = 0,
    deck: DeckLike = None,
    neighbours: str = "all",
    mirrors: bool = False,
    rules: Rules | None = None,
    max_rounds: int = 60,
    independent: bool = False,
    move_time: float = MOVE_TIME,
    start_time: float = START_TIME,
) -> Ladder:
    """Play all against all on the same seeds, and rate the agents.

    `planner` joins if it is not among them, and its rating is fixed at 1000. The arguments that
    are not listed here are those of `evaluate`.

    Args:
        agents: A list of agents or a dict of them, as `evaluate` takes, each with its own name.
        players: The number of seats at each table, from 2 to 4.
        games: How many to play at each table.
        out: A folder that gets the games' results as they come, and then results.json,
            results.csv and report.html. What is already there is not played again. It is refused
            if another run is using it, or if a setting or an agent has changed.
        records: A folder in which to keep each game's record. It may hold this run's own.

    Returns:
        The ratings and the cross-table.
    """
    players = whole_number("players", players, 2, 4)
    rules = as_rules(rules, neighbours, mirrors)
    conditions = Conditions(
        seed, as_deck(deck), rules, max_rounds, move_time, start_time, independent
    )
    conditions.deck.check_players(players)
    check_hooks(executor, progress)
    out, records = optional_folder("out", out), optional_folder("records", records)
    with claimed(out, records):
        entrants = _field(enter(agents := listed(agents)), players)
        names, met = [entrant.name for entrant in entrants], lineups(len(entrants), players)
        games = whole_number("games at each table", games, 1, MAX_GAMES // len(met))
        tables = [
            Table(
                tuple(entrants[index] for index in lineup),
                conditions,
                keeps_records=records is not None,
                label=f"table-{number:03}-",
            )
            for number, lineup in enumerate(met)
        ]
        if out is None:
            journal = None
            check_records(records)
        else:
            given = [*(agents.values() if isinstance(agents, Mapping) else agents), ANCHOR]
            settings = {"agents": names, "players": players, **conditions.to_dict()}
            journal = Journal(
                out, settings, entrants, [*map(fingerprint, given, entrants)], records
            )
            journal.check_records(tables)
        with bots_running(entrants, conditions):
            results, resumed = _play(tables, games, journal, records, workers, executor, progress)
        ladder = Ladder.of(names, met, results, conditions, resumed)
        if out is not None:
            ladder.save(out)
    return ladder


def _play(
    tables: Sequence[Table],
    games: int,
    journal: Journal | None,
    records: Path | None,
    workers: int | None,
    executor: Executor | None,
    progress: Progress | None,
) -> tuple[list[Results], int]:
    """Each table's results, and how many of the games were found in the journal."""
    if journal is not None:
        journal.begin()

    blocks = [block for table in tables for block in table.blocks(games)]
    saved = [None if journal is None else journal.load(block) for block in blocks]
    missing = [block for block, results in zip(blocks, saved, strict=True) if results is None]
    total = sum(len(block.games) for block in blocks)
    done = resumed = total - sum(len(block.games) for block in missing)
    parts: dict[str, list[Results]] = {table.label: [] for table in tables}
    with closing(play_blocks(tables, missing, workers, executor)) as playing:
        for block, results in zip(blocks, saved, strict=True):
            if results is None:
                results = next(playing)
                if journal is None:
                    write_records(records, results.records, block.table.label)
                else:
                    journal.save(block, results)
                done += len(block.games)
                if progress is not None:
                    progress(done, total)
            parts[block.table.label].append(results)
    return [Results.joined(part) for part in parts.values()], resumed


def _field(entrants: Sequence[Entrant], players: int) -> list[Entrant]:
    field = list(entrants)
    names = Counter(entrant.name.lower() for entrant in field)
    if ANCHOR not in names:
        field += enter([ANCHOR])
    for name, count in Counter(entrant.name for entrant in field).items():
        if count > 1:
            raise CubistError(
                f"two agents are named {quote(name)}; enter each once, or name them in a dict"
            )
    if len(field) < 2:
        raise CubistError(f"a tournament needs an agent besides {ANCHOR}")
    if (tables := math.comb(len(field), players)) > MAX_TABLES:
        raise CubistError(
            f"{len(field)} agents at {players} seats make {tables:,} tables; "
            f"the limit is {MAX_TABLES:,}"
        )
    return field
