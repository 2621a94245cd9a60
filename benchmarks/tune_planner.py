"""Tune the planner's weights by play, and write them to its styles.json.

    python -m benchmarks.tune_planner --players 2 --steps 300

Each trial nudges every weight at once, both ways, and plays the two versions on the same seeds:
against each other, and against each style. The weights move toward the side that did better.
Ratings hang on the planner, so a retuned one must ship under another name.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from cubist_agents import make
from cubist_agents.play.runner import play_games
from cubist_agents.players.scored.planner import STYLES_FILE, Planner, ScoreWeights, style_weights

STYLES = ("first-planner", "stronger-planner", "museum-planner")
FIRST_SEED = 1 << 40  # far from any seed that a published figure uses
TRIALS, SEEDS = 16, 12

# How far each weight is nudged.
SCALES = np.zeros((), ScoreWeights.dtype)
for scale, names in {
    0.02: "bid_value stored_middle near_bonus",
    0.04: "bonus_face bonus_glut far_flat far_stack near_wanted fallback progress",
    0.07: "stored stored_wanted stored_near stored_pair middle project salvage",
    0.12: "bonus_fits far_narrow other_room idle bid_wanted bid_ready rival_bid project_late",
    0.2: "museum bonus card_trap far_race same_card deny bid bid_late loose_die",
    0.35: "museum_late bonus_late card losing_fifth no_supply",
    0.5: "museum_lead card_lead",
    1.5: "museum_gift",
}.items():
    for name in names.split():
        SCALES[name] = scale
NUDGE = SCALES.reshape(1).view(float)


def planner(weights, budget):
    return Planner("trial", 0, (), np.tile(weights.view(np.uint8), (5, 1)), budget)


def merit(table, seeds):
    """Each agent's wins over every rotation, with the margin mixed in to quieten the luck."""
    merits = np.zeros(len(table))
    for turn in range(len(table)):
        played = play_games(np.roll(table, turn).tolist(), seeds, max_rounds=30)
        margin = np.tanh((played.scores - played.scores.mean(axis=1, keepdims=True)) / 6)
        finished = played.shares * ~played.truncated[:, None]
        merits += np.roll((finished + 0.4 * margin).mean(axis=0), -turn)
    return merits / len(table)


def trial(weights, players, budget, number):
    nudge = np.random.default_rng(number).choice([-1.0, 1.0], len(weights))
    more, less = (planner(weights + sign * nudge * NUDGE, budget) for sign in (1, -1))
    seeds = FIRST_SEED + number * SEEDS + np.arange(SEEDS)
    style = make(STYLES[number % len(STYLES)])
    if players == 2 and number % 8 == 0:
        return nudge * (merit([more, style], seeds)[0] - merit([less, style], seeds)[0])
    table = [more, less, style, planner(weights, budget)][:players]
    if players == 3 and number % 2:
        table[2] = planner(weights, budget)
    order = np.random.default_rng(number).permutation(players)
    merits = merit([table[index] for index in order], seeds)[np.argsort(order)]
    return nudge * (merits[0] - merits[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=2)
    parser.add_argument("--start", type=int, help="begin from another table size's weights")
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--budget", type=int, default=500)
    parser.add_argument("--rate", type=float, default=1.5)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    weights = style_weights("planner")[args.start or args.players].view(float).copy()
    trail = []
    with ProcessPoolExecutor() as pool:
        for step in range(args.steps):
            first = (args.seed * 10_000 + step) * TRIALS
            jobs = [
                pool.submit(trial, weights, args.players, args.budget, first + index)
                for index in range(TRIALS)
            ]
            slope = np.mean([job.result() for job in jobs], axis=0)
            weights = weights + args.rate * (1 - 0.7 * step / args.steps) * slope * NUDGE
            trail.append(weights)
    tuned = np.mean(trail[-(args.steps // 4 + 1) :], axis=0).round(3).view(ScoreWeights.dtype)[0]
    styles = json.loads(STYLES_FILE.read_text())
    styles["planner"][str(args.players)] = {
        name: tuned[name].tolist() for name in ScoreWeights.dtype.names
    }
    STYLES_FILE.write_text(json.dumps(styles, indent=1) + "\n")


if __name__ == "__main__":
    main()
