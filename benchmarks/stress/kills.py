"""Kill training runs, tournaments and workers outright, open what they leave, and resume them.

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
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Annotated

import psutil
import safetensors.numpy
import typer
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from cubist_agents import make
from cubist_agents.arena.tournaments.journal import LEDGER
from cubist_agents.play.folders import LOCK
from cubist_env import Record

CUBIST = [sys.executable, "-c", "from cubist_agents.cli.main import main; main()"]
TRAINING = {
    "ppo": "train --method ppo --teacher none --minutes 0.1 --check-games 4 --workers 1",
    "value": "train --method value --minutes 0.1 --check-games 4 --workers 1",
}
TOURNAMENT = "tournament random greedy planner,budget=20 --games 200 --max-rounds 10 --workers 2"
PATIENCE = 600  # seconds, after which a command has hung


def files_in(folder: Path) -> set[tuple[Path, int]]:
    try:
        return {(path, path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}
    except FileNotFoundError:  # a draft has just been renamed
        return files_in(folder)


def contents(folder: Path) -> dict[str, bytes]:
    """Hidden files too. A ledger also lists the records that were written twice, so it is a set."""
    found = {str(path.relative_to(folder)): path.read_bytes() for path, _ in files_in(folder)}
    if LEDGER in found:
        found[LEDGER] = b"".join(sorted(set(found[LEDGER].splitlines())))
    return found


def kill_command(child: psutil.Popen, random: Random) -> None:
    child.kill()


def kill_worker(child: psutil.Popen, random: Random) -> None:
    while child.poll() is None:
        if pool := [each for each in child.children() if "LokyProcess" in str(each.cmdline())]:
            return random.choice(pool).kill()
        time.sleep(0.01)


Kill = Callable[[psutil.Popen, Random], None]


def run_command(
    words: list[str], folder: Path, random: Random | None = None, kill: Kill = kill_command
) -> bool:
    """Run a command to its end or, given `random`, until a kill stops it. True if it ended."""
    with tempfile.TemporaryFile("w+") as log:
        child, workers = psutil.Popen([*CUBIST, *words], stdout=log, stderr=subprocess.STDOUT), []
        if random:
            # Most kills come straight after a change in the folder, when a save is under way.
            changes, before = random.randint(1, 8), files_in(folder)
            while changes and child.poll() is None:
                time.sleep(0.002)
                now = files_in(folder)
                changes, before = changes - (now != before), now
            time.sleep(random.choice((0, 0, random.uniform(0, 0.5))))
            with suppress(psutil.NoSuchProcess):
                workers = child.children(recursive=True)
                kill(child, random)
        try:
            status = child.wait(PATIENCE)
        except psutil.TimeoutExpired:
            child.kill()
            sys.exit(f"cubist {' '.join(words)} hung")
        check_gone(workers)
        log.seek(0)
        said = log.read()
    is_told = status == 2 and "worker process died" in said and "Traceback" not in said
    if status and not (random and (is_told if kill is kill_worker else status < 0)):
        sys.exit(f"cubist {' '.join(words)} failed:\n{said}")
    return not status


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
    command: Callable[[Path], list[str]], root: Path, kills: int, random: Random, kill: Kill
) -> tuple[Counter[str], list[Path]]:
    """Kill and resume runs so many times, and let the last one finish. Gives their folders."""
    counts: Counter[str] = Counter()
    finished: list[Path] = []
    opened: set[tuple[Path, int]] = set()
    while True:
        folder = root / f"run-{len(finished)}"
        if run_command(command(folder), folder, random if counts["kills"] < kills else None, kill):
            finished.append(folder)
        else:
            counts["kills"] += 1
        for path, _ in (now := files_in(root)) - opened:
            if path.suffix == ".tmp":
                counts["hidden drafts left"] += 1
            elif path.name not in (LOCK, LEDGER):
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
    return [
        *TOURNAMENT.split(),
        "--seed=0",
        "--out",
        str(folder),
        "--records",
        str(folder / "games"),
    ]


def run(
    kills: Annotated[
        int, typer.Option(min=2, help="Of training, of tournaments and of workers.")
    ] = 8,
    seed: int = 0,
) -> None:
    """Every file must open, every run must finish, and a tournament's files must not change."""
    random = Random(seed)
    with tempfile.TemporaryDirectory() as place:
        for method in TRAINING:
            counts, runs = survive(
                training(method), Path(place, method), kills // 2, random, kill_command
            )
            for folder in runs:
                with open(folder / "curve.csv") as file:
                    steps = [int(point["steps"]) for point in csv.DictReader(file)]
                if steps != sorted(set(steps)):
                    sys.exit(f"The learning curve of a resumed run goes back: {steps}")
                make(folder)
                if any(folder.glob(".*")):
                    sys.exit(f"A finished run keeps a draft or a lock: {[*folder.glob('.*')]}")
            print(f"{method}: {dict(counts)}, runs finished: {len(runs)}", flush=True)
        run_command(tournament(unharmed := Path(place, "unharmed")), unharmed)
        for name, kill in {"tournaments": kill_command, "workers": kill_worker}.items():
            counts, runs = survive(tournament, Path(place, name), kills, random, kill)
            if any(contents(folder) != contents(unharmed) for folder in runs):
                sys.exit("A resumed tournament's files differ from those of an unharmed one")
            print(
                f"{name}: {dict(counts)}, runs finished with equal files: {len(runs)}", flush=True
            )


if __name__ == "__main__":
    typer.run(run)
