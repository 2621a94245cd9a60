"""The test set of `rate`: decisions, each with some lines and what rollouts found them worth."""

import gzip
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cubist_env import Game, Move
from cubist_env.checks import real_number
from cubist_env.formats.files import Node, decode_text, parse_json
from cubist_env.game import read_game

FORMAT = "cubist-decisions/1"
SHIPPED = Path(__file__).with_name("decisions.jsonl.gz")


class Candidate(NamedTuple):
    moves: tuple[Move, ...]
    won: float  # on trials that did not choose the best
    error: float  # the standard error of its distance from the best


class Decision(NamedTuple):
    number: int
    game: Game
    lines: tuple[Candidate, ...]  # the best first


@cache
def read_decisions(path: Path, count: int | None = None) -> tuple[str, list[Decision]]:
    """What computed the labels, and the first so many decisions."""
    rows = decode_text(gzip.decompress(path.read_bytes()), str(path)).splitlines()
    wheres = (f"{path}, line {number + 1}" for number in range(len(rows)))
    head, *nodes = (Node(parse_json(row, at), at) for row, at in zip(rows, wheres, strict=True))
    head.check_format(FORMAT)
    decisions = []
    for number, node in enumerate(nodes[:count]):
        parts = node.fields("position", "lines")
        lines = tuple(map(_candidate, parts["lines"].items(1, 100)))
        decisions.append(Decision(number, read_game(parts["position"], 0, None), lines))
    return head.fields("format", "labels", "command")["labels"].text(), decisions


def _candidate(node: Node) -> Candidate:
    parts = node.fields(*Candidate._fields)
    moves = tuple(Move.parse(each.text()) for each in parts["moves"].items(1, 100))
    won, error = (real_number(parts[key].name, parts[key].value, -1, 2) for key in ("won", "error"))
    return Candidate(moves, won, error)
