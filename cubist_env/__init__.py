"""Cubist, a dice game for 2 to 4 players: its rules, its files and its environments."""

import os
from importlib.metadata import EntryPoints, distributions

import gymnasium
import lazy_loader

if not os.path.isfile(os.path.join(os.path.dirname(__file__), "__init__.pyi")):
    raise ImportError(
        f"{os.path.dirname(__file__)}: Cubist reads its .pyi files, decks and weights from its "
        "folders, so it cannot run from a zip or without them; unpack it whole, or use pip install"
    )

# The public names are in __init__.pyi. Each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _register_gymnasium_envs() -> None:
    """They need opponents, of which this package knows none, so pyproject.toml lists them."""
    # Ours alone, since reading every package's entry points would slow each start.
    listed = EntryPoints(each for d in distributions(name="cubist-env") for each in d.entry_points)
    single, vector = listed.select(group="cubist.envs"), listed.select(group="cubist.vector_envs")
    for name in sorted(single.names):
        batched = vector[name].value if name in vector.names else None
        gymnasium.register(name, single[name].value, vector_entry_point=batched)


_register_gymnasium_envs()
