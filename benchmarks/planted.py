"""Whether `cubist exploit` finds a weakness that `grandmaster` does not already punish.

    python -m benchmarks.planted --minutes 10 --games 4000 --seed 2026

`Baited` plays as `grandmaster,budget=30`, but throws away its turn whenever an opponent has stored
two sixes. Good play seldom stores those, so only an opponent who has learnt to will gain much.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from cubist_agents import make
from cubist_agents.arena import evaluate
from cubist_agents.learning.exploiting import exploit
from cubist_env import Move, cubist_v0

END, BAIT = int(Move.parse("end")), [0, 0, 0, 0, 0, 2]
NAME, SOUND = "benchmarks.planted:Baited", "grandmaster,budget=30"


class Baited:
    def __init__(self):
        self.sound = make(f"builtin:{SOUND}")

    def plan_batch(self, states, seeds):
        stored = cubist_v0.split(states.observe())["storeroom"][:, 1:]
        is_baited = (stored == BAIT).all(axis=2).any(axis=1) & states.action_mask()[:, END]
        lines = iter(self.sound.plan_batch(states[~is_baited], np.asarray(seeds)[~is_baited]))
        return [[END] if baited else next(lines) for baited in is_baited]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--games", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--out", type=Path)
    args, began = parser.parse_args(), time.monotonic()
    found = exploit(NAME, workers=1, **vars(args))
    print(found, f"\nThat took {(time.monotonic() - began) / 60:.1f} minutes of one core.")
    # The control: how much of the gain is better play, which needs no bait.
    print(f"Against {SOUND}, in {(games := max(args.games // 4, 1)):,} games:")
    for name, agent in (("starting", "builtin:grandmaster"), ("trained", found.weights)):
        match = evaluate([agent, f"builtin:{SOUND}"], games=games, seed=args.seed, workers=1)
        print(f"{name}: {match.agents[0].win_rate:.1%}")


if __name__ == "__main__":
    main()
