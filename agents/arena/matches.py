"""A table of agents, and the playing of a block of seeds at it.

Each seed is played once for each seat, with the agents moved one seat on each time.
"""

from __future__ import annotations

import secrets
from collections.abc import Generator, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from itertools import combinations, combinations_with_replacement, permutations
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from cubist_env import States

from ..judges import Judge
from ..outside.bots import Bot
from ..outside.running import stop_bots
from ..players.builtin import Builtin
from .blocks import game_seeds, split
from .entrants import Conditions, Entrant
from .fixtures import Fixture, play_fixtures
from .forfeits import Forfeit
from .luck import total_luck
from .pool import run_blocks
from .runner import play_games
from .statistics import Floats

Who = TypeVar("Who", bound=Hashable)


def lineups(agents: int, players: int) -> list[tuple[int, ...]]:
    """Who meets at each table. With fewer agents than seats, some sit more than once."""
    if agents >= players:
        return list(combinations(range(agents), players))
    filled = combinations_with_replacement(range(agents), players)
    return [lineup for lineup in filled if len(set(lineup)) == agents]


def seatings(players: int, numbers: range) -> NDArray[np.int64]:
    """(seeds, games, seat): which entrant sits there.

    The order around the table changes from seed to seed, so nobody always follows the same rival.
    """
    orders = [(0, *rest) for rest in permutations(range(1, players))]
    turned = np.array([[np.roll(order, game) for game in range(players)] for order in orders])
    return turned[np.array(numbers, int) % len(orders)]


@dataclass
class Results:
    """Consecutive seeds at one table. The last axis is by entrant, not by seat."""

    shares: Floats  # (seeds, games, entrants)
    scores: Floats  # (seeds, games, entrants)
    luck: Floats  # (seeds, games, entrants); zero unless it was asked for
    cut_off: NDArray[np.bool_]  # (seeds, games)
    forfeits: list[Forfeit] = field(default_factory=list)
    records: dict[int, str] = field(default_factory=dict)  # by game number

    @staticmethod
    def blank(seeds: int, players: int) -> Results:
        shares, scores, luck = np.zeros((3, seeds, players, players))
        return Results(shares, scores, luck, np.zeros((seeds, players), bool))

    @staticmethod
    def joined(parts: Sequence[Results], seeds: int | None = None) -> Results:
        """A table's blocks from its first seed on, up to `seeds` of them, without records."""
        shares, scores, luck, cut_off = (
            np.concatenate([getattr(part, name) for part in parts])[:seeds]
            for name in ("shares", "scores", "luck", "cut_off")
        )
        forfeits = [lost for part in parts for lost in part.forfeits if lost.game < cut_off.size]
        return Results(shares, scores, luck, cut_off, forfeits)

    @property
    def forfeited(self) -> NDArray[np.bool_]:
        """(seeds, games, entrants), for results that begin with a table's first seed."""
        seeds, players = self.cut_off.shape
        seated, found = seatings(players, range(seeds)), np.zeros(self.shares.shape, bool)
        for forfeit in self.forfeits:
            place = divmod(forfeit.game, players)
            found[place][seated[place][forfeit.seat]] = True
        return found


def never_played(tables: Sequence[Sequence[Who]], results: Sequence[Results]) -> list[Who]:
    """Those who forfeited, and played no game to its end against anyone."""
    lost: dict[Who, None] = {}
    played = set()
    for table, part in zip(tables, results, strict=True):
        forfeited = part.forfeited
        contested = (~forfeited).sum(axis=2) >= 2
        for index, who in enumerate(table):
            if forfeited[..., index].any():
                lost[who] = None
            if (contested & ~forfeited[..., index]).any():
                played.add(who)
    return [who for who in lost if who not in played]


@dataclass(frozen=True)
class Table:
    """It travels with each block, perhaps to another system, and so holds no path."""

    entrants: tuple[Entrant, ...]
    conditions: Conditions
    judge: Judge | None = None  # if given, luck is measured with it
    keeps_records: bool = False
    label: str = ""  # begins the names of its files

    @property
    def players(self) -> int:
        return len(self.entrants)

    @property
    def judge_name(self) -> str | None:
        return None if self.judge is None else self.judge.name

    @property
    def has_bots(self) -> bool:
        return any(isinstance(entrant.player, Bot) for entrant in self.entrants)

    def blocks(self, games: int) -> Iterator[Block]:
        """At least so many games: a seed is always played in every seat."""
        slow = self.has_bots or self.judge is not None
        seeds = -(-games // self.players)
        return (Block(self, numbers) for numbers in split(seeds, smallest=8 if slow else 32))


@dataclass(frozen=True)
class Block:
    table: Table
    numbers: range  # of the seeds

    @property
    def games(self) -> range:
        players = self.table.players
        return range(self.numbers.start * players, self.numbers.stop * players)


def play_blocks(
    tables: Sequence[Table], blocks: Iterable[Block], workers: int | None, executor: Executor | None
) -> Generator[Results, None, None]:
    """The results of these tables' blocks in order, with the records for the caller to write."""
    return run_blocks(
        play_block, blocks, workers=workers, executor=executor, warm=lambda: warm(tables)
    )


def warm(tables: Sequence[Table]) -> None:
    """Compile here what the workers will call, by playing one round with each agent."""
    table, conditions = tables[0], tables[0].conditions
    players = [each.player for each in {each for table in tables for each in table.entrants}]
    stop_bots(players)  # the workers start their own
    for player in (each for each in players if isinstance(each, Builtin)):
        seats = [player] * table.players
        played = play_games(seats, [0], deck=conditions.deck, rules=conditions.rules, max_rounds=1)
        played.record(0), played.shares
    if table.judge is not None:
        dealt = States.deal(1, table.players, 0, deck=conditions.deck, rules=conditions.rules)
        table.judge.warm(dealt)


def play_block(block: Block) -> Results:
    table, players = block.table, block.table.players
    results = Results.blank(len(block.numbers), players)
    seated = seatings(players, block.numbers).reshape(-1, players).tolist()
    if table.conditions.independent:
        seeds = [secrets.randbits(63) for _ in block.games]
    else:
        seeds = game_seeds(table.conditions.seed, (game // players for game in block.games))
    fixtures = list(map(Fixture, block.games, seeds, seated))
    for outcome in play_fixtures(table.entrants, fixtures, table.conditions):
        number, _, seating = outcome.fixture
        place = divmod(number - block.games.start, players)
        results.shares[place][seating] = outcome.shares
        results.scores[place][seating] = outcome.scores
        results.cut_off[place] = outcome.cut_off
        results.forfeits += outcome.forfeits
        if table.judge is not None:
            results.luck[place][seating] = total_luck(outcome.record(), table.judge.values)
        if table.keeps_records:
            results.records[number] = outcome.record().dumps()
    return results
