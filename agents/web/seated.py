"""The agents of the game on the table. They think on a thread, so a stuck bot stops only them."""

import weakref
from multiprocessing.pool import AsyncResult, ThreadPool

from cubist_env import CubistError, Game, Move
from cubist_env.checks import quote
from cubist_env.seeds import hash_seed

from ..players.agent import Agent
from ..players.users import acting
from .menu import BUILT_IN, Menu, close_agent
from .session import Session

PATIENCE = 5.0  # seconds that the table stands still for a user's bot


class SeatedAgents:
    def __init__(self, session: Session, menu: Menu) -> None:
        self._session, self._menu = session, menu
        self._made: dict[int, Agent] = {}  # by seat, to be closed
        self._acting: dict[int, Agent] = {}  # the same, each with `act`
        self._asked: tuple[str, AsyncResult[Move]] | None = None  # with the session's key
        # One thread, as an agent keeps its planned line by thread. Unlike an executor's, this one
        # does not keep Ctrl+C waiting for a bot that never answers.
        self._thread = ThreadPool(1)
        self._end_thread = weakref.finalize(self, self._thread.terminate)

    @property
    def are_thinking(self) -> bool:
        return self._asked is not None and self._asked[0] == self._session.key

    def move(self) -> None:
        """Ask for a move, or look for the answer. It is made if it has come."""
        session, seat = self._session, self._session.game.current_player
        if session.phase != "agent":
            raise CubistError("it is not an agent's move")
        if not (self._asked and self.are_thinking):
            thought = self._thread.apply_async(self._think, (seat, session.game.copy()))
            self._asked = session.key, thought
            thought.wait(None if session.seats[seat] in BUILT_IN else PATIENCE)
        if (thought := self._asked[1]).ready():
            self._asked = None
            session.play_move(thought.get())

    def close(self) -> None:
        self._end_thread()
        while self._made:
            close_agent(self._made.popitem()[1])

    def _think(self, seat: int, game: Game) -> Move:
        name = self._session.seats[seat]
        try:
            if seat not in self._made:
                seed = hash_seed(self._session.seed, "seat", seat)  # which hides the dice's seed
                self._made[seat] = self._menu.make(name, seed)
                self._acting[seat] = acting(self._made[seat], seed)
            before = game.copy(seed=0)
            before.play(move := self._acting[seat].act(game))
            return Move.parse(move)
        except BaseException as error:  # a bot can even exit, and the game must survive
            close_agent(self._made.pop(seat, None))
            raise CubistError(f"{quote(name)} could not move: {error}") from error
