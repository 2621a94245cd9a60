"""`make bench`: Cubist and its peers, taking turns in one run. Use a quiet machine."""

import argparse
import os
import platform
import re
from contextlib import contextmanager
from functools import partial
from statistics import median

from cubist_agents.extras import require
from cubist_env.rules.state import STATE

from . import both, stepping, text, users, waiting
from .release import Release

CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []

# Each measure's set-up. Those that end "two threads" or "as train" get two cores, the rest one.
MEASURES = {
    "Cubist AEC": stepping.cubist_aec,
    "connect_four_v3": stepping.connect_four_aec,
    "BatchEnv(4096)": stepping.cubist_batch,
    "States": stepping.cubist_states,
    "OpenSpiel backgammon": stepping.open_spiel_backgammon,
    "Pgx Connect Four": lambda: stepping.pgx_batch("connect_four"),
    "Pgx backgammon": lambda: stepping.pgx_batch("backgammon"),
    "BatchEnv(4096), two threads": lambda: stepping.cubist_batch(threads=2),
    "BatchEnv(4096), own arrays": lambda: stepping.cubist_batch(reuse=True),
    "packed move features": partial(both.features_step, move_features="packed"),
    "packed move features, two threads": partial(
        both.features_step, move_features="packed", threads=2
    ),
    "packed move features, two processes": lambda: stepping.in_two_processes(
        MEASURES["packed move features"], CORES
    ),
    "packed move features, ten times the batch": partial(both.features_step, 5120, "packed"),
    "packed move features, ten times, two threads": partial(
        both.features_step, 5120, "packed", threads=2
    ),
    "packed move features, ten times, two processes": lambda: stepping.in_two_processes(
        MEASURES["packed move features, ten times the batch"], CORES
    ),
    "BatchEnv(40960)": lambda: stepping.cubist_batch(40960),
    "playouts": stepping.cubist_playouts,
    "OpenSpiel, no observation": lambda: stepping.open_spiel_backgammon(observe=False),
    "CubistVecEnv rollouts": lambda: waiting.rollouts(native=True),
    "CubistVecEnv, as train": lambda: waiting.rollouts(native=True, as_train=True),
    "DummyVecEnv, as train": lambda: waiting.rollouts(native=False, as_train=True),
    "DummyVecEnv rollouts": lambda: waiting.rollouts(native=False),
    "warm starts": lambda: waiting.starts(waiting.FIRST_STEP),
    "imports of dependencies": lambda: waiting.starts(waiting.DEPENDENCIES),
    **{
        f"games of {name}": partial(waiting.matches, name, games)
        for name, games in {
            "random": 256,
            "greedy": 256,
            "planner": 64,
            "ppo": 64,
            "easy": 64,
            "medium": 64,
            "hard": 16,
            "champion": 1,
        }.items()
    },
    **{f"evaluate, {name}": partial(users.evaluations, name) for name in users.POLICIES},
    **{f"as opponent, {name}": partial(users.as_opponent, name) for name in users.POLICIES},
    "turns of master, quantised": partial(both.turns, "master,quantised=true"),
    "text, turns of the env": text.turns,
    "text, answers graded": text.answers,
    **both.MEASURES,
}
PEERS = ("connect_four_v3", "OpenSpiel", "Pgx", "imports of")
RATIOS = [
    ("turns of master, quantised", "0.2: turns of master"),
    ("States", "OpenSpiel backgammon"),
    *(
        (f"{use}, ppo", f"{use}, {own}")
        for use in ("evaluate", "as opponent")
        for own in ("numpy", "torch")
    ),
    ("Builder in a plain loop", "evaluate, Builder"),
    ("Cubist AEC", "connect_four_v3"),
    ("text, turns of the env", "connect_four_v3"),
    ("text, answers graded", "connect_four_v3"),
    ("BatchEnv(4096)", "OpenSpiel backgammon"),
    ("BatchEnv(4096)", "Pgx Connect Four"),
    ("BatchEnv(4096), own arrays", "Pgx Connect Four"),
    ("BatchEnv(4096)", "Pgx backgammon"),
    ("packed move features", "padded move features"),
    ("packed move features", "OpenSpiel backgammon"),
    ("packed move features, two threads", "packed move features"),
    ("packed move features, two processes", "packed move features"),
    ("packed move features, two threads", "packed move features, two processes"),
    ("packed move features, ten times the batch", "packed move features"),
    (
        "packed move features, ten times, two threads",
        "packed move features, ten times, two processes",
    ),
    ("BatchEnv(4096), two threads", "BatchEnv(4096)"),
    ("playouts", "OpenSpiel backgammon"),
    ("playouts", "OpenSpiel, no observation"),
    ("BatchEnv(4096)", "BatchEnv(40960)"),
    ("CubistVecEnv rollouts", "DummyVecEnv rollouts"),
    ("CubistVecEnv, as train", "DummyVecEnv, as train"),
    ("imports of dependencies", "warm starts"),
]


@contextmanager
def cores_for(name):
    """Threads that start in here keep to these cores, which is how JAX is held to one."""
    if CORES:
        os.sched_setaffinity(0, CORES[: 2 if name.endswith(("two threads", "as train")) else 1])
    yield
    if CORES:
        os.sched_setaffinity(0, CORES)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=0.3, help="for a measure in a round")
    parser.add_argument("--only", default="", help="a pattern that the measures' names hold")
    parser.add_argument("--release", metavar="DIR", help="release 0.2, as `make bench` installs it")
    args = parser.parse_args()
    require("bench")
    print(platform.platform(), f"Python {platform.python_version()}", f"{os.cpu_count()} cores")
    if not CORES:
        print("This system cannot hold a process to one core, so Pgx may use several.")
    timers, ratios = {}, RATIOS.copy()
    release = args.release and Release(args.release)
    for name in filter(re.compile(args.only).search, MEASURES):
        with cores_for(name):
            timers[name] = MEASURES[name]()
        if release and name in release.measures and not name.startswith(PEERS):
            timers[f"0.2: {name}"] = release.set_up(name)
            ratios.append((name, f"0.2: {name}"))
    rates = {name: [] for name in timers}
    for round_ in range(args.rounds):
        for name, timer in timers.items():
            if round_ == 0 or args.only or "cold" not in name:  # those take minutes
                with cores_for(name):
                    rates[name].append(timer(args.seconds))

    print(
        f"\nA second (cold ones: a minute), as the median of {args.rounds} rounds, with the range"
    )
    for name, seen in rates.items():
        print(f"  {name:44}{median(seen):14,.2f}  ({min(seen):,.1f} to {max(seen):,.1f})")
    print("\nRatios, as the median of those within each round")
    for ours, theirs in ratios:
        if ours in rates and theirs in rates:
            ratio = median(a / b for a, b in zip(rates[ours], rates[theirs], strict=True))
            print(f"  {ours + ' / ' + theirs:80}{ratio:8.2f}")
    print(f"\nA state is {STATE.itemsize:,} bytes.")
    for games in (4096, 40960):
        print(f"A batch of {games:,} peaks at {waiting.bytes_a_game(games):,.0f} bytes a game.")


if __name__ == "__main__":
    main()
