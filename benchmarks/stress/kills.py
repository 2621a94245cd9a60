"""Kill training runs and tournaments outright, open what they leave, and resume them.

Run: python -m benchmarks.stress.kills
"""

import csv
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Annotated

import psutil
import safetensors.numpy
import typer
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from cubist_agents import make
from cubist_env import Record

CUBIST = [sys.executable, "-c", "from cubist_agents.cli.main import main; main()"]
TRAINING = {
    "ppo": "train --method ppo --teacher none --minutes 0.1 --check-games 4 --workers 1",
    "value": "train --method value --minutes 0.1 --check-games 4 --workers 1",
}
TOURNAMENT = "tournament random greedy planner,budget=20 --games 200 --max-rounds 10 --workers 2"


def files_in(folder: Path) -> set[tuple[Path, int]]:
    try:
        return {(path, path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}
    except FileNotFoundError:  # a draft has just been renamed
        return files_in(folder)


def run_command(words: list[str], folder: Path, random: Random | None = None) -> bool:
    """Run a command to its end or, given `random`, until it is killed. True if it ended."""
    with tempfile.TemporaryFile("w+") as log:
        child = psutil.Popen([*CUBIST, *words], stdout=log, stderr=subprocess.STDOUT)
        if random:
            # Most kills come straight after a change in the folder, when a save is under way.
            changes, before = random.randint(1, 8), files_in(folder)
            while changes and child.poll() is None:
                time.sleep(0.002)
                now = files_in(folder)
                changes, before = changes - (now != before), now
            time.sleep(random.choice((0, 0, random.uniform(0, 0.5))))
            if child.poll() is None:
                workers = child.children(recursive=True)
                child.kill()
                child.wait()
                check_gone(workers)
                return False
        if child.wait():
            log.seek(0)
            sys.exit(f"cubist {' '.join(words)} failed:\n{log.read()}")
    return True


def check_gone(workers: list[psutil.Process]) -> None:
    _, alive = psutil.wait_procs(workers, timeout=10)
    if left := [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE]:
        for worker in left:
            worker.kill()
        sys.exit(f"{len(left)} workers outlived their command")


def open_file(path: Path) -> None:
    if path.name == "checkpoint.safetensors":
        safetensors.numpy.load_file(path)
    elif path.suffix == ".safetensors":
        make(path)
    elif path.suffix == ".json":
        json.loads(path.read_text())
    elif path.suffix == ".jsonl":
        Record.load(path)
    elif path.suffix == ".csv":
        (_,) = {len(row) for row in csv.reader(path.read_text().splitlines())}
    elif path.suffix == ".png":
        Image.open(path).load()
    elif path.name.startswith("events.out.tfevents"):
        EventAccumulator(str(path)).Reload()
    elif not (path.suffix == ".html" and path.read_text().rstrip().endswith("</html>")):
        sys.exit(f"{path} is cut short, or is of no known kind")


def survive(
    command: Callable[[Path], list[str]], root: Path, kills: int, random: Random
) -> tuple[Counter[str], list[Path]]:
    """Kill and resume runs so many times, and let the last one finish. Gives their folders."""
    counts: Counter[str] = Counter()
    finished: list[Path] = []
    opened: set[tuple[Path, int]] = set()
    while True:
        folder = root / f"run-{len(finished)}"
        if run_command(command(folder), folder, random if counts["kills"] < kills else None):
            finished.append(folder)
        else:
            counts["kills"] += 1
        for path, _ in (now := files_in(root)) - opened:
            if path.suffix == ".tmp":
                counts["hidden drafts left"] += 1
            elif path.name != ".lock":
                open_file(path)
                counts["files opened"] += 1
        opened = now
        if folder in finished and counts["kills"] == kills:
            return counts, finished


def training(method: str) -> Callable[[Path], list[str]]:
    def command(folder: Path) -> list[str]:
        words = "train --resume" if (folder / "config.json").exists() else TRAINING[method]
        return [*words.split(), "--out", str(folder)]

    return command


def tournament(folder: Path) -> list[str]:
    return [*TOURNAMENT.split(), "--out", str(folder)]


def run(
    kills: Annotated[int, typer.Option(min=2, help="Of training, and of tournaments.")] = 8,
    seed: int = 0,
) -> None:
    """Every file must open, every run must finish, and a tournament's results must not change."""
    random = Random(seed)
    with tempfile.TemporaryDirectory() as place:
        for method in TRAINING:
            counts, runs = survive(training(method), Path(place, method), kills // 2, random)
            for folder in runs:
                with open(folder / "curve.csv") as file:
                    steps = [int(point["steps"]) for point in csv.DictReader(file)]
                if steps != sorted(set(steps)):
                    sys.exit(f"The learning curve of a resumed run goes back: {steps}")
                make(folder)
            print(f"{method}: {dict(counts)}, runs finished: {len(runs)}", flush=True)
        run_command(tournament(unharmed := Path(place, "unharmed")), unharmed)
        counts, runs = survive(tournament, Path(place, "tournaments"), kills, random)
        if len({(folder / "results.csv").read_text() for folder in (unharmed, *runs)}) > 1:
            sys.exit("A resumed tournament's results differ from those of an unharmed one")
        print(f"tournaments: {dict(counts)}, runs finished with equal results: {len(runs)}")


if __name__ == "__main__":
    typer.run(run)
