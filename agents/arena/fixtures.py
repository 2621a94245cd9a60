"""Playing given games: at compiled speed, or move by move if a user's bot is among the players."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import NamedTuple, cast

from cubist_env import Game, Record

from ..outside.bots import Bot
from ..outside.protocol import Connection
from ..players.builtin import Builtin
from .entrants import Conditions, Entrant
from .referee import Forfeit, Referee
from .runner import play_games


class Fixture(NamedTuple):
    number: int  # of the game in its match
    seed: int
    seating: list[int]  # which entrant sits in each seat


class Outcome(NamedTuple):
    fixture: Fixture
    shares: Sequence[float]  # by seat
    scores: Sequence[int]
    cut_off: bool
    forfeits: list[Forfeit]
    record: Callable[[], Record]  # made only when asked for


def play_fixtures(
    entrants: Sequence[Entrant], fixtures: Sequence[Fixture], conditions: Conditions
) -> Iterator[Outcome]:
    """Each game's outcome. Games with the same seating come in the order given."""
    if any(isinstance(entrant.player, Bot) for entrant in entrants):
        return _refereed(entrants, fixtures, conditions)
    return _compiled(entrants, fixtures, conditions)


def _compiled(
    entrants: Sequence[Entrant], fixtures: Sequence[Fixture], conditions: Conditions
) -> Iterator[Outcome]:
    batches: dict[tuple[Entrant, ...], list[Fixture]] = defaultdict(list)
    for fixture in fixtures:
        batches[tuple(entrants[index] for index in fixture.seating)].append(fixture)
    for seated, batch in batches.items():
        agents = [cast(Builtin, entrant.player) for entrant in seated]
        names, seeds = [entrant.name for entrant in seated], [fixture.seed for fixture in batch]
        played = play_games(agents, seeds, max_rounds=conditions.max_rounds, **conditions.rules)
        for row, fixture in enumerate(batch):
            result = played.shares[row], played.scores[row], played.truncated[row]
            yield Outcome(fixture, *result, [], partial(played.record, row, names=names))


def _refereed(
    entrants: Sequence[Entrant], fixtures: Sequence[Fixture], conditions: Conditions
) -> Iterator[Outcome]:
    with ExitStack() as running:
        players = [
            running.enter_context(closing(Connection(entrant.player, conditions.clock)))
            if isinstance(entrant.player, Bot)
            else entrant.player
            for entrant in entrants
        ]
        for fixture in fixtures:
            number, seed, seating = fixture
            game = Game(len(seating), seed=seed, **conditions.rules)
            names = [entrants[index].name for index in seating]
            referee = Referee(game, number, names, [players[index] for index in seating])
            referee.play(seed, conditions.max_rounds)
            result = referee.shares, game.scores, not referee.is_decided
            yield Outcome(fixture, *result, referee.forfeits, referee.record)
