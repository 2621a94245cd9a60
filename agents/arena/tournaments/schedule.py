"""A tournament's tables: who meets at each, which games are already played, and the rest."""

import math
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from cubist_env import CubistError
from cubist_env.checks import whole_number
from cubist_env.seeds import hash_seed

from ...play.conditions import Conditions, Entrant
from ...play.folders import write_records
from ...play.matches import Block, Match, Scoresheet, lineups, play_blocks
from ...play.options import MAX_GAMES, Progress
from ...play.referee import TRIAL_GAMES, Forfeit
from .history import Lineup
from .journal import DEALT, Journal
from .records import table_label

MAX_TABLES = 50_000


def meetings(names: Sequence[str], players: int, gauntlet: str | None) -> list[Lineup]:
    """Who meets at each table: all against all, or only the entrant of this name."""
    agents, is_open = len(names), gauntlet is None or len(names) <= players
    tables = math.comb(agents, players) if is_open else math.comb(agents - 1, players - 1)
    if tables > MAX_TABLES:
        raise CubistError(
            f"{agents} agents at {players} seats make {tables:,} tables; "
            f"the limit is {MAX_TABLES:,}"
        )
    if is_open:
        found = lineups(agents, players)
    else:
        runner = names.index(str(gauntlet))
        others = combinations((agent for agent in range(agents) if agent != runner), players - 1)
        found = sorted(tuple(sorted((runner, *rivals))) for rivals in others)
    return [tuple(names[agent] for agent in lineup) for lineup in found]


@dataclass
class _Part:
    lineup: Lineup
    block: Block
    sheet: Scoresheet | None  # None until it is played
    games: int  # of those that count: a block that was kept may have some to spare
    is_kept: bool


class Schedule:
    """`tables` has the number of each. Those of a bot that is put out are dropped from it."""

    def __init__(
        self,
        entrants: Iterable[Entrant],
        tables: Mapping[Lineup, int],
        conditions: Conditions,
        games: int,
        journal: Journal | None,
        records: Path | None,
    ) -> None:
        self.tables, self.conditions = dict(tables), conditions
        self._journal, self._records = journal, records
        named, keeps = {each.name: each for each in entrants}, records is not None
        blank = Match((), conditions, keeps_records=keeps, keeps_stderr=journal is not None)
        matches = [
            replace(blank, entrants=tuple(named[name] for name in lineup), label=table_label(n))
            for lineup, n in tables.items()
        ]
        games = whole_number("games at each table", games, 1, most := MAX_GAMES // len(tables))
        self._seeds = matches[0].seeds(games)
        self.games = self._seeds * matches[0].players  # at each table
        if conditions.positions and self.games > most:
            raise CubistError(f"every position at every table makes over {MAX_GAMES:,} games")
        self._parts: list[_Part] = []
        for lineup, match in zip(tables, matches, strict=True):
            for block in journal.blocks(match, games) if journal else match.blocks(games):
                sheet = journal.load(block) if journal else None
                counted = min(block.games.stop, self.games) - block.games.start
                self._parts.append(_Part(lineup, block, sheet, counted, sheet is not None))
        self.put_out: dict[str, list[Forfeit]] = {}  # by name, with the games that it was for
        self._timeouts: dict[str, list[Forfeit]] = defaultdict(list)
        self._finishers: set[str] = set()
        for part in self._parts:
            self._watch(part)

    def _watch(self, part: _Part) -> None:
        """Put out a bot that has games left, once it has only timed out in its first few."""
        for name in sorted(set(part.lineup) - self._finishers):
            if part.sheet is None or len(late := self._timeouts[name]) >= TRIAL_GAMES:
                continue
            for game in part.block.games:
                lost = [each for each in part.sheet.forfeits if each.game == game]
                late += [each for each in lost if (each.agent, each.cause) == (name, "timeout")][:1]
                if not lost:
                    self._finishers.add(name)
                if not lost or len(late) >= TRIAL_GAMES:
                    break
            if len(late) >= TRIAL_GAMES and any(name in lineup for lineup in self.unplayed):
                self.put_out[name] = late
                self.tables = {who: n for who, n in self.tables.items() if name not in who}
                self._parts = [each for each in self._parts if name not in each.lineup]

    @property
    def _missing(self) -> list[_Part]:
        return [part for part in self._parts if part.sheet is None]

    @property
    def unplayed(self) -> dict[Lineup, int]:
        """The tables that have games to play."""
        return {part.lineup: self.tables[part.lineup] for part in self._missing}

    @property
    def needed(self) -> list[Entrant]:
        """Those who have games to play."""
        return list({each: None for part in self._missing for each in part.block.match.entrants})

    @property
    def kept(self) -> int:
        """How many games that count were found, and not played."""
        return sum(part.games for part in self._parts if part.is_kept)

    def play(self, workers: int | None, executor: Executor | None, report: Progress | None) -> None:
        dealer, missing, begun = _Dealer(self._journal), self._missing, deque[_Part]()
        done, total = self.kept, self.games * len(self.tables)

        def dealt() -> Iterator[Block]:
            for part in (part for part in missing if part.lineup in self.tables):
                begun.append(part)
                yield dealer.deal(part.block)

        matches = [part.block.match for part in missing]
        with closing(play_blocks(matches, dealt(), workers, executor)) as playing:
            for sheet in playing:
                if (part := begun.popleft()).lineup not in self.tables:
                    continue  # it was under way when one of its bots was put out
                if self._journal:
                    self._journal.save(part.block, sheet)
                else:
                    write_records(self._records, sheet.records, part.block.match.label)
                part.sheet, done, tables = sheet, done + part.games, len(self.tables)
                self._watch(part)
                if len(self.tables) < tables:
                    total = done + sum(each.games for each in self._missing)
                if report is not None:
                    report(done, total)

    def sheets(self) -> dict[Lineup, Scoresheet]:
        """Each table's, once all are played."""
        found = defaultdict(list)
        for part in self._parts:
            assert part.sheet is not None
            found[part.lineup].append(part.sheet)
        return {lineup: Scoresheet.joined(each, self._seeds) for lineup, each in found.items()}


class _Dealer:
    """A block's deals follow from who meets in it, and from how often those games were begun.

    So games that are played again get new deals, and an entrant's do not depend on who else is
    entered, or on when it joined.
    """

    def __init__(self, journal: Journal | None) -> None:
        self._path = journal.folder / DEALT if journal else None
        self._secret = journal.secret if journal else None
        self._begun: dict[int, list[list[int]]] = defaultdict(list)
        text = self._path.read_bytes() if self._path and self._path.exists() else b""
        for line in re.findall(rb"(\d+) (\d+)-(\d+) (\d+);", text):
            table, *rest = map(int, line)
            self._begun[table].append(rest)

    def deal(self, block: Block) -> Block:
        """It is noted before any bot sees it, since the run may be killed during its games."""
        if block.match.shares_deals:
            return block
        table = hash_seed(ascii([entrant.name for entrant in block.match.entrants]))
        start, stop = block.numbers.start, block.numbers.stop
        times = (n for first, end, n in self._begun[table] if first < stop and start < end)
        time = max(times, default=0) + 1
        self._begun[table].append([start, stop, time])
        if self._path is not None:
            with open(self._path, "a") as file:
                file.write(f"\n{table} {start}-{stop} {time};")
        return replace(block, match=replace(block.match, deals=f"{table} {time} {self._secret}"))
