"""The two parts that the search is handed.

Each is a NamedTuple of arrays and numbers whose methods are compiled with `method`. numba compiles
the search once for each class of part, so a call costs no more than one to a fixed function. A part
may keep working memory in its arrays, and then serves one thread at a time.
"""

from typing import Protocol, TypeVar

from cubist_env.engine import Cards, State, Vector


class Prior(Protocol):
    """A quick score of positions for the mover. It decides which are searched and evaluated."""

    def start(self, root: State, cards: Cards) -> None:
        """Get ready for a search from this position."""

    def rate(self, state: State, cards: Cards) -> tuple[float, float, int]:
        """A position's score, its priority, and the `end` action that the score assumes.

        The score is what the position is worth if the turn ends there. Moves are tried first from
        the position with the highest priority. The action is NONE if the game is over.
        """


class Evaluator(Protocol):
    """A slower and better judge, for the positions in which a turn ends."""

    def start(self, root: State, cards: Cards) -> None:
        """Get ready for a search from this position."""

    def evaluate(self, state: State, cards: Cards, seat: int, chances: Vector[float]) -> float:
        """Write every seat's chance of winning, and give the log-odds of one seat's.

        The game may be over, or a roll or a draw may be due.
        """


E = TypeVar("E", bound=Evaluator)
