"""What an agent can do. Other code asks for these capabilities, and not which agent it holds.

A user's agent is any object that fits `Agent`. The runner knows only `HasLines`. A built-in agent
has that (`builtin.py`, and `random.py` for the smallest), and `users.py` gives it to any other.
"""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol

from cubist_env.seeds import derive_seeds

if TYPE_CHECKING:
    from cubist_env import Game, Move, States
    from cubist_env.envs.stepping import Lines
    from cubist_env.kernels.structs import Floats, Ints
    from cubist_env.packed import Packed

METHODS = "act(game), act_batch(states) or plan_batch(states, seeds)"


class Agent(Protocol):
    """Any object with at least one of these methods. Bulk play uses the last that it has."""

    def act(self, game: Game) -> Any:
        """The move to make: a `Move`, its notation or its action."""

    def act_batch(self, states: States) -> Any:
        """An action for each row. It is also given `seeds` if it has that parameter."""

    def plan_batch(self, states: States, seeds: Ints) -> Any:
        """A line of moves for each row, which stops at an `end`, a roll or a draw at the latest.

        `seeds` has an integer a row for the agent's own randomness, and tells nothing of the dice.
        """


@dataclass(frozen=True)
class NoLine:
    """What `plan_batch` gives for a row that it cannot answer. That game alone is forfeited.

    Attributes:
        cause: A word or two, by which forfeits are counted.
        detail: What happened.
    """

    cause: str
    detail: str


class HasLines(Protocol):
    """A player, which the runner can seat."""

    def lines(self, source: Packed, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        """A legal line for the mover of each of these games, and its length."""


class HasValues(Protocol):
    """What a judge needs."""

    def values(self, games: States) -> Floats:
        """Estimate each seat's chance of winning.

        In ours, where a move is due, a short search finishes the turn and the network judges its
        best ending. Where a roll or a draw is due, the network judges the position as it is. A
        finished game gets its shares of the win.

        Args:
            games: The positions. Ours also take some `Game`s, one `Game` as a batch of one, or
                anything that has `states`, such as a `BatchEnv`.

        Returns:
            An array (rows, largest table), by seat number and with zeros where nobody sits. Each
            row sums to 1.
        """


class HasPriors(Protocol):
    """What guides a search."""

    def priors(self, states: States) -> Any:
        """Give the policy's probability for each action, as an array (rows, 672).

        A row sums to 1, or is all zeros where no move is due. Ours are zero outside the sensible
        mask and on the moves that the agent is denied, except that one denied the storeroom may
        always `end` with no dice stored.
        """


class HasBestTurns(Protocol):
    """What gives advice."""

    def best_turns(self, game: Game, count: int = 5) -> list[tuple[tuple[Move, ...], Floats]]:
        """Find the best ways for the mover to go on with the turn. The game is not changed.

        Returns:
            Up to `count` pairs of a line and each seat's chance of winning after it, the mover's
            best first. A line is a tuple of moves that stops at the end of the turn or at any roll
            or draw. The list is empty if the game is over.
        """


class HasSearch(HasValues, HasPriors, HasBestTurns, Protocol):
    """An agent whose priors guide a search, and whose `values` take that search's budget."""

    def search(self, states: States, seeds: Any = 0) -> Any:
        """Plan each row's turn, and give all that was found, as a `Searched`."""


def can(agent: object, capability: type) -> bool:
    """Whether an object has the methods of one of the `Has` protocols, even by `__getattr__`."""
    return all(callable(getattr(agent, name, None)) for name in _methods(capability))


@cache
def _methods(capability: type) -> list[str]:
    return [name for name in dir(capability) if not name.startswith("_")]


def batch_method(agent: object) -> str | None:
    """The name of an agent's method for many games, if it has one."""
    # Looked up statically, or a wrapper with its own `act` would pass for the agent inside it.
    names = ("plan_batch", "act_batch")
    return next((name for name in names if inspect.getattr_static(agent, name, None)), None)


def is_agent(agent: object) -> bool:
    """Whether an object, or the objects of a class, can play."""
    return callable(getattr(agent, "act", None)) or batch_method(agent) is not None


def parameters_of(function: Any, unwrap: bool = True) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function, follow_wrapped=unwrap).parameters
    except ValueError:  # compiled code may have no signature
        return {}


def first_line_seeds(seeds: Any, row: Ints | int = 0) -> Ints:
    """Where an agent's own randomness starts. Each line that it plans adds one."""
    return derive_seeds(seeds, row) >> 1
