"""Does the feedback on a bot with one planted flaw put that flaw first? Do its intervals hold?

python -m benchmarks.feedback
"""

import tempfile
from collections.abc import Callable
from pathlib import Path
from random import Random
from time import process_time
from typing import Any

import numpy as np
import typer

from cubist_agents import make
from cubist_agents.judges import Judge, as_judge
from cubist_agents.play.runner import game_seeds, play_games
from cubist_agents.players.builtin import DENIALS
from cubist_agents.stats import Floats
from cubist_agents.study.feedback.costs import cost_a_turn
from cubist_agents.study.feedback.mistakes import DECISIONS, KeptReviews
from cubist_agents.study.feedback.reviews import KEPT, review_records
from cubist_agents.study.records import RecordFile
from cubist_env import Game, Move

# Two more parts of the game to do without, in this process alone.
DENIALS["abandon"] = lambda move: move.kind == "abandon"
DENIALS["use"] = lambda move: move.kind == "use"
NAMES = "flawed", "sound"
RESAMPLES = 200


class NeverEnds:
    """Where its agent would end the game, it stores what it can and passes."""

    def __init__(self, name: str) -> None:
        self.agent = make(name)

    def act(self, game: Game) -> Move:
        after = game.copy(seed=0)
        after.play(move := self.agent.act(game))
        passes = [each for each in game.legal_moves() if each.kind == "end"]
        return passes[-1] if after.is_over and passes else move


class Abandons:
    """It abandons a workroom in place of one `build` in twenty."""

    def __init__(self, name: str) -> None:
        self.agent = make(name)

    def act(self, game: Game) -> Move | str:
        move = self.agent.act(game)
        slips = move.kind == "build" and Random(game.key()).random() < 0.05
        return (
            f"abandon {move.room}" if slips and not game.why_not(f"abandon {move.room}") else move
        )


def denied(part: str) -> Callable[[str], Any]:
    return lambda name: make(f"{name},deny={part}")


# The flaw, its kind, and how to plant it in a named agent.
FLAWS: list[tuple[str, str, Callable[[str], Any]]] = [
    ("`deny=workroom`", "building", denied("workroom")),
    ("`deny=storeroom`", "storing", denied("storeroom")),
    ("never abandons", "abandoning", denied("abandon")),
    ("abandons at random", "abandoning", Abandons),
    ("`deny=artists`", "bidding", denied("artists")),
    ("never uses an artist", "effects", denied("use")),
    ("`deny=museum`", "museum", denied("museum")),
    ("never ends the game", "ending", NeverEnds),
]


def play(agents: list[Any], seeds: list[int], folder: Path) -> None:
    """Each seed, from both seats."""
    for seat, way in enumerate((1, -1)):
        played = play_games(agents[::way], seeds)
        for row in range(len(seeds)):
            played.record(row, NAMES[::way]).save(folder / f"{row}-{seat}.jsonl")


def deals_in(folder: Path, seeds: int, judge: Judge) -> Floats:
    """(seeds, kinds + 1): the flawed bot's cost of each kind, and then its turns."""
    rows, kept = np.zeros((seeds, len(DECISIONS) + 1)), KeptReviews(folder / KEPT, judge)
    for row, seat in np.ndindex(seeds, 2):
        found = kept.load(RecordFile.read(folder / f"{row}-{seat}.jsonl").digest)
        assert found, "the judge must be a built-in one"
        rows[row, -1] += found.turns[seat]
        for charge in found.charges:
            if charge.seat == seat:
                rows[row, :-1] += [charge.cost_of(kind) for kind in DECISIONS]
    return rows


def coverage(deals: Floats, size: int) -> list[float]:
    """For each kind, how often the interval from so many of these deals holds the cost of all."""
    truth = deals[:, :-1].sum(axis=0) / deals[:, -1].sum()
    samples = np.random.default_rng(0).choice(deals, (RESAMPLES, size))
    return [
        float(np.mean([not cost_a_turn(s[:, at], s[:, -1]).excludes(true) for s in samples]))
        for at, true in enumerate(truth)
    ]


def measure(
    seeds: int = 15, agent: str = "master,budget=30", judge: str = "master", seed: int = 59
) -> None:
    """Each flawed `agent` plays `seeds` seeds, from both seats, against the sound one."""
    print(f"Flaws in {agent}, {2 * seeds} games each, judged by {(chosen := as_judge(judge)).name}")
    print("| flaw | its kind | place | cost a turn | sound | costliest other kind (sound) |")
    deals, reviewing = [], 0.0
    for number, (flaw, kind, plant) in enumerate(FLAWS):
        with tempfile.TemporaryDirectory() as name:
            numbers = range(number * seeds, (number + 1) * seeds)
            play([plant(agent), make(agent)], game_seeds(seed, numbers), folder := Path(name))
            began = process_time()
            flawed, sound = review_records(folder, out=folder, judge=chosen).players
            reviewing += process_time() - began
            deals.append(deals_in(folder, seeds, chosen))
        costs, rival = ({each.kind: each.cost for each in one.kinds} for one in (flawed, sound))
        place = list(costs).index(kind) + 1
        other = next(each for each in costs if each != kind)
        print(
            f"| {flaw} | {DECISIONS[kind]} "
            f"| {place}{', settled' * (place == 1 and flawed.settled)} "
            f"| {costs[kind]:.2%} | {rival[kind].value:.2%} "
            f"| {DECISIONS[other]}, {costs[other].value:.2%} ({rival[other].value:.2%}) |",
            flush=True,
        )
    for size in (5, 15, 50):
        held = [each for own in deals for each in coverage(own, size)]
        print(f"{size} deals: intervals held {np.mean(held):.1%}, at worst {min(held):.1%}")
    games = 2 * seeds * len(FLAWS)
    print(f"{process_time():.0f} core-seconds, and {reviewing / games:.2f} for a game's review")


if __name__ == "__main__":
    typer.run(measure)
