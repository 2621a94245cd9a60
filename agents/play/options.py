"""The options of everything that plays many games. It imports little, since `--help` reads it."""

import inspect
import os
import secrets
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from pathlib import Path
from typing import Annotated, Any, TypedDict

from cubist_env.checks import CubistError, positive_number, quote, real_number, whole_number
from cubist_env.declared import CHECKED_IN_USE, FLAG, Check, Option, whole
from cubist_env.formats.decks import DeckLike, as_deck
from cubist_env.rules.options import OPTIONS, Rules, as_rules, parse_options

from ..bots.clock import MAX_TIME, MOVE_TIME, START_TIME

MAX_GAMES = 10_000_000
MAX_PLAYOUTS = 100_000  # of a line
MAX_ROUNDS = 1000
MAX_WORKERS = 1024

Folder = str | os.PathLike[str]
#: Called with the games played so far and the games in all.
Progress = Callable[[int, Any], object]

_RULES, _BOTS, _WORKERS = "Deck and rules", "Your own bots", "Workers"
_RULE_VALUES = "; ".join(
    f"{name}={'|'.join(map(str, each.values)).lower()}{',...' * each.is_by_seat}"
    for name, each in OPTIONS.items()
)


def fresh_seed() -> int:
    """One that nobody can guess, and that every reader of JSON holds exactly."""
    return secrets.randbits(53)


def _seed(name: str, value: Any) -> int:
    return fresh_seed() if value is None else whole_number(name, value, 0)


def as_folder(name: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or "\0" in os.fsdecode(value):
        raise CubistError(f"{name} must be the path of a folder, not {quote(value)}")
    path = Path(os.fsdecode(value))
    if os.path.exists(path) and not os.path.isdir(path):
        raise CubistError(f"{path} is a file, and {name} must be a folder")
    return path


def _seconds(name: str, value: Any) -> float:
    return real_number(name, positive_number(name, value), 0, MAX_TIME)


def _executor(name: str, value: Any) -> Executor:
    if inspect.isclass(value) or not hasattr(value, "submit"):
        raise CubistError(
            f"{name} must be a concurrent.futures.Executor, not {quote(value)}; "
            "for so many processes, pass workers="
        )
    return value


def _progress(name: str, value: Any) -> Progress:
    if not callable(value):
        raise CubistError(f"{name} must be a function of two numbers, not {quote(value)}")
    return value


FOLDER = Check(as_folder).or_none()
SECONDS = Check(_seconds, float, "up to a day")
RULES = Check(lambda _, value: as_rules(value), list, _RULE_VALUES, parse=parse_options)


class GameOptions(TypedDict, total=False):
    deck: Annotated[
        DeckLike,
        Option(
            None,
            Check(lambda _, value: as_deck(value)),
            "A deck file, or a shipped deck's name. In Python it can be a `Deck`.",
            _RULES,
            "DECK",
            shown="standard",
        ),
    ]
    rules: Annotated[
        Rules | None,
        Option(
            None,
            RULES,
            "Change the rules.",
            _RULES,
            "NAME=VALUE",
            shown="the published game",
            flag="--rule",
        ),
    ]


class ClockOptions(TypedDict, total=False):
    move_time: Annotated[
        float,
        Option(
            MOVE_TIME,
            SECONDS,
            "A bot's seconds for each move. Built-in agents have no clock.",
            _BOTS,
        ),
    ]
    start_time: Annotated[
        float, Option(START_TIME, SECONDS, "A bot's seconds to get ready for a game.", _BOTS)
    ]
    game_time: Annotated[
        float | None,
        Option(
            None,
            SECONDS.or_none(),
            "A bot's seconds for all its moves in a game.",
            _BOTS,
            shown="no limit",
        ),
    ]


class ConditionOptions(GameOptions, ClockOptions, total=False):
    """Those that bear on a result, and so are stored with it."""

    seed: Annotated[
        int | None,
        Option(
            None,
            Check(_seed, int, "0 or more"),
            "The same seed gives the same games. The result says which it was.",
            shown="a fresh one",
        ),
    ]
    max_rounds: Annotated[
        int,
        Option(60, whole(1, MAX_ROUNDS), "After so many a game is cut off, and scored.", _RULES),
    ]
    shared_deals: Annotated[
        bool,
        Option(
            False,
            FLAG,
            "Let bots play each deal from every seat, as built-in agents do. It saves up to a "
            "fifth of the games, if no bot remembers the dice.",
            _BOTS,
        ),
    ]


class WorkerOptions(TypedDict, total=False):
    workers: Annotated[
        int | None,
        Option(
            1,
            whole(1, MAX_WORKERS).or_none(),
            "Processes that play. The result does not depend on it.",
            _WORKERS,
            shown="one a core; in Python that is None, and the default is this process alone",
        ),
    ]
    executor: Annotated[
        Executor | None,
        Option(
            None,
            Check(_executor).or_none(),
            "Play on the workers of this Dask scheduler. In Python it is any `Executor`.",
            _WORKERS,
            metavar="ADDRESS",
            flag="--cluster",
        ),
    ]
    progress: Annotated[
        Progress | None,
        Option(
            None,
            Check(_progress).or_none(),
            "Called with the games played so far and the games in all.",
            flag="",
        ),
    ]


class MatchOptions(ConditionOptions, WorkerOptions, total=False):
    records: Annotated[
        Folder | None,
        Option(None, FOLDER, "Keep each game's record in this folder.", metavar="DIR"),
    ]
    positions: Annotated[
        Folder | Iterable[Any] | None,
        Option(
            None,
            CHECKED_IN_USE,
            "Start from this folder's positions, each equally often and from every seat. In Python "
            "it can be a list of files, `Game`s or dicts.",
            _RULES,
            metavar="DIR",
        ),
    ]


class JudgeOptions(TypedDict, total=False):
    judge: Annotated[
        Any,
        Option(
            None,
            CHECKED_IN_USE,
            "Who values positions: grandmaster, master, champion, weights or file.py:Class. In "
            "Python it can be any agent that has `values`.",
            metavar="JUDGE",
            shown="grandmaster",
        ),
    ]
