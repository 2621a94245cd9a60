"""How many games do shared seeds and luck adjustment save, and what do they cost in time?

    python benchmarks/luck.py planner ppo --games 1000

The saving is the variance of one independent game, over a method's variance for each game played.
Its interval is a bootstrap over seeds. --wrong adjusts with a value function that is
deliberately wrong, which must widen the estimate without moving it.
"""

import argparse
import time

import numpy as np

from cubist_agents import make
from cubist_agents.arena.entrants import Conditions, enter
from cubist_agents.arena.matches import Results, Table, play_block, warm
from cubist_agents.arena.statistics import mean, share


def wrong(games):
    """Sure that the mover wins if the dice in the tray add up to an even number, else loses."""
    values = np.zeros((len(games), games[0].players))
    for row, game in enumerate(games):
        even = sum(game.to_dict()["tray"]) % 2 == 0
        values[row, (game.current_player + (not even)) % game.players] = 1
    return values


def play(entrants, games, seed, values):
    table = Table(entrants, Conditions(seed=seed), values)
    warm([table])
    began = time.process_time()
    results = Results.joined([play_block(block) for block in table.blocks(games)])
    seconds = (time.process_time() - began) / results.cut_off.size
    return results.shares[..., 0], results.luck[..., 0], seconds


def saving(plain, method):
    """Both are (seeds, games a seed)."""
    return plain.var() / (method.mean(axis=1).var(ddof=1) * method.shape[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("agents", nargs="*", default=["planner", "ppo"])
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--wrong", action="store_true", help="adjust with a wrong value function")
    args = parser.parse_args()
    entrants = tuple(enter(args.agents))
    methods = {"shared seeds": None, "less luck": wrong if args.wrong else make("champion").values}
    rng = np.random.default_rng(0)
    for name, values in methods.items():
        plain, luck, seconds = play(entrants, args.games, args.seed, values)
        method = plain - luck
        draws = rng.integers(len(plain), size=(2000, len(plain)))
        low, high = np.quantile([saving(plain[at], method[at]) for at in draws], [0.025, 0.975])
        print(
            f"{name}: {args.agents[0]} wins {share(method.mean(axis=1)):.1%}, "
            f"{saving(plain, method):.2f} ({low:.2f} to {high:.2f}) times fewer games, "
            f"{seconds * 1000:.1f} ms a game, mean luck {mean(luck.mean(axis=1), unit=0):+.3f}"
        )


if __name__ == "__main__":
    main()
