from ..play.conditions import Conditions
from ..play.forfeits import Forfeit
from ..stats.aggregates import Task
from ..stats.intervals import Estimate
from .benchmark import Benchmark
from .comparison import Comparison, compare
from .evaluation import Evaluation, NeverPlayed, Standing, evaluate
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
