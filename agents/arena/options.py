"""The options of `evaluate`, `compare` and `benchmark` alone. The rest are in play/options.py."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Any

from cubist_env.checks import CubistError, quote
from cubist_env.declared import CHECKED_IN_USE, FLAG, Check, Option, positive, whole

from ..decisions import DECISIONS
from ..names import in_rounds
from ..play.options import (
    FOLDER,
    MAX_GAMES,
    ClockOptions,
    Folder,
    JudgeOptions,
    MatchOptions,
    WorkerOptions,
)


def _adjusts(name: str, value: Any) -> bool:
    try:
        return FLAG.read(name, value)
    except CubistError as error:
        raise CubistError(f"{error}; pass who values the positions as judge=") from None


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise CubistError(f"{name} must be a string, not {quote(value)}")
    return value


def _kinds(name: str, value: Any) -> dict[str, tuple[str, range]]:
    """Each as it was written, and as it is read."""
    listed = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return {str(each).strip(): in_rounds(name, each, DECISIONS) for each in listed}


class LuckOptions(MatchOptions, JudgeOptions, total=False):
    adjust_luck: Annotated[
        bool,
        Option(False, Check(_adjusts, bool), "Also give win rates net of luck, by the `judge`."),
    ]
    take_over: Annotated[
        str | Iterable[str] | None,
        Option(
            None,
            Check(_kinds, list, ", ".join(DECISIONS)).or_none(),
            "The `judge` makes this kind of decision for the first agent: in every round, or as "
            "in `bidding@1-4` or `bidding@5-`.",
            metavar="KIND",
        ),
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


class RateOptions(WorkerOptions, ClockOptions, total=False):
    against: Annotated[
        Any,
        Option(
            None,
            CHECKED_IN_USE,
            "Also rate this agent, and give the difference on the same decisions.",
            metavar="AGENT",
        ),
    ]
    decisions: Annotated[
        int | None,
        Option(None, whole(2).or_none(), "Use only the first so many of the set.", shown="all"),
    ]
    as_judge: Annotated[
        bool, Option(False, FLAG, "Rate a judge, which need not play, by its best lines.")
    ]
    top: Annotated[int, Option(5, whole(0, 100), "How many of the worst positions to show.")]
    out: Annotated[
        Folder | None,
        Option(
            None,
            FOLDER,
            "A folder for a page of the worst positions.",
            metavar="DIR",
            shown="under runs/; in Python none",
        ),
    ]
