from .comparison import compare
from .evaluation import NeverPlayed, evaluate
from .tournaments.journal import records_of
from .tournaments.tournament import tournament

__all__ = ["NeverPlayed", "compare", "evaluate", "records_of", "tournament"]
