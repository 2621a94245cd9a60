from .feedback import review_records
from .findings import Study
from .studies import study_games, study_records

__all__ = ["Study", "review_records", "study_games", "study_records"]
