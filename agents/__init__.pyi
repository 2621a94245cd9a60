from .arena.benchmark import benchmark
from .players.agent import Agent, HasBestTurns, HasPriors, HasSearch, HasValues, NoLine
from .players.builtin import Builtin
from .players.guided.master import Master, Searched
from .players.guided.search_with import ModelSearch, search_with
from .players.policy import Policy
from .players.scored.champion import Champion
from .registry import make
from .solitaire.regret import solitaire_regret
from .solitaire.solver import solve
from .study.analysis import analyse
from .study.review import review

__all__ = [
    "Agent",
    "Builtin",
    "Champion",
    "HasBestTurns",
    "HasPriors",
    "HasSearch",
    "HasValues",
    "Master",
    "ModelSearch",
    "NoLine",
    "Policy",
    "Searched",
    "analyse",
    "benchmark",
    "make",
    "review",
    "search_with",
    "solitaire_regret",
    "solve",
]
