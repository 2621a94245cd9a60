"""Positions to test another implementation on: common ones, and one of each rare kind."""

from collections.abc import Iterator

from cubist_env import Game, Rules

from ..arena.checkup import rare_positions
from ..play.conditions import Conditions
from ..play.runner import play_games
from ..registry import built_in
from .vectors import situations

GAMES = 8  # at each table size, to look for the ways of finishing in
LAST_MOVES = 20


def sample_games() -> Iterator[Game]:
    """The same positions every time, all of the standard deck."""
    for players in (2, 3, 4):
        yield from _spread(players, Rules(), 8)
    for players in (2, 3, 4):
        seen: set[str] = set()
        for game in [*rare_positions(players, Conditions()).values(), *_closing(players)]:
            if new := set(situations(game)) - seen:
                seen |= new
                yield game
    for rules in (Rules(neighbours="any"), Rules(mirrors=True)):
        yield from _spread(3, rules, 4)


def _spread(players: int, rules: Rules, parts: int) -> list[Game]:
    """From all through a real game."""
    played = play_games([built_in("greedy")] * players, [players], rules=rules)
    games = list(played.record(0).games())[:-1]
    return games[:: len(games) // parts]


def _closing(players: int) -> Iterator[Game]:
    played = play_games([built_in("greedy")] * players, range(GAMES))
    for row in range(GAMES):
        yield from list(played.record(row).games())[-LAST_MOVES:]
