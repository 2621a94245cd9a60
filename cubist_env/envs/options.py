"""The options that every env takes, and what follows from them."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ..checks import CubistError, IllegalMove, flag, one_of, quote, suggest, whole_number
from ..dealing import game_count, require_memory
from ..encoding.fields import Fields
from ..encoding.move_features import MAX_MOVES, MOVE
from ..encoding.observation import FORMS, OBSERVATION
from ..encoding.planes import OBSERVATIONS, SHAPES, VECTOR, features_form, observation_bytes
from ..encoding.rewards import POINT_REWARD
from ..formats.notation import Move
from ..game import Game, is_sensible
from ..kernels.structs import Codes
from ..rules.actions import ACTIONS
from ..rules.state import STATE

RENDER_MODES = ["human", "ansi", "rgb_array"]

_NO_LIMIT = 1 << 50
_MOST_FORFEITS = 50  # steps; the API checkers ignore the mask for about 20
_PETTINGZOOS_OPTION = "options"  # its API test passes this to `reset`
_FORMS = FORMS | {"unscaled": lambda _, codes: codes.astype(np.float32)}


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
    limited: bool = False

    @staticmethod
    def read(
        reward: str,
        max_rounds: int | None,
        mask: str,
        move_features: object,
        on_illegal: str,
        observation: str,
        more_forms: tuple[str, ...] = (),
    ) -> "Options":
        on_illegal = one_of("on_illegal", on_illegal, ("raise", "forfeit", "limited"))
        return Options(
            POINT_REWARD[one_of("reward", reward, POINT_REWARD)],
            round_limit(max_rounds),
            is_sensible(mask),
            flag("move_features", move_features),
            on_illegal != "raise",
            one_of("observation", observation, (*OBSERVATIONS, *more_forms)),
            limited=on_illegal == "limited",
        )

    def formed(self, fields: Fields[Any], codes: Codes) -> NDArray[Any]:
        """Flat observations or move features, in the form that was asked for."""
        return _FORMS[features_form(self.observation)](fields, codes)

    def require_memory(self, count: int, copies: int = 2, moves: int = MAX_MOVES) -> None:
        """Refuse a batch too large for so many of its steps. One is held while the next is made."""
        step = ACTIONS + observation_bytes(self.observation.replace("unscaled", "float"))
        step += self.move_features * moves * self.formed(MOVE, MOVE.high).nbytes
        require_memory(game_count(count), 2 * STATE.itemsize + copies * step)

    def note_forfeits(self, number: int) -> None:
        """Count a step in which so many games are to be forfeited, or refuse one too many."""
        self.forfeits += bool(number)
        if self.limited and self.forfeits > _MOST_FORFEITS:
            raise IllegalMove(
                f"over {_MOST_FORFEITS} steps have had an illegal action, so the learner ignores "
                "the action mask and would learn nothing. Choose among the actions that the mask "
                "allows: in SB3, use sb3-contrib's MaskablePPO and MaskableEvalCallback. To let "
                'every illegal action lose its game, pass on_illegal="forfeit".'
            )

    def spaces(self) -> dict[str, spaces.Space[Any]]:
        """The spaces of the observation and, if they are asked for, of the move features."""
        parts = {"observation": observation_space(self.observation)}
        if self.move_features:
            parts["move_features"] = box(features_form(self.observation), MOVE, MAX_MOVES)
        return dict(parts)


class WholeNumbers(spaces.Box):
    """The space of unscaled floats. Saved models name this class, so it must stay where it is."""

    def __eq__(self, other: object) -> bool:
        """SB3 loads a model only into an env of an equal space, and int8 has the same numbers."""
        if isinstance(other, spaces.Box) and other.dtype == np.int8:
            return np.array_equal(self.low, other.low) and np.array_equal(self.high, other.high)
        return super().__eq__(other)


def box(form: str, fields: Fields[Any], *rows: int) -> spaces.Box:
    """The space of some fields in one of the `FORMS`, or unscaled."""
    low, high = (_FORMS[form](fields, np.tile(e, (*rows, 1))) for e in (fields.low, fields.high))
    return (WholeNumbers if form == "unscaled" else spaces.Box)(low, high, dtype=high.dtype.type)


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
    """The value of each known option, or None."""
    if options is None:
        return [None] * len(known)
    if not isinstance(options, Mapping):
        raise CubistError(f'options must be a dict like {{"position": game}}, not {quote(options)}')
    for name in options:
        if name not in (*known, _PETTINGZOOS_OPTION):
            raise CubistError(
                f"there is no reset option {quote(name)}: the env knows only "
                f"{' and '.join(map(repr, known))}{suggest(name, known)}"
            )
    return [options.get(name) for name in known]


def read_action(action: Any) -> int:
    """The number of a move, its notation, or anything that holds one whole number."""
    is_listed = isinstance(action, list | tuple) and len(action) == 1
    return int(Move.parse(action[0] if is_listed else action))


def check_render_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render_mode", mode, RENDER_MODES)


def render(game: Game, mode: str | None) -> Any:
    """With no mode the table is printed, as it is for `"human"`."""
    if mode == "rgb_array":
        from ..render import pixels

        return pixels.draw(game.to_dict(), game.deck)
    if mode == "ansi":
        return str(game)
    from ..render import text

    print(text.draw(game.to_dict(), game.deck, color=sys.stdout.isatty()))
    return None
