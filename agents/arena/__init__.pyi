from .comparison import compare
from .evaluation import NeverPlayed, evaluate
from .journal import records_of
from .tournaments import tournament

__all__ = ["NeverPlayed", "compare", "evaluate", "records_of", "tournament"]
