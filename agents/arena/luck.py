"""The luck of each roll and draw in a game, by any value function.

Luck is the value of what came, less the mean value of all that could have come. Its expectation
is zero whatever the value function says, so a result less its luck is still unbiased. A good
value function makes that difference far less noisy than the result.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import cloudpickle
import numpy as np
from numpy.typing import ArrayLike

from cubist_env import CubistError, Game, Record
from cubist_env.formats.outcomes import Outcome
from cubist_env.messages import quote

from .statistics import Floats

#: From positions to an array (positions, players) of each seat's chance of winning.
Values = Callable[[Sequence[Game]], ArrayLike]


@dataclass(frozen=True)
class UsersValues:
    """A user's value function. Its answers are checked, and even a lambda goes to any worker."""

    function: Values

    def __call__(self, games: Sequence[Game]) -> Floats:
        answer, shape = self.function(games), (len(games), games[0].players)
        with suppress(TypeError, ValueError):
            values = np.asarray(answer, float)
            if values.shape == shape and np.isfinite(values).all():
                return values
        raise CubistError(
            f"adjust_luck is given a list of {shape[0]} Games, and must return each seat's chance "
            f"in each, as finite numbers of shape {shape}, not {quote(answer)}"
        )

    def __getstate__(self) -> bytes:
        try:
            return cloudpickle.dumps(self.function)
        except Exception as error:  # an object's own methods can raise anything
            raise CubistError(
                f"adjust_luck cannot be copied to another process ({error}); pass workers=1"
            ) from error

    def __setstate__(self, pickled: bytes) -> None:
        vars(self)["function"] = cloudpickle.loads(pickled)


@dataclass(frozen=True)
class Luck:
    """One roll or draw."""

    move: int  # the index in `record.moves` of the move that caused it
    outcome: Outcome  # a pair of dice or a card's id
    change: Floats  # (players,): what it added to each seat's chance of winning


def luck_along(record: Record, values: Values) -> list[Luck]:
    """The luck of every roll and draw after the record's first position, in order."""
    found = []
    for index, (game, (move, outcomes)) in enumerate(
        zip(record.games(), record.moves, strict=False)
    ):
        for step, outcome in enumerate(outcomes):
            earlier = tuple(outcomes[:step])
            possible, odds = zip(*game.chances(move, earlier), strict=True)
            afters = []
            for candidate in possible:
                # If the move has more to roll or draw, a fixed seed fills that in. The real
                # outcomes would not do: they depend on this one, and would bias it.
                after = game.copy(seed=index)
                after.play(move, (*earlier, candidate))
                afters.append(after)
            worth = np.asarray(values(afters), float)
            change = worth[possible.index(outcome)] - np.asarray(odds) @ worth
            found.append(Luck(index, outcome, change))
    return found


def total_luck(record: Record, values: Values) -> Floats:
    """(players,): each seat's luck over the whole game, in shares of the win."""
    nothing = np.zeros(len(record.start["players"]))
    return sum((luck.change for luck in luck_along(record, values)), nothing)
