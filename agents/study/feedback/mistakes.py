"""A record's mistakes, with their kinds of decision: a worker finds them, a folder keeps them."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from cubist_env import CubistError, Game, Move, Record
from cubist_env.checks import one_of, real_number, whole_number
from cubist_env.formats.files import Node, parse_json, read_text, write_atomic
from cubist_env.formats.records import MAX_BYTES

from ...judges import Judge
from ...play.fingerprints import fingerprint
from ...players.builtin import Builtin
from ..review import MAX_MOVES, review

FORMAT = "cubist-mistakes/1"

#: Each kind's name in results, and its words in a table or a sentence.
DECISIONS = {
    "building": "building",
    "storing": "storing",
    "abandoning": "abandoning",
    "bidding": "bidding",
    "effects": "artists' effects",
    "museum": "the museum",
    "ending": "ending the game",
}
_OF_MOVE = {
    **dict.fromkeys(("build", "complete"), "building"),
    **dict.fromkeys(("use", "gain", "remove", "lift", "adjust", "copy"), "effects"),
    "end": "storing",
    "abandon": "abandoning",
    "bid": "bidding",
    "museum": "museum",
}
# Nearly every turn builds and ends, so only these tell one plan from another.
_OCCASIONAL = {"abandoning", "bidding", "effects", "museum", "ending"}

_Step = tuple[Game, Move, Game]  # a move, between the games before and after it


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
    steps = [(games[i], move, games[i + 1]) for i, (move, _) in enumerate(record.moves)]
    turns, charges = [0] * games[0].players, []
    for turn in judged.turns:
        # A stand-in finishes the turn of a forfeit, and half a turn cannot be held against a whole.
        is_own = turn.number < forfeits.get(turn.seat, turn.number + 1)
        if not (is_own and (judged.finished or turn.moves[-1].kind == "end")):
            continue
        turns[turn.seat] += 1
        for mistake in turn.mistakes:
            kinds = kinds_of_difference(
                steps[mistake.index : turn.index + len(turn.moves)],
                _to_end_of_turn(games[mistake.index], mistake.better, judge),
            )
            played, better = [*map(str, mistake.played)], [*map(str, mistake.better)]
            charges.append(Charge(turn.seat, mistake.index, kinds, mistake.cost, played, better))
    return GameMistakes(turns, sorted(forfeits), judged.finished, charges)


def kinds_of_difference(played: Sequence[_Step], better: Sequence[_Step]) -> list[str]:
    """Both run from the move where they part to the end of the turn.

    Two lines often part at a `build` that only prepares for what really sets them apart, so that
    is looked for first. A turn that abandons in order to bid has two kinds, since one position
    cannot tell which of them the player overlooks.
    """
    ours, theirs = _kinds(played), _kinds(better)
    apart = _OCCASIONAL & (set(ours) ^ set(theirs))
    if theirs[0] == "storing" and _stores(better) and not _stores(played) and "ending" not in ours:
        apart.add("storing")
    if apart:
        return [kind for kind in DECISIONS if kind in apart]
    parting = ours if theirs[0] == "storing" else theirs
    return ["ending"] if parting[1:] == ["ending"] else parting[:1]


def _kinds(steps: Sequence[_Step]) -> list[str]:
    """A `fix` has none: it only chooses the die for a later move."""
    found = [
        "effects" if move.kind == "build" and before.to_dict()["pending"] else _OF_MOVE[move.kind]
        for before, move, _ in steps
        if move.kind != "fix"
    ]
    return found + ["ending"] * steps[-1][2].is_over


def _stores(steps: Sequence[_Step]) -> bool:
    return steps[-1][1].kind == "end" and steps[-1][1].value is not None


def steps_of(game: Game, line: Iterable[Move | str]) -> list[_Step]:
    """A fixed seed decides any roll or draw."""
    steps = []
    for move in map(Move.parse, line):
        (after := game.copy(seed=0)).play(move)
        steps.append((game, move, after))
        game = after
    return steps


def _to_end_of_turn(game: Game, line: Sequence[Move], judge: Judge) -> list[_Step]:
    steps = steps_of(game, line)
    while not (last := steps[-1][2]).is_over and last.turn == game.turn:
        steps += steps_of(last, judge.best_turns(last, 1)[0][0])
    return steps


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
    node.check_format(FORMAT)
    saved = node.fields("format", *GameMistakes._fields)
    turns = [each.number(0, MAX_MOVES) for each in saved["turns"].items(2, 4)]
    charges = [Charge(*each.value) for each in saved["charges"].items(0, MAX_MOVES)]
    for charge in charges:
        whole_number("seat", charge.seat, 0, len(turns) - 1)
        whole_number("move", charge.move, 0, MAX_MOVES)
        for kind in Node(charge.kinds, str(path)).items(1, len(DECISIONS)):
            one_of("kind", kind.value, DECISIONS)
        real_number("cost", charge.cost, 0)
        for move in (*charge.played, *charge.better):
            Move.parse(move)
    forfeited = [each.number(0, len(turns) - 1) for each in saved["forfeited"].items(0, 4)]
    return GameMistakes(turns, forfeited, saved["finished"].flag(), charges)
