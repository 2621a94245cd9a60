"""A bot's time limits. It imports little, since `--help` reads it."""

from typing import NamedTuple

MOVE_TIME, START_TIME, MAX_TIME = 10.0, 30.0, 86_400.0


class Clock(NamedTuple):
    """Seconds allowed for each move, for getting ready before each game, and for all its moves."""

    move_time: float = MOVE_TIME
    start_time: float = START_TIME
    game_time: float | None = None
