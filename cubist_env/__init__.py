"""Cubist, a dice game for 2 to 4 players: its rules, its files and its environments."""

import os

import gymnasium
import lazy_loader

if not os.path.isfile(os.path.join(os.path.dirname(__file__), "__init__.pyi")):
    raise ImportError(
        f"{os.path.dirname(__file__)}: Cubist reads its .pyi files, decks and weights from its "
        "folders, so it cannot run from a zip or without them; unpack it whole, or use pip install"
    )

# The public names are in __init__.pyi. Each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# Named by strings, because the one-seat env needs opponents and this package knows of none.
gymnasium.register(
    "Cubist-v0",
    entry_point="cubist_agents.solo.env:CubistEnv",
    vector_entry_point="cubist_agents.solo.vector:CubistVectorEnv",
)
gymnasium.register(
    "Cubist-Solitaire-v0",
    entry_point="cubist_agents.solitaire.env:SolitaireEnv",
    vector_entry_point="cubist_agents.solitaire.env:SolitaireVectorEnv",
)
