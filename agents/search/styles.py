"""The weights of the score: those of `planner`, and of the styles that it was tuned against."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from cubist_env.engine import FIRST_END, SEATS, Bytes

from .score import WEIGHTS

STYLES_FILE = Path(__file__).with_name("styles.json")


@cache
def style_weights(style: str) -> Bytes:
    """A row of bytes for each number of players. A weight that is not given is 0."""
    by_players = json.loads(STYLES_FILE.read_text(encoding="utf-8"))[style]
    packed = np.zeros(SEATS + 1, WEIGHTS)
    for players in range(2, SEATS + 1):
        for name, weight in (by_players.get(str(players)) or by_players["any"]).items():
            packed[name][players] = weight
    return packed.view(np.uint8).reshape(SEATS + 1, -1)


def without_storing(weights: Bytes, denied: Bytes) -> Bytes:
    """The weights for an agent that, if it is denied the storeroom, must not count on it."""
    if np.unpackbits(denied, bitorder="little")[FIRST_END + 1]:
        weights = weights.copy()
        for name in WEIGHTS.names or ():
            if name.startswith("stored"):
                weights.view(WEIGHTS)[name] = 0
    return weights
