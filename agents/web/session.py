"""One game at the table: who sits where, the moves so far, and which of them is on show."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import count, groupby
from typing import Any

from cubist_env import CubistError, Game, Move, Record
from cubist_env.checks import printable
from cubist_env.formats.notation import Outcome
from cubist_env.formats.positions import Position
from cubist_env.render.table import COLOUR_NAMES, Table, describe_table

from ..play.referee import STAND_IN
from ..study.review import MAX_MOVES
from ..words import Events, events_between, tell
from .endings import forfeits_in, is_stopped

PERSON = "you"
_PLAYED_BY = "played_by"  # a record's note, where a seat changed hands

Names = tuple[str, ...]  # by seat
_Step = tuple[Move, tuple[Outcome, ...]]


class Session:
    source = ""  # where it came from, in words
    origin: str | None = None  # the id of the game that was really played, if this is a branch
    stops_at: int | None = None  # the number of moves in the file that it was opened from
    is_saved = False

    def __init__(self, record: Record, seats: Sequence[str], seed: int) -> None:
        """The record is what happened before the game came to this table."""
        self.id = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}"
        self.deck, self.seats, self.seed, self.notes = record.deck, tuple(seats), seed, record.notes
        self.names = _names_of(seats)
        self.cursor: int | None = None  # the position under review, or None during play
        # Who sat there as each position was reached.
        self._names = read_names(record) if record.moves or record.names else [self.names]
        if len(set(self._names)) > 1:  # that note is made afresh, since an undo can outdate it
            self.notes = {key: note for key, note in self.notes.items() if key != _PLAYED_BY}
        self.joined: set[int] = set()  # the moves that were one choice with a `fix` before
        self._replay(record.start, record.moves)
        if len(self.seats) != self.game.players:
            raise CubistError(f"this game has {self.game.players} seats, not {len(self.seats)}")
        self.forfeits = forfeits_in(self.notes, len(self.seats))

    @property
    def shown(self) -> int:
        return len(self.steps) if self.cursor is None else self.cursor

    @property
    def is_decided(self) -> bool:
        return self.game.is_over or is_stopped(self.forfeits, len(self.seats))

    @property
    def phase(self) -> str:
        """`review`, `over`, or who has to move: `person` or `agent`."""
        if self.cursor is not None:
            return "review"
        if self.is_decided:
            return "over"
        return "person" if self.seats[self.game.current_player] == PERSON else "agent"

    @property
    def can_undo(self) -> bool:
        """A person's move can be taken back unless it showed a roll or a draw."""
        if self.cursor is not None or not self.steps or self.steps[-1][1]:
            return False
        if self.forfeits and len(self.steps) == self.stops_at:
            return False
        return self.seats[self.positions[-2]["current"]] == PERSON

    def game_at(self, index: int) -> Game:
        self._check_index(index)
        return Game.from_dict(self.positions[index], deck=self.deck)

    def line_at(self, index: int) -> list[Move]:
        """The moves that were made from a position on, up to the next roll or draw."""
        line = []
        for move, outcomes in self.steps[index:]:
            line.append(move)
            if outcomes or move.kind == "end":
                break
        return line

    def before_use(self) -> Game | None:
        """The game before the pending artist was used, if that was the last move."""
        if self.can_undo and self.steps[-1][0].kind == "use":
            return self.game_at(len(self.steps) - 1)
        return None

    def table(self, index: int) -> Table:
        return describe_table(self.positions[index], self.deck, COLOUR_NAMES)

    def events(self, index: int) -> Events:
        # A die that is fixed and spent in one choice is told as it was picked.
        before, after = self.positions[index - (index in self.joined)], self.positions[index + 1]
        return events_between(self.steps[index][0], before, after, self.deck)

    def phrase(self, index: int) -> str:
        """A move in words. It is kept, because every reply repeats the latest turns."""
        if index not in self._phrases:
            self._phrases[index] = tell(self.steps[index][0], self.table(index), self.events(index))
        return self._phrases[index]

    def names_at(self, index: int) -> Names:
        """Who sat in each seat as a position was reached."""
        names, turn = list(self._names[index]), self.positions[max(index - 1, 0)]["turn"]
        for lost in self.forfeits:
            if index and len(names) > 2 and lost.turn <= turn and index <= (self.stops_at or 0):
                names[lost.seat] = f"{STAND_IN}, for {self._names[index][lost.seat]}"
        return tuple(names)

    def labels(self) -> Names:
        """Who sits in each seat, for the page."""
        playing = self.phase in ("person", "agent")
        return tuple(map(printable, self.names if playing else self.names_at(self.shown)))

    def movers(self) -> list[str]:
        """Who made each move."""
        seats = (position["current"] for position in self.positions[:-1])
        return [printable(self.names_at(i)[seat]) for i, seat in enumerate(seats, 1)]

    def record(self) -> Record:
        names, notes = _write_names(self._names, self.notes)
        if len(self.steps) != self.stops_at:  # a game that went on was not cut off after all
            notes = {key: note for key, note in notes.items() if key != "cut_off"}
        return Record(self.positions[0], self.deck, tuple(self.steps), names, notes)

    def record_shown(self) -> Record:
        """The game up to the position on show. The notes are about the whole, so they stay."""
        by_position = [self.names_at(index) for index in range(self.shown + 1)]
        names, notes = _write_names(by_position, {}) if self.shown else (None, {})
        return Record(self.positions[0], self.deck, tuple(self.steps[: self.shown]), names, notes)

    def play(self, moves: Sequence[str]) -> None:
        """One choice of a person: all its moves, or none if one is illegal."""
        if self.phase != "person":
            raise CubistError("it is not a person's move")
        line = [Move.parse(move) for move in moves]
        # Using an artist shows nothing new, so a die can still be fixed ahead of it.
        earlier = self.before_use() if line[0].kind == "fix" and line[1:] else None
        if earlier:
            line.insert(1, self.steps[-1][0])
        check_line(earlier or self.game, line)
        if earlier:
            self._take_back(len(self.steps) - 1)
        for move in line:
            self.play_move(move)
        if len(line) == 2 and line[0].kind == "fix":
            self.joined.add(len(self.steps) - 1)

    def play_line(self, moves: Sequence[str], name: str) -> None:
        """Moves for whoever is to move, which are noted under another name."""
        line, names = [Move.parse(move) for move in moves], list(self.names)
        check_line(self.game, line)
        names[self.game.current_player] = name
        self._names += [tuple(names)] * len(line)
        for move in line:
            self.play_move(move)

    def play_move(self, move: Move, given: tuple[Outcome, ...] = ()) -> None:
        if len(self.steps) >= MAX_MOVES:
            raise CubistError(f"the table holds games of up to {MAX_MOVES:,} moves")
        self.steps.append((move, self.game.play(move, given)))
        self.positions.append(self.game.to_dict())
        if len(self._names) < len(self.positions):
            self._names.append(self.names)
        self.key = secrets.token_hex(8)

    def undo(self) -> None:
        if not self.can_undo:
            raise CubistError("undo goes back only as far as the last roll or draw")
        last = len(self.steps) - 1
        self._take_back(last - (last in self.joined))

    def seek(self, index: int | None) -> None:
        if index is not None:
            self._check_index(index)
        self.cursor = index

    def _check_index(self, index: int) -> None:
        if not 0 <= index <= len(self.steps):
            raise CubistError(f"this game has positions 0 to {len(self.steps)}")

    def _take_back(self, kept: int) -> None:
        del self._names[kept + 1 :]
        self.joined = {index for index in self.joined if index < kept}
        self._replay(self.positions[0], self.steps[:kept])

    def _replay(self, start: Position, steps: Sequence[_Step]) -> None:
        self.game = Game.from_dict(start, seed=self.seed, deck=self.deck)
        self.positions = [self.game.to_dict()]
        self.steps: list[_Step] = []
        self._phrases: dict[int, str] = {}
        self.key = secrets.token_hex(8)  # another whenever the moves change
        for move, outcomes in steps:
            self.play_move(move, outcomes)


def check_line(game: Game, line: Sequence[Move]) -> None:
    """Refuse moves that are illegal, or that go on past a roll, a draw or the turn's end."""
    trial = game.copy(seed=0)
    for number, move in enumerate(line, 1):
        if trial.play(move) and number < len(line):
            raise CubistError("no move can be made before its roll or draw is seen")
        if trial.turn != game.turn and number < len(line):
            raise CubistError("no move can follow the end of the turn")


def _names_of(seats: Sequence[str]) -> Names:
    """One person is `you`. Several are numbered."""
    numbers, several = count(1), seats.count(PERSON) > 1
    return tuple(f"person {next(numbers)}" if several and s == PERSON else s for s in seats)


def _write_names(names: Sequence[Names], notes: dict[str, Any]) -> tuple[Names, dict[str, Any]]:
    """A record's names and notes, from who sat there as each position was reached."""
    by_move = names[1:] or names
    starts = [i for i, each in enumerate(by_move) if not i or each != by_move[i - 1]]
    if len(starts) == 1:
        return by_move[0], notes
    joined = (
        ", then ".join(name for name, _ in groupby(seat)) for seat in zip(*by_move, strict=True)
    )
    return tuple(joined), notes | {
        _PLAYED_BY: [{"from": i, "names": list(by_move[i])} for i in starts]
    }


def read_names(record: Record) -> list[Names]:
    """The reverse. Notes can hold anything, so a note that is not in our form is passed over."""
    players = len(record.start["players"])
    given = _names_of(record.names or [PERSON] * players)
    by_move, note = [given] * len(record.moves), record.notes.get(_PLAYED_BY)
    for entry in note[: len(by_move)] if isinstance(note, list) else ():
        match entry:
            case {"from": int(first), "names": [*names]} if (
                0 <= first < len(by_move) and [type(name) for name in names] == [str] * players
            ):
                by_move[first:] = [tuple(names)] * (len(by_move) - first)
    return [by_move[0] if by_move else given, *by_move]
