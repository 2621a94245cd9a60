"""The first seat's best opening for each roll, over many deals: docs/guides/strategy.md.

    python -m benchmarks.openings

An opening is priced by master's value after a short search of each of the rival's 21 rolls. Bids
depend on the deal, so they are not among the openings, but master's own choice may have them.
"""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import typer

from cubist_agents import make
from cubist_agents.play.runner import game_seeds
from cubist_agents.stats import Floats, mean, share
from cubist_env import Game, Move, States


def openings(low: int, high: int) -> dict[str, str]:
    lines = {"store both": f"end {low} {high}"}
    for built, stored in ((low, high), (high, low)):
        lines[f"build the {built}, store the {stored}"] = f"build {built} A 0,0; end {stored}"
    first = f"build {low} A 0,0"
    lines["one in each workroom"] = f"{first}; build {high} B 0,0; end"
    if low == high:
        lines["stack them"] = f"{first}; build {high} A 0,0; end"
    if low + 1 == high:
        lines["side by side"] = f"{first}; build {high} A 1,0; end"
    return lines


def chances(master: Any, ended: States) -> Floats:
    rows, odds, rolled = ended.outcomes()
    return np.bincount(rows, odds * master.values(rolled)[:, 0])


def after(states: States, line: str) -> States:
    for move in line.split("; "):
        states = states.apply([Move.parse(move)] * len(states))
    return states


def measure(deals: int = 200, seed: int = 1909) -> None:
    master: Any = make("master")
    dealt = [Game(2, each).to_dict() for each in game_seeds(seed, range(deals))]
    print("| roll | best opening | chance | next best | behind by | master bids |")
    for roll in combinations_with_replacement(range(1, 7), 2):
        states = States.of([Game.from_dict(each | {"tray": list(roll)}) for each in dealt])
        priced = {
            name: chances(master, after(states, line)) for name, line in openings(*roll).items()
        }
        best, second, *_ = sorted(priced, key=lambda name: -priced[name].mean())
        bids = [
            any(Move.parse(action).kind == "bid" for action in line)
            for line in master.plan_batch(states)
        ]
        print(
            f"| {roll[0]} {roll[1]} | {best} | {mean(priced[best], unit=0):.1%} | {second} "
            f"| {mean(priced[best] - priced[second], unit=0):.1%} | {share(bids):.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(measure)
