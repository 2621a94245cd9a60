"""The options of `evaluate`, `compare` and `benchmark` alone. The rest are in play/options.py."""

from dataclasses import replace
from typing import Annotated, Any

from cubist_env.checks import CubistError, quote
from cubist_env.declared import CHECKED_IN_USE, FLAG, Check, Option, positive, whole

from ..play.options import MAX_GAMES, ClockOptions, JudgeOptions, MatchOptions, WorkerOptions


def _adjusts(name: str, value: Any) -> bool:
    try:
        return FLAG.read(name, value)
    except CubistError as error:
        raise CubistError(f"{error}; pass who values the positions as judge=") from None


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise CubistError(f"{name} must be a string, not {quote(value)}")
    return value


class LuckOptions(MatchOptions, JudgeOptions, total=False):
    adjust_luck: Annotated[
        bool,
        Option(False, Check(_adjusts, bool), "Also give win rates net of luck, by the `judge`."),
    ]


class EvaluateOptions(LuckOptions, total=False):
    games: Annotated[
        int,
        Option(1000, whole(1, MAX_GAMES), "Games to play, rounded up to even out the seats."),
    ]
    players: Annotated[
        int | None,
        Option(None, whole(2, 4).or_none(), "If given, it must be the number of agents.", flag=""),
    ]


class CompareOptions(LuckOptions, total=False):
    players: Annotated[int, Option(2, whole(2, 4), "Seats. The old agent takes all but one.")]
    margin: Annotated[
        float,
        Option(
            0.05,
            replace(CHECKED_IN_USE, kind=float),  # its limit depends on the seats
            "The gain in share of wins that must not be missed: 0.05 is 5 points.",
        ),
    ]
    error: Annotated[
        float, Option(0.05, positive(0.5), "The chance of each kind of wrong verdict.")
    ]
    max_games: Annotated[
        int, Option(100_000, whole(1, MAX_GAMES), "Games at which it stops, undecided.")
    ]


class BenchmarkOptions(WorkerOptions, ClockOptions, total=False):
    name: Annotated[
        str | None,
        Option(None, Check(_text).or_none(), "The method's name.", shown="the first agent's"),
    ]
    solitaire: Annotated[
        bool,
        Option(
            False,
            FLAG,
            "Measure the regret on the standard cards instead: in this process, with no clock.",
        ),
    ]
    seed: Annotated[
        int | None,
        Option(
            None,
            whole(0).or_none(),
            "The same seed gives the same games.",
            shown="the suite's own, or a fresh one for a user's bot, which could look those up",
        ),
    ]
    shared_deals: Annotated[
        bool,
        Option(
            False,
            FLAG,
            "Treat a user's bot as a built-in agent: it gets the suite's own dice unless there is "
            "a seed, and plays each deal from every seat. Its row says so.",
        ),
    ]
