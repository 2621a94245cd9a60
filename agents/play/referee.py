"""Users' bots in the runner: each has a process and a clock, and a fault forfeits its game."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np

from cubist_env import Deck, Game, Record
from cubist_env.checks import printable
from cubist_env.envs.stepping import Lines
from cubist_env.envs.tables import Tables
from cubist_env.kernels.structs import Flags, Floats, Ints
from cubist_env.packed import Packed
from cubist_env.render.text import draw
from cubist_env.rules.state import NONE
from cubist_env.seeds import hash_seed

from ..bots.process import Fault
from ..bots.protocol import Connection
from ..players.agent import HasLines, NoLine
from ..players.users import checked_lines
from ..registry import built_in
from .conditions import Conditions
from .runner import Played, Runner

STAND_IN = "greedy"
STDERR_LINES = 12
TRIAL_GAMES = 3
PUT_OUT = f"it timed out in each of its first {TRIAL_GAMES} games, and was put out"


@dataclass(frozen=True)
class Forfeit:
    """A game that a bot lost by its own fault.

    Attributes:
        agent: The bot's name.
        game: The game's number in its match, which also names its record.
        seat: Where the bot sat.
        cause: "timeout", "crash", "exit", "flood", "bad reply" or "illegal move". A language
            model also has "cut off" and "endpoint".
        detail: What happened, in words.
        position: Where it happened, as `Game.from_dict` takes it.
        stderr: The end of what the bot wrote to stderr.
        table: The table's number in a tournament, or None.
    """

    agent: str
    game: int
    seat: int
    cause: str
    detail: str
    position: dict[str, Any]
    stderr: str
    table: int | None = None

    def describe(self, count: int) -> str:
        """As the first of `count` of its kind."""
        games, first = ("1 game", "In") if count == 1 else (f"{count:,} games", "First in")
        where = f"game {self.game}, seat {self.seat}"
        if self.table is not None:
            where = f"table {self.table}, {where}"
        return f"{self.agent} forfeited {games} ({self.cause}). {first} {where}: {self.detail}"


class Fixture(NamedTuple):
    number: int  # of the game in its match
    seed: int
    seating: list[int]  # each seat's place among the players


class Referee:
    """Plays each game to its end, or to the round limit, or until one player is left.

    Its results have a row for each fixture. So has `starts`, unless it has one for all.
    """

    def __init__(
        self,
        players: Sequence[HasLines | Connection],
        names: Sequence[str],
        fixtures: Sequence[Fixture],
        conditions: Conditions,
        starts: Sequence[Game] | None = None,
        runner: Callable[[Tables, list[HasLines]], Runner] = Runner,
    ) -> None:
        self._numbers, seeds, seatings = zip(*fixtures, strict=True)
        self._names, self._seatings = names, np.array(seatings)
        setting = conditions.deck, conditions.rules, conditions.max_rounds
        self._tables = tables = Tables(len(seeds), len(seatings[0]), *setting)
        tables.reset(seeds, starts)
        self._bots = {at: each for at, each in enumerate(players) if isinstance(each, Connection)}
        self._batched: set[int] = set()  # the bots that take all their games at once
        self._ready: set[int] = set()  # those of them that need no new start
        self._forfeited = np.zeros(len(tables.rows), np.int64)  # sets of seats
        self._forfeits: dict[int, list[Forfeit]] = defaultdict(list)  # by row
        self.stderr: dict[str, str] = {}  # by name, once the logs are taken
        # By game and seat: a bot's seconds, the moves that it was asked for, and any tokens used.
        self.seconds, self.moves, self.tokens = np.zeros((3, len(tables.rows), tables.seats))
        seated: list[Any] = [
            SimpleNamespace(lines=partial(self._lines, place)) if place in self._bots else player
            for place, player in enumerate(players)
        ]
        stand_in = [built_in(STAND_IN)] if self._bots else []
        self.runner = runner(tables, seated + stand_in)
        self.runner.seat(tables.rows, np.array(list(map(players.index, players)))[self._seatings])
        for row, seat in np.argwhere(np.isin(self._seatings, list(self._bots))).tolist():
            self.runner.seeds[row, seat] = self._salt(row, seat) >> 1
        self.played = Played(self.runner)

    def _salt(self, row: int, seat: int) -> int:
        """It is not made from the seed, so that it tells a bot nothing about the dice."""
        return hash_seed("salt", self._numbers[row], seat)

    def play(self) -> Self:
        rows = self._tables.rows
        while len(rows):
            self._start_bots(rows[0])
            # Only a bot that has been made can say if it is batched. Any other takes one game.
            games, rows = np.split(rows, [len(rows) if self._batched == set(self._bots) else 1])
            self.runner.run(games)
            for place in self.runner.seated[games[0], : self._tables.seats].tolist():
                if place in self._bots and place not in self._batched:
                    shares = self._tables.shares(games, self._forfeited[games])[0].tolist()
                    self._bots[place].end(self._tables.game(games[0]), shares)
        return self

    def _start_bots(self, row: int) -> None:
        seated = self.runner.seated
        for seat in range(self._tables.seats):
            place = int(seated[row, seat])
            if place not in self._bots or place in self._batched:
                continue
            if self._is_out(place):
                self._forfeit(row, seat, Fault("timeout", PUT_OUT), "")
                continue
            try:
                self._start(place, row, seat)
            except Fault as fault:
                self._forfeit(row, seat, fault, self._bots[place].recover(fault))
                continue
            if (bot := self._bots[place]).is_batched:
                self._batched.add(place)
                for twin in [at for at, other in self._bots.items() if other.bot is bot.bot]:
                    seated[seated == twin] = place
                    self._batched.add(twin)

    def _is_out(self, place: int) -> bool:
        return self._names[place] in timed_out_at_first(self.forfeits)

    def _start(self, place: int, row: int, seat: int) -> None:
        self._bots[place].start(self._tables.game(row), seat, self._salt(row, seat))
        self._ready.add(place)

    def _lines(self, place: int, source: Packed, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        bot, seats = self._bots[place], source.fields["current"]
        try:
            if place not in self._batched:
                return self._line(bot, games, seats[games[0]])
            if place not in self._ready:
                if self._is_out(place):
                    raise Fault("timeout", PUT_OUT)
                self._start(place, games[0], int(seats[games[0]]))
            with self._timed(bot, movers := (games, seats[games])) as spent_in_each:
                answers = bot.lines(source, games, seeds, spent_in_each)
        except Fault as fault:
            self._ready.discard(place)
            stderr = bot.recover(fault)
            for row in games.tolist():
                self._forfeit(row, int(seats[row]), fault, stderr)
            return np.zeros((len(games), 1), np.int16), np.full(len(games), NONE, np.int64)
        lines, lengths, objections = checked_lines(source, games, answers)
        self.moves[movers] += np.maximum(lengths - 1, 0)
        faults = {row: Fault("illegal move", objection) for row, objection in objections.items()}
        for row, answer in zip(games.tolist(), answers, strict=True):
            if answer and isinstance(answer[0], NoLine):
                faults[row] = Fault(answer[0].cause, answer[0].detail)
        if bot.clock.game_time is not None:
            late = self.seconds[movers] > bot.clock.game_time
            faults |= {row: bot.overrun() for row in games[late].tolist()}
            lengths[late] = NONE
        stderr = bot.take_stderr() if faults else ""
        for row, lost_by in faults.items():
            self._forfeit(row, int(seats[row]), lost_by, stderr)
        return lines, lengths

    def _line(self, bot: Connection, games: Ints, seat: int) -> tuple[Lines, Ints]:
        """Of a bot that has one game. The moves that come before a fault are played."""
        moves: list[int] = []
        try:
            with self._timed(bot, (games[0], seat)) as spent:
                moves.extend(map(int, bot.line(self._tables.game(games[0]), spent)))
        except Fault:
            if moves:
                self.runner.follow(games, np.array([moves], np.int16), np.array([len(moves)]))
            raise
        return np.array([moves], np.int16), np.array([len(moves)])

    @contextmanager
    def _timed(self, bot: Connection, movers: tuple[Any, Any]) -> Iterator[Any]:
        """Gives the seconds that a seat has spent, or each of many, and then charges them alike."""
        asked, spent, tokens, seconds = bot.asked, bot.spent, bot.tokens, self.seconds[movers]
        try:
            yield seconds.tolist()
        finally:
            self.seconds[movers] = seconds + (bot.spent - spent) / seconds.size
            self.moves[movers] += bot.asked - asked
            self.tokens[movers] += (bot.tokens - tokens) / seconds.size

    def _forfeit(self, row: int, seat: int, fault: Fault, stderr: str) -> None:
        where = self._names[self._seatings[row, seat]], self._numbers[row], seat
        position = self._tables.game(row).to_dict()
        lost = Forfeit(*where, fault.cause, fault.detail, position, stderr)
        self._forfeits[int(row)].append(lost)
        self._forfeited[row] |= 1 << seat
        self.runner.seated[row, seat] = len(self.runner.players) - 1
        if not self._contested()[row]:
            self._tables.fields["last_turn"][row] = 0

    def _contested(self) -> Flags:
        forfeits = (self._forfeited[:, None] >> np.arange(self._tables.seats) & 1).sum(axis=1)
        return self._tables.seats - forfeits >= 2

    @cached_property
    def cut_off(self) -> Flags:
        return (self._tables.fields["over"] == 0) & self._contested()

    @property
    def shares(self) -> Floats:
        """Each seat's share of each win. If every seat has forfeited, nobody has any."""
        return self._tables.shares(self._tables.rows, self._forfeited)

    @property
    def forfeits(self) -> list[Forfeit]:
        return [lost for row in sorted(self._forfeits) for lost in self._forfeits[row]]

    def record(self, row: int) -> Record:
        notes: dict[str, Any] = {}
        for lost in self._forfeits.get(row, ()):
            where = {"seat": lost.seat, "turn": lost.position["turn"]}
            why = {"cause": lost.cause, "detail": lost.detail}
            notes.setdefault("forfeits", []).append(where | why)
        if self.cut_off[row]:
            notes["cut_off"] = True
        return self.played.record(row, [self._names[at] for at in self._seatings[row]], notes)

    def take_logs(self) -> None:
        for place, bot in self._bots.items():
            name = self._names[place]
            self.stderr[name] = self.stderr.get(name, "") + bot.take_log()


def timed_out_at_first(forfeits: Iterable[Forfeit]) -> list[str]:
    """The bots that timed out in each of a table's first games. Waiting on would cost hours."""
    late = {(f.agent, f.game) for f in forfeits if f.cause == "timeout" and f.game < TRIAL_GAMES}
    counts = Counter(agent for agent, _ in sorted(late))
    return [agent for agent, games in counts.items() if games == TRIAL_GAMES]


def count_causes(forfeits: Sequence[Forfeit], agent: str) -> dict[str, int]:
    """One agent's forfeits by cause, the commonest first."""
    return dict(Counter(each.cause for each in forfeits if each.agent == agent).most_common())


def first_of_each_kind(forfeits: Sequence[Forfeit]) -> list[tuple[Forfeit, int]]:
    """For each agent and cause, the first forfeit and how many there were."""
    kinds: dict[tuple[str, str], list[Forfeit]] = {}
    for forfeit in forfeits:
        kinds.setdefault((forfeit.agent, forfeit.cause), []).append(forfeit)
    return [(kind[0], len(kind)) for kind in kinds.values()]


def forfeit_lines(forfeits: Sequence[Forfeit], deck: Callable[[Forfeit], Deck]) -> Iterator[str]:
    for forfeit, count in first_of_each_kind(forfeits):
        yield f"\n{printable(forfeit.describe(count))}"
        yield from scene_lines(forfeit, deck(forfeit))


def token_lines(used: Iterable[tuple[str, int]]) -> Iterator[str]:
    return (printable(f"{name} used {tokens:,} tokens.") for name, tokens in used if tokens)


def stderr_lines(forfeit: Forfeit) -> Iterator[str]:
    if lines := forfeit.stderr.splitlines()[-STDERR_LINES:]:
        yield "The end of its stderr:"
        yield from (f"  | {printable(line)}" for line in lines)


def scene_lines(forfeit: Forfeit, deck: Deck) -> Iterator[str]:
    """A bot's last words, and the position in which it failed."""
    yield from stderr_lines(forfeit)
    yield from ("The position:", draw(forfeit.position, deck))
