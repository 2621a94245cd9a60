"""The ratings of `grandmaster,rating=N`, or with `--settings` those of budgets and temperatures.

    python -m benchmarks.dial 600 800 1000 1200 1400
    python -m benchmarks.dial --seed 1 --settings 8:30 8:15 30:0

Each is from two-player games against planner, whose rating is 1000.
"""

import argparse
import math

from cubist_agents.arena import evaluate
from cubist_agents.players.guided.master import GuidedSettings, with_settings
from cubist_agents.registry import built_in
from cubist_agents.stats import ANCHOR_RATING, POINTS, Estimate

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("ratings", nargs="*")
parser.add_argument("--settings", nargs="*", default=[], metavar="BUDGET:TEMPERATURE")
parser.add_argument("--games", type=int, default=2000)
parser.add_argument("--seed", type=int, default=2026)
args = parser.parse_args()
agents = {rating: built_in(f"grandmaster,rating={rating}") for rating in args.ratings}
for setting in args.settings:
    budget, temperature = map(float, setting.split(":"))
    settings = GuidedSettings(budget, temperature, prune=True, keeps_sculptures=True)
    agents[setting] = with_settings(built_in("grandmaster"), settings)
for name, agent in agents.items():
    won = evaluate([agent, "planner"], games=args.games, seed=args.seed).agents[0].win_rate
    rated = (ANCHOR_RATING + POINTS * math.log(x / (1 - x)) for x in (won.value, *won.interval))
    print(f"| {name} | {won:.1%} | {Estimate(*rated):.0f} |", flush=True)
