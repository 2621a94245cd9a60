"""Whoever plays Cubist or judges play: agents, learners, the arena and studies."""

import lazy_loader

import cubist_env  # noqa: F401 (it explains an install that cannot work)

# numba's cache remembers module names, so kernels compiled under another would poison it.
if __name__ != "cubist_agents":
    raise ImportError(f"import this package as `cubist_agents`, not `{__name__}`")

# The public names are in __init__.pyi. Each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
