"""The options that every env takes, and what follows from them."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from ..arguments import flag, one_of, whole_number
from ..encoding.move_features import MAX_MOVES, MOVE
from ..encoding.observation import OBSERVATION
from ..encoding.rewards import POINT_REWARD
from ..game import MASKS, Game

RENDER_MODES = ["human", "ansi", "rgb_array"]

_NO_LIMIT = 1 << 50
_FORFEITS_BEFORE_WARNING = 10


def round_limit(max_rounds: int | None) -> int:
    return _NO_LIMIT if max_rounds is None else whole_number("max_rounds", max_rounds, 1, _NO_LIMIT)


@dataclass
class Options:
    per_point: float
    rounds: int
    sensible: bool
    move_features: bool
    forfeit: bool
    forfeits: int = 0

    @staticmethod
    def read(
        reward: str, max_rounds: int | None, mask: str, move_features: bool, on_illegal: str
    ) -> "Options":
        return Options(
            POINT_REWARD[one_of("reward", reward, POINT_REWARD)],
            round_limit(max_rounds),
            one_of("mask", mask, MASKS) == "sensible",
            flag("move_features", move_features),
            one_of("on_illegal", on_illegal, ("raise", "forfeit")) == "forfeit",
        )

    def note_forfeits(self, number: int) -> None:
        """Warn once, when there have been more than an API checker's few."""
        if self.forfeits < _FORFEITS_BEFORE_WARNING <= self.forfeits + number:
            warnings.warn(
                "Games keep being forfeited by illegal actions, so the learner is not masking. "
                "Choose among the actions that the mask allows, as MaskablePPO does.",
                stacklevel=3,
            )
        self.forfeits += number

    def spaces(self) -> dict[str, spaces.Space[Any]]:
        """The spaces of the observation and, if they are asked for, of the move features."""
        parts: dict[str, spaces.Space[Any]] = {
            "observation": spaces.Box(OBSERVATION.low, OBSERVATION.high, dtype=np.int8)
        }
        if self.move_features:
            low, high = (np.tile(bound, (MAX_MOVES, 1)) for bound in (MOVE.low, MOVE.high))
            parts["move_features"] = spaces.Box(low, high, dtype=np.int8)
        return parts


def check_render_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render_mode", mode, RENDER_MODES)


def render(game: Game, mode: str | None) -> Any:
    if mode == "rgb_array":
        from ..render import pixels

        return pixels.draw(game.to_dict(), game.deck)
    if mode == "ansi":
        return str(game)
    if mode == "human":
        import sys

        from ..render import text

        print(text.draw(game.to_dict(), game.deck, color=sys.stdout.isatty()))
    else:
        warnings.warn("render() draws nothing unless the env has a render_mode", stacklevel=3)
    return None
