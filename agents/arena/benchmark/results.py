"""The result of a benchmark, as objects, JSON and Markdown."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from cubist_env.checks import printable

from ...play.forfeits import Forfeit, incident_fields
from ...stats.intervals import Estimate

FORMAT = "cubist-benchmark/1"


@dataclass(frozen=True)
class Task:
    """The results of one match of the suite, or of one card of solitaire.

    Attributes:
        name: Such as `"planner, 3 players"`, or a card's id.
        games: How many each agent played.
        mean: The agents' mean share of the wins, or their mean regret.
        by_agent: The same for each agent.
    """

    name: str
    games: int
    mean: Estimate
    by_agent: tuple[float, ...]

    def to_dict(self) -> dict[str, Any]:
        """This task's entry in the JSON result."""
        found = {"name": self.name, "games": self.games, **self.mean.to_dict()}
        return found | {"by_agent": list(self.by_agent)}


@dataclass(frozen=True)
class Benchmark:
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

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` writes it, in the format `cubist-benchmark/1`."""
        return {
            "format": FORMAT,
            "name": self.name,
            "suite": self.suite,
            "seed": self.seed,
            "shared_deals": self.shared_deals,
            "agents": list(self.agents),
            "scores": {name: score.to_dict() for name, score in self.scores.items()},
            "tasks": [task.to_dict() for task in self.tasks],
            **incident_fields(self),
        }

    def to_markdown(self) -> str:
        """A table of one row. Only the first figure has its interval."""
        first, *rest = self.scores.values()
        name = re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(self.name))
        if self.shared_deals:
            name += " (shared deals)"
        if self.forfeits:
            name += f" (forfeits: {len(self.forfeits):,})"
        if self.cut_off and "regret" in self.scores:  # it is then too low
            name += f" (unfinished: {self.cut_off:,})"
        figures = [f"{first:.2f}", *(f"{score.value:.2f}" for score in rest)]
        header = ["method", "suite", "seeds", *self.scores]
        rows = header, ["---"] * len(header), [name, self.suite, str(len(self.agents)), *figures]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)
