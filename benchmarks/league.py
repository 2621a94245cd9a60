"""What does one more entrant cost a league, as the league grows?

    python benchmarks/league.py

For each size it plays a league, adds one entrant and runs the same call again. The entrants are
copies of one small network, so every table costs about the same. The processor time of that
second run is split in two: playing and saving the new tables, and the rest, which reads the kept
games, fits the ratings and writes the report. The peer is the first run, which had to play
every table.

With --bots the entrants are Python bots instead, and it measures what it costs to try them all out
again: the processor time of a gauntlet that has no games to play, their processes included.
"""

import argparse
import os
import shutil
import tempfile
import time
from pathlib import Path

from cubist_agents.arena import tournament
from cubist_agents.registry import SHIPPED


def submit(entries: Path, number: int) -> None:
    entries.mkdir(exist_ok=True)
    shutil.copy(SHIPPED / "ppo.safetensors", entries / f"student-{number:03}.safetensors")


def run(folder: Path, games: int) -> tuple[int, float, float]:
    """The tables that were played, and the seconds of playing them and of the whole run."""
    marks = [began := time.process_time()]

    def mark(*_: object) -> None:
        marks.append(time.process_time())

    def announce(_: str) -> None:  # the last sentence comes just before the games
        marks[0] = time.process_time()

    entries, out = folder / "entries", folder / "out"
    ladder = tournament(entries=entries, out=out, games=games, announce=announce, progress=mark)
    tables = (ladder.games - ladder.resumed) * len(ladder.tables) // ladder.games
    return tables, marks[-1] - marks[0], time.process_time() - began


def try_outs(size: int) -> None:
    bot = "class Bot:\n    def act(self, game):\n        return game.legal_moves('sensible')[0]\n"
    with tempfile.TemporaryDirectory() as place:
        (entries := Path(place, "entries")).mkdir()
        for number in range(size):
            (entries / f"student-{number:03}.py").write_text(bot)
        for _ in range(2):
            began = sum(os.times()[:4])
            tournament(entries=entries, out=Path(place, "out"), gauntlet="planner", games=2)
    print(f"{size} bots: {(sum(os.times()[:4]) - began) / size:.2f} s each, with no game to play")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sizes", nargs="*", type=int, default=[25, 50, 100])
    parser.add_argument("--games", type=int, default=2, help="at each table")
    parser.add_argument("--bots", action="store_true")
    args = parser.parse_args()
    tournament(["ppo"], games=2).to_html()  # to compile and import
    for size in args.sizes:
        if args.bots:
            try_outs(size)
            continue
        with tempfile.TemporaryDirectory() as place:
            for number in range(1, size + 1):
                submit(Path(place, "entries"), number)
            kept, _, afresh = run(Path(place), args.games)
            submit(Path(place, "entries"), 0)  # it sorts first, and so moves every other
            tables, playing, whole = run(Path(place), args.games)
        print(
            f"{size} entrants: {kept:,} tables in {afresh:.1f} s. One more: {tables} tables in "
            f"{playing:.2f} s ({1000 * playing / tables:.1f} ms each), and {whole - playing:.2f} s "
            f"for the rest ({1000 * (whole - playing) / kept:.2f} ms a kept table); "
            f"{whole / afresh:.3f} of the first run's time",
            flush=True,
        )


if __name__ == "__main__":
    main()
