"""One game at the table: who sits where, the moves so far, and which of them is on show."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from cubist_env import CubistError, Deck, Game, Move, Record
from cubist_env.formats.outcomes import Outcome
from cubist_env.formats.positions import Position
from cubist_env.messages import quote
from cubist_env.render.table import COLOUR_NAMES, Table, describe

from ..players.agent import Agent
from ..players.users import acting
from ..registry import make
from ..study.review import MAX_MOVES
from .menu import PERSON, close_agent
from .words import in_words

Step = tuple[Move, tuple[Outcome, ...]]


class Session:
    def __init__(
        self,
        start: Position,
        deck: Deck,
        seats: Sequence[str],
        seed: int,
        steps: Iterable[Step] = (),
        names: Sequence[str] | None = None,
    ) -> None:
        self.deck, self.seats, self.seed = deck, tuple(seats), seed
        self.names = tuple(names or seats)
        self.cursor: int | None = None  # the position under review, or None during play
        self._agents: dict[int, Agent] = {}  # by seat, as they were made, to be closed
        self._acting: dict[int, Agent] = {}  # the same, each with `act`
        self._replay(start, steps)
        if len(self.seats) != self.game.players:
            raise CubistError(f"this game has {self.game.players} seats, not {len(self.seats)}")

    @property
    def shown(self) -> int:
        return len(self.steps) if self.cursor is None else self.cursor

    @property
    def phase(self) -> str:
        """`review`, `over`, or who has to move: `person` or `agent`."""
        if self.cursor is not None:
            return "review"
        if self.game.is_over:
            return "over"
        return "person" if self.seats[self.game.current_player] == PERSON else "agent"

    @property
    def can_undo(self) -> bool:
        """A person's move can be taken back unless it showed a roll or a draw."""
        if self.cursor is not None or not self.steps or self.steps[-1][1]:
            return False
        return self.seats[self.positions[-2]["current"]] == PERSON

    def game_shown(self) -> Game:
        return Game.from_dict(self.positions[self.shown], deck=self.deck)

    def table(self, index: int) -> Table:
        return describe(self.positions[index], self.deck, COLOUR_NAMES)

    def phrase(self, index: int) -> str:
        """A move in words. It is kept, because every reply repeats the latest turns."""
        if index not in self._phrases:
            self._phrases[index] = in_words(self.steps[index][0], self.table(index))
        return self._phrases[index]

    def record(self) -> Record:
        return self.game.record(names=self.names)

    def play(self, moves: Sequence[str]) -> None:
        """A person's moves: all of them, or none if one is illegal."""
        if self.phase != "person":
            raise CubistError("it is not a person's move")
        trial = self.game.copy(seed=0)
        for number, move in enumerate(moves, 1):
            if trial.play(move) and number < len(moves):
                raise CubistError("no move can be made before its roll or draw is seen")
            if trial.turn != self.game.turn and number < len(moves):
                raise CubistError("no move can follow the end of the turn")
        for move in moves:
            self._play(move)

    def let_agent_move(self) -> None:
        if self.phase != "agent":
            raise CubistError("it is not an agent's move")
        seat = self.game.current_player
        try:
            if seat not in self._agents:
                seed = (self.seed + seat) % 2**63
                self._agents[seat] = make(self.seats[seat], seed=seed)
                self._acting[seat] = acting(self._agents[seat], seed)
            self._play(self._acting[seat].act(self.game.copy()))
        except BaseException as error:  # a bot can even exit, and the game must survive
            close_agent(self._agents.pop(seat, None))
            raise CubistError(f"{quote(self.seats[seat])} could not move: {error}") from error

    def undo(self) -> None:
        if not self.can_undo:
            raise CubistError("undo goes back only as far as the last roll or draw")
        self._replay(self.positions[0], self.steps[:-1])

    def seek(self, index: int | None) -> None:
        if index is not None and not 0 <= index <= len(self.steps):
            raise CubistError(f"this game has positions 0 to {len(self.steps)}")
        self.cursor = index

    def close(self) -> None:
        self._acting.clear()
        while self._agents:
            close_agent(self._agents.popitem()[1])

    def _replay(self, start: Position, steps: Iterable[Step]) -> None:
        self.game = Game.from_dict(start, seed=self.seed, deck=self.deck)
        self.positions = [self.game.to_dict()]
        self.steps: list[Step] = []
        self._phrases: dict[int, str] = {}
        for move, outcomes in steps:
            self._play(move, outcomes)

    def _play(self, move: Move | str, given: tuple[Outcome, ...] = ()) -> None:
        if len(self.steps) >= MAX_MOVES:
            raise CubistError(f"the table holds games of up to {MAX_MOVES:,} moves")
        outcomes = self.game.play(move, given)
        self.steps.append((move if isinstance(move, Move) else Move.parse(move), outcomes))
        self.positions.append(self.game.to_dict())
