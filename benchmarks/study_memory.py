"""Does a study's memory grow with its games? Run: python -m benchmarks.study_memory"""

import tempfile
from pathlib import Path
from typing import Annotated

import psutil
import typer

from cubist_agents.study import study_games


def measure(
    games: int = 100_000,
    max_rounds: Annotated[int, typer.Option(help="Lower it for a quicker run.")] = 60,
) -> None:
    """Study greedy's games in this process, and show its peak memory at each power of ten."""
    process, peak, mark = psutil.Process(), 0, 1000

    def watch(done: int, total: int) -> None:
        nonlocal peak, mark
        peak = max(peak, process.memory_info().rss)
        if done >= min(mark, total):
            print(f"{done:>9,} games: peak of {peak / 1e6:.1f} MB resident", flush=True)
            mark *= 10

    with tempfile.TemporaryDirectory() as out:
        study_games(
            ["greedy"],
            out=out,
            games=games,
            max_rounds=max_rounds,
            appraised=0,
            seed=0,
            progress=watch,
        )
        written = sum(file.stat().st_size for file in Path(out).iterdir())
    print(f"{written / 1e6:.0f} MB of tables, in {sum(process.cpu_times()[:2]):.0f} core-seconds")


if __name__ == "__main__":
    typer.run(measure)
