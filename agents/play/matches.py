"""A match among agents, one a seat, and the playing of a block of its seeds.

A seed gives one game for each seat, with the agents moved one seat on each time. Among built-in
agents those games share a deal. A user's bot could remember its dice, so there each has its own.
"""

from __future__ import annotations

import json
from collections.abc import Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import combinations, combinations_with_replacement, permutations
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from cubist_env import Game, States
from cubist_env.seeds import hash_seed

from ..bots.bot import Bot
from ..bots.protocol import connected, stop_bots
from ..judges import Judge
from ..players.builtin import Builtin
from ..stats import Floats
from .compiling import compiling_ahead
from .conditions import Conditions, Entrant, bots_running
from .luck import luck_weights, total_luck
from .options import WorkerOptions
from .referee import Fixture, Forfeit, Referee, timed_out_at_first
from .runner import Runner, game_seeds
from .takeover import TakenOver, Takeover
from .workers import cut_into_blocks, run_blocks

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
    turned = _turned_orders(players)
    return turned[np.array(numbers, int) % len(turned)]


@cache
def _turned_orders(players: int) -> NDArray[np.int64]:
    orders = [(0, *rest) for rest in permutations(range(1, players))]
    return np.array([[np.roll(order, game) for game in range(players)] for order in orders])


@dataclass
class Scoresheet:
    """The results of consecutive seeds of a match. The last axis is by entrant, not by seat."""

    shares: Floats  # (seeds, games, entrants)
    scores: Floats  # (seeds, games, entrants)
    luck: Floats  # (seeds, games, entrants); zero unless it was asked for
    cut_off: NDArray[np.bool_]  # (seeds, games)
    seconds: Floats  # (entrants,): how long a bot took over all its moves
    moves: Floats  # (entrants,): and how many those were
    tokens: Floats  # (entrants,): and those that a language model used
    forfeits: list[Forfeit] = field(default_factory=list)
    records: dict[int, str] = field(default_factory=dict)  # by game number
    stderr: dict[str, str] = field(default_factory=dict)  # by name

    @staticmethod
    def blank(seeds: int, players: int) -> Scoresheet:
        shares, scores, luck = np.zeros((3, seeds, players, players))
        return Scoresheet(
            shares, scores, luck, np.zeros((seeds, players), bool), *np.zeros((3, players))
        )

    @staticmethod
    def joined(parts: Sequence[Scoresheet], seeds: int | None = None) -> Scoresheet:
        """A match's blocks from its first seed on, up to `seeds` of them, without records."""
        shares, scores, luck, cut_off = (
            np.concatenate([getattr(part, name) for part in parts])[:seeds]
            for name in ("shares", "scores", "luck", "cut_off")
        )
        forfeits = [lost for part in parts for lost in part.forfeits if lost.game < cut_off.size]
        seconds, moves, tokens = np.sum([(p.seconds, p.moves, p.tokens) for p in parts], axis=0)
        return Scoresheet(shares, scores, luck, cut_off, seconds, moves, tokens, forfeits)

    @property
    def put_out(self) -> list[str]:
        """The names of the bots that timed out in each of the match's first games."""
        return timed_out_at_first(self.forfeits)

    @property
    def forfeited(self) -> NDArray[np.bool_]:
        """(seeds, games, entrants), for results that begin with a match's first seed."""
        seeds, players = self.cut_off.shape
        seated, found = seatings(players, range(seeds)), np.zeros(self.shares.shape, bool)
        for forfeit in self.forfeits:
            place = divmod(forfeit.game, players)
            found[place][seated[place][forfeit.seat]] = True
        return found


def never_played(tables: Sequence[Sequence[Who]], results: Sequence[Scoresheet]) -> list[Who]:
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
class Match:
    """It travels with each block, perhaps to another system, and so holds no path."""

    entrants: tuple[Entrant, ...]
    conditions: Conditions
    judge: Judge | None = None  # if given, luck is measured with it
    keeps_records: bool = False
    label: str = ""  # begins the names of its files
    keeps_stderr: bool = False
    draws_positions: bool = False  # at random, since a test that stops early must see a fair sample
    deals: str = ""  # two matches of one seed have no unshared deal in common if this differs
    takeover: Takeover | None = None  # from the first entrant

    @property
    def players(self) -> int:
        return len(self.entrants)

    def less_luck(self, results: Scoresheet, earlier_only: bool = False) -> Floats:
        """(seeds, entrants): the shares of the wins, less as much of their luck as helps."""
        if self.judge is None:
            return results.shares.mean(axis=1)
        shares, luck = results.shares.mean(axis=1), results.luck.mean(axis=1)
        return shares - luck_weights(shares, luck, earlier_only)[:, None] * luck

    @property
    def has_bots(self) -> bool:
        return any(isinstance(entrant.player, Bot) for entrant in self.entrants)

    @property
    def shares_deals(self) -> bool:
        return self.conditions.shared_deals or not self.has_bots

    def never_played(self, results: Scoresheet) -> tuple[str, ...]:
        """The names of the bots that were put out, or that finished no game."""
        names = [each.name for each in never_played([self.entrants], [results])]
        return tuple(dict.fromkeys(results.put_out + names))

    def fixtures(self, numbers: range) -> list[Fixture]:
        """The games of these seeds."""
        games, seed = Block(self, numbers).games, self.conditions.seed
        if self.shares_deals:
            seeds = [each for each in game_seeds(seed, numbers) for _ in self.entrants]
        else:
            seeds = [hash_seed("deal", seed, game, self.deals) for game in games]
        seated = seatings(self.players, numbers).reshape(-1, self.players).tolist()
        return list(map(Fixture, games, seeds, seated))

    def play(self, fixtures: Sequence[Fixture]) -> Referee:
        starts = None
        if self.conditions.positions:
            start = cache(self.start)
            starts = [start(each.number // self.players) for each in fixtures]
        names = [each.name for each in self.entrants]
        seats = np.array([each.seating.index(0) for each in fixtures])
        runner = partial(TakenOver, self.takeover, seats) if self.takeover else Runner
        with connected([each.player for each in self.entrants], self.conditions.clock) as players:
            referee = Referee(players, names, fixtures, self.conditions, starts, runner).play()
            if self.keeps_stderr:
                referee.take_logs()
        return referee

    def blocks(self, games: int) -> Iterator[Block]:
        smallest = 8 if self.has_bots or self.judge is not None else 32  # as their games are slow
        return (Block(self, part) for part in cut_into_blocks(self.seeds(games), smallest))

    def seeds(self, games: int) -> int:
        """For at least so many games: each is played in every seat, and each position alike."""
        group = 1 if self.draws_positions else len(self.conditions.positions) or 1
        return -(-games // (self.players * group)) * group

    def start(self, number: int) -> Game:
        """The position that the seed of this number is played from."""
        conditions = self.conditions
        if self.draws_positions:
            number = hash_seed("position", conditions.seed, number)
        position = conditions.positions[number % len(conditions.positions)]
        return Game.from_dict(json.loads(position), 0, deck=conditions.deck)


@dataclass(frozen=True)
class Block:
    match: Match
    numbers: range  # of the seeds

    @property
    def games(self) -> range:
        players = self.match.players
        return range(self.numbers.start * players, self.numbers.stop * players)


def play_blocks(
    matches: Sequence[Match],
    blocks: Iterable[Block],
    workers: int | None,
    executor: Executor | None,
) -> Generator[Scoresheet, None, None]:
    """The results of these matches' blocks in order, with the records for the caller to write."""
    return run_blocks(
        play_block, blocks, workers=workers, executor=executor, warm=lambda: warm(matches)
    )


def play_matches(
    games: Mapping[Match, int], options: WorkerOptions
) -> Generator[tuple[Match, Scoresheet], None, None]:
    """So many games of each, block by block. They share one pool, which is slow to start."""
    matches = list(games)
    blocks = [block for match, count in games.items() for block in match.blocks(count)]
    done, total = 0, sum(len(block.games) for block in blocks)
    entrants = [entrant for match in matches for entrant in match.entrants]
    playing = play_blocks(matches, blocks, options["workers"], options["executor"])
    with bots_running(entrants, matches[0].conditions), closing(playing):
        for block, results in zip(blocks, playing, strict=True):
            yield block.match, results
            done += len(block.games)
            if options["progress"] is not None:
                options["progress"](done, total)


def warm(matches: Sequence[Match]) -> None:
    """Compile here what the workers will call, by playing one round with each agent."""
    first, conditions = matches[0], matches[0].conditions.but(max_rounds=1)
    players = [each.player for each in {each for match in matches for each in match.entrants}]
    stop_bots(players)  # the workers start their own
    compiled = [each for each in players if isinstance(each, Builtin)]
    with compiling_ahead(*compiled[:0:-1]):  # from the other end
        for player in compiled:
            referee = Referee([player], [""], [Fixture(0, 0, [0] * first.players)], conditions)
            referee.play().record(0), referee.shares
    if judge := first.judge or (first.takeover and first.takeover.judge):
        judge.warm(States.deal(1, first.players, 0, deck=conditions.deck, rules=conditions.rules))


def play_block(block: Block) -> Scoresheet:
    match = block.match
    referee = match.play(match.fixtures(block.numbers))
    luck, records = np.zeros((len(block.games), match.players)), {}
    for row, game in enumerate(block.games):
        if match.judge is not None:
            luck[row] = total_luck(referee.record(row), match.judge.values)
        if match.keeps_records:
            record = referee.record(row)
            if not match.label:  # a league's records go to entrants, who will play on its seed
                record.notes["match_seed"] = match.conditions.seed
            records[game] = record.dumps()
    seats = seatings(match.players, block.numbers).argsort()  # each entrant's
    scores = referee.played.scores
    by_seat = np.array(
        [referee.shares, scores, luck, referee.seconds, referee.moves, referee.tokens]
    )
    by_entrant = np.take_along_axis(by_seat.reshape(-1, *seats.shape), seats[None], axis=-1)
    shares, scores, luck, seconds, moves, tokens = by_entrant
    return Scoresheet(
        shares,
        scores,
        luck,
        referee.cut_off.reshape(seats.shape[:2]),
        seconds.sum(axis=(0, 1)),
        moves.sum(axis=(0, 1)),
        tokens.sum(axis=(0, 1)),
        referee.forfeits,
        records,
        referee.stderr,
    )
