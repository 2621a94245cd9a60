"""The benchmark's suite of whole games. A change to anything that it plays needs a new version."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cubist_env import CubistError, Deck
from cubist_env.checks import printable
from cubist_env.declared import part
from cubist_env.seeds import hash_seed

from ..play.conditions import Conditions
from ..play.entrants import Entrant
from ..play.forfeits import Forfeit
from ..play.matches import Match, Scoresheet, never_played, play_matches
from ..play.options import ConditionOptions
from ..play.text import stderr_lines
from ..registry import built_in
from ..stats.aggregates import Task, interquartile_mean, mean_of_runs
from ..stats.intervals import Estimate, Floats, share
from .options import BenchmarkOptions

SUITE = "games-1"
# The games of a pairing, by what its opponent costs. Each is a multiple of the 24 seatings of four.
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


def pairings() -> list[Pairing]:
    kinds = [*((players, False) for players in TABLE_SIZES), (2, True)]
    return [Pairing(opponent, *kind) for opponent in GAMES for kind in kinds]


def deck_behind(forfeit: Forfeit) -> Deck:
    decks = pairings()[forfeit.table or 0].decks()
    return next(deck for deck in decks if deck.label == forfeit.position["deck"])


def play_pairings(
    agents: Sequence[Entrant], salt: tuple[int, ...], options: BenchmarkOptions
) -> tuple[dict[str, Estimate], tuple[Task, ...], int, tuple[Forfeit, ...]]:
    """Every agent plays every pairing. It gives the scores, tasks, cut-off games and forfeits."""
    suite, rivals = pairings(), {rival: Entrant(rival, built_in(rival)) for rival in GAMES}
    limits = Conditions(**part(ConditionOptions, options))
    games, places = {}, {}  # by match: its length, and the places of its pairing and its agent
    for place, pairing in enumerate(suite):
        for number, deck in enumerate(decks := pairing.decks()):
            conditions = limits.but(seed=hash_seed(SUITE, pairing.name, number, *salt), deck=deck)
            for index, agent in enumerate(agents):
                seats = agent, *[rivals[pairing.opponent]] * (pairing.players - 1)
                match = Match(seats, conditions, deals=str(index))
                games[match], places[match] = GAMES[pairing.opponent] // len(decks), (place, index)
    parts: dict[Match, list[Scoresheet]] = {match: [] for match in games}
    by_seed: list[list[list[float]]] = [[[] for _ in agents] for _ in suite]
    forfeits = []
    with closing(play_matches(games, options)) as playing:
        for match, results in playing:
            for late in results.put_out:
                raise _no_result(late, "was put out for its timeouts", results.forfeits)
            place, index = places[match]
            parts[match].append(results)
            by_seed[place][index].extend(results.shares[..., 0].mean(axis=1))
            forfeits += [replace(forfeit, table=place) for forfeit in results.forfeits]
    played = list(map(Scoresheet.joined, parts.values()))
    for absent in never_played([match.entrants for match in games], played):
        raise _no_result(absent.name, "finished no game", forfeits)
    shares = [np.array(by_agent) for by_agent in by_seed]
    cut_off = sum(int(results.cut_off.sum()) for results in played)
    return _scores(suite, shares), tuple(map(_task, suite, shares)), cut_off, tuple(forfeits)


def _no_result(bot: str, why: str, forfeits: Sequence[Forfeit]) -> CubistError:
    first = next(each for each in forfeits if each.agent == bot)
    what = printable(f"{bot} {why}, so it has no score. {first.cause}: {first.detail}")
    return CubistError("\n".join([what, *stderr_lines(first)]))


def _task(pairing: Pairing, shares: Floats) -> Task:
    by_agent = shares.mean(axis=1)
    mean = mean_of_runs(by_agent, share(shares.mean(axis=0)))
    return Task(pairing.name, shares.shape[1] * pairing.players, mean, tuple(by_agent.tolist()))


def _scores(suite: Sequence[Pairing], shares: Sequence[Floats]) -> dict[str, Estimate]:
    """A score is a share of the wins over an even share, so that table sizes compare."""
    scores = {each: won * each.players for each, won in zip(suite, shares, strict=True)}
    columns = {
        "score": suite,
        **{name: [each for each in suite if each.opponent == name] for name in GAMES},
        "held-out": [each for each in suite if each.held_out],
    }
    return {
        name: interquartile_mean([scores[each] for each in part], [each.players for each in part])
        for name, part in columns.items()
    }
