"""Train the benchmark's baselines on three seeds, and print their rows: docs/results.md.

    python -m benchmarks.baselines --show      # only print the commands
    python -m benchmarks.baselines --only open

It takes hours. Each run that is finished is kept, so it can be stopped and started again.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

SEEDS = (101, 102, 103)
BUDGETS = {"solitaire": 1_000_000, "observation": 5_000_000, "open": 25_000_000}
PROGRAMS = {
    "python": [sys.executable],
    "cubist": [sys.executable, "-c", "from cubist_agents.cli.main import main; main()"],
}


class Baseline(NamedTuple):
    track: str
    name: str
    train: str  # a command, which is also given --steps and --seed
    agent: str


BASELINES = {
    "solitaire-mlp": Baseline(
        "solitaire",
        "MaskablePPO, MlpPolicy",
        "python -m benchmarks.stock_ppo --out {run} --solitaire",
        "{run}/bot.py:load",
    ),
    "observation-convolutional": Baseline(
        "observation",
        "PPO, convolutional",
        "python examples/convolutional_ppo.py --checks 1 --out {run}/bot",
        "{run}/bot/bot.py:Bot",
    ),
    "open-train": Baseline(
        "open",
        "cubist train",
        "cubist train --players 2,3,4 --generated-decks 0.5 --deck-shapes training --workers 1 "
        "--out {run}",
        "{run}",
    ),
}


def run(words: list[str]) -> None:
    print("$", shlex.join(words), flush=True)
    subprocess.run([*PROGRAMS[words[0]], *words[1:]], check=True)


def measure(baseline: Baseline, folder: Path, steps: int, show: bool) -> None:
    runs = {seed: folder / f"seed-{seed}" for seed in SEEDS}
    for seed, out in runs.items():
        words = [word.format(run=out) for word in baseline.train.split()]
        words += ["--steps", str(steps), "--seed", str(seed)]
        if show:
            print(shlex.join(words))
        elif not (finished := out / "finished").exists():
            shutil.rmtree(out, ignore_errors=True)
            out.mkdir(parents=True)
            run(words)
            finished.touch()
    words = ["cubist", "benchmark", *(baseline.agent.format(run=out) for out in runs.values())]
    words += ["--shared-deals", "--name", baseline.name, "--json", str(folder / "result.json")]
    words += ["--solitaire"] * (baseline.track == "solitaire")
    if show:
        print(shlex.join(words), end="\n\n")
    else:
        run(words)


def main(args: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--out", type=Path, default=Path("runs/baselines"))
    parser.add_argument("--only", choices=[*BUDGETS, *BASELINES], help="a track or a baseline")
    parser.add_argument("--steps", type=int, help="instead of the tracks' budgets, for a trial")
    parser.add_argument("--show", action="store_true", help="print the commands, and run none")
    options = parser.parse_args(args)
    for key, baseline in BASELINES.items():
        if options.only in (None, key, baseline.track):
            steps = options.steps or BUDGETS[baseline.track]
            measure(baseline, options.out / f"{key}-{steps}", steps, options.show)


if __name__ == "__main__":
    main()
