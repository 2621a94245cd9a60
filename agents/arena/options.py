"""The options of the arena's functions. It imports little, since `--help` reads it."""

from typing import Annotated

from cubist_env.declared import FLAG, Option, whole

from ..play.options import MAX_GAMES, JudgeOptions, MatchOptions


class LuckOptions(MatchOptions, JudgeOptions, total=False):
    adjust_luck: Annotated[
        bool,
        Option(False, FLAG, "Also give each win rate less its luck, as the judge values it."),
    ]


class EvaluateOptions(LuckOptions, total=False):
    games: Annotated[
        int,
        Option(1000, whole(1, MAX_GAMES), "Rounded up, so that each has each seat equally often."),
    ]
    players: Annotated[
        int | None,
        Option(None, whole(2, 4).or_none(), "If given, it must be the number of agents.", flag=""),
    ]
