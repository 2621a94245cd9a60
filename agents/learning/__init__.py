"""Training. This is the only part of Cubist that needs torch."""

import lazy_loader

from ..extras import require

require("train")

# The public names are in __init__.pyi. Each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
