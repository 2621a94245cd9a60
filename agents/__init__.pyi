from .players.search_with import search_with
from .registry import make
from .solitaire.solver import solve
from .solo.solitaire_regret import solitaire_regret
from .study.analysis import analyse
from .study.review import review
from .suite.benchmarking import benchmark

__all__ = ["analyse", "benchmark", "make", "review", "search_with", "solitaire_regret", "solve"]
