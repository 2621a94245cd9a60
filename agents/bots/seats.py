"""Bots outside the arena, where nothing referees them and so a fault is an error."""

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cubist_env import CubistError, Game, Move
from cubist_env.packed import ONLY_ROW, packed

from ..names import AgentName
from .bot import Bot
from .classes import admit, find_class, users_path
from .clock import MAX_TIME, Clock
from .process import Fault
from .protocol import Connection


def find_bot(name: AgentName, seed: int = 0) -> Any:
    """What makes such an agent, or the agent itself if it plays from another process."""
    if not (bot := Bot.named(name.text)).is_python:
        return ProgramAgent(bot, seed)
    if admit(bot.home):
        return find_class(bot.spec if bot.spec and name.kind == "llm" else name)
    # Here it would get another bot's modules, or give that bot its own.
    anywhere = name.moved(os.path.abspath(name.home)) if name.is_file else name
    bot = Bot(python={"path": [*users_path(), os.getcwd()], "spec": str(anywhere)})
    (agent := ProgramAgent(bot, seed, name.text)).launch()
    return agent


class ProgramAgent:
    """A bot in other processes, as an ordinary agent. They end with `close`, or with the agent.

    It may hold many seats at once, each with a key. A program has a process for each. A Python bot
    has an instance for each in one process, and no clock, as if it were in this one.
    """

    def __init__(self, bot: Bot, seed: int = 0, name: str | None = None) -> None:
        self.bot, self._seed = bot, seed
        self.name = name or "cmd:" + " ".join(bot.words)
        self._connections: list[Connection] = []
        self._playing: dict[int, tuple[Connection, Game]] = {}  # with the game last moved in
        self._last: dict[int, tuple[object, int, Game]] = {}  # by seat: the table, turn and game

    def __reduce__(self) -> tuple[Any, ...]:
        return ProgramAgent, (self.bot, self._seed, self.name)

    def act(self, game: Game) -> Move:
        """A program's game ends at a position that cannot be its next. A class is made once."""
        if self.bot.is_python:
            return self.move(0, game, self._seed)
        seat, salt = game.current_player, self._seed
        table = game.players, game.deck, game.rules, game.to_dict()["museum"]["card"]
        was, turn, last = self._last.get(seat, (None, 0, game))
        if table != was or last.is_over or not 0 <= game.turn - turn <= game.players:
            self.end(seat)
            self._seed += 1
        self._last[seat] = table, game.turn, game
        return self.move(seat, game, salt)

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
            self._playing[key] = connection, game
            return connection.move(game)

    def end(self, key: int, game: Game | None = None, forfeited: int = 0) -> None:
        """Send a seat `end`, by default with the game that it last moved in."""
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
                f"{self.name}: {fault.cause}: {fault.detail}\n{stderr}".strip()
            ) from None

    def close(self) -> None:
        for key in list(self._playing):
            self.end(key)
        for connection in self._connections:
            connection.close()
        self._last.clear()
