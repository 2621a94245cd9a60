"""Cubist, a dice game for 2 to 4 players: its rules, its files and its environments."""

import gymnasium
import lazy_loader

# The public names are in __init__.pyi. Each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# Named by strings, because the one-seat env needs opponents and this package knows of none.
gymnasium.register(
    "Cubist-v0",
    entry_point="cubist_agents.solo.env:CubistEnv",
    vector_entry_point="cubist_agents.solo.vector:CubistVectorEnv",
)
