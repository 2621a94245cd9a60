"""What an agent is to a user, and what a player is to the runner."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING, Any, Protocol

from cubist_env.seeds import derive_seeds

if TYPE_CHECKING:
    from cubist_env import Game, States
    from cubist_env.envs.stepping import Lines
    from cubist_env.kernels.structs import Ints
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


class Player(Protocol):
    def lines(self, source: Packed, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        """A legal line for the mover of each of these games, and its length."""


def batch_method(agent: object) -> str | None:
    """The name of an agent's method for many games, if it has one."""
    # Looked up statically, or a wrapper with its own `act` would pass for the agent inside it.
    names = ("plan_batch", "act_batch")
    return next((name for name in names if inspect.getattr_static(agent, name, None)), None)


def is_agent(agent: object) -> bool:
    """Whether an object, or the objects of a class, can play."""
    return callable(getattr(agent, "act", None)) or batch_method(agent) is not None


def first_line_seeds(seeds: Any, row: Ints | int = 0) -> Ints:
    """Where an agent's own randomness starts. Each line that it plans adds one."""
    return derive_seeds(seeds, row) >> 1
