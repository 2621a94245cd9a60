"""A tournament's tables: who meets at each, which games are already played, and the rest."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from cubist_env import CubistError
from cubist_env.checks import whole_number
from cubist_env.seeds import hash_seed

from ...play.conditions import Conditions, Entrant
from ...play.folders import write_records
from ...play.matches import Block, Match, Scoresheet, lineups, play_blocks
from ...play.options import MAX_GAMES
from ...play.referee import TRIAL_GAMES, Forfeit
from .journal import Journal
from .versions import Lineup, table_label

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
        options: Mapping[str, Any],
        journal: Journal | None,
    ) -> None:
        self.tables, self.conditions = dict(tables), conditions
        self._journal, self._options = journal, options
        named, keeps = {each.name: each for each in entrants}, options["records"] is not None
        blank = Match((), conditions, keeps_records=keeps, keeps_stderr=journal is not None)
        matches = [
            replace(blank, entrants=tuple(named[name] for name in lineup), label=table_label(n))
            for lineup, n in tables.items()
        ]
        most = MAX_GAMES // len(tables)
        games = whole_number("games at each table", options["games"], 1, most)
        self._seeds = matches[0].seeds(games)
        self.games = self._seeds * matches[0].players  # at each table
        if conditions.positions and self.games > most:
            raise CubistError(f"every position at every table makes over {MAX_GAMES:,} games")
        self._parts: list[_Part] = []
        for lineup, match in zip(tables, matches, strict=True):
            unplayed = ((block, None) for block in match.blocks(games))
            for block, sheet in journal.blocks(match, games) if journal else unplayed:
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
    def kept(self) -> int:
        """How many games that count were found, and not played."""
        return sum(part.games for part in self._parts if part.is_kept)

    def play(self) -> None:
        options, missing, begun = self._options, self._missing, deque[_Part]()
        done, total = self.kept, self.games * len(self.tables)

        def dealt() -> Iterator[Block]:
            for part in (part for part in missing if part.lineup in self.tables):
                begun.append(part)
                yield self._deal(part.block)

        matches = [part.block.match for part in missing]
        playing = play_blocks(matches, dealt(), options["workers"], options["executor"])
        with closing(playing):
            for sheet in playing:
                if (part := begun.popleft()).lineup not in self.tables:
                    continue  # it was under way when one of its bots was put out
                if self._journal:
                    self._journal.save(part.block, sheet)
                else:
                    write_records(options["records"], sheet.records, part.block.match.label)
                part.sheet, done, tables = sheet, done + part.games, len(self.tables)
                self._watch(part)
                if len(self.tables) < tables:
                    total = done + sum(each.games for each in self._missing)
                if options["progress"] is not None:
                    options["progress"](done, total)

    def _deal(self, block: Block) -> Block:
        """Its deals follow from who meets in it, and from how often those games were begun.

        So games that are played again get new deals, and an entrant's do not depend on who else is
        entered. It is noted before any bot sees it, since the run may be killed during its games.
        """
        if block.match.shares_deals:
            return block
        table = hash_seed(ascii([entrant.name for entrant in block.match.entrants]))
        time = journal.count_begun(table, block.numbers) if (journal := self._journal) else 1
        deals = f"{table} {time} {journal and journal.secret}"
        return replace(block, match=replace(block.match, deals=deals))

    def sheets(self) -> dict[Lineup, Scoresheet]:
        """Each table's, once all are played."""
        found = defaultdict(list)
        for part in self._parts:
            assert part.sheet is not None
            found[part.lineup].append(part.sheet)
        return {lineup: Scoresheet.joined(each, self._seeds) for lineup, each in found.items()}
