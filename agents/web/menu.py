"""What was named at the start: the judge, and all the agents and decks that the page may choose."""

from collections.abc import Iterable, Sequence

from cubist_env import CubistError, Deck
from cubist_env.checks import quote
from cubist_env.formats.decks import SHIPPED

from ..judges import as_judge
from ..players.agent import Agent
from ..registry import built_in, make

PERSON = "you"
RIVAL = "easy"
BUILT_IN = ("easy", "medium", "hard", "champion", "master", "ppo", "planner", "greedy", "random")


class Menu:
    def __init__(
        self, agents: Iterable[str] = (), decks: Iterable[Deck] = (), judge: object = None
    ) -> None:
        self.judge = as_judge(judge)
        named = [spec for spec in dict.fromkeys(agents) if spec != PERSON]
        for spec in named:
            close_agent(make(spec))  # so that a wrong name fails at the command, not at a move
        self.players = (PERSON, *(spec for spec in named if spec not in BUILT_IN), *BUILT_IN)
        shipped = (Deck.load(f"builtin:{name}") for name in ("standard", *SHIPPED))
        self.decks = {deck.label: deck for deck in (*decks, *shipped)}

    def check(self, seats: Sequence[str]) -> None:
        if not 2 <= len(seats) <= 4:
            raise CubistError(f"a table has 2 to 4 seats, not {len(seats)}")
        for seat in seats:
            self._check_offered(seat)

    def make(self, seat: str, seed: int) -> Agent:
        self._check_offered(seat)  # a saved game may have been played under another command
        return built_in(seat, seed) if seat in BUILT_IN else make(seat, seed=seed)

    def _check_offered(self, seat: str) -> None:
        if seat not in self.players:
            raise CubistError(f"{quote(seat)} is not offered: name it with --agent at the start")

    def deck(self, label: str, where: str = "") -> Deck:
        for offered, deck in self.decks.items():
            if offered.lower() == label.strip().lower():
                return deck
        raise CubistError(
            f"{where}the deck {quote(label)} is not offered: name its file with --deck at the start"
        )


def close_agent(agent: object) -> None:
    """End an agent's process, if it has one."""
    if hasattr(agent, "close"):
        agent.close()
