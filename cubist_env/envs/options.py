"""The options that every env takes, and what follows from them."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ..arguments import flag, one_of, whole_number
from ..dealing import game_count, require_memory
from ..encoding.fields import Fields
from ..encoding.move_features import MAX_MOVES, MOVE
from ..encoding.observation import FORMS, OBSERVATION
from ..encoding.planes import OBSERVATIONS, SHAPES, VECTOR, features_form, observation_bytes
from ..encoding.rewards import POINT_REWARD
from ..errors import CubistError
from ..formats.notation import Move
from ..game import Game, is_sensible
from ..kernels.structs import Codes
from ..messages import quote, suggest
from ..rules.actions import ACTIONS
from ..rules.state import STATE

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
    observation: str = "int8"
    forfeits: int = 0

    @staticmethod
    def read(
        reward: str,
        max_rounds: int | None,
        mask: str,
        move_features: object,
        on_illegal: str,
        observation: str,
    ) -> "Options":
        return Options(
            POINT_REWARD[one_of("reward", reward, POINT_REWARD)],
            round_limit(max_rounds),
            is_sensible(mask),
            flag("move_features", move_features),
            one_of("on_illegal", on_illegal, ("raise", "forfeit")) == "forfeit",
            one_of("observation", observation, OBSERVATIONS),
        )

    def formed(self, fields: Fields[Any], codes: Codes) -> NDArray[Any]:
        """Flat observations or move features, in the form that was asked for."""
        return FORMS[features_form(self.observation)](fields, codes)

    def require_memory(self, count: int, copies: int = 2, moves: int = MAX_MOVES) -> None:
        """Refuse a batch too large for so many of its steps. One is held while the next is made."""
        step = ACTIONS + observation_bytes(self.observation)
        step += self.move_features * moves * self.formed(MOVE, MOVE.high).nbytes
        require_memory(game_count(count), 2 * STATE.itemsize + copies * step)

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
        parts = {"observation": observation_space(self.observation)}
        if self.move_features:
            parts["move_features"] = box(features_form(self.observation), MOVE, MAX_MOVES)
        return dict(parts)


def box(form: str, fields: Fields[Any], *rows: int) -> spaces.Box:
    """The space of some fields in one of the `FORMS`."""
    low, high = (FORMS[form](fields, np.tile(end, (*rows, 1))) for end in (fields.low, fields.high))
    return spaces.Box(low, high, dtype=high.dtype.type)


def observation_space(form: str) -> spaces.Space[Any]:
    """The space of one of the `OBSERVATIONS`."""
    if form != "planes":
        return box(form, OBSERVATION)
    planes = spaces.Box(0, 1, SHAPES["planes"], np.float32)
    return spaces.Dict({"planes": planes, "vector": box("float", VECTOR)})


def by_key(observation: Any) -> dict[str, Any]:
    """An observation or its space, for a dict that holds more. SB3 takes no dict inside a dict."""
    return dict(observation) if isinstance(observation, Mapping) else {"observation": observation}


def reset_options(options: Any, *known: str) -> list[Any]:
    """The value of each known option, or None. API checkers pass others, so those only warn."""
    if options is None:
        return [None] * len(known)
    if not isinstance(options, Mapping):
        raise CubistError(f'options must be a dict like {{"position": game}}, not {quote(options)}')
    for name in options:
        if name not in known:
            warnings.warn(
                f"the reset option {quote(name)} is ignored, since the env knows only "
                f"{' and '.join(map(repr, known))}{suggest(name, known)}",
                stacklevel=3,
            )
    return [options.get(name) for name in known]


def read_action(action: Any) -> int:
    """The number of a move, its notation, or anything that holds one whole number."""
    is_listed = isinstance(action, list | tuple) and len(action) == 1
    return int(Move.parse(action[0] if is_listed else action))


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
