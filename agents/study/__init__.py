"""Studies of a position, a game and a deck."""

from typing import TYPE_CHECKING

from cubist_env.lazy import lazy_exports

if TYPE_CHECKING:
    from .findings import Study
    from .studies import study_games, study_records

__all__ = ["Study", "study_games", "study_records"]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "Study": ".findings",
        "study_games": ".studies",
        "study_records": ".studies",
    },
)
