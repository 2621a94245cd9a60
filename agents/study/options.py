"""The options of analyses, feedback and studies. It imports little, since `--help` reads it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from cubist_env import CubistError
from cubist_env.checks import one_of, quote
from cubist_env.declared import CHECKED_IN_USE, FLAG, Check, Option, choice, real, whole
from cubist_env.rules.options import OPTIONS, parse_options

from ..play.options import (
    FOLDER,
    MAX_GAMES,
    MAX_PLAYOUTS,
    ClockOptions,
    ConditionOptions,
    Folder,
    JudgeOptions,
    WorkerOptions,
)

TOP, MAX_TOP = 5, 100
_ROLLOUTS = "Rollouts"


def _lines(name: str, value: Any) -> list[Any]:
    is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    if is_list and len(listed := list(islice(value, MAX_TOP + 1))) <= MAX_TOP:
        return listed
    raise CubistError(f"{name} must be a list of up to {MAX_TOP} lines, not {quote(value)}")


def _errors(name: str, value: Any) -> Mapping[str, str]:
    if isinstance(value, Mapping) and all(type(each) is str for each in (*value, *value.values())):
        return value
    raise CubistError(f"{name} must be a dict from a name to its error as text, not {quote(value)}")


def _changes(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise CubistError(f"{name} is a dict such as {{'mirrors': True}}, not {quote(value)}")
    keys = ("deck", "rules", *OPTIONS)
    return {one_of(f"a key of {name}", key, keys): each for key, each in value.items()}


def _typed_changes(texts: Iterable[str]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for text in texts:
        is_deck = "=" not in text or Path(text).exists()
        name, value = ("deck", text) if is_deck else parse_options([text]).popitem()
        if name in changes:
            raise CubistError(f"--against gives {name} twice, and a study has only two sides")
        changes[name] = value
    return changes


class LineOptions(JudgeOptions, WorkerOptions, total=False):
    line: Annotated[
        str | Iterable[Any] | None,
        Option(
            None,
            CHECKED_IN_USE,
            "Moves of your own to price beside the best, such as `build 4 A 0,0; end 2`, or a list "
            "of them. If they leave the turn unfinished, the judge finishes it.",
            flag="",
        ),
    ]
    lines: Annotated[
        Iterable[Any],
        Option(
            (),
            Check(_lines, list),
            "Price such moves too: 'build 4 A 0,0; end 2'. In Python it is a list of lines.",
            metavar="MOVES",
            flag="--line",
        ),
    ]
    within: Annotated[
        float | None,
        Option(
            None,
            real(0.001, 1).or_none(),
            "Roll out until each close line's distance from the first is known this well: 0.01 is "
            "1 point. `playouts` is then a limit.",
        ),
    ]
    agent: Annotated[
        Any,
        Option(
            None,
            CHECKED_IN_USE,
            "Who plays every seat.",
            _ROLLOUTS,
            "AGENT",
            shown="grandmaster,budget=8",
        ),
    ]
    horizon: Annotated[
        int | None,
        Option(
            None,
            whole(0, 60).or_none(),
            "Stop a playout after so many rounds, at the judge's value. 0 plays to the end.",
            _ROLLOUTS,
            shown="3, more if within needs it, and 0 with another agent or judge",
        ),
    ]
    luck: Annotated[
        str | None,
        Option(
            None,
            choice("search", "network").or_none(),
            "What values each roll and draw. The search needs fewer games, and the network less "
            "time.",
            _ROLLOUTS,
            shown="network with within, and otherwise search",
        ),
    ]


class AnalyseOptions(LineOptions, total=False):
    top: Annotated[int, Option(TOP, whole(1, MAX_TOP), "How many of the best turns to give.")]
    playouts: Annotated[
        int,
        Option(0, whole(0, MAX_PLAYOUTS), "Play each turn out this often, and order them by wins."),
    ]
    seed: Annotated[int, Option(0, whole(0).or_none(), "The seed of the playouts' dice.")]


class FeedbackOptions(JudgeOptions, WorkerOptions, ClockOptions, total=False):
    agents: Annotated[
        Iterable[Any] | Mapping[str, Any] | None,
        Option(
            None,
            replace(CHECKED_IN_USE, kind=list),
            "Measure what this player gains when the judge takes over each kind of decision. Name "
            "it as in its match. In Python it is a list or a dict, as `evaluate` takes.",
            metavar="[NAME=]AGENT",
            flag="--agent",
        ),
    ]
    takeover_games: Annotated[int, Option(400, whole(1, MAX_GAMES), "Games for each such kind.")]
    out: Annotated[
        Folder | None,
        Option(
            None,
            FOLDER,
            "A folder for the players' pages. It keeps a built-in judge's reviews for another run.",
            metavar="DIR",
            shown="under runs/; in Python none",
        ),
    ]
    games: Annotated[
        int | None,
        Option(
            None,
            whole(1).or_none(),
            "Review so many of each player's games: a random sample, the same each time.",
            shown="all",
        ),
    ]
    top: Annotated[int, Option(TOP, whole(0, MAX_TOP), "How many worst positions for each player.")]
    skip_bad: Annotated[
        bool, Option(False, FLAG, "Leave out and list a folder's files that cannot be reviewed.")
    ]
    errors: Annotated[
        Mapping[str, str] | None,
        Option(
            None,
            Check(_errors).or_none(),
            "By a player's name, the error that its page begins with, such as a tournament's "
            "`cannot_start`. Each gets a page, even with no record.",
            shown="its first forfeit in the records",
            flag="",
        ),
    ]


class AppraisalOptions(JudgeOptions, WorkerOptions, total=False):
    appraised: Annotated[
        int,
        Option(200, whole(0, MAX_GAMES), "The judge estimates worth and luck in so many games."),
    ]
    priced: Annotated[
        int,
        Option(
            60,
            whole(0, 10_000),
            "Rules are fitted to the judge's play in those games, and each is priced by rollouts "
            "of so many positions. 0 fits none.",
        ),
    ]


class StudyOptions(ConditionOptions, AppraisalOptions, total=False):
    games: Annotated[
        int, Option(500, whole(1, MAX_GAMES), "Games to play, on each side of `against`.")
    ]
    players: Annotated[
        int | None,
        Option(None, whole(2, 4).or_none(), "Seats, if one agent takes them all.", shown="2"),
    ]
    against: Annotated[
        Mapping[str, Any] | None,
        Option(
            None,
            Check(_changes, list, parse=_typed_changes).or_none(),
            "Compare with another deck, or with a rule such as `mirrors=true`. In Python it is a "
            "dict, whose keys are `deck`, `rules` or rule options.",
            metavar="CHANGE",
        ),
    ]
