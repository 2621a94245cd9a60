"""Cubist, a dice game for 2 to 4 players: its rules, its files and its environments."""

from typing import TYPE_CHECKING

import gymnasium

from .errors import CubistError, IllegalMove
from .lazy import lazy_exports

if TYPE_CHECKING:
    from . import cubist_v0
    from .envs.batch import BatchEnv
    from .formats.decks import Deck
    from .formats.notation import Move
    from .game import Game
    from .record import Record
    from .rules.options import Rules

__all__ = [
    "BatchEnv",
    "CubistError",
    "Deck",
    "Game",
    "IllegalMove",
    "Move",
    "Record",
    "Rules",
    "cubist_v0",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "BatchEnv": ".envs.batch",
        "Deck": ".formats.decks",
        "Game": ".game",
        "Move": ".formats.notation",
        "Record": ".record",
        "Rules": ".rules.options",
        "cubist_v0": ".cubist_v0",
    },
)

# Named by strings, because the one-seat env needs opponents and this package knows of none.
gymnasium.register(
    "Cubist-v0",
    entry_point="cubist_agents.solo.env:CubistEnv",
    vector_entry_point="cubist_agents.solo.vector:CubistVectorEnv",
)
