"""The games of one sitting: starting and opening them, and which one is on the table."""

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
from .names import read_names
from .session import Past, Session

MAX_UPLOAD = 1_000_000


class SessionManager:
    session: Session

    def __init__(self, menu: Menu, seed: int | None = None) -> None:
        self.menu = menu
        self.lock = threading.Lock()
        self.sitting = secrets.token_hex(8)  # so that a window can tell a restart
        self.games: list[Session] = []
        self.previous: Session | None = None  # where Back leads
        self.pace: str | None = None  # of the agents, once a window has chosen it
        self._kept: dict[str, int] = {}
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
        self._start(Session(game.to_dict(), deck, seats, seed))

    def open(self, text: str, name: str) -> None:
        """A record opens for review. A position opens for play, with a person to move."""
        if '"cubist-record/' in text.lower():
            session = self._read_record(text, name)
            session.stops_at = len(session.steps)
            session.seek(0 if session.game.is_over else session.stops_at)
            self._start(session, name)
        else:
            self._open_position(text, name)

    def _open_position(self, text: str, name: str) -> None:
        position = parse_json(text, name)
        label = position.get("deck") if isinstance(position, dict) else None
        deck = self.menu.deck(label, f"{name}: ") if isinstance(label, str) else None
        game = read_game(Node(position, name), 0, deck)
        seats = [PERSON if n == game.current_player else RIVAL for n in range(game.players)]
        self._start(Session(game.to_dict(), game.deck, seats, self._next_seed()), name)

    def _read_record(self, text: str, name: str, seats: Sequence[str] | None = None) -> Session:
        record = Record.loads(text, name)
        if len(record.moves) > MAX_MOVES:
            raise CubistError(f"{name}: the table holds games of up to {MAX_MOVES:,} moves")
        names = read_names(record)
        # A name in a file is only a label. It seats an agent only if that one is on the menu.
        seats = [seat if seat in self.menu.players else PERSON for seat in seats or names[-1]]
        past = Past(record.moves, names, record.notes)
        return Session(record.start, record.deck, seats, self._next_seed(), past)

    def keep(self, text: str, seats: Sequence[str]) -> int:
        """List a game that a window brings from an earlier sitting, and give its number."""
        if text not in self._kept:
            session = self._read_record(text, "the game", seats)
            self._add(session, "from before the restart")
            self._kept[text] = session.number
        return self._kept[text]

    def play_on(self, seats: Sequence[str], moves: Sequence[str] = ()) -> None:
        """Branch from the position on show, with fresh luck, and make the judge's `moves` there."""
        self.menu.check(seats)
        old = self.session
        session = Session(old.positions[0], old.deck, seats, self._next_seed(), old.past_shown())
        session.play_line(moves, f"{self.menu.judge.name}'s line")
        session.origin = old.origin or old
        self._start(session, f"on from game {old.number}, move {old.shown}")
        self.previous = session.origin

    def let_agent_move(self) -> None:
        self._agent_thread.apply(self.session.let_agent_move)

    def go_back(self) -> None:
        if self.previous is None:
            raise CubistError("there is no earlier game")
        self.switch(self.previous.number)

    def switch(self, number: int) -> None:
        if not 1 <= number <= len(self.games):
            raise CubistError(f"this sitting has games 1 to {len(self.games)}")
        old, self.session = getattr(self, "session", None), self.games[number - 1]
        if old and old is not self.session:
            self.previous = old
            old.close()

    def _add(self, session: Session, source: str) -> None:
        self.games.append(session)
        session.number, session.source = len(self.games), source

    def _start(self, session: Session, source: str = "") -> None:
        self._add(session, source)
        self.switch(session.number)

    def _next_seed(self) -> int:
        if self._seed is None:
            return secrets.randbits(63)
        seed, self._seed = self._seed, (self._seed + 1) % 2**63
        return seed
