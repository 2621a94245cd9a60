from .registry import make
from .solitaire.solver import solve
from .study.analysis import analyse
from .study.review import review

__all__ = ["analyse", "make", "review", "solve"]
