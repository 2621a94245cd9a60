"""Our side of the bot protocol, which docs/reference/protocol.md describes.

Python bots are sent pickles, which host.py reads, since JSON would cost more than most bots do.
A process keeps its bots running between blocks of games, so that each loads once.
"""

import json
import os
import pickle
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from cubist_env import CubistError, Game, Move
from cubist_env.checks import quote
from cubist_env.formats.files import parse_json
from cubist_env.formats.notation import MOVES
from cubist_env.game import goes_on, refusal
from cubist_env.kernels.structs import Ints
from cubist_env.packed import OFFSETS, Packed, packed

from ..players.agent import NoLine
from .bot import Bot
from .clock import MAX_TIME, Clock
from .process import GRACE, Child, Fault, Log

FORMAT = "cubist-bot/1"
SALTS = 2**31  # a salt fits a signed 32-bit integer, and so any language
MOST_KEPT = 32
IDLE_SECONDS = 30.0  # a cluster's worker is never told that a run is over

Other = TypeVar("Other")
Message = dict[str, Any]

_USUAL_REPLIES = {b'{"move":%b"%b"}' % (s, str(m).encode()): m for m in MOVES for s in (b"", b" ")}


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
        self.asked = 0  # the answers that have been waited for on the clock
        self.spent = self.slowest = 0.0  # the seconds that they took in all, and at most
        self.launches = self.tokens = 0
        self._has_move_time = bot.has_move_time
        self._child: Child | None = None
        self._variants: object = None  # the decks and rules that the host was last sent
        self._log = Log()
        self.key = 0  # which instance of a Python bot is spoken to
        _connections.add(self)

    @property
    def is_running(self) -> bool:
        return self._child is not None

    def launch(self) -> None:
        """Start the process. A Python class that cannot be found is the user's error."""
        self.close(0)
        self.launches, self._variants = self.launches + 1, None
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
        }
        if not self.bot.is_python:
            message["deck"] = game.deck.to_dict()
        if self.clock.game_time is not None:
            message["game_time"] = self.clock.game_time
        if self._child is not None:
            with suppress(Fault):  # what it did after its last game is not held against this one
                return self._get_ready(message)
        self.launch()
        self._get_ready(message)

    def _get_ready(self, message: Message) -> None:
        line = self._ask(message, self.clock.start_time)
        if self.bot.is_python:
            self.is_batched = read_reply(line, "batched")
        elif (ready := read_reply(line, "ready")) is not True:
            raise Fault("bad reply", f'"ready" is {quote(ready)}, not true')

    def move(self, game: Game) -> Move:
        """The bot's move, which is legal."""
        return next(self._moves(self._move_request(game), game.copy(0), 0))

    def line(self, game: Game, spent: float) -> Iterator[Move]:
        """Make the bot's moves up to any luck. It has `spent` so many seconds of its game time."""
        # Unless it must be told its time for each, a Python bot gives them all for one request.
        return self._moves(self._move_request(game, self.clock.game_time is None), game, spent)

    def _moves(self, message: Message, game: Game, spent: float) -> Iterator[Move]:
        before, runs_ahead = self.spent, message.get("runs_ahead")
        while True:
            reply = self._ask_on_clock(message, [spent + (self.spent - before)])
            move = _USUAL_REPLIES.get(reply) or read_reply(reply, "move")
            if not isinstance(move, Move | str):
                raise Fault("bad reply", f'"move" is {quote(move)}, not a string such as "end"')
            if (is_due := goes_on(game, move)) is None:
                raise Fault("illegal move", str(refusal(game, move)))
            yield Move.parse(move)
            if not is_due:
                return
            message = {} if runs_ahead else self._move_request(game)

    def _move_request(self, game: Game, runs_ahead: bool = False) -> Message:
        if self.bot.is_python:
            return {"type": "move", "runs_ahead": runs_ahead, **self._positions(packed(game), 0)}
        return {
            "type": "move",
            "position": game.to_dict(),
            "legal": list(map(str, game.legal_moves())),
            "sensible": list(map(str, game.legal_moves(mask="sensible"))),
        }

    def _positions(self, source: Packed, games: Ints | int) -> Message:
        """Rows without their luck, which lies before `deck`. Decks go only when they change."""
        rows, variants = source.states[games, OFFSETS["deck"] :].tobytes(), source.variants
        is_known, self._variants = variants is self._variants, variants
        return {"rows": rows} if is_known else {"rows": rows, "variants": variants}

    def lines(self, source: Packed, games: Ints, seeds: Ints, spent: list[float]) -> list[Any]:
        """A batched bot's line for each row, not yet checked. Each row adds to its time."""
        message = {"type": "lines", "seeds": seeds.tolist(), **self._positions(source, games)}
        if isinstance(reply := read_reply(self._ask_on_clock(message, spent), "lines"), str):
            raise Fault("bad reply", reply)
        lines, tokens = reply
        self.tokens += tokens
        # One move comes bare, and so does the reason that a row has none.
        return [x if type(x) is list else [NoLine(**x) if type(x) is dict else x] for x in lines]

    def end(self, game: Game, shares: list[float]) -> None:
        if self._child is not None:
            position = {"position": None if self.bot.is_python else game.to_dict()}
            self._send({"type": "end", **position, "scores": game.scores, "shares": shares})

    def _send(self, message: Message) -> None:
        assert self._child is not None
        if self.bot.is_python:
            return self._child.send(pickle.dumps(message | {"key": self.key}), is_reading=True)
        self._child.send(json.dumps(message).encode() + b"\n")

    def _ask(self, message: Message, seconds: float) -> bytes:
        assert self._child is not None
        if message:  # or else one more answer to the last is due
            self._send(message)
        return self._child.receive(seconds)

    def _ask_on_clock(self, message: Message, spent: list[float]) -> bytes:
        """The games share the time alike, so it is waited for until none would have any left."""
        seconds = limit = self.clock.move_time if self._has_move_time else MAX_TIME
        bank = self.clock.game_time
        if bank is not None:
            message["time_left"] = bank - max(spent)
            seconds = min(seconds, max(bank - min(spent), 0))
        began = time.perf_counter()
        try:
            return self._ask(message, len(spent) * seconds)
        except Fault as fault:
            if fault.cause == "timeout" and seconds < limit:
                raise self.overrun() from None
            raise
        finally:
            took = min(time.perf_counter() - began, len(spent) * seconds)
            self.asked, self.spent = self.asked + 1, self.spent + took
            self.slowest = max(self.slowest, took)

    def overrun(self) -> Fault:
        return Fault("timeout", f"it used up its {self.clock.game_time:g} s for the game")

    def take_log(self) -> str:
        """All that it has written to stderr since the last call."""
        if self._child is not None:
            self._child.await_stderr()
        return self._log.take()

    def take_stderr(self) -> str:
        return "" if self._child is None else self._child.take_stderr()

    def recover(self, fault: Fault) -> str:
        """Get ready for another game, and return the end of the bot's stderr."""
        if (child := self._child) is None:
            return ""
        # The host is slow to start, and after these it may well be unharmed.
        if not (self.bot.is_python and fault.cause in ("crash", "illegal move")):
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


_connections: weakref.WeakSet[Connection] = weakref.WeakSet()
_idle: list[Connection] = []  # the longest idle first
_timers: list[threading.Timer] = []
_lock = threading.Lock()


def _disown_all() -> None:
    _idle.clear()
    _lock.release()
    for connection in _connections:
        connection.disown()


if hasattr(os, "register_at_fork"):  # the timer's thread may hold the lock, and is not forked
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_disown_all
    )


@contextmanager
def connected(players: Sequence[Bot | Other], clock: Clock) -> Iterator[list[Connection | Other]]:
    """The players, with each bot replaced by a connection that no other seat or thread has."""
    _restart_timer(None)
    taken = [_take(each, clock) if isinstance(each, Bot) else each for each in players]
    connections = [each for each in taken if isinstance(each, Connection)]
    try:
        yield taken
    except BaseException:
        for connection in connections:
            connection.close()
        raise
    finally:
        with _lock:
            _idle.extend(each for each in connections if each.is_running)
        _stop(lambda each: each in _idle[:-MOST_KEPT])
        _restart_timer(IDLE_SECONDS if _idle else None)


def stop_bots(players: Iterable[object]) -> None:
    """End the processes that are kept here for any of these."""
    tokens = {each.token for each in players if isinstance(each, Bot)}
    _stop(lambda each: each.bot.token in tokens)


def stop_all_bots() -> None:
    """End every process that is kept here."""
    _stop(lambda _: True)


def _take(bot: Bot, clock: Clock) -> Connection:
    with _lock:
        kept = next((each for each in _idle if each.bot.token == bot.token), None)
        if kept is None:
            return Connection(bot, clock)
        _idle.remove(kept)
    kept.bot, kept.clock = bot, clock
    return kept


def _stop(wanted: Callable[[Connection], bool]) -> None:
    with _lock:
        leaving = list(filter(wanted, _idle))
        _idle[:] = [each for each in _idle if each not in leaving]
    closing = [threading.Thread(target=each.close) for each in leaving]  # each may take a second
    for thread in closing:
        thread.start()
    for thread in closing:
        thread.join()


def _restart_timer(seconds: float | None) -> None:
    with _lock:
        while _timers:
            _timers.pop().cancel()
        if seconds is not None:
            _timers.append(timer := threading.Timer(seconds, stop_all_bots))
            timer.daemon = True
            timer.start()
