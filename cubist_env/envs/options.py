"""The options of the envs, and what follows from them.

A new option is declared in `EnvOptions`, or in the kind of the envs that take it, and kept in
`Options` in the form that a step needs.
"""

import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, TypedDict

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ..checks import CubistError, IllegalMove, flag, quote, suggest
from ..declared import CHECKED_IN_USE, Check, Option, choice, options_of, whole
from ..encoding.fields import Fields
from ..encoding.move_features import MAX_MOVES, MOVE
from ..encoding.observation import FORMS
from ..encoding.planes import OBSERVATIONS, SHAPES, features_form, flat_fields, observation_bytes
from ..formats.notation import Move
from ..game import MASKS, Game
from ..kernels.structs import Codes, Ints
from ..packed import Decks, Packed, game_count, require_memory
from ..rules.actions import ACTIONS
from ..rules.options import Rules, as_rules
from ..rules.scoring import POINT_REWARD
from ..rules.state import STATE

RENDER_MODES = ["human", "ansi", "rgb_array"]
METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 2}

_NO_LIMIT = 1 << 50
_MOST_FORFEITS = 50  # steps; the API checkers ignore the mask for about 20
_PETTINGZOOS_OPTION = "options"  # its API test passes this to `reset`
_ROUNDS = whole(1, _NO_LIMIT).or_none()
_RULES = Check(lambda _, value: as_rules(value))


def _move_features(name: str, value: Any) -> bool | str:
    if isinstance(value, str) and value != "packed":
        raise CubistError(f"{name} is True, False or 'packed', not {quote(value)}")
    return value if isinstance(value, str) else flag(name, value)


class EnvOptions(TypedDict, total=False):
    """Those that every env takes."""

    deck: Annotated[
        Decks,
        Option(
            None,
            CHECKED_IN_USE,
            "A `Deck`, a deck file or a shipped deck's name. The rows of a batch may take several "
            "in turn. A row keeps its deck and table size, so too few rows for all are refused.",
            shown="standard",
        ),
    ]
    rules: Annotated[
        Rules | None, Option(None, _RULES, "The rule options.", shown="the published game")
    ]
    reward: Annotated[
        str,
        Option(
            "win",
            choice(*POINT_REWARD),
            '`"win"` pays only at the end. `"score"` also pays for points as they are gained.',
        ),
    ]
    mask: Annotated[
        str, Option("legal", choice(*MASKS), '`"sensible"` leaves out the moves that waste dice.')
    ]
    move_features: Annotated[
        bool | Literal["packed"],
        Option(
            False,
            Check(_move_features),
            "Add a row of features for each move that the mask allows, padded to 200 rows. "
            '`"packed"`, in `BatchEnv` and the SB3 envs, gives only those in use, and is faster.',
        ),
    ]
    observation: Annotated[
        str,
        Option(
            "int8",
            choice(*OBSERVATIONS),
            '`"float"` is the layout of `"int8"` as float32, with each field divided by its upper '
            'bound. Move features take the same form. `"planes"` gives a dict of `planes` and '
            "`vector` for a convolutional network, and float move features. With `+rules`, as in "
            '`"float+rules"`, each goes on with the four rule options that it lacks.',
        ),
    ]
    on_illegal: Annotated[
        str,
        Option(
            "raise",
            choice("raise", "forfeit", "limited"),
            '`"raise"` an `IllegalMove`, or `"forfeit"` the game. `"limited"` forfeits in the '
            "first 50 steps that have an illegal action, as API checkers need, and then raises.",
        ),
    ]


MaxRounds = Annotated[
    int | None,
    Option(60, _ROUNDS, "A game is truncated this many rounds after its start. None is no limit."),
]
RenderMode = Annotated[
    str | None,
    Option(
        None,
        choice(*RENDER_MODES).or_none(),
        '`"human"` prints the table at every step. With `"ansi"`, `render` gives it as text, and '
        'with `"rgb_array"` as a picture.',
    ),
]
Threads = Annotated[int, Option(1, whole(1, 1024), "The number of threads that share the rows.")]


class AECOptions(EnvOptions, total=False):
    max_rounds: MaxRounds
    render_mode: RenderMode


class BatchOptions(EnvOptions, total=False):
    max_rounds: MaxRounds
    threads: Threads


def redeclared(name: str, default: Any, **changes: Any) -> Option:
    """One of the `EnvOptions`, for a kind of env that has a default of its own."""
    return replace(options_of(EnvOptions)[name], default=default, **changes)


def round_limit(max_rounds: int | None) -> int:
    return _ROUNDS.read("max_rounds", max_rounds) or _NO_LIMIT


class Options:
    """An env's settled options, as its steps use them, and its count of forfeits."""

    # What the pickles of earlier releases lack.
    observation, limited, packed, forfeits = "int8", False, False, 0

    def __init__(self, settled: Mapping[str, Any]) -> None:
        self.per_point = POINT_REWARD[settled["reward"]]
        self.rounds = settled["max_rounds"] or _NO_LIMIT
        self.sensible = settled["mask"] == "sensible"
        self.move_features = bool(settled["move_features"])
        self.packed = settled["move_features"] == "packed"
        self.observation = settled["observation"]
        self.forfeit = settled["on_illegal"] != "raise"
        self.limited = settled["on_illegal"] == "limited"

    def formed(self, fields: Fields[Any], codes: Codes) -> NDArray[Any]:
        """Flat observations or move features, in the form that was asked for."""
        return FORMS[features_form(self.observation)](fields, codes)

    def features(
        self, source: Packed, games: Ints, packed: bool = False, out: Codes | None = None
    ) -> dict[str, Any]:
        """The `move_features` of these rows and, if they are packed, their `move_offsets`."""
        if packed:
            codes, offsets = source.packed_features(games, self.sensible, out)
            return {"move_features": self.formed(MOVE, codes), "move_offsets": offsets}
        return {"move_features": self.formed(MOVE, source.move_features(games, self.sensible, out))}

    def require_memory(self, count: int, copies: int = 2, moves: int = MAX_MOVES) -> None:
        """Refuse a batch too large for so many of its steps. One is held while the next is made."""
        step = ACTIONS + observation_bytes(self.observation)
        step += moves * self.formed(MOVE, MOVE.high).nbytes if self.move_features else 0
        require_memory(game_count(count), 2 * STATE.itemsize + copies * step)

    def note_forfeits(self) -> None:
        """Count a step in which games are to be forfeited, or refuse one too many."""
        self.forfeits += 1
        if self.limited and self.forfeits > _MOST_FORFEITS:
            raise IllegalMove(
                f"over {_MOST_FORFEITS} steps have had an illegal action, so the learner ignores "
                "the action mask and would learn nothing. Choose among the actions that the mask "
                "allows: in SB3, use sb3-contrib's MaskablePPO and MaskableEvalCallback. To let "
                'every illegal action lose its game, pass on_illegal="forfeit".'
            )

    def spaces(self) -> dict[str, spaces.Space[Any]]:
        """The spaces of the observation and, if they are asked for, of the move features."""
        if self.packed:
            raise CubistError(
                "move_features must be True or False here: 'packed' is for BatchEnv and SB3's envs"
            )
        parts = {"observation": observation_space(self.observation)}
        if self.move_features:
            parts["move_features"] = box(features_form(self.observation), MOVE, MAX_MOVES)
        return parts


class WholeNumbers(spaces.Box):
    """The space of unscaled floats. Saved models name this class, so it must stay where it is."""

    def __eq__(self, other: object) -> bool:
        """SB3 loads a model only into an env of an equal space, and int8 has the same numbers."""
        if isinstance(other, spaces.Box) and other.dtype == np.int8:
            return np.array_equal(self.low, other.low) and np.array_equal(self.high, other.high)
        return super().__eq__(other)


def box(form: str, fields: Fields[Any], *rows: int) -> spaces.Box:
    """The space of some fields in one of the `FORMS`."""
    low, high = (FORMS[form](fields, np.tile(e, (*rows, 1))) for e in (fields.low, fields.high))
    return (WholeNumbers if form == "unscaled" else spaces.Box)(low, high, dtype=high.dtype.type)


def observation_space(form: str) -> spaces.Space[Any]:
    flat = box(features_form(form), flat_fields(form))
    if not form.startswith("planes"):
        return flat
    return spaces.Dict({"planes": spaces.Box(0, 1, SHAPES["planes"], np.float32), "vector": flat})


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
    if isinstance(action, np.integer) and 0 <= (number := int(action)) < ACTIONS:
        return number
    is_listed = isinstance(action, list | tuple) and len(action) == 1
    return int(Move.parse(action[0] if is_listed else action))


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
