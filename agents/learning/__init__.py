"""Training. It needs torch, as only sb3.py and modules.py do besides. Read training.py first."""

import os
from typing import Any

import lazy_loader

from ..extras import require

# Threads that spin as they wait make training many times slower beside another busy program.
# torch reads this as it loads.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

# The public names are in __init__.pyi. Each is imported on first use.
_import, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    # Not on import: `cubist --help` and a cluster's workers use modules here that need no torch.
    if name in __all__:
        require("train")
    return _import(name)
