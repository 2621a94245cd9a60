"""A tournament's tables: who meets at each, which games are already played, and the rest."""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from itertools import combinations
from pathlib import Path

from cubist_env import CubistError
from cubist_env.checks import whole_number

from ...play.conditions import Conditions
from ...play.entrants import Entrant
from ...play.folders import table_label, write_records
from ...play.forfeits import TRIAL_GAMES, Forfeit
from ...play.matches import Block, Match, Scoresheet, lineups, play_blocks
from ...play.options import MAX_GAMES, Progress
from .deals import Dealer
from .journal import Journal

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
            Match(
                tuple(entrants[agent] for agent in lineup),
                conditions,
                keeps_records=records is not None,
                keeps_stderr=journal is not None,
                label=table_label(number),
            )
            for number, lineup in zip(numbers, met, strict=True)
        ]
        games = whole_number("games at each table", games, 1, most := MAX_GAMES // len(met))
        self._seeds = self._tables[0].seeds(games)
        self.games = self._seeds * len(met[0])
        if conditions.positions and self.games > most:
            raise CubistError(f"every position at every table makes over {MAX_GAMES:,} games")
        cut = journal.blocks if journal else Match.blocks
        self._blocks = [block for table in self._tables for block in cut(table, games)]
        self._results = {_key(block): journal and journal.load(block) for block in self._blocks}
        self.put_out: dict[str, list[Forfeit]] = {}  # by name, with the games that it was for
        self._timeouts: dict[str, list[Forfeit]] = defaultdict(list)
        self._finishers: set[str] = set()
        self._kept = {key for key, results in self._results.items() if results}
        for block in self._blocks:
            self._watch(block)

    def _watch(self, block: Block) -> None:
        """Put out a bot that has games left, once it has only timed out in its first few."""
        if (results := self._results[_key(block)]) is None:
            return
        for name in sorted({each.name for each in block.match.entrants} - self._finishers):
            if len(late := self._timeouts[name]) >= TRIAL_GAMES:
                continue
            for game in block.games:
                lost = [each for each in results.forfeits if each.game == game]
                late += [each for each in lost if (each.agent, each.cause) == (name, "timeout")][:1]
                if not lost:
                    self._finishers.add(name)
                if not lost or len(late) >= TRIAL_GAMES:
                    break
            if len(late) >= TRIAL_GAMES and name in (each.name for each in self.needed):
                self.put_out[name] = late

    def _is_on(self, table: Match) -> bool:
        return not any(entrant.name in self.put_out for entrant in table.entrants)

    @property
    def on(self) -> dict[tuple[int, ...], Match]:
        """The tables by who meets, less those of any bot that is put out."""
        return {who: t for who, t in zip(self.met, self._tables, strict=True) if self._is_on(t)}

    @property
    def _missing(self) -> list[Block]:
        return [b for b in self._blocks if not self._results[_key(b)] and self._is_on(b.match)]

    def _count(self, block: Block) -> int:
        return min(block.games.stop, self.games) - block.games.start

    @property
    def kept(self) -> int:
        """How many games that count were found, and not played."""
        blocks = (b for b in self._blocks if _key(b) in self._kept and self._is_on(b.match))
        return sum(map(self._count, blocks))

    @property
    def unplayed(self) -> list[tuple[int, ...]]:
        """The versions at each table that has games to play."""
        labels = {block.match.label for block in self._missing}
        return [
            k for k, table in zip(self.keys, self._tables, strict=True) if table.label in labels
        ]

    @property
    def needed(self) -> list[Entrant]:
        """Those who have games to play."""
        return list(dict.fromkeys(each for block in self._missing for each in block.match.entrants))

    def play(
        self, workers: int | None, executor: Executor | None, progress: Progress | None
    ) -> dict[tuple[int, ...], Scoresheet]:
        """The results by who met, without the tables of any bot that is put out."""
        dealer = self._journal.dealer if self._journal else Dealer()
        missing, begun = self._missing, deque[Block]()
        done, total = self.kept, self.kept + sum(map(self._count, missing))

        def dealt() -> Iterator[Block]:
            for block in (block for block in missing if self._is_on(block.match)):
                begun.append(block)
                yield dealer.deal(block)

        tables = [block.match for block in missing]
        with closing(play_blocks(tables, dealt(), workers, executor)) as playing:
            for results in playing:
                if not self._is_on((block := begun.popleft()).match):
                    continue  # it was under way
                if self._journal is None:
                    write_records(self._records, results.records, block.match.label)
                else:
                    self._journal.save(block, results)
                self._results[_key(block)], out = results, len(self.put_out)
                self._watch(block)
                done += self._count(block)
                if len(self.put_out) > out:
                    total = done + sum(map(self._count, self._missing))
                if progress is not None:
                    progress(done, total)
        parts: dict[str, list[Scoresheet]] = defaultdict(list)
        for (label, _), part in self._results.items():
            parts[label] += [part] if part else []
        return {who: Scoresheet.joined(parts[t.label], self._seeds) for who, t in self.on.items()}


def _key(block: Block) -> tuple[str, int]:
    return block.match.label, block.numbers.start
