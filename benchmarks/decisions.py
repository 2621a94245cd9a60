"""Make the test set of `cubist rate`. It goes on from the decisions that the file already has.

    python -m benchmarks.decisions agents/arena/decisions.jsonl.gz --count 3000

Each decision is from a game of its own, among players drawn from `PLAYERS`. The candidates are
grandmaster's best lines and those that `PROPOSERS` play. Some trials choose the best of them, and
then other trials price them all, so that the best is not priced by the luck that chose it.
"""

import argparse
import gzip
import json
import random
from functools import cache
from pathlib import Path

import numpy as np

from cubist_agents import make
from cubist_agents.arena.decision_set import FORMAT
from cubist_agents.decisions import line_starts
from cubist_agents.play.rollouts import Playouts
from cubist_agents.play.runner import play_games
from cubist_agents.play.workers import run_blocks
from cubist_agents.players.guided.search import line_keys
from cubist_env import Move, States
from cubist_env.formats.files import write_atomic
from cubist_env.seeds import hash_seed

SIZES = (2, 3, 2, 4)
PLAYERS = ("grandmaster,budget=30", "master,budget=30", "hard", "ppo", "planner", "medium", "easy")
PROPOSERS = ("master", "champion", "ppo", "planner")
OWN_LINES = 4
DECIDED = 0.03
# How many lines each round of choosing keeps, and the trials that it gives them.
CHOOSING, PRICING = ((6, 36), (4, 72), (2, 180)), 72
TRUST = 18  # the trials that the judge's own figure counts as, in choosing
LABELS = "rollouts of 3 rounds that grandmaster played with a budget of 8, and then judged"

agent = cache(make)


def position_for(number):
    """Where a line begins after the roll, with more than one line and the game not decided."""
    judge, players = agent("grandmaster"), SIZES[number % len(SIZES)]
    dice = random.Random(hash_seed("decision", number))
    while True:
        table = [agent(name) for name in dice.choices(PLAYERS, k=players)]
        record = play_games(table, [dice.getrandbits(60)]).record(0)
        game = dice.choice(line_starts(record)).copy(0)
        if not game.is_over and game.to_dict()["rolled"]:
            best = judge.best_turns(game, 200)
            if len(best) > 1 and DECIDED < best[0][1][game.current_player] < 1 - DECIDED:
                return game, best


def label(number):
    game, best = position_for(number)
    lines = [line for line, _ in best[:OWN_LINES]]
    for name in PROPOSERS:
        lines.append(tuple(map(Move.parse, agent(name).plan_batch(States.of(game), 0)[0])))
    keys = line_keys(game, lines)
    lines = [line for place, line in enumerate(lines) if keys.index(keys[place]) == place]
    keys = list(dict.fromkeys(keys))
    judged = dict(zip(line_keys(game, [line for line, _ in best]), best, strict=True))
    # A line that the judge's search never met starts level with its first.
    means = np.array([judged.get(key, best[0])[1][game.current_player] for key in keys])
    live, done, seed = np.arange(len(lines)), 0, hash_seed("choosing", number)
    for kept, trials in CHOOSING:
        live = live[np.argsort(-means[live], kind="stable")[:kept]]
        numbers = range(done, done := done + trials)
        played = Playouts(horizon=2).play(game, [lines[at] for at in live], seed, numbers)
        means[live] += (played.results.mean(axis=0) - means[live]) * trials / (TRUST + done)
    lines.insert(0, lines.pop(live[means[live].argmax()]))
    results = Playouts().play(game, lines, hash_seed("pricing", number), range(PRICING)).results
    errors = (results - results[:, :1]).std(axis=0, ddof=1) / PRICING**0.5
    listed = [
        {"moves": [*map(str, line)], "won": round(won, 4), "error": round(error, 4)}
        for line, won, error in zip(lines, results.mean(axis=0), errors, strict=True)
    ]
    return json.dumps({"position": game.to_dict(), "lines": listed}, separators=(",", ":"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--count", type=int, default=3000)
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    command = f"python -m benchmarks.decisions FILE --count {args.count}"
    head = json.dumps({"format": FORMAT, "labels": LABELS, "command": command})
    rows = []
    if args.file.exists():
        rows = gzip.decompress(args.file.read_bytes()).decode().splitlines()[1:]
    for row in run_blocks(label, range(len(rows), args.count), workers=args.workers):
        rows.append(row)
        if len(rows) % 20 == 0 or len(rows) == args.count:
            write_atomic(args.file, gzip.compress("\n".join([head, *rows, ""]).encode(), mtime=0))


if __name__ == "__main__":
    from benchmarks import decisions  # so that workers import its functions, and keep their agents

    decisions.main()
