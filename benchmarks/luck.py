"""How many games do shared seeds and luck adjustment save, and what do they cost in time?

    python benchmarks/luck.py --games 1000

With no agents it plays a close pair and a distant one. Each judge is timed against champion.
The saving is the variance of one independent game, over a method's variance for each game played.
Its interval is a bootstrap over seeds. --wrong adjusts with a value function that is
deliberately wrong, which must widen the estimate without moving it. Where the weight of the
luck is fitted, it also checks the intervals' coverage, on matches resampled from those games.
"""

import argparse
import time
from dataclasses import replace

import numpy as np

from cubist_agents.judges import as_judge
from cubist_agents.play.conditions import Conditions, enter
from cubist_agents.play.matches import Match, Scoresheet, play_block, warm
from cubist_agents.stats import mean, share, watched_share

PAIRS = {"close": ["ppo", "hard"], "distant": ["planner", "greedy"]}


class Wrong:
    """Sure that the mover wins if the dice in the tray add up to an even number, else loses."""

    def values(self, states):
        values = np.zeros(states.scores.shape)
        for row, game in enumerate(map(states.game, range(len(states)))):
            even = sum(game.to_dict()["tray"]) % 2 == 0
            values[row, (game.current_player + (not even)) % game.players] = 1
        return values


def play(entrants, games, seed, judge):
    table = Match(entrants, Conditions(seed=seed), judge)
    warm([table])
    began = time.process_time()
    results = Scoresheet.joined([play_block(block) for block in table.blocks(games)])
    seconds = (time.process_time() - began) / results.cut_off.size
    return table, results, seconds


def saving(plain, method):
    """`plain` is (seeds, games a seed), and `method` has an estimate from each seed."""
    return plain.var() / (method.var(ddof=1) * plain.shape[1])


def coverage(table, results, seeds, rng, runs=2000):
    """Of matches of so many seeds, drawn from these: how often the interval holds their rate."""
    centred = replace(results, luck=results.luck - results.luck.mean(axis=(0, 1)))
    truth, plain, watched = results.shares[..., 0].mean(), 0, 0
    for at in rng.integers(len(results.shares), size=(runs, seeds)):
        drawn = replace(centred, shares=centred.shares[at], luck=centred.luck[at])
        plain += not share(table.less_luck(drawn)[:, 0]).excludes(truth)
        watched += not watched_share(table.less_luck(drawn, True)[:, 0]).excludes(truth)
    return f"{plain / runs:.1%} and {watched / runs:.1%} at {seeds} seeds"


def measure(agents, judges, games, seed):
    entrants, rng, times = tuple(enter(agents)), np.random.default_rng(0), []
    for judge in (None, as_judge("champion"), *judges):
        table, results, seconds = play(entrants, games, seed, judge)
        plain, luck = results.shares[..., 0], results.luck[..., 0]
        method, whole = table.less_luck(results)[:, 0], (plain - luck).mean(axis=1)
        draws = rng.integers(len(plain), size=(2000, len(plain)))
        low, high = np.quantile([saving(plain[at], method[at]) for at in draws], [0.025, 0.975])
        times.append(seconds)
        cost = (seconds - times[0]) / (times[1] - times[0]) if judge else 0
        print(
            f"{f'less luck by {judge.name}' if judge else 'shared seeds'}: "
            f"{agents[0]} wins {share(method):.1%}, "
            f"{saving(plain, method):.2f} ({low:.2f} to {high:.2f}) times fewer games, "
            f"{seconds * 1000:.1f} ms a game, luck in {cost:.2f} of champion's time, "
            f"mean luck {mean(luck.mean(axis=1), unit=0):+.3f}",
            flush=True,
        )
        if not np.allclose(method, whole):
            print(
                f"  with all of its luck subtracted: {saving(plain, whole):.2f} times fewer games"
            )
            covered = (coverage(table, results, seeds, rng) for seeds in (5, 20, 100, 500))
            print(f"  coverage in evaluate and in compare: {', '.join(covered)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("agents", nargs="*")
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--judge", action="append", help="repeat it for more")
    parser.add_argument("--wrong", action="store_true", help="adjust with a wrong value function")
    args = parser.parse_args()
    judges = list(map(as_judge, [Wrong] if args.wrong else args.judge or [None]))
    for name, agents in ({"given": args.agents} if args.agents else PAIRS).items():
        print(f"{name}: {' against '.join(agents)}, {args.games:,} games")
        measure(agents, judges, args.games, args.seed)


if __name__ == "__main__":
    main()
