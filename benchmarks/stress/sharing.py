"""Share what is meant to be shared: an agent among threads, and a folder among runs.

Run: python -m benchmarks.stress.sharing
"""

import sys
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from random import Random
from subprocess import DEVNULL, PIPE, Popen
from typing import Annotated, Any

import numpy as np
import typer

from cubist_agents import make
from cubist_env import Game, States

from .kills import CUBIST, PATIENCE, contents, run_command

THREADS, TURNS = 4, 12
# Their moves follow from the game alone. The others' also depend on what they have played before.
REPEATABLE = ("greedy", "planner", "ppo", "champion,budget=500")
AGENTS = (*REPEATABLE, "random", "easy")
# Two commands of each kind are started on one folder, with a seed of their own.
COMMANDS = (
    "evaluate greedy random --games 100 --max-rounds 5 --workers 1 --records {}",
    "tournament greedy --games 100 --max-rounds 5 --workers 1 --out {} --records {}/games",
    "study greedy --games 40 --appraised 0 --workers 1 --out {}",
)


def play(agent: Any, seed: int, start: threading.Barrier | None = None) -> tuple[Any, ...]:
    """A game's moves one by one, and what the batched methods say of some deals."""
    game, moves = Game(2 + seed % 3, seed), []
    if start:
        start.wait()
    while game.turn < TURNS and not game.is_over:
        moves.append(agent.act(game))
        game.play(moves[-1])  # it refuses an illegal move
    states = States.deal(16, seed=seed)
    lines = agent.plan_batch(states, np.arange(len(states)))
    values = agent.values(states).tolist() if hasattr(agent, "values") else None
    return moves, lines, values


def share_agents(rounds: int, random: Random) -> Counter[str]:
    counts: Counter[str] = Counter()
    agents = {name: make(name) for name in AGENTS}
    with ThreadPoolExecutor(THREADS) as pool:
        for name in islice(cycle(AGENTS), rounds):
            seeds = [random.randrange(1 << 40) for _ in range(THREADS)]
            alone = [play(make(name), seed) for seed in seeds]
            start = threading.Barrier(THREADS, timeout=PATIENCE)
            together = pool.map(play, [agents[name]] * THREADS, seeds, [start] * THREADS)
            for seed, own, shared in zip(seeds, alone, together, strict=True):
                first = 0 if name in REPEATABLE else 1
                if own[first:] != shared[first:]:
                    sys.exit(f"{name} plays otherwise when it is shared, on the seed {seed}")
                counts.update({"games": 1, "moves": len(shared[0]), "lines": len(shared[1])})
    return counts


def share_folders(pairs: int, root: Path) -> Counter[str]:
    """One of each pair must be refused, and the other leave just what it leaves when alone."""

    def words(command: str, seed: int, folder: Path) -> list[str]:
        return [*(word.format(folder) for word in command.split()), "--seed", str(seed)]

    counts: Counter[str] = Counter()
    alone: dict[tuple[str, int], dict[str, bytes]] = {}
    for number, command in enumerate(islice(cycle(COMMANDS), pairs)):
        folder = root / f"pair-{number}"
        runs = [
            Popen([*CUBIST, *words(command, seed, folder)], stdout=DEVNULL, stderr=PIPE, text=True)
            for seed in range(2)
        ]
        said = "".join(each.communicate(timeout=PATIENCE)[1] for each in runs)
        statuses = [each.returncode for each in runs]
        if sorted(statuses) != [0, 2] or str(folder) not in said:
            sys.exit(f"Two of `cubist {command}` at once ended with {statuses}:\n{said}")
        if (key := (command, statuses.index(0))) not in alone:
            run_command(words(*key, own := root / f"alone-{number}"), own)
            alone[key] = contents(own)
        if contents(folder) != alone[key]:
            sys.exit(f"Two of `cubist {command}` at once left other files than one does")
        counts["refused as busy" if "is using" in said else "refused as finished"] += 1
        counts["equal files"] += len(alone[key])
    return counts


def run(
    rounds: Annotated[int, typer.Option(help=f"Of {THREADS} threads on one agent.")] = 600,
    pairs: Annotated[int, typer.Option(help="Of commands on one folder.")] = 30,
    seed: int = 0,
) -> None:
    """A shared agent must play as an unshared one, and two runs at once must lose nothing."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    print(f"shared agents: {dict(share_agents(rounds, Random(seed)))}", flush=True)
    sys.setswitchinterval(usual)
    with tempfile.TemporaryDirectory() as place:
        print(f"two runs at once: {dict(share_folders(pairs, Path(place)))}")


if __name__ == "__main__":
    typer.run(run)
