from .comparison import compare
from .evaluation import evaluate
from .journal import records_of
from .tournaments import tournament

__all__ = ["compare", "evaluate", "records_of", "tournament"]
