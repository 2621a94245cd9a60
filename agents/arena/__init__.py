"""Judging play: matches, sequential tests and tournaments, with intervals."""

from typing import TYPE_CHECKING

from cubist_env.lazy import lazy_exports

if TYPE_CHECKING:
    from .comparison import compare
    from .evaluation import evaluate
    from .tournaments import tournament

__all__ = ["compare", "evaluate", "tournament"]

__getattr__, __dir__ = lazy_exports(
    __name__, {"compare": ".comparison", "evaluate": ".evaluation", "tournament": ".tournaments"}
)
