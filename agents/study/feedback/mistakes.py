"""One record's mistakes with their kinds: a worker finds them, and a folder keeps them."""

from __future__ import annotations

import hashlib
import json
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from cubist_env import CubistError, Record
from cubist_env.checks import one_of, real_number, whole_number
from cubist_env.formats.files import parse_json, read_text, write_atomic
from cubist_env.formats.json_fields import Node
from cubist_env.formats.notation import Move
from cubist_env.record import MAX_BYTES

from ...judges import Judge
from ...play.entrants import Entrant
from ...play.fingerprints import fingerprint
from ...players.builtin import Builtin
from ..review import MAX_MOVES, review
from .decisions import KINDS, kinds_of_mistake

FORMAT = "cubist-mistakes/1"


class Charge(NamedTuple):
    """A mistake, in plain JSON types."""

    seat: int
    move: int  # its index in `record.moves`
    kinds: list[str]  # which share its cost equally
    cost: float
    played: list[str]
    better: list[str]

    def cost_of(self, kind: str) -> float:
        return self.cost / len(self.kinds) if kind in self.kinds else 0.0


class Mistakes(NamedTuple):
    turns: list[int]  # how many were judged, for each seat
    forfeited: list[int]  # seats
    finished: bool
    charges: list[Charge]


def find_mistakes(task: tuple[str, str, Judge]) -> Mistakes | str:
    """From a record's name and text. A fault of the record is returned, and the judge's raised."""
    source, text, judge = task
    try:
        record = Record.loads(text, source)
        forfeits = {seat: lost.turn for seat, lost in read_forfeits(record, source).items()}
    except CubistError as error:
        return str(error)
    if len(record.moves) > MAX_MOVES:
        return f"{source}: a review takes up to {MAX_MOVES:,} moves, not {len(record.moves):,}"
    games = list(record.games())
    try:
        judged = review(record, judge=judge)
        # A stand-in finishes the turn of a forfeit, and half a turn cannot be held against a whole.
        turns = [
            turn
            for turn in judged.turns
            if turn.number < forfeits.get(turn.seat, turn.number + 1)
            and (judged.finished or turn.moves[-1].kind == "end")
        ]
        charges = [
            Charge(
                turn.seat,
                mistake.index,
                kinds_of_mistake(mistake, turn, record, games, judge),
                mistake.cost,
                list(map(str, mistake.played)),
                list(map(str, mistake.better)),
            )
            for turn in turns
            for mistake in turn.mistakes
        ]
    except CubistError as error:
        raise CubistError(f"{source}: {error}") from error
    counts = [sum(turn.seat == seat for turn in turns) for seat in range(games[0].players)]
    return Mistakes(counts, sorted(forfeits), judged.finished, charges)


class Lost(NamedTuple):
    turn: int
    error: str


def read_forfeits(record: Record, source: str) -> dict[int, Lost]:
    """By the seat that forfeited."""
    found, seats = {}, len(record.start["players"])
    for node in Node(record.notes.get("forfeits") or [], source, "notes.forfeits").items(0, seats):
        if not (fields := node.entries(100)).keys() >= {"seat", "turn"}:
            node.refuse("expected the seat and the turn of a forfeit")
        error = ": ".join(str(fields[key].value) for key in ("cause", "detail") if key in fields)
        lost = Lost(fields["turn"].number(0, 2**31), error or "no cause is given")
        found[fields["seat"].number(0, seats - 1)] = lost
    return found


class Kept:
    """Each record's mistakes, under a hash of the record, the judge and our version.

    Nothing is kept for a user's judge, whose code can change in ways that no hash would show.
    """

    def __init__(self, folder: Path | None, judge: Judge) -> None:
        self._folder = None
        if folder is not None and isinstance(agent := judge.agent, Builtin):
            state = fingerprint(agent, Entrant(judge.name, agent))["state"]
            self._folder, self._judge = folder, f"{FORMAT} {version('cubist-env')} {state}"

    def _path(self, folder: Path, digest: str) -> Path:
        return (
            folder / f"{hashlib.sha256(f'{self._judge} {digest}'.encode()).hexdigest()[:32]}.json"
        )

    def load(self, digest: str) -> Mistakes | None:
        """None if the record has still to be reviewed, as it has if its file here is damaged."""
        if self._folder is None:
            return None
        try:
            return read_mistakes(self._path(self._folder, digest))
        except (CubistError, TypeError):
            return None

    def save(self, digest: str, mistakes: Mistakes) -> None:
        if self._folder is not None:
            text = json.dumps({"format": FORMAT, **mistakes._asdict()})
            write_atomic(self._path(self._folder, digest), text + "\n")


def read_mistakes(path: Path) -> Mistakes:
    node = Node(parse_json(read_text(path, MAX_BYTES), str(path)), str(path))
    node.check_format(FORMAT)
    saved = node.fields("format", *Mistakes._fields)
    turns = [each.number(0, MAX_MOVES) for each in saved["turns"].items(2, 4)]
    charges = [Charge(*each.value) for each in saved["charges"].items(0, MAX_MOVES)]
    for charge in charges:
        whole_number("seat", charge.seat, 0, len(turns) - 1)
        whole_number("move", charge.move, 0, MAX_MOVES)
        for kind in Node(charge.kinds, str(path)).items(1, len(KINDS)):
            one_of("kind", kind.value, KINDS)
        real_number("cost", charge.cost, 0)
        for move in (*charge.played, *charge.better):
            Move.parse(move)
    forfeited = [each.number(0, len(turns) - 1) for each in saved["forfeited"].items(0, 4)]
    return Mistakes(turns, forfeited, saved["finished"].flag(), charges)
