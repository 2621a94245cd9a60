"""The deals that a league has given out, so that games which are played again get new ones."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from cubist_env.seeds import hash_seed

from ...play.matches import Block

FILE = "dealt.txt"


class Dealer:
    """A block's deals follow from who meets in it, and from how often those games were begun.

    So an entrant's deals do not depend on who else is entered, or on when it joined.
    """

    def __init__(self, folder: Path | None = None, secret: object = None) -> None:
        self._path, self._secret = folder and folder / FILE, secret
        self._begun: dict[int, list[list[int]]] = defaultdict(list)
        text = self._path.read_bytes() if self._path and self._path.exists() else b""
        for line in re.findall(rb"(\d+) (\d+)-(\d+) (\d+);", text):
            table, *rest = map(int, line)
            self._begun[table].append(rest)

    def deal(self, block: Block) -> Block:
        """It is noted before any bot sees it, since the run may be killed during its games."""
        if block.match.shares_deals:
            return block
        table = hash_seed(ascii([entrant.name for entrant in block.match.entrants]))
        start, stop = block.numbers.start, block.numbers.stop
        times = (n for first, end, n in self._begun[table] if first < stop and start < end)
        time = max(times, default=0) + 1
        self._begun[table].append([start, stop, time])
        if self._path is not None:
            with open(self._path, "a") as file:
                file.write(f"\n{table} {start}-{stop} {time};")
        return replace(block, match=replace(block.match, deals=f"{table} {time} {self._secret}"))
