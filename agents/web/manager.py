"""Starting, opening and replacing the session: the game that is being played."""

from __future__ import annotations

import secrets
import threading
import weakref
from collections.abc import Sequence
from multiprocessing.pool import ThreadPool

from cubist_env import CubistError, Deck, Game, Record, Rules
from cubist_env.engine import read_game
from cubist_env.formats.files import parse_json
from cubist_env.formats.json_fields import Node

from ..study.review import MAX_MOVES
from .menu import PERSON, RIVAL, Menu
from .session import Session

MAX_UPLOAD = 1_000_000


class SessionManager:
    session: Session

    def __init__(self, menu: Menu, seed: int | None = None) -> None:
        self.menu = menu
        self.lock = threading.Lock()
        self.previous: Session | None = None
        # A page that acts on an older version is out of date, even after a restart.
        self.version = secrets.randbits(40)
        self._seed = seed
        # Requests come on many threads, and an agent keeps its planned line by thread. Unlike an
        # executor's, this thread does not keep Ctrl+C waiting for a bot that never answers.
        self._agent_thread = ThreadPool(1)
        weakref.finalize(self, self._agent_thread.terminate)

    def deal(self, seats: Sequence[str], deck: Deck, rules: Rules) -> None:
        self.menu.check(seats)
        seed = self._next_seed()
        game = Game(len(seats), seed=seed, deck=deck, rules=rules)
        self._replace(Session(game.to_dict(), deck, seats, seed))

    def open(self, text: str, name: str) -> None:
        """A record opens for review. A position opens for play, with a person to move."""
        if '"cubist-record/' in text.lower():
            self._open_record(text, name)
        else:
            self._open_position(text, name)

    def _open_position(self, text: str, name: str) -> None:
        position = parse_json(text, name)
        label = position.get("deck") if isinstance(position, dict) else None
        deck = self.menu.deck(label, f"{name}: ") if isinstance(label, str) else None
        game = read_game(Node(position, name), 0, deck)
        seats = [PERSON if n == game.current_player else RIVAL for n in range(game.players)]
        self._replace(Session(game.to_dict(), game.deck, seats, self._next_seed()))

    def _open_record(self, text: str, name: str) -> None:
        record = Record.loads(text, name)
        if len(record.moves) > MAX_MOVES:
            raise CubistError(f"{name}: the table holds games of up to {MAX_MOVES:,} moves")
        # A name in a file is only a label. It seats an agent only if that one is on the menu.
        names = record.names or [PERSON] * len(record.start["players"])
        seats = [name if name in self.menu.players else PERSON for name in names]
        session = Session(record.start, record.deck, seats, self._next_seed(), record.moves, names)
        session.seek(0)
        self._replace(session)

    def play_on(self, seats: Sequence[str]) -> None:
        """Branch from the position on show, with fresh luck."""
        self.menu.check(seats)
        old = self.session
        steps = old.steps[: old.shown]
        self._replace(Session(old.positions[0], old.deck, seats, self._next_seed(), steps))

    def let_agent_move(self) -> None:
        self._agent_thread.apply(self.session.let_agent_move)

    def go_back(self) -> None:
        if self.previous is None:
            raise CubistError("there is no earlier game")
        self._replace(self.previous)

    def _replace(self, session: Session) -> None:
        self.previous = getattr(self, "session", None)
        self.session = session
        if self.previous:
            self.previous.close()

    def _next_seed(self) -> int:
        if self._seed is None:
            return secrets.randbits(63)
        seed, self._seed = self._seed, (self._seed + 1) % 2**63
        return seed
