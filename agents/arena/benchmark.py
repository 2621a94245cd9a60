"""`benchmark`: from a method's agents to its row in a table."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack

from cubist_env import CubistError, Deck
from cubist_env.checks import printable, quote
from cubist_env.declared import settle

from ..bots.bot import Bot
from ..play.entrants import Agents, agent_list, enter, unlabelled
from ..play.forfeits import Forfeit
from ..play.options import fresh_seed
from ..play.text import forfeit_lines, incident_lines, table_text
from ..results import Result
from ..solitaire import benchmark as solitaire
from ..stats.aggregates import Task
from ..stats.intervals import Estimate
from . import suite as games
from .options import BenchmarkOptions

MAX_AGENTS = 100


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
            notes = list(incident_lines(replace(self, forfeits=()), Deck.standard()))
        notes += forfeit_lines(self.forfeits, games.deck_behind)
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
        suite, found = games.SUITE, games.play_pairings(entrants, salt, options)
    names = tuple(each.name for each in entrants)
    result = Benchmark(options["name"] or names[0], suite, names, *found)
    return replace(result, seed=seed, shared_deals=shared_deals)
