"""Whoever plays Cubist or judges play: agents, learners, the arena and studies."""

from typing import TYPE_CHECKING

from cubist_env.lazy import lazy_exports

# numba's cache remembers module names, so kernels compiled under another would poison it.
if __name__ != "cubist_agents":
    raise ImportError(f"import this package as `cubist_agents`, not `{__name__}`")

if TYPE_CHECKING:
    from .registry import make
    from .study.analysis import analyse
    from .study.review import review

__all__ = ["analyse", "make", "review"]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "analyse": ".study.analysis",
        "make": ".registry",
        "review": ".study.review",
    },
)
