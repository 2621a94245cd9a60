"""Whether exports play Python's games, and how large and how fast they are.

    python -m benchmarks.export

It needs Node, Chromium, a C compiler and Wine, on Linux for x86-64.
"""

import argparse
import gzip
import tempfile
import time
from pathlib import Path

from cubist_agents.export.options import TARGETS
from cubist_agents.export.packages import export_package
from cubist_env import Deck, Rules

from . import browsing, in_c, in_node, in_python, in_worker

USUAL = {"deck": Deck.standard(), "rules": Rules()}
HOUSE = Rules(
    neighbours="any",
    mirrors=True,
    first_roll=(1, 3),
    complete="at-once",
    sculptures_to_end=4,
    museum_points=3,
)
CUSTOM = {"deck": Deck.generate(7), "rules": HOUSE}
# An agent, its rating, its deck and rules, and its share of the games.
CASES = [
    ("grandmaster", None, USUAL, 0.3),
    ("grandmaster", None, CUSTOM, 0.3),
    ("grandmaster", 800, USUAL, 0.2),
    ("master", None, USUAL, 0.1),
    ("ppo", None, CUSTOM, 0.1),
]
RUN = "linux-x86-64", "windows-x86-64"


def measure(folder, agent, rating, setting, games):
    for target in (None, *RUN):
        began = time.monotonic()
        files = export_package(agent, folder, target, **setting)
        size = sum(len(gzip.compress(path.read_bytes())) for path in files)
        print(
            f"  {target or 'js'}: {time.monotonic() - began:.1f} s, {size / 1e6:.2f} MB compressed"
        )
    ours = in_python(agent, games, rating, **setting)
    found = {"Node": in_node(folder, games, rating)}
    with browsing(folder) as page:
        found["Chromium"] = in_worker(page, folder, games, rating)
    found |= {target: in_c(folder, target, games, rating) for target in RUN}
    for name, theirs in found.items():
        same = sum(a == b for a, b in zip(ours["games"], theirs["games"], strict=True))
        print(f"  {name}: {same} of {games} games are the same", end="")
        if "thinking" in theirs:
            ratio = theirs["thinking"] / ours["thinking"]
            print(f"; first move after {theirs['firstMove']:.0f} ms", end="; ")
            print(
                f"{theirs['thinking'] / theirs['lines']:.2f} ms a line, {ratio:.1f} times Python's",
                end="",
            )
        print(flush=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--games", type=int, default=1000)
args = parser.parse_args()
with tempfile.TemporaryDirectory() as name:
    for agent, rating, setting, part in CASES:
        print(agent, rating or "", setting["deck"].label)
        measure(Path(name), agent, rating, setting, round(part * args.games))
    for target in TARGETS.keys() - RUN:
        print(
            "Built, and not run:",
            export_package("grandmaster", Path(name), target, **USUAL)[-1].name,
            target,
        )
