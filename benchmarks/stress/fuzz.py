"""Give each reader spoiled input. It must read it, or refuse it with our own error.

Run: NUMBA_BOUNDSCHECK=1 python -m benchmarks.stress.fuzz
"""

import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path
from random import Random
from typing import Annotated

import typer

from cubist_env import CubistError, Game, Move

from .readers import AGENTS, READERS, Reader, agent, check_states, play_a_little

SLOW = 2.0  # seconds of CPU for one reading
LONGEST_MESSAGE = 20_000
DESCENDANTS = 200  # spoiled samples that a reader keeps beside the real ones


class Fuzzer:
    """One reader's run. Its inputs follow from the seed alone."""

    def __init__(self, name: str, seed: int, folder: Path) -> None:
        self.name, self.seed, self.reader = name, seed, READERS[name]()
        self.path = folder / f"{name}{self.reader.suffix}"
        self.real = len(self.reader.samples)
        self.counts: Counter[str] = Counter()
        self.seconds = 0.0
        self.findings: dict[str, tuple[bytes, str]] = {}  # the shortest input for each

    def try_one(self) -> None:
        began, random = time.process_time(), Random(f"{self.seed} {self.counts.total()}")
        data, tree = self.reader.spoil(random)
        self.path.write_bytes(data)  # if the process dies, this is what killed it
        try:
            verdict = judge(self.reader, self.path, random)
        except Exception as error:
            verdict, frame = "faults", traceback.extract_tb(error.__traceback__)[-1]
            kind = f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
            if kind not in self.findings or len(data) < len(self.findings[kind][0]):
                self.findings[kind] = data, traceback.format_exc()
        if verdict == "read" and tree is not None:
            samples = self.reader.samples
            samples.append(tree)
            if len(samples) > self.real + DESCENDANTS:
                del samples[self.real + random.randrange(DESCENDANTS)]
        self.counts[verdict] += 1
        self.seconds += time.process_time() - began


def judge(reader: Reader, path: Path, random: Random) -> str:
    began = time.process_time()
    with warnings.catch_warnings(action="error"):
        try:
            read = reader.read(path, random)
        except CubistError as error:
            assert 0 < len(str(error)) <= LONGEST_MESSAGE, "the message is empty or endless"
            return "refused"
        finally:
            assert time.process_time() - began < SLOW, "reading was slow"
        reader.use(read, path, random)
    return "read"


def run(
    minutes: float = 60,
    seed: int = 0,
    only: Annotated[list[str] | None, typer.Option(help=", ".join(READERS))] = None,
    out: Annotated[Path, typer.Option(help="Where faults' inputs go.")] = Path("runs/fuzz"),
) -> None:
    """Share the time among the readers, and play a little with whatever they accept."""
    game = Game(seed=0)
    for name in AGENTS:  # compiling is not a slow reading
        agent(name).act(game)
    game.why_not("end")
    play_a_little(game, Random(0))
    check_states(Game(seed=0), Move.parse("end"))
    with tempfile.TemporaryDirectory(prefix="cubist-fuzz-") as folder:
        fuzzers = [Fuzzer(name, seed, Path(folder)) for name in only or READERS]
        deadline = time.monotonic() + 60 * minutes
        while time.monotonic() < deadline:
            min(fuzzers, key=lambda fuzzer: fuzzer.seconds).try_one()
    print(f"{'reader':<10}{'inputs':>11}{'read':>11}{'refused':>11}{'faults':>8}{'CPU, s':>8}")
    for fuzzer in fuzzers:
        counts = fuzzer.counts
        numbers = f"{counts.total():>11,}{counts['read']:>11,}{counts['refused']:>11,}"
        print(f"{fuzzer.name:<10}{numbers}{counts['faults']:>8,}{fuzzer.seconds:>8.0f}")
        for kind, (data, trace) in fuzzer.findings.items():
            out.mkdir(parents=True, exist_ok=True)
            (out / f"{fuzzer.name}-{kind}{fuzzer.reader.suffix}").write_bytes(data)
            (out / f"{fuzzer.name}-{kind}.log").write_text(trace, errors="backslashreplace")
    if faults := sum(len(fuzzer.findings) for fuzzer in fuzzers):
        sys.exit(f"{faults} kinds of fault: their inputs and tracebacks are in {out}")


if __name__ == "__main__":
    typer.run(run)
