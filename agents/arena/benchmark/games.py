"""The suite of whole games. A change to anything that it plays needs a new version."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cubist_env import CubistError, Deck
from cubist_env.checks import printable
from cubist_env.seeds import hash_seed

from ...play.conditions import Conditions
from ...play.entrants import Entrant, bots_running
from ...play.forfeits import Forfeit
from ...play.matches import Match, Scoresheet, never_played, play_blocks
from ...play.options import Progress
from ...play.text import stderr_lines
from ...registry import built_in
from ...stats.aggregates import interquartile_mean, mean_of_runs
from ...stats.intervals import Estimate, Floats, share
from .results import Benchmark, Task

SUITE = "games-1"
# The games of a match, by what its opponent costs. Each is a multiple of the 24 seatings of four.
GAMES = {"greedy": 1200, "planner": 1200, "champion": 240, "master": 480}
TABLE_SIZES = (2, 3, 4)
HELD_OUT_DECKS = 10


class Pairing(NamedTuple):
    opponent: str  # in every other seat
    players: int
    held_out: bool

    @property
    def name(self) -> str:
        return f"{self.opponent}, " + ("held-out" if self.held_out else f"{self.players} players")

    def decks(self) -> list[Deck]:
        if not self.held_out:
            return [Deck.standard()]
        seeds = (hash_seed(SUITE, "deck", number) for number in range(HELD_OUT_DECKS))
        return [Deck.generate(seed, shapes="held-out") for seed in seeds]


def matches() -> list[Pairing]:
    kinds = [*((players, False) for players in TABLE_SIZES), (2, True)]
    return [Pairing(opponent, *kind) for opponent in GAMES for kind in kinds]


def deck_of(forfeit: Forfeit) -> Deck:
    decks = matches()[forfeit.table or 0].decks()
    return next(deck for deck in decks if deck.label == forfeit.position["deck"])


def play_games(
    name: str,
    agents: Sequence[Entrant],
    seed: int | None,
    clock: Conditions,
    workers: int | None,
    executor: Executor | None,
    progress: Progress | None,
) -> Benchmark:
    """Every agent plays every match. Of `clock`, only the time limits and `shared_deals` count."""
    suite, rivals = matches(), {rival: Entrant(rival, built_in(rival)) for rival in GAMES}
    salt = () if seed is None else (seed,)
    tables: dict[Match, tuple[int, int, int]] = {}  # each one's match, agent and games
    for place, match in enumerate(suite):
        for part, deck in enumerate(decks := match.decks()):
            conditions = clock.but(seed=hash_seed(SUITE, match.name, part, *salt), deck=deck)
            for index, agent in enumerate(agents):
                seats = agent, *[rivals[match.opponent]] * (match.players - 1)
                table = Match(seats, conditions, deals=str(index))
                tables[table] = place, index, GAMES[match.opponent] // len(decks)
    parts: list[list[list[Scoresheet]]] = [[[] for _ in agents] for _ in suite]
    with bots_running(agents, clock):
        played = _play(
            {table: games for table, (*_, games) in tables.items()}, workers, executor, progress
        )
    for (place, index, _), results in zip(tables.values(), played, strict=True):
        parts[place][index].append(results)
    shares = [np.array(list(map(_shares_by_seed, by_agent))) for by_agent in parts]
    forfeits = [
        replace(forfeit, table=place)
        for (place, *_), results in zip(tables.values(), played, strict=True)
        for forfeit in results.forfeits
    ]
    for absent in never_played([table.entrants for table in tables], played):
        raise _no_result(absent.name, "finished no game", forfeits)
    return Benchmark(
        name,
        SUITE,
        tuple(agent.name for agent in agents),
        _scores(suite, shares),
        tuple(map(_task, suite, shares)),
        sum(int(results.cut_off.sum()) for results in played),
        tuple(forfeits),
    )


def _no_result(bot: str, why: str, forfeits: Sequence[Forfeit]) -> CubistError:
    first = next(each for each in forfeits if each.agent == bot)
    what = printable(f"{bot} {why}, so it has no score. {first.cause}: {first.detail}")
    return CubistError("\n".join([what, *stderr_lines(first)]))


def _play(
    games: dict[Match, int],
    workers: int | None,
    executor: Executor | None,
    progress: Progress | None,
) -> list[Scoresheet]:
    """Each table's results. They share one pool, whose start takes longer than most of them."""
    blocks = [block for table, count in games.items() for block in table.blocks(count)]
    parts: dict[Match, list[Scoresheet]] = {table: [] for table in games}
    done, total = 0, sum(len(block.games) for block in blocks)
    with closing(play_blocks(list(games), blocks, workers, executor)) as playing:
        for block, results in zip(blocks, playing, strict=True):
            for late in results.put_out:
                raise _no_result(late, "was put out for its timeouts", results.forfeits)
            parts[block.match].append(results)
            done += len(block.games)
            if progress is not None:
                progress(done, total)
    return [Scoresheet.joined(part) for part in parts.values()]


def _shares_by_seed(by_deck: Sequence[Scoresheet]) -> Floats:
    return np.concatenate([results.shares[..., 0].mean(axis=1) for results in by_deck])


def _task(match: Pairing, shares: Floats) -> Task:
    by_agent = shares.mean(axis=1)
    mean = mean_of_runs(by_agent, share(shares.mean(axis=0)))
    return Task(match.name, shares.shape[1] * match.players, mean, tuple(by_agent.tolist()))


def _scores(suite: Sequence[Pairing], shares: Sequence[Floats]) -> dict[str, Estimate]:
    """A score is a share of the wins over an even share, so that table sizes compare."""
    scores = {match: won * match.players for match, won in zip(suite, shares, strict=True)}
    columns = {
        "score": suite,
        **{name: [match for match in suite if match.opponent == name] for name in GAMES},
        "held-out": [match for match in suite if match.held_out],
    }
    return {
        name: interquartile_mean([scores[each] for each in part], [each.players for each in part])
        for name, part in columns.items()
    }
