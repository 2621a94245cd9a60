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
from .rating import Rating, rate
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
    "Rating",
    "Standing",
    "Task",
    "compare",
    "evaluate",
    "rate",
    "records_of",
    "tournament",
]
