"""Whether `rate` orders agents as their wins do, and how soon it tells two apart.

python -m benchmarks.rating
"""

import argparse
from itertools import combinations

import numpy as np
from scipy.stats import spearmanr

from cubist_agents import make
from cubist_agents.arena import compare, evaluate, rate
from cubist_agents.play.runner import game_seeds, play_games
from cubist_agents.stats import mean

AGENTS = [
    *("grandmaster", "grandmaster,budget=8", "master", "master,budget=0", "champion", "hard"),
    *("ppo", "medium", "easy", "planner", "stronger-planner", "museum-planner", "greedy"),
    *("master,budget=30,deny=artists", "master,budget=30,deny=storeroom"),
    *("master,budget=0,temperature=1", "examples/bots/guide.py:Guide"),
    *("examples/bots/batched.py:Batched", "random"),
]
SEED, RIVAL = 2026, "planner"
PAIR = "master", "champion"


def order(ratings, games):
    wins = {}
    for name, rating in ratings.items():
        wins[name] = (
            evaluate([name, RIVAL], games=games, seed=SEED, workers=None).agents[0].win_rate
        )
        print(
            f"| `{name}` | {rating.loss:.2%} | {rating.valued:,} | {wins[name]:.1%} |", flush=True
        )
    losses = [rating.loss.value for rating in ratings.values()]
    print(f"Rank correlation: {-spearmanr(losses, [w.value for w in wins.values()]).statistic:.3f}")
    for a, b in combinations(sorted(wins, key=lambda name: -wins[name].value), 2):
        if wins[a].low > wins[b].high and ratings[a].loss.value > ratings[b].loss.value:
            print(f"{a} clearly wins more than {b}, and is rated worse")


def separation(better, worse, runs):
    """The median decisions to a verdict, of both agents together."""
    played = play_games([make(name) for name in PAIR], game_seeds(SEED, range(20)))
    a_game = np.mean([sum(bool(luck) for _, luck in played.record(n).moves) + 1 for n in range(20)])
    games = [compare(*PAIR, seed=SEED + run, workers=None).games for run in range(runs)]
    print(f"compare: a median of {np.median(games):.0f} games, of {a_game:.1f} decisions each")
    more, random = worse.losses - better.losses, np.random.default_rng(0)
    for size in range(20, len(more), 10):
        if np.mean([mean(random.choice(more, size), 0.1).low > 0 for _ in range(1000)]) >= 0.5:
            break
    else:
        return print(f"rate: {len(more):,} decisions do not tell them apart")
    print(f"rate: {size} decisions each tell them apart in half of all samples")
    print(f"That is {2 * size / (np.median(games) * a_game):.3f} of compare's")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--decisions", type=int)
    parser.add_argument("--runs", type=int, default=9, help="of compare")
    args = parser.parse_args()
    ratings = {name: rate(name, decisions=args.decisions, workers=None) for name in AGENTS}
    order(ratings, args.games)
    separation(*map(ratings.get, PAIR), args.runs)


if __name__ == "__main__":
    main()
