"""Why does a bot lose? Many records reviewed at once, and added up for each player."""

from __future__ import annotations

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cubist_env import CubistError, Move, Record, Rules, States
from cubist_env.checks import flag, quote, whole_number
from cubist_env.formats.files import read_text
from cubist_env.record import MAX_BYTES, RecordFiles, record_files
from cubist_env.render.table import count

from ...judges import Judge, as_judge
from ...play.entrants import check_hooks
from ...play.folders import claimed, optional_folder
from ...play.options import Folder, Progress
from ...play.workers import run_blocks
from ..decks.tasks import head_of, setting_of
from .costs import Feedback, PlayerFeedback, WorstPosition, by_kind
from .decisions import KINDS
from .mistakes import Charge, Kept, Mistakes, find_mistakes, read_forfeits
from .pages import PAGE, check_folder, write_pages

__all__ = ["review_records"]

MAX_TOP = 100
KEPT = "reviews"  # the subfolder


class _Player(NamedTuple):
    name: str
    setting: str
    warning: str


@dataclass(frozen=True)
class _Listed:
    """A record, as far as its first line tells."""

    path: Path
    digest: str  # of its text
    deal: str  # a hash of its first position, which games on one seed share
    seats: tuple[_Player, ...]
    forfeits: tuple[tuple[_Player, str], ...]  # each with its error

    def text(self) -> str:
        if _digest(text := read_text(self.path, MAX_BYTES)) != self.digest:
            raise CubistError(f"{self.path}: it changed during the review; run it again")
        return text


def review_records(
    records: RecordFiles,
    *,
    out: Folder | None = None,
    games: int | None = None,
    top: int = 5,
    judge: Any = None,
    skip_bad: bool = False,
    errors: Mapping[str, str] | None = None,
    workers: int | None = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Feedback:
    """Review many games, and give what each kind of decision cost each player.

    Args:
        records: A folder of records, or a list of folders and files.
        out: A folder that gets a page for each player. It also keeps the reviews as they come,
            and a built-in judge does not make those again.
        games: Review at most so many games of each player, as a random sample that is the same
            each time. None reviews them all.
        top: How many of each player's worst positions to give, up to 100.
        judge: As for `analyse`. None is `master`.
        skip_bad: Leave out a file that cannot be reviewed, and list it in `left_out`. By default
            it is an error.
        errors: By a player's name, the error that its page begins with, such as a tournament's
            `cannot_start`. Each gets a page, even with no record. By default it is what the records
            say of the player's first forfeit.
        workers: As for `evaluate`.
        executor: As for `evaluate`.
        progress: As for `evaluate`.

    Returns:
        Each player's costs with their intervals, and its worst positions.
    """
    most = None if games is None else whole_number("games", games, 1)
    top, out = whole_number("top", top, 0, MAX_TOP), optional_folder("out", out)
    check_hooks(executor, progress)
    judge, errors, left_out = as_judge(judge), _checked_errors(errors), list[str]()
    skip_bad = flag("skip_bad", skip_bad)

    def leave_out(cause: str) -> None:
        if not skip_bad:
            raise CubistError(f"{cause}; to review the others, give --skip-bad (skip_bad=True)")
        left_out.append(cause)

    listed = _list(record_files(records), judge, leave_out)
    # Those with the lowest hashes, so that a new game pushes out at most one.
    samples = {
        player: sorted(own, key=lambda each: each.digest)[:most] for player, own in listed.items()
    }
    chosen = list(dict.fromkeys(each for sample in samples.values() for each in sample))
    with claimed(out):
        if out is not None:
            check_folder(out)
        kept = Kept(out and out / KEPT, judge)
        found = {each: saved for each in chosen if (saved := kept.load(each.digest))}
        reused, missing = len(found), [each for each in chosen if each not in found]
        with closing(_review(missing, judge, workers, executor)) as results:
            for done, (each, result) in enumerate(zip(missing, results, strict=True), reused + 1):
                if isinstance(result, str):
                    leave_out(result)
                else:
                    found[each] = result
                    kept.save(each.digest, result)
                if progress is not None:
                    progress(done, len(chosen))
        left_out.sort()
        if not found and not errors:
            raise CubistError(". ".join(["there is no record to review", *left_out[:1]]))
        players = [
            _add_up(player, reviewed, top, errors.get(player.name) or _error(player, listed))
            for player, sample in sorted(samples.items())
            if (reviewed := {each: found[each] for each in sample if each in found})
        ]
        for name in errors.keys() - {player.name for player in players}:
            players.append(_add_up(_Player(name, "", ""), {}, top, errors[name]))
        players.sort(key=lambda player: player.name)
        page = out and out / PAGE
        feedback = Feedback(tuple(players), judge.name, len(found), reused, tuple(left_out), page)
        if out is not None:
            write_pages(feedback, out)
    return feedback


def _checked_errors(given: Any) -> Mapping[str, str]:
    errors = {} if given is None else given
    if isinstance(errors, Mapping) and all(type(e) is str for e in (*errors, *errors.values())):
        return errors
    raise CubistError(f"errors must be a dict from a name to its error as text, not {quote(given)}")


def _error(player: _Player, listed: Mapping[_Player, list[_Listed]]) -> str | None:
    """Its first forfeit in any record, since a sample may miss them all."""
    lost = [
        (game.path.name, error)
        for game in listed[player]
        for who, error in game.forfeits
        if who == player
    ]
    if not lost:
        return None
    return f"It forfeited {count(len(lost), 'game')}. First in {': '.join(lost[0])}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def _list(
    files: Iterable[Path], judge: Judge, leave_out: Callable[[str], None]
) -> dict[_Player, list[_Listed]]:
    games = defaultdict(list)
    for path in dict.fromkeys(files):
        try:
            head = head_of(text := read_text(path, MAX_BYTES), path)
            lost = read_forfeits(head, str(path))
        except CubistError as error:
            leave_out(str(error))
            continue
        players = len(head.start["players"])
        setting = Rules(**head.start["rules"]), players, head.start["turn"]
        if objection := judge.objection(*setting):
            raise CubistError(f"{path}: {objection}")
        names = head.names or [f"Seat {seat}" for seat in range(players)]
        warning = judge.warning(*setting[:2]) or ""
        seats = tuple(_Player(name, setting_of(head), warning) for name in names)
        forfeits = tuple((seats[seat], each.error) for seat, each in lost.items())
        listed = _Listed(path, _digest(text), _digest(json.dumps(head.start)), seats, forfeits)
        for player in dict.fromkeys(seats):
            games[player].append(listed)
    return games


def _review(
    games: Sequence[_Listed], judge: Judge, workers: int | None, executor: Executor | None
) -> Generator[Mistakes | str, None, None]:
    tasks = ((str(each.path), each.text(), judge) for each in games)
    return run_blocks(
        find_mistakes,
        tasks,
        workers=workers,
        executor=executor,
        warm=lambda: judge.warm(States.deal(1)),
    )


def _add_up(
    player: _Player, games: dict[_Listed, Mistakes], top: int, error: str | None
) -> PlayerFeedback:
    turns: Counter[str] = Counter()  # by deal
    charges: list[tuple[_Listed, Charge]] = []
    forfeits = unfinished = 0
    for game, found in games.items():
        seats = {seat for seat, each in enumerate(game.seats) if each == player}
        turns[game.deal] += sum(found.turns[seat] for seat in seats)
        charges += [(game, charge) for charge in found.charges if charge.seat in seats]
        forfeits += (has_forfeited := bool(seats.intersection(found.forfeited)))
        unfinished += not (found.finished or has_forfeited)
    turns = +turns  # a deal with no turn is no evidence
    costs = {deal: np.zeros(len(KINDS)) for deal in turns}
    for game, charge in charges:
        costs[game.deal] += [charge.cost_of(kind) for kind in KINDS]
    counts = Counter(kind for _, charge in charges for kind in charge.kinds)
    table = np.array([*costs.values()])
    cost, kinds, settled = (
        by_kind(table, [counts[kind] for kind in KINDS], np.array([*turns.values()], float))
        if turns
        else (None, (), False)
    )
    sizes = len(games), len(turns), turns.total(), forfeits, unfinished
    worst = tuple(islice(_worst(charges), top))
    notes = player.warning or None, error
    return PlayerFeedback(player.name, player.setting, *sizes, cost, kinds, settled, worst, *notes)


def _worst(charges: Iterable[tuple[_Listed, Charge]]) -> Iterator[WorstPosition]:
    seen = set()
    for listed, charge in sorted(charges, key=lambda pair: -pair[1].cost):
        games = Record.loads(listed.text(), str(listed.path)).games()
        game = next(islice(games, charge.move, None)).copy(seed=0)
        if game.key() not in seen:
            seen.add(game.key())
            played, better = (
                tuple(map(Move.parse, line)) for line in (charge.played, charge.better)
            )
            yield WorstPosition(
                game, tuple(charge.kinds), charge.cost, played, better, listed.path, charge.move
            )
