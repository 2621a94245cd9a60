"""A tournament's tables: who meets at each, which games are already played, and the rest."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from itertools import combinations
from pathlib import Path

from cubist_env import CubistError
from cubist_env.arguments import whole_number

from .entrants import MAX_GAMES, Conditions, Entrant
from .evaluation import Progress
from .journal import Journal
from .matches import Results, Table, lineups, play_blocks
from .records import table_label, write_records

MAX_TABLES = 50_000


def meetings(
    entrants: Sequence[Entrant], players: int, gauntlet: str | None
) -> list[tuple[int, ...]]:
    """Who meets at each table: all against all, or only the entrant of this name."""
    agents, is_open = len(entrants), gauntlet is None or len(entrants) <= players
    tables = math.comb(agents, players) if is_open else math.comb(agents - 1, players - 1)
    if tables > MAX_TABLES:
        raise CubistError(
            f"{agents} agents at {players} seats make {tables:,} tables; "
            f"the limit is {MAX_TABLES:,}"
        )
    if is_open:
        return lineups(agents, players)
    runner = [entrant.name for entrant in entrants].index(str(gauntlet))
    others = combinations((agent for agent in range(agents) if agent != runner), players - 1)
    return sorted(tuple(sorted((runner, *rivals))) for rivals in others)


class Schedule:
    """`versions` has each entrant's place in the journal's history, if there is a journal."""

    def __init__(
        self,
        versions: Mapping[Entrant, int],
        met: Sequence[tuple[int, ...]],
        games: int,
        conditions: Conditions,
        journal: Journal | None,
        records: Path | None,
    ) -> None:
        self._journal, self._records = journal, records
        entrants, self.entered = list(versions), list(versions.values())
        self.met = met
        self.keys = [tuple(self.entered[agent] for agent in lineup) for lineup in met]
        numbers = range(len(met)) if journal is None else journal.history.numbers(self.keys)
        self._tables = [
            Table(
                tuple(entrants[agent] for agent in lineup),
                conditions,
                keeps_records=records is not None,
                keeps_stderr=journal is not None,
                label=table_label(number),
            )
            for number, lineup in zip(numbers, met, strict=True)
        ]
        games = whole_number("games at each table", games, 1, most := MAX_GAMES // len(met))
        self.games = self._tables[0].seeds(games) * len(met[0])
        if conditions.positions and self.games > most:
            raise CubistError(f"every position at every table makes over {MAX_GAMES:,} games")
        self._blocks = [block for table in self._tables for block in table.blocks(games)]
        self._saved = [journal.load(block) if journal else None for block in self._blocks]
        self._missing = [b for b, saved in zip(self._blocks, self._saved, strict=True) if not saved]
        self.total = self.games * len(met)
        self.kept = self.total - sum(len(block.games) for block in self._missing)

    @property
    def unplayed(self) -> list[tuple[int, ...]]:
        """The versions at each table that has games to play."""
        labels = {block.table.label for block in self._missing}
        return [
            k for k, table in zip(self.keys, self._tables, strict=True) if table.label in labels
        ]

    @property
    def needed(self) -> list[Entrant]:
        """Those who have games to play."""
        return list(dict.fromkeys(each for block in self._missing for each in block.table.entrants))

    def play(
        self, workers: int | None, executor: Executor | None, progress: Progress | None
    ) -> list[Results]:
        """Each table's results."""
        parts: dict[str, list[Results]] = {table.label: [] for table in self._tables}
        done, tables = self.kept, [block.table for block in self._missing]
        with closing(play_blocks(tables, self._missing, workers, executor)) as playing:
            for block, results in zip(self._blocks, self._saved, strict=True):
                if results is None:
                    results = next(playing)
                    if self._journal is None:
                        write_records(self._records, results.records, block.table.label)
                    else:
                        self._journal.save(block, results)
                    done += len(block.games)
                    if progress is not None:
                        progress(done, self.total)
                parts[block.table.label].append(results)
        return [Results.joined(part) for part in parts.values()]
