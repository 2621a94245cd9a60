"""Playing given games among entrants."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from cubist_env import Game, Record
from cubist_env.envs.tables import Tables
from cubist_env.kernels.structs import Floats, Ints

from ..bots.protocol import Connection
from ..bots.running import connected
from ..players.builtin import Builtin
from .entrants import Conditions, Entrant
from .forfeits import Forfeit
from .referee import Referee
from .runner import Played


class Fixture(NamedTuple):
    number: int  # of the game in its match
    seed: int
    seating: list[int]  # which entrant sits in each seat


class Outcome(NamedTuple):
    fixture: Fixture
    shares: Floats  # by seat
    scores: Ints
    cut_off: bool
    forfeits: list[Forfeit]
    record: Callable[[], Record]  # made only when asked for
    seconds: Floats  # by seat: how long a bot took over all its moves
    moves: Floats  # and how many those were


def play_fixtures(
    entrants: Sequence[Entrant], fixtures: Sequence[Fixture], conditions: Conditions
) -> list[Outcome]:
    """Each game's outcome, in the order given."""
    with connected([entrant.player for entrant in entrants], conditions.clock) as players:
        return referee_games(players, [entrant.name for entrant in entrants], fixtures, conditions)


def referee_games(
    players: Sequence[Builtin | Connection],
    names: Sequence[str],
    fixtures: Sequence[Fixture],
    conditions: Conditions,
    starts: Sequence[Game] | None = None,
) -> list[Outcome]:
    """`starts` has a position for each fixture, unless the games are dealt."""
    numbers, seeds, seatings = zip(*fixtures, strict=True)
    setting = conditions.deck, conditions.rules, conditions.max_rounds
    tables = Tables(len(fixtures), len(seatings[0]), *setting)
    tables.reset(seeds, starts)
    referee = Referee(tables, players, names, seatings, numbers)
    played = Played(referee.runner)
    referee.play()
    cut_off = referee.cut_off.tolist()

    def record(row: int) -> Record:
        lost = [
            {
                "seat": lost.seat,
                "turn": lost.position["turn"],
                "cause": lost.cause,
                "detail": lost.detail,
            }
            for lost in referee.forfeits[row]
        ]
        seated = [names[place] for place in seatings[row]]
        notes = {"forfeits": lost, "cut_off": cut_off[row]}
        return played.record(row, seated, {name: note for name, note in notes.items() if note})

    results = zip(fixtures, referee.shares, played.scores, cut_off, strict=True)
    times = list(zip(referee.seconds, referee.moves, strict=True))
    return [
        Outcome(*result, referee.forfeits[row], partial(record, row), *times[row])
        for row, result in enumerate(results)
    ]
