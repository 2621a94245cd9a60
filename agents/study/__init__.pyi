from .decks.findings import Study
from .decks.studies import study_games, study_records
from .feedback.reviews import review_records

__all__ = ["Study", "review_records", "study_games", "study_records"]
