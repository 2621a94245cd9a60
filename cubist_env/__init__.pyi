from . import cubist_v0
from .checks import CubistError, IllegalMove
from .envs.batch import BatchEnv
from .formats.decks import Deck
from .formats.notation import Move
from .game import Game, Record
from .rules.options import Rules
from .states import States

__all__ = [
    "BatchEnv",
    "CubistError",
    "Deck",
    "Game",
    "IllegalMove",
    "Move",
    "Record",
    "Rules",
    "States",
    "cubist_v0",
]
