from .arena.benchmark import benchmark
from .players.guided.search_with import search_with
from .registry import make
from .solitaire.regret import solitaire_regret
from .solitaire.solver import solve
from .study.analysis import analyse
from .study.review import review

__all__ = ["analyse", "benchmark", "make", "review", "search_with", "solitaire_regret", "solve"]
