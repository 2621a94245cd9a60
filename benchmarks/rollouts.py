"""What rollouts save, how long they take, and whether their intervals hold.

    python -m benchmarks.rollouts savings
    python -m benchmarks.rollouts coverage --decisions 30

Each decision is the judge's two best lines, where they are within 3 points. The positions are drawn
as those of the test set are, from other games.
"""

import argparse
import time
from functools import partial
from itertools import count, islice
from unittest.mock import patch

import numpy as np

from cubist_agents.play import rollouts
from cubist_agents.play.rollouts import Playouts, roll_out
from cubist_agents.play.workers import run_blocks
from cubist_agents.stats import share

from .decisions import position_for

ALONE = {"workers": 1, "executor": None, "progress": None}
RUNS = 4  # of the default rollout, for each decision


def close_decisions(first):
    for number in count(first):
        game, ((one, better), (other, worse), *_) = position_for(number)
        if 0 < better[game.current_player] - worse[game.current_player] < 0.03:
            yield number, game, [one, other]


def gaps(method, decision, trials, seed=0):
    number, game, lines = decision
    blocks = (range(trials)[first : first + 288] for first in range(0, trials, 288))
    return np.concatenate([method.play(game, lines, number + seed, b).results for b in blocks])


def variances(decision):
    """Of a difference. The first two are of plain playouts: on their own dice, and on shared."""
    with patch.object(rollouts._LuckCounted, "_values", lambda _, states: states.shares * 0):
        plain = gaps(Playouts(horizon=0), decision, 288)
    found = [plain.var(axis=0, ddof=1).sum(), np.var(plain @ [1, -1], ddof=1)]
    for horizon, luck in ((3, "search"), (3, "network"), (0, "search"), (0, "network")):
        found.append(
            np.var(gaps(Playouts(None, None, horizon, luck), decision, 72) @ [1, -1], ddof=1)
        )
    began = time.process_time()
    roll_out(*decision[1:], 2, Playouts(), decision[0], 0, 0.01, ALONE)
    return *found, time.process_time() - began, decision[1].players


def savings(decisions, args):
    found = np.array([*run_blocks(variances, decisions, workers=args.workers)])
    drawn = np.random.default_rng(0).choice(found, (2000, len(found))).sum(axis=1)
    names = ("3 rounds, search", "3 rounds, network", "to the end, search", "to the end, network")
    for column, name in enumerate(names, 2):
        cells = [
            "{:.1f} ({:.1f} to {:.1f})".format(
                found[:, plain].sum() / found[:, column].sum(),
                *np.quantile(drawn[:, plain] / drawn[:, column], [0.025, 0.975]),
            )
            for plain in (1, 0)
        ]
        print(f"| {name} | {' | '.join(cells)} |")
    for name, rows in ("all", found), ("two players", found[found[:, -1] == 2]):
        low, median, high = np.quantile(rows[:, -2], [0.25, 0.5, 0.75])
        print(f"±1 point, {name}, {len(rows)} decisions: {median:.1f} s ({low:.1f} to {high:.1f})")


def against_the_end(trials, decision):
    """The default rollout beside the truth, and the truth's variance: of `won`, and of the gap."""
    long = gaps(Playouts(horizon=0), decision, trials) @ [[1, 1], [0, -1]]
    found = []
    for run in range(1, RUNS + 1):
        first, second = roll_out(
            *decision[1:], 2, Playouts(), decision[0] + run * 10**9, 0, 0.01, ALONE
        )
        gap, sign = (second.behind, 1) if second.behind else (first.behind, -1)
        truth = long.mean(axis=0)
        held = not first.won.excludes(truth[0]), not gap.excludes(sign * truth[1])
        found.append([*held, first.won.value - truth[0], sign * gap.value - truth[1]])
    return np.array(found), long.var(axis=0) / trials, decision[1].players


def coverage(decisions, args):
    rows = []
    for found, noise, players in run_blocks(
        partial(against_the_end, args.trials), decisions, workers=args.workers
    ):
        errors = found[:, 2:]
        squares = errors.mean(axis=0) ** 2 - errors.var(axis=0, ddof=1) / RUNS - noise
        rows.append([*found[:, :2].mean(axis=0), *squares, *noise])
        print(players, np.round(rows[-1], 7).tolist(), flush=True)
    for place, name in enumerate(("won", "behind")):
        held, squares, noise = np.array(rows)[:, place::2].T
        print(
            f"{name}: held {held.mean():.1%} of {RUNS * len(rows)}, by decision {share(held):.1%}; "
            f"bias {max(squares.mean(), 0) ** 0.5:.2%}; the truth's error {noise.mean() ** 0.5:.2%}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["savings", "coverage"])
    parser.add_argument("--decisions", type=int, default=40)
    parser.add_argument("--trials", type=int, default=5760, help="of the rollouts to the end")
    parser.add_argument("--first", type=int, default=1_000_000, help="the number of the first game")
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    globals()[args.part](islice(close_decisions(args.first), args.decisions), args)


if __name__ == "__main__":
    main()
