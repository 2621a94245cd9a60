"""`benchmark`: from a method's agents to its row in a table."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Unpack

import numpy as np

from cubist_env import CubistError, Deck
from cubist_env.checks import printable, quote
from cubist_env.declared import part, settle
from cubist_env.seeds import hash_seed

from ..bots.bot import Bot
from ..play.conditions import Agents, Conditions, Entrant, agent_list, enter, unlabelled
from ..play.matches import Match, Scoresheet, never_played, play_matches
from ..play.options import ConditionOptions, fresh_seed
from ..play.referee import Forfeit, forfeit_lines, stderr_lines
from ..registry import built_in
from ..results import Result, table_text
from ..solitaire import benchmark as solitaire
from ..stats import Estimate, Floats, Task, interquartile_mean, mean_of_runs, share
from .evaluation import CUT_OFF_LINE
from .options import BenchmarkOptions

MAX_AGENTS = 100

# The suite of whole games. A change to anything that it plays needs a new version.
SUITE = "games-1"
# The games of a pairing, by what its opponent costs. Each is a multiple of the 24 seatings of four.
GAMES = {"greedy": 1200, "planner": 1200, "champion": 240, "master": 480}
TABLE_SIZES = (2, 3, 4)
HELD_OUT_DECKS = 10


@dataclass(frozen=True)
class Benchmark(Result):
    """The result of `benchmark`.

    Attributes:
        name: The method's name.
        suite: The suite and its version, such as `"games-1"`. Only results of one suite compare.
        agents: The agents' names.
        scores: By the name of its column, each figure of the Markdown row. The first is the result.
        tasks: The results of each match or card.
        cut_off: How many games reached the limit of rounds or turns.
        forfeits: Each game that a bot lost by its own fault. Its `table` is its place in `tasks`.
        never_played: Empty, since a bot that finishes no game is an error.
        seed: The seed that plays the same games again, or None for the suite's own dice.
        shared_deals: Whether a user's bot was given dice that it could know.
    """

    name: str
    suite: str
    agents: tuple[str, ...]
    scores: dict[str, Estimate]
    tasks: tuple[Task, ...]
    cut_off: int
    forfeits: tuple[Forfeit, ...] = ()
    never_played: tuple[str, ...] = ()
    seed: int | None = None
    shared_deals: bool = False

    FORMAT = "cubist-benchmark/1"

    def __str__(self) -> str:
        """The result as `cubist benchmark` prints it."""
        if self.suite == solitaire.SUITE:
            header, style = ["card", "episodes", "regret in turns (95% interval)"], ".2f"
            notes = [f"Episodes that were cut off, whose regret is too low: {self.cut_off:,}"]
        else:
            header, style = ["against", "games", "share of wins (95% interval)"], ".1%"
            notes = [CUT_OFF_LINE.format(self.cut_off)]
        notes += forfeit_lines(self.forfeits, _deck_behind)
        rows = [[task.name, f"{task.games:,}", f"{task.mean:{style}}"] for task in self.tasks]
        dice = "its own dice" if self.seed is None else f"seed {self.seed}"
        heading, table = f"The suite {self.suite}, on {dice}", table_text([header, *rows])
        return "\n\n".join([heading, table, "\n".join(notes), self.to_markdown()])

    def to_markdown(self) -> str:
        """A table of one row. Only the first figure has its interval."""
        first, *rest = self.scores.values()
        name = re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(self.name))
        if self.shared_deals:
            name += " (shared deals)"
        if self.forfeits:
            name += f" (forfeits: {len(self.forfeits):,})"
        if self.cut_off and self.suite == solitaire.SUITE:  # it is then too low
            name += f" (unfinished: {self.cut_off:,})"
        figures = [f"{first:.2f}", *(f"{score.value:.2f}" for score in rest)]
        header = ["method", "suite", "seeds", *self.scores]
        rows = header, ["---"] * len(header), [name, self.suite, str(len(self.agents)), *figures]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def benchmark(agents: Agents, **given: Unpack[BenchmarkOptions]) -> Benchmark:
    """Play the fixed suite, and sum it up as an interquartile mean with its interval.

    Args:
        agents: The agents of one method, one for each seed that it was trained with. They are
            given as to `evaluate`.

    Raises:
        CubistError: There is no agent, or one is given twice, or a bot finishes no game.
    """
    options = settle(BenchmarkOptions, given)
    entrants = enter(agents := agent_list(agents))
    if not 1 <= len(entrants) <= MAX_AGENTS:
        raise CubistError(f"a benchmark takes 1 to {MAX_AGENTS} agents, not {len(entrants):,}")
    for entrant, count in Counter(entrants).items():
        if count > 1:
            raise CubistError(f"{quote(entrant.name)} is given twice, and would count as two seeds")
    has_bots = any(isinstance(each.player, Bot) for each in entrants)
    seed, shared_deals = options["seed"], has_bots and options["shared_deals"]
    if seed is None and has_bots and not shared_deals:
        seed = fresh_seed()
    salt = () if seed is None else (seed,)
    found: tuple[Any, ...]
    if options["solitaire"]:
        unnamed = map(unlabelled, agents.values() if isinstance(agents, Mapping) else agents)
        suite, found = solitaire.SUITE, solitaire.play_cards(unnamed, salt, options["progress"])
    else:
        suite, found = SUITE, _play_pairings(entrants, salt, options)
    names = tuple(each.name for each in entrants)
    result = Benchmark(options["name"] or names[0], suite, names, *found)
    return replace(result, seed=seed, shared_deals=shared_deals)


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


def _deck_behind(forfeit: Forfeit) -> Deck:
    decks = pairings()[forfeit.table or 0].decks()
    return next(deck for deck in decks if deck.label == forfeit.position["deck"])


def _play_pairings(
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
