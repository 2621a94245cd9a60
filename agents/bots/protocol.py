"""Our side of the bot protocol, which docs/reference/protocol.md describes."""

from __future__ import annotations

import json
import os
import pickle
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cubist_env import CubistError
from cubist_env.checks import positive_number, quote
from cubist_env.formats.files import parse_json

from .bot import Bot
from .process import GRACE, Child, Fault, Log

if TYPE_CHECKING:
    from cubist_env import Game, Move, States

FORMAT = "cubist-bot/1"
MOVE_TIME = 10.0
START_TIME = 30.0
MAX_TIME = 86_400.0
SALTS = 2**31  # a salt fits a signed 32-bit integer, and so any language


@dataclass(frozen=True)
class Clock:
    """Seconds allowed for each move, for getting ready before each game, and for all its moves."""

    move_time: float = MOVE_TIME
    start_time: float = START_TIME
    game_time: float | None = None

    def __post_init__(self) -> None:
        for name, seconds in vars(self).items():
            if seconds is None and name == "game_time":
                continue
            vars(self)[name] = positive_number(f"the {name.replace('_', ' ')}", seconds)
            if seconds > MAX_TIME:
                raise CubistError(
                    f"the {name.replace('_', ' ')} is at most {MAX_TIME:,.0f} seconds"
                )

    def overrun(self) -> Fault:
        return Fault("timeout", f"it used up its {self.game_time:g} s for the game")


def read_reply(line: bytes, key: str) -> Any:
    """The value of `key` in a bot's answer."""
    text = line.decode(errors="replace").lstrip("\ufeff").strip()
    try:
        reply = parse_json(text, "reply")
    except CubistError:
        reply = None
    if not isinstance(reply, dict):
        raise Fault("bad reply", f"{quote(text)} is not a JSON object")
    if reply.get("format", FORMAT) != FORMAT:
        raise Fault("bad reply", f"it speaks {quote(reply['format'])}, not {FORMAT}")
    if isinstance(reply.get("error"), str):
        raise Fault("crash", reply["error"][:500])
    if key not in reply:
        raise Fault("bad reply", f'{quote(text)} has no "{key}"')
    return reply[key]


class Connection:
    """One running bot, which plays game after game. After a `Fault`, call `recover`."""

    def __init__(self, bot: Bot, clock: Clock) -> None:
        self.bot, self.clock = bot, clock
        self.is_batched = False  # whether what was last started takes `lines`
        self.took = 0.0  # the seconds that the last answer was waited for
        self._child: Child | None = None
        self._log = Log()
        self.key = 0  # which instance of a Python bot is spoken to
        _connections.add(self)

    @property
    def is_running(self) -> bool:
        return self._child is not None

    def launch(self) -> None:
        """Start the process. A Python class that cannot be found is the user's error."""
        self.close(0)
        # The host moves to the folder later, since its import path may start from here.
        folder = self.bot.folder
        self._child = Child(self.bot.command, self._log, None if self.bot.is_python else folder)
        if self.bot.python is not None:
            message = {"type": "load", "folder": folder, **self.bot.python}
            line = self._ask(message, self.clock.start_time)
            if line.startswith(b'{"refused"'):
                raise CubistError(read_reply(line, "refused"))
            read_reply(line, "ready")

    def start(self, game: Game, seat: int, salt: int) -> None:
        message = {
            "type": "start",
            "format": FORMAT,
            "players": game.players,
            "seat": seat,
            "salt": salt % SALTS,
            "move_time": self.clock.move_time,
            "deck": game.deck.to_dict(),
        }
        if self.clock.game_time is not None:
            message["game_time"] = self.clock.game_time
        if self._child is not None:
            with suppress(Fault):  # what it did after its last game is not held against this one
                return self._get_ready(message)
        self.launch()
        self._get_ready(message)

    def _get_ready(self, message: dict[str, Any]) -> None:
        line = self._ask(message, self.clock.start_time)
        if (ready := read_reply(line, "ready")) is not True:
            raise Fault("bad reply", f'"ready" is {quote(ready)}, not true')
        self.is_batched = self.bot.is_python and read_reply(line, "batched")

    def move(self, game: Game, spent: float = 0) -> Move:
        """The bot's move, which is legal. It has `spent` so many seconds of its game time."""
        from cubist_env import Move

        message = {
            "type": "move",
            "position": game.to_dict(),
            "legal": [str(move) for move in game.legal_moves()],
            "sensible": [str(move) for move in game.legal_moves(mask="sensible")],
        }
        text = read_reply(self._ask_on_clock(message, [spent]), "move")
        if not isinstance(text, str):
            raise Fault("bad reply", f'"move" is {quote(text)}, not a string such as "end"')
        try:
            move = Move.parse(text)
        except CubistError as error:
            raise Fault("illegal move", str(error)) from None
        if reason := game.why_not(move):
            raise Fault("illegal move", f"{move}: {reason}")
        return move

    def lines(self, states: States, seeds: list[int], spent: list[float]) -> list[list[Any]]:
        """A batched bot's line for each row, not yet checked. Each row adds to its time."""
        pickled = pickle.dumps(states)  # it follows the line, since text would be much slower
        message = {"type": "lines", "seeds": seeds, "bytes": len(pickled)}
        lines = read_reply(self._ask_on_clock(message, spent, pickled), "lines")
        if isinstance(lines, str):
            raise Fault("bad reply", lines)
        return list(lines)

    def use_deck(self, game: Game) -> None:
        """Let a Python bot go on to this game without being made anew."""
        self._send({"type": "use_deck", "deck": game.deck.to_dict()})

    def end(self, game: Game, shares: list[float]) -> None:
        if self._child is not None:
            result = {"position": game.to_dict(), "scores": list(game.scores), "shares": shares}
            self._send({"type": "end", **result})

    def _send(self, message: dict[str, Any], more: bytes = b"") -> None:
        assert self._child is not None
        key = {"key": self.key} if self.bot.is_python else {}
        self._child.send(json.dumps(message | key), more)

    def _ask(self, message: dict[str, Any], seconds: float, more: bytes = b"") -> bytes:
        assert self._child is not None
        self._send(message, more)
        began = time.perf_counter()
        try:
            return self._child.receive(seconds)
        finally:
            self.took = min(time.perf_counter() - began, seconds)

    def _ask_on_clock(
        self, message: dict[str, Any], spent: list[float], more: bytes = b""
    ) -> bytes:
        """The games share the time alike, so it is waited for until none would have any left."""
        seconds, bank = self.clock.move_time, self.clock.game_time
        if bank is not None:
            message["time_left"] = bank - max(spent)
            seconds = min(seconds, max(bank - min(spent), 0))
        try:
            return self._ask(message, len(spent) * seconds, more)
        except Fault as fault:
            if fault.cause == "timeout" and seconds < self.clock.move_time:
                raise self.clock.overrun() from None
            raise

    def take_log(self) -> str:
        """All that it has written to stderr since the last call."""
        if self._child is not None:
            self._child.await_stderr()
        return self._log.take()

    def take_stderr(self) -> str:
        return "" if self._child is None else self._child.take_stderr()

    def recover(self, fault: Fault) -> str:
        """Get ready for another game, and return the end of the bot's stderr."""
        child = self._child
        if child is None:
            return ""
        if self.bot.is_python and fault.cause in ("crash", "illegal move"):
            return child.take_stderr()  # the host is slow to start, and may well be unharmed
        self.close(0)
        return child.take_stderr()

    def close(self, patience: float = GRACE) -> bool:
        """Stop the bot. True if it left by itself when its input closed."""
        child, self._child = self._child, None
        return child is None or child.stop(patience)

    def disown(self) -> None:
        """After a fork, leave the bot to the parent. This process starts its own if it plays."""
        if self._child is not None:
            self._child.disown()
        self._child, self._log = None, Log()


def _disown_all() -> None:
    for connection in _connections:
        connection.disown()


_connections: weakref.WeakSet[Connection] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)


class Seats:
    """The seats that one bot holds at once, where nothing referees it. Each has a key.

    A program has a process for each. A Python bot has an instance for each in one process, and no
    clock, as if it were in this one.
    """

    def __init__(self, bot: Bot, name: str) -> None:
        self.bot, self._name = bot, name
        self._connections: list[Connection] = []
        self._playing: dict[int, tuple[Connection, Game]] = {}  # with the game last moved in

    def __reduce__(self) -> tuple[Any, ...]:
        return Seats, (self.bot, self._name)

    def launch(self) -> None:
        """Start a process now, so that a bot that cannot be loaded does not wait to say so."""
        with self._faults_raised(connection := self._connection(0)):
            connection.launch()

    def _connection(self, key: int) -> Connection:
        if key in self._playing:
            return self._playing[key][0]
        busy = set() if self.bot.is_python else {each for each, _ in self._playing.values()}
        free = next((each for each in self._connections if each not in busy), None)
        if free is None:
            clock = Clock(MAX_TIME, MAX_TIME) if self.bot.is_python else Clock()
            self._connections.append(free := Connection(self.bot, clock))
            weakref.finalize(self, free.close)
        return free

    def move(self, key: int, game: Game, salt: int) -> Move:
        """The move of a seat, which first hears `start` with this salt if it is new."""
        if not (connection := self._connection(key)).is_running:  # as after a fault or a fork
            self._playing = {k: v for k, v in self._playing.items() if v[0] is not connection}
        connection.key = key
        with self._faults_raised(connection):
            if key not in self._playing:
                connection.start(game, game.current_player, salt)
            elif game.deck != self._playing[key][1].deck:
                connection.use_deck(game)
            self._playing[key] = connection, game
            return connection.move(game)

    def end(self, key: int, game: Game | None = None, forfeited: int = 0) -> None:
        """Send a seat `end`, by default with the game that it last moved in."""
        from cubist_env.packed import ONLY_ROW, packed

        if key in self._playing:
            connection, last = self._playing.pop(key)
            connection.key, game = key, game or last
            shares = packed(game).shares(ONLY_ROW, ONLY_ROW + forfeited)[0, : game.players]
            connection.end(game, shares.tolist())

    @contextmanager
    def _faults_raised(self, connection: Connection) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            stderr = connection.recover(fault).rstrip()
            self._playing.pop(connection.key, None)
            raise CubistError(
                f"{self._name}: {fault.cause}: {fault.detail}\n{stderr}".strip()
            ) from None

    def close(self) -> None:
        for key in list(self._playing):
            self.end(key)
        for connection in self._connections:
            connection.close()


class ProgramAgent:
    """A bot in other processes, as an ordinary agent. They end with `close`, or with the agent.

    A program's game ends when it is asked about a position that cannot be its next. A Python bot
    is made once, as if it were in this process.
    """

    def __init__(self, bot: Bot, seed: int = 0, name: str | None = None) -> None:
        self.bot, self._seed = bot, seed
        self.name = name or "cmd:" + " ".join(bot.words)
        self.seats = Seats(bot, self.name)
        self._last: dict[int, tuple[object, int, Game]] = {}  # by seat: the table, turn and game

    def __reduce__(self) -> tuple[Any, ...]:
        return ProgramAgent, (self.bot, self._seed, self.name)

    def act(self, game: Game) -> Move:
        if self.bot.is_python:
            return self.seats.move(0, game, self._seed)
        seat, salt = game.current_player, self._seed
        table = game.players, game.deck, game.rules, game.to_dict()["museum"]["card"]
        was, turn, last = self._last.get(seat, (None, 0, game))
        if table != was or last.is_over or not 0 <= game.turn - turn <= game.players:
            self.seats.end(seat)
            self._seed += 1
        self._last[seat] = table, game.turn, game
        return self.seats.move(seat, game, salt)

    def close(self) -> None:
        self.seats.close()
        self._last.clear()
