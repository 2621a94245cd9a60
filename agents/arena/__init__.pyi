from .comparison import compare
from .evaluation import evaluate
from .tournaments import tournament

__all__ = ["compare", "evaluate", "tournament"]
