"""How `grandmaster` is trained: from nothing, in legs that each start from the last one's weights.

    python -m benchmarks.grandmaster runs/grandmaster

It goes on from the last leg in the folder. After each, `legs.csv` there gets the processor time so
far and the share of wins against `master`, on seeds that the final measurements do not use.
grandmaster_legs.csv, beside this script, is that file for the shipped weights. To go on from them,
copy it to the folder as `legs.csv`, and the weights to `leg-N/policy.safetensors` for its last leg.
`benchmarks.short_games` makes the shipped weights from that leg's.
"""

import argparse
import csv
import time
from pathlib import Path

from cubist_agents.arena import evaluate
from cubist_agents.learning import resume, train

EVERY_LEG = {
    "method": "master",
    "steps": 4_000_000,
    "players": [2, 2, 3, 2, 2, 4],
    "tasks": 6,
    "games_per_task": 128,
    "deck_pool": 8,
    "generated_decks": 0.4,
    "house_rules": 0.2,
    "width": 768,
    "last_width": 256,
    "policy_width": 256,
    "policy_last_width": 64,
    "batch_size": 1366,
    "td_lambda": 0.7,
    "averaging": 0.005,
    "learning_rate_floor": 1.0,
    "checks": 1,
    "check_games": 6,
    "checkpoint_seconds": 120,
}
# What changes from each of these legs on.
CHANGES = {
    1: {"learning_rate": 3e-3, "imitation_rounds": 1, "batch_size": 512},
    2: {"learning_rate": 2e-3, "batch_size": 1366, "steps": 3_000_000},
    3: {"learning_rate": 8e-4},
    4: {"quick_share": 0.7, "quick_budget": 10},
    14: {"learning_rate": 5e-4},
    19: {"learning_rate": 3e-4},
    20: {"prune": True, "quick_budget": 24, "search_budget": 128},
    24: {"learning_rate": 1.5e-4},
    27: {"learning_rate": 7e-5},
}
LEGS, GAMES = 28, 1000


def run_leg(folder, leg):
    settings = EVERY_LEG | {"out": folder / f"leg-{leg}", "seed": leg}
    for first, changes in CHANGES.items():
        settings |= changes if first <= leg else {}
    if settings["out"].exists():
        return resume(settings["out"])
    return train(settings | {"start": folder / f"leg-{leg - 1}" if leg > 1 else None})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--legs", type=int, default=LEGS, help="the last leg to run")
    args = parser.parse_args()
    log = args.folder / "legs.csv"
    rows = list(csv.reader(log.read_text().splitlines()))[1:] if log.exists() else []
    for leg in range(len(rows) + 1, args.legs + 1):
        began = time.process_time()
        weights = run_leg(args.folder, leg)
        hours = (float(rows[-1][1]) if rows else 0) + (time.process_time() - began) / 3600
        agents = [f"{weights},quantised=true", "master"]
        rate = evaluate(agents, games=GAMES, seed=leg, workers=None).agents[0].win_rate
        rows.append(
            [leg, f"{hours:.2f}", GAMES, *(f"{x:.3f}" for x in (rate.value, rate.low, rate.high))]
        )
        lines = [["leg", "core_hours", "games", "win_rate", "low", "high"], *rows]
        log.write_text("".join(",".join(map(str, line)) + "\n" for line in lines))


if __name__ == "__main__":
    main()
