from .analysis import Analysis, Line
from .decks.advice import Advice
from .decks.report import Study
from .decks.studies import study_games, study_records
from .decks.sums import Difference
from .feedback.costs import Feedback, KindCost, PlayerFeedback, WorstPosition
from .feedback.reviews import review_records
from .review import Account, Mistake, Review, Turn

__all__ = [
    "Account",
    "Advice",
    "Analysis",
    "Difference",
    "Feedback",
    "KindCost",
    "Line",
    "Mistake",
    "PlayerFeedback",
    "Review",
    "Study",
    "Turn",
    "WorstPosition",
    "review_records",
    "study_games",
    "study_records",
]
