"""The table's games: starting, opening and saving them, and which one is on the table."""

import secrets
import threading
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from cubist_env import CubistError, Deck, Game, Record, Rules
from cubist_env.checks import plural, printable, quote
from cubist_env.formats.files import Node, parse_json
from cubist_env.game import read_game

from ..study.review import MAX_MOVES
from .menu import RIVAL, Menu, SeatedAgents
from .saved import NOTE, InUse, SavedGames, TableNote
from .session import PERSON, Session, read_names

MAX_UPLOAD = 1_000_000

Setup = tuple[Sequence[str], Deck, Rules]  # the first is the seats


class SessionManager:
    session: Session
    agents: SeatedAgents

    def __init__(self, menu: Menu, seed: int | None = None, folder: Path | None = None) -> None:
        self.menu = menu
        self.lock = threading.Lock()
        self.sitting = secrets.token_hex(8)  # so that a window can tell a restart
        self.previous: Session | None = None  # where Back leads
        self.pace: str | None = None  # of the agents, once a window has chosen it
        # A page that acts on an older version is out of date, even after a restart.
        self.version = secrets.randbits(40)
        self.games: dict[
            str, TableNote | None
        ] = {}  # by id, oldest first; None if it is unreadable
        self.unreadable: list[str] = []  # why, for each that was found at the start
        self.save_failure = ""
        self._seed = seed
        self._sessions: dict[str, Session] = {}
        self.saved = SavedGames(folder)
        for name in self.saved.names():
            try:
                self.games[name] = self.saved.note(name)
            except CubistError as error:
                self._pass_over(name, error)

    def number(self, session: Session) -> int:
        return list(self.games).index(session.id) + 1

    def deal(self, seats: Sequence[str], deck: Deck, rules: Rules) -> None:
        self.menu.check(seats)
        seed = self._next_seed()
        game = Game(len(seats), seed=seed, deck=deck, rules=rules)
        self._start(Session(game.record(), seats, seed))

    def resume(self, wanted: Setup | None = None) -> bool:
        """Go on with the last game, or the last between the seats wanted, if it is fit to."""
        fitting = [
            (note.played, name)
            for name, note in self.games.items()
            if note and (wanted is None or note.seats == tuple(wanted[0]))
        ]
        for _, name in sorted(fitting, reverse=True):
            try:
                session = self._load(name, self._seed)
            except InUse:
                continue
            except (CubistError, OSError) as error:
                self._pass_over(name, error)
                return False
            if not self._can_resume(session, wanted):
                self.saved.release(name)
                return False
            self._next_seed()
            self._start(session)
            return True
        return False

    def _can_resume(self, session: Session, wanted: Setup | None) -> bool:
        game = session.game
        if self._seed is not None:
            dealt = Game(game.players, self._seed, deck=game.deck, rules=game.rules)
            if dealt.to_dict() != session.positions[0]:
                return False
        return (
            bool(session.steps)
            and not session.is_decided
            and all(map(self.menu.offers, session.seats))
            and (wanted is None or (wanted[1].label, wanted[2]) == (game.deck.label, game.rules))
        )

    def open(self, text: str, name: str) -> None:
        """A record opens for review. A position opens for play, with a person to move."""
        is_record = '"cubist-record/' in text.lower()
        session = self._read_record(text, name) if is_record else self._read_position(text, name)
        session.source = name
        self._start(session)

    def _read_position(self, text: str, name: str) -> Session:
        position = parse_json(text, name)
        label = position.get("deck") if isinstance(position, dict) else None
        deck = self.menu.deck(label, f"{name}: ") if isinstance(label, str) else None
        game = read_game(Node(position, name), 0, deck)
        seats = [PERSON if n == game.current_player else RIVAL for n in range(game.players)]
        return Session(game.record(), seats, self._next_seed())

    def _read_record(self, text: str, name: str) -> Session:
        record = Record.loads(text, name)
        if len(record.moves) > MAX_MOVES:
            raise CubistError(f"{name}: the table holds games of up to {MAX_MOVES:,} moves")
        record.notes.pop(NOTE, None)
        # A name in a file is only a label. It seats an agent only if that one is on the menu.
        seats = [seat if self.menu.offers(seat) else PERSON for seat in read_names(record)[-1]]
        session = Session(record, seats, self._next_seed())
        session.stops_at = len(session.steps)
        session.seek(0 if session.game.is_over else session.stops_at)
        return session

    def _load(self, name: str, seed: int | None = None) -> Session:
        record, note = self.saved.load(name)
        seed = secrets.randbits(63) if seed is None else seed
        session = Session(record, note.seats, seed)
        session.id, session.is_saved, session.joined = name, True, set(note.joined)
        session.source, session.stops_at = note.source, note.stops_at
        session.origin = note.origin
        return session

    def play_on(self, seats: Sequence[str], moves: Sequence[str] = ()) -> None:
        """Branch from the position on show, with fresh luck, and make the judge's `moves` there."""
        self.menu.check(seats)
        old = self.session
        session = Session(old.record_shown(), seats, self._next_seed())
        session.play_line(moves, f"{self.menu.judge.name}'s line")
        session.origin = old.origin or old.id
        session.source = f"played on from move {old.shown}"
        self._start(session)
        self.previous = self._sessions.get(session.origin, old)

    def play(self, moves: Sequence[str]) -> None:
        self.session.play(moves)
        self._save()

    def let_agent_move(self) -> None:
        self.agents.move()
        if not self.agents.are_thinking:
            self._save()

    def undo(self) -> None:
        self.session.undo()
        self._save()

    def go_back(self) -> None:
        if self.previous is None:
            raise CubistError("there is no earlier game")
        self._start(self.previous)

    def switch(self, name: str) -> None:
        if name not in self.games:
            raise CubistError(f"this table has no game {quote(name)}")
        try:
            self._start(self._sessions.get(name) or self._load(name))
        except OSError as error:
            raise CubistError(f"{error.filename}: {error.strerror}") from None

    def close(self) -> None:
        self.saved.close()
        if self._sessions:
            self.agents.close()

    def _start(self, session: Session) -> None:
        if self._sessions:
            if session is self.session:
                return
            self.previous = self.session
            self.agents.close()
        self.session = self._sessions[session.id] = session
        self.agents = SeatedAgents(session, self.menu)
        self._save()

    def _save(self) -> None:
        """A game has no file until it has moves that are in no other file."""
        session, self.save_failure = self.session, ""
        self.games[session.id] = note = _note(session)
        if session.is_saved or len(session.steps) != (session.stops_at or 0):
            try:
                self.saved.save(session.id, session.record(), note)
                session.is_saved = True
            except OSError as error:
                cause = printable(f"{error.filename}: {error.strerror}")
                self.save_failure = f"This game could not be saved ({cause}). Save it from File."

    def _pass_over(self, name: str, error: Exception) -> None:
        self.games[name] = None
        self.unreadable.append(
            printable(f"A saved game cannot be read, and is left as it is: {error}")
        )

    def _next_seed(self) -> int:
        if self._seed is None:
            return secrets.randbits(63)
        seed, self._seed = self._seed, (self._seed + 1) % 2**63
        return seed


def _note(session: Session) -> TableNote:
    moves = len(session.steps)
    names = session.names_at(moves) if moves == session.stops_at else session.names
    stage = "finished" if session.is_decided else plural(moves, "move")
    return TableNote(
        seats=session.seats,
        players=" v ".join(names),
        state=f"{stage}, {'–'.join(map(str, session.game.scores))}",
        source=session.source,
        moves=moves,
        joined=tuple(sorted(session.joined)),
        origin=session.origin,
        stops_at=session.stops_at,
        played=datetime.now(UTC).isoformat(timespec="microseconds"),
    )
