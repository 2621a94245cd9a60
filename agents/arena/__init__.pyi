from .benchmark import Benchmark, Task
from .comparison import Comparison, compare
from .evaluation import Conditions, Estimate, Evaluation, Forfeit, NeverPlayed, Standing, evaluate
from .tournaments.journal import records_of
from .tournaments.ladder import Ladder, Rated
from .tournaments.tournament import tournament

__all__ = [
    "Benchmark",
    "Comparison",
    "Conditions",
    "Estimate",
    "Evaluation",
    "Forfeit",
    "Ladder",
    "NeverPlayed",
    "Rated",
    "Standing",
    "Task",
    "compare",
    "evaluate",
    "records_of",
    "tournament",
]
