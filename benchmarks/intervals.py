"""Do the arena's intervals cover the truth, and does `compare` err no more than it says?

    python benchmarks/intervals.py

The games are simulated, so the truth is known. Each world is a way for the games of one seed to
depend on each other.
"""

import argparse
from itertools import combinations

import numpy as np

from cubist_agents.stats import ANCHOR_RATING, POINTS, SequentialTest, fit, share, watched_share

rng = np.random.default_rng(2014)


def independent(p, players, seeds):
    return rng.binomial(players, p, seeds) / players


def same_winner(p, players, seeds):
    """The worst case: a seed suits one agent, which wins in every seat."""
    return rng.binomial(1, p, seeds).astype(float)


def same_seat(p, players, seeds):
    """Four seeds in five suit one seat, which wins whoever sits there."""
    fair = 1 / players
    open_seeds = min(1.0, max(0.2, 1.2 * (p - fair) / (1 - fair), 1.2 * (fair - p) / fair))
    rest = independent(np.clip(fair + (p - fair) / open_seeds, 0, 1), players, seeds)
    return np.where(rng.random(seeds) < open_seeds, rest, fair)


def adjusted(p, players, seeds):
    """What is left when luck is taken out: narrow, with heavy tails and no bounds."""
    return p + 0.12 * rng.standard_t(4, seeds)


WORLDS = (independent, same_winner, same_seat, adjusted)


def intervals(runs):
    print("Coverage of a share's 95% interval: the mean, and the worst, over 2 and 4 players and")
    print("true shares from 2% to 98%.\n")
    sizes = (5, 20, 100, 1000)
    print(f"{'seeds':12}" + "".join(f"{size:>16}" for size in sizes))
    for world in WORLDS:
        cells = []
        for seeds in sizes:
            covered = [
                np.mean([not share(world(p, players, seeds)).excludes(p) for _ in range(runs)])
                for players in (2, 4)
                for p in (0.02, 0.25, 0.5, 0.7, 0.98)
            ]
            cells.append(f"{np.mean(covered):.1%}, {min(covered):.1%}")
        print(f"{world.__name__:12}" + "".join(f"{cell:>16}" for cell in cells))


def watch(world, truth, players, margin):
    test, seen = SequentialTest(1 / players, margin, 0.05), []
    while test.verdict == "undecided":
        seen.append(world(truth, players, 512))
        test.add(seen[-1])
    covered = not watched_share(np.concatenate(seen)[: test.blocks]).excludes(truth)
    return test.verdict == "better", covered, test.blocks * players


def verdicts(runs):
    print("\nThe sequential test at an error of 5%.\n")
    print("world        players  margin  wrongly better  wrongly not  coverage  mean games")
    for world in WORLDS:
        for players, margin in ((2, 0.02), (2, 0.05), (2, 0.2), (4, 0.05)):
            equal, ahead = (
                np.mean([watch(world, 1 / players + gain, players, margin) for _ in range(runs)], 0)
                for gain in (0, margin)
            )
            _, coverage, games = (equal + ahead) / 2
            print(
                f"{world.__name__:12} {players:7} {margin:7} {equal[0]:15.1%} {1 - ahead[0]:12.1%}"
                f" {coverage:9.1%} {games:11,.0f}"
            )


def ratings(runs):
    print("\nCoverage of the ratings' 95% intervals: five agents from 600 to 1250. Half of the")
    print("games take their luck from the seed, at every table alike.\n")
    truth = np.array([1000, 600, 950, 1100, 1250])
    strengths = (truth - ANCHOR_RATING) / POINTS
    for players in (2, 3, 4):
        tables = np.array(list(combinations(range(len(truth)), players)))
        cells = []
        for seeds in (10, 100, 500):
            covered = []
            for _ in range(runs // 4):
                shared = rng.gumbel(size=(seeds, len(truth)))[:, tables, None].swapaxes(2, 3)
                own = rng.gumbel(size=(seeds, len(tables), players, players))
                luck = np.where(rng.random((*own.shape[:3], 1)) < 0.5, shared, own)
                winners = (luck + strengths[tables][:, None]).argmax(axis=3)
                wins = np.eye(players)[winners].sum(axis=2).swapaxes(0, 1)
                fitted = fit(tables.tolist(), list(wins), anchor=0).estimates()
                covered += [not fitted[agent].excludes(truth[agent]) for agent in range(1, 5)]
            cells.append(f"{seeds} seeds {np.mean(covered):.1%}")
        print(f"{players} players:", ", ".join(cells))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=4000, help="simulated matches for each figure")
    runs = parser.parse_args().runs
    intervals(runs)
    verdicts(runs)
    ratings(runs)
