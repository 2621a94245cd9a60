"""The agents and decks that the page may choose from, and the agents that it has seated."""

import weakref
from collections.abc import Iterable, Sequence
from multiprocessing.pool import AsyncResult, ThreadPool

from cubist_env import CubistError, Deck, Game, Move
from cubist_env.checks import quote
from cubist_env.formats.decks import SHIPPED
from cubist_env.seeds import hash_seed

from ..judges import as_judge
from ..players.agent import Agent
from ..players.guided.dial import RATINGS
from ..players.users import acting
from ..registry import built_in, make
from .session import PERSON, Session

DIAL = "grandmaster,rating="
RIVAL = f"{DIAL}800"
_RATED = {f"{DIAL}{rating}": rating for rating in RATINGS}
_LEVELS = ("grandmaster", "master", "champion", "hard", "medium", "easy")
_LISTED = (*_LEVELS, "ppo", "planner", "greedy", "random")
_BUILT_IN = {*_RATED, *_LISTED}
_STEP = 50  # by which a win raises the next setting, and a loss lowers it
_PATIENCE = 5.0  # seconds that the table stands still for a user's bot


class Menu:
    """What was named at the start, and what is built in."""

    def __init__(
        self, agents: Iterable[str] = (), decks: Iterable[Deck] = (), judge: object = None
    ) -> None:
        self.judge = as_judge(judge)
        named = [spec for spec in dict.fromkeys(agents) if spec != PERSON]
        for spec in named:
            _close(make(spec))  # so that a wrong name fails at the command, not at a move
        self.players = (PERSON, *(spec for spec in named if spec not in _BUILT_IN), *_LISTED)
        shipped = (Deck.load(f"builtin:{name}") for name in ("standard", *SHIPPED))
        self.decks = {deck.label: deck for deck in (*decks, *shipped)}

    def check(self, seats: Sequence[str]) -> None:
        if not 2 <= len(seats) <= 4:
            raise CubistError(f"a table has 2 to 4 seats, not {len(seats)}")
        for seat in seats:
            self._check_offered(seat)

    def make(self, seat: str, seed: int) -> Agent:
        self._check_offered(seat)  # a saved game may have been played under another command
        return built_in(seat, seed) if seat in _BUILT_IN else make(seat, seed=seed)

    def offers(self, seat: str) -> bool:
        return seat in self.players or seat in _RATED

    def _check_offered(self, seat: str) -> None:
        if not self.offers(seat):
            raise CubistError(f"{quote(seat)} is not offered: name it with --agent at the start")

    def deck(self, label: str, where: str = "") -> Deck:
        for offered, deck in self.decks.items():
            if offered.lower() == label.strip().lower():
                return deck
        raise CubistError(
            f"{where}the deck {quote(label)} is not offered: name its file with --deck at the start"
        )


def next_rating(session: Session) -> int | None:
    """The setting to try after a person's game against the dial."""
    ratings = [_RATED[seat] for seat in session.seats if seat in _RATED]
    if not (session.game.is_over and ratings and len(ratings) + 1 == len(session.seats)):
        return None
    if PERSON not in session.seats or session.stops_at == len(session.steps):
        return None
    # With more rivals a win is rarer, so a loss counts for less.
    has_won = session.seats.index(PERSON) in session.game.winners
    rating = round(sum(ratings) / len(ratings) + (_STEP if has_won else -_STEP / len(ratings)), -1)
    return min(max(int(rating), RATINGS[0]), RATINGS[-1])


def _close(agent: object) -> None:
    """End an agent's process, if it has one."""
    if hasattr(agent, "close"):
        agent.close()


class SeatedAgents:
    """They think on a thread, so a stuck bot stops only them."""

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
            thought.wait(None if session.seats[seat] in _BUILT_IN else _PATIENCE)
        if (thought := self._asked[1]).ready():
            self._asked = None
            session.play_move(thought.get())

    def close(self) -> None:
        self._end_thread()
        while self._made:
            _close(self._made.popitem()[1])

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
            _close(self._made.pop(seat, None))
            raise CubistError(f"{quote(name)} could not move: {error}") from error
