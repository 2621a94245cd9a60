"""Which first roll brings the seats nearest to even: docs/guides/strategy.md.

    python -m benchmarks.first_roll --players 2

A quick agent tries every first roll that never falls from one seat to the next, and the better
half of them play on with twice the games. `master` then plays the last one left on new seeds, so
that the choice does not flatter the result.
"""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import typer

from cubist_agents import make
from cubist_agents.play.runner import game_seeds, play_games
from cubist_agents.stats import Floats, share
from cubist_env import Rules

TRIAL_SEED, FINAL_SEED = 1907, 1914

Dice = tuple[int, ...]


def play(agent: str, dice: Dice, seed: int, games: range) -> Floats:
    seats: list[Any] = [make(agent)] * len(dice)
    return play_games(seats, game_seeds(seed, games), rules=Rules(first_roll=dice)).shares


def unevenness(shares: Floats) -> float:
    """How far the seat that is furthest from a fair share is from it."""
    return float(np.abs(shares.mean(axis=0) - 1 / shares.shape[1]).max())


def print_row(dice: Dice, shares: Floats) -> None:
    seats = " | ".join(f"{share(seat):.1%}" for seat in shares.T)
    print(f"| `{','.join(map(str, dice))}` | {len(shares):,} | {seats} |", flush=True)


def most_even(agent: str, players: int, games: int) -> Dice:
    left = list(combinations_with_replacement((1, 2, 3), players))
    shares = {dice: np.empty((0, players)) for dice in left}
    while len(left) > 1:
        for dice in left:
            more = play(agent, dice, TRIAL_SEED, range(len(shares[dice]), games))
            shares[dice] = np.concatenate([shares[dice], more])
        left.sort(key=lambda dice: unevenness(shares[dice]))
        left, games = left[: (len(left) + 1) // 2], 2 * games
    for dice, played in shares.items():
        print_row(dice, played)
    return left[0]


def measure(
    players: int = 2,
    games: int = 4000,
    trial_games: int = 400,
    agent: str = "master",
    trial_agent: str = "master,budget=10",
) -> None:
    """`trial_games` are those of each first roll in the first round of trials."""
    print(f"Each seat's wins in the trials, with {trial_agent}")
    best = most_even(trial_agent, players, trial_games)
    print(f"On new seeds, with {agent}")
    print_row(best, play(agent, best, FINAL_SEED, range(games)))


if __name__ == "__main__":
    typer.run(measure)
