"""What rollouts save, and whether their intervals hold and how long they take.

    python -m benchmarks.rollouts savings
    python -m benchmarks.rollouts coverage

Each decision is the judge's two best lines, where they are within 3 points. The positions are drawn
as those of the test set are, from other games.
"""

import argparse
import time
from functools import partial
from itertools import count, islice, product
from unittest.mock import patch

import numpy as np

from cubist_agents.play import rollouts
from cubist_agents.play.rollouts import Playouts, horizon_for, roll_out
from cubist_agents.play.workers import run_blocks
from cubist_agents.stats import share

from .decisions import position_for

ALONE = {"workers": 1, "executor": None, "progress": None}
DEFAULTS = {
    "--within 0.01": (Playouts(horizon=horizon_for(0.01)), 0, 0.01),
    "--playouts 216": (Playouts(luck="search"), 216, None),
}
FIRST = {"savings": 1_000_000, "coverage": 3_000_000}  # earlier games set the allowance
RUNS = 2  # of each, for each decision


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
    return found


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


def against_the_end(trials, decision):
    """For each run: whether `won` and the gap held, their errors, the truth's, and the time."""
    number, game, lines = decision
    long = gaps(Playouts(horizon=0), decision, trials) @ [[1, 1], [0, -1]]
    won, gap = long.mean(axis=0)
    won, found = np.clip(won, 0, 1), []  # less its luck, a lost game can be below 0
    for (method, *limits), run in product(DEFAULTS.values(), range(1, RUNS + 1)):
        began = time.process_time()
        first, second = roll_out(game, lines, 2, method, number + run * 10**9, *limits, ALONE)
        behind, sign = (second.behind, 1) if second.behind else (first.behind, -1)
        held = not first.won.excludes(won), not behind.excludes(sign * gap)
        errors = first.won.value - won, sign * behind.value - gap
        found.append([*held, *errors, *long.var(axis=0) / trials, time.process_time() - began])
    return np.reshape(found, (len(DEFAULTS), RUNS, -1))


def coverage(decisions, args):
    rows = []
    for row in run_blocks(partial(against_the_end, args.trials), decisions, workers=args.workers):
        rows.append(row)
        print(len(rows), row.round(7).tolist(), flush=True)
    for name, found in zip(DEFAULTS, np.swapaxes(rows, 0, 1), strict=True):
        print(
            name, "seconds, by quartile:", np.quantile(found[..., -1], [0.25, 0.5, 0.75]).round(1)
        )
        for place, figure in enumerate(("won", "behind")):
            held, errors, noise = found[..., place:-1:2].T
            # The two runs' luck is unrelated, so their product keeps only what they share.
            bias = max(np.mean(errors[0] * errors[1] - noise[0]), 0) ** 0.5
            print(
                f"  {figure}: held {share(held.mean(axis=0)):.1%}; bias {bias:.2%}; "
                f"the truth's error {noise.mean() ** 0.5:.2%}"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=FIRST)
    parser.add_argument("--decisions", type=int, default=40)
    parser.add_argument("--trials", type=int, default=5760, help="of the rollouts to the end")
    parser.add_argument("--first", type=int, help="the number of the first game")
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    first = FIRST[args.part] if args.first is None else args.first
    globals()[args.part](islice(close_decisions(first), args.decisions), args)


if __name__ == "__main__":
    main()
