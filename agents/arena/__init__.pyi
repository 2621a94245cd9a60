from .benchmark import Benchmark, Task
from .evaluation import (
    Comparison,
    Conditions,
    Estimate,
    Evaluation,
    Forfeit,
    NeverPlayed,
    Standing,
    compare,
    evaluate,
)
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
