"""A record's mistakes, with their kinds of decision: a worker finds them, a folder keeps them."""

import hashlib
import json
from collections.abc import Sequence
from importlib.metadata import version
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from cubist_env import CubistError, Move, Record
from cubist_env.checks import one_of, real_number, whole_number
from cubist_env.formats.files import Node, parse_json, read_text, write_atomic
from cubist_env.formats.records import MAX_BYTES

from ...decisions import DECISIONS, Chosen, differences
from ...judges import Judge
from ...play.fingerprints import fingerprint
from ...players.builtin import Builtin
from ..review import MAX_MOVES, review

FORMAT, FORMAT_0_2 = "cubist-mistakes/2", "cubist-mistakes/1"


class Charge(NamedTuple):
    """A mistake, in plain JSON types."""

    seat: int
    move: int  # its index in `record.moves`
    kinds: list[str]  # which share its cost equally
    cost: float
    played: list[str]
    better: list[str]
    ways: Sequence[str] = ()  # for each kind

    @property
    def by_kind(self) -> dict[str, str]:
        return dict(zip_longest(self.kinds, self.ways, fillvalue=""))


class GameMistakes(NamedTuple):
    turns: list[int]  # how many were judged, for each seat
    forfeited: list[int]  # seats
    finished: bool
    charges: list[Charge]


def find_mistakes(judge: Judge, task: tuple[str, str, dict[int, int]]) -> GameMistakes | str:
    """From a record's name, its text, and the turn of each seat's forfeit.

    A fault of the record is returned, and the judge's is raised.
    """
    source, text, forfeits = task
    try:
        record = Record.loads(text, source)
    except CubistError as error:
        return str(error)
    if len(record.moves) > MAX_MOVES:
        return f"{source}: a review takes up to {MAX_MOVES:,} moves, not {len(record.moves):,}"
    try:
        return _charged(record, forfeits, judge)
    except CubistError as error:
        raise CubistError(f"{source}: {error}") from error


def _charged(record: Record, forfeits: dict[int, int], judge: Judge) -> GameMistakes:
    judged, games = review(record, judge=judge), list(record.games())
    turns, charges = [0] * games[0].players, []
    for turn in judged.turns:
        # A stand-in finishes the turn of a forfeit, and half a turn cannot be held against a whole.
        is_own = turn.number < forfeits.get(turn.seat, turn.number + 1)
        if not (is_own and (judged.finished or turn.moves[-1].kind == "end")):
            continue
        turns[turn.seat] += 1
        for mistake in turn.mistakes:
            # A die that was lifted is placed by a `build`, which is then no building.
            index, before = mistake.index, record.moves[mistake.index - 1][0]
            lifts = (before,) * (index > turn.index and before.kind == "lift")
            lines = mistake.played, mistake.better
            yours, judges = (Chosen.of(games[index - len(lifts)], lifts + each) for each in lines)
            ways = differences(yours, judges)
            played, better = ([*map(str, line)] for line in lines)
            charge = turn.seat, index, [*ways], mistake.cost, played, better, [*ways.values()]
            charges.append(Charge(*charge))
    return GameMistakes(turns, sorted(forfeits), judged.finished, charges)


class KeptReviews:
    """Each record's mistakes, under a hash of the record, the judge and our version.

    Nothing is kept for a user's judge, whose code can change in ways that no hash would show.
    """

    def __init__(self, folder: Path | None, judge: Judge) -> None:
        self._folder = None
        if folder is not None and isinstance(agent := judge.agent, Builtin):
            state = fingerprint(agent.seeded(0))
            self._folder, self._judge = folder, f"{FORMAT} {version('cubist-env')} {state}"

    def _name(self, digest: str) -> str:
        return hashlib.sha256(f"{self._judge} {digest}".encode()).hexdigest()[:32] + ".json"

    def load(self, digest: str) -> GameMistakes | None:
        """None if the record has still to be reviewed, as it has if its file here is damaged."""
        if self._folder is None:
            return None
        try:
            return read_mistakes(self._folder / self._name(digest))
        except (CubistError, TypeError):
            return None

    def save(self, digest: str, mistakes: GameMistakes) -> None:
        if self._folder is not None:
            text = json.dumps({"format": FORMAT, **mistakes._asdict()})
            write_atomic(self._folder / self._name(digest), text + "\n")


def read_mistakes(path: Path) -> GameMistakes:
    node = Node(parse_json(read_text(path, MAX_BYTES), str(path)), str(path))
    node.check_format(FORMAT, FORMAT_0_2)
    saved = node.fields("format", *GameMistakes._fields)
    turns = [each.number(0, MAX_MOVES) for each in saved["turns"].items(2, 4)]
    charges = [Charge(*each.value) for each in saved["charges"].items(0, MAX_MOVES)]
    for charge in charges:
        whole_number("seat", charge.seat, 0, len(turns) - 1)
        whole_number("move", charge.move, 0, MAX_MOVES)
        for kind in Node(charge.kinds, str(path)).items(1, len(DECISIONS)):
            one_of("kind", kind.value, DECISIONS)
        for way in Node(charge.ways, str(path)).items(0, len(charge.kinds)):
            way.text()
        real_number("cost", charge.cost, 0)
        for move in (*charge.played, *charge.better):
            Move.parse(move)
    forfeited = [each.number(0, len(turns) - 1) for each in saved["forfeited"].items(0, 4)]
    return GameMistakes(turns, forfeited, saved["finished"].flag(), charges)
