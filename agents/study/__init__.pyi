from .findings import Study
from .studies import study_games, study_records

__all__ = ["Study", "study_games", "study_records"]
