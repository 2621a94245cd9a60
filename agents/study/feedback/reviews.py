"""Why does a bot lose? Many records reviewed at once, and added up for each player."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from cubist_env import CubistError, States
from cubist_env.checks import plural
from cubist_env.declared import settle
from cubist_env.formats.files import Node
from cubist_env.record import RecordFiles, record_files

from ...judges import Judge, as_judge
from ...play.folders import claimed
from ...play.workers import run_blocks
from ..options import FeedbackOptions
from ..records import RecordFile
from .costs import Feedback, add_up
from .mistakes import GameMistakes, KeptReviews, find_mistakes
from .pages import PAGE, check_folder, write_pages

KEPT = "reviews"  # the subfolder


def review_records(records: RecordFiles, **given: Unpack[FeedbackOptions]) -> Feedback:
    """Review many games, for what each kind of decision cost each player, and its worst positions.

    Args:
        records: A folder of records, or a list of folders and files.
    """
    options, left_out = settle(FeedbackOptions, given), list[str]()
    out, top, errors = options["out"], options["top"], options["errors"] or {}
    judge = as_judge(options["judge"])

    def leave_out(cause: str) -> None:
        if not options["skip_bad"]:
            raise CubistError(f"{cause}; to review the others, give --skip-bad (skip_bad=True)")
        left_out.append(cause)

    listed = _by_player(record_files(records), judge, leave_out)
    # Those with the lowest hashes, so that a new game pushes out at most one.
    samples = {
        player: sorted(files, key=lambda file: file.digest)[: options["games"]]
        for player, files in listed.items()
    }
    chosen = list(dict.fromkeys(file for sample in samples.values() for file in sample))
    with claimed(out):
        if out is not None:
            check_folder(out)
        found, reused = _review(chosen, judge, options, leave_out)
        left_out.sort()
        if not found and not errors:
            raise CubistError(". ".join(["there is no record to review", *left_out[:1]]))
        players = []
        for (name, setting), sample in samples.items():
            if games := {file: found[file] for file in sample if file in found}:
                warning = judge.warning(sample[0].rules, sample[0].players)
                error = errors.get(name) or _first_forfeit(name, listed[name, setting])
                players.append(add_up(name, games, top, warning, error))
        for name in errors.keys() - {player.name for player in players}:
            players.append(add_up(name, {}, top, None, errors[name]))
        players.sort(key=lambda player: (player.name, player.setting))
        page = out and out / PAGE
        feedback = Feedback(tuple(players), judge.name, len(found), reused, tuple(left_out), page)
        if out is not None:
            write_pages(feedback, out)
    return feedback


def _by_player(
    paths: Iterable[Path], judge: Judge, leave_out: Callable[[str], None]
) -> dict[tuple[str, str], list[RecordFile]]:
    """The records of each name in each setting."""
    found = defaultdict(list)
    for path in dict.fromkeys(paths):
        try:
            _forfeits(file := RecordFile.read(path))
        except CubistError as error:
            leave_out(str(error))
            continue
        if objection := judge.objection(file.rules, file.players, file.turn):
            raise CubistError(f"{path}: {objection}")
        for name in dict.fromkeys(file.names):
            found[name, file.setting].append(file)
    return found


def _review(
    files: list[RecordFile],
    judge: Judge,
    options: Mapping[str, Any],
    leave_out: Callable[[str], None],
) -> tuple[dict[RecordFile, GameMistakes], int]:
    """Each record's mistakes, and for how many of the records an earlier run had found them."""
    kept = KeptReviews(options["out"] and options["out"] / KEPT, judge)
    found = {file: saved for file in files if (saved := kept.load(file.digest))}
    reused, missing = len(found), [file for file in files if file not in found]
    results = run_blocks(
        partial(find_mistakes, judge),
        map(_task, missing),
        workers=options["workers"],
        executor=options["executor"],
        warm=lambda: judge.warm(States.deal(1)),
    )
    with closing(results):
        for done, (file, result) in enumerate(zip(missing, results, strict=True), reused + 1):
            if isinstance(result, str):
                leave_out(result)
            else:
                found[file] = result
                kept.save(file.digest, result)
            if options["progress"] is not None:
                options["progress"](done, len(files))
    return found, reused


def _task(file: RecordFile) -> tuple[str, str, dict[int, int]]:
    return str(file.path), file.text(), {seat: turn for seat, turn, _ in _forfeits(file)}


def _forfeits(file: RecordFile) -> list[tuple[int, int, str]]:
    """The seat, the turn and the error of each."""
    found = []
    for node in Node(file.forfeits, str(file.path), "notes.forfeits").items(0, file.players):
        if not (fields := node.entries(100)).keys() >= {"seat", "turn"}:
            node.refuse("expected the seat and the turn of a forfeit")
        seat, turn = fields["seat"].number(0, file.players - 1), fields["turn"].number(0, 2**31)
        error = ": ".join(str(fields[key].value) for key in ("cause", "detail") if key in fields)
        found.append((seat, turn, error or "no cause is given"))
    return found


def _first_forfeit(name: str, files: Iterable[RecordFile]) -> str | None:
    """In any of a player's records, since a sample may miss them all."""
    lost = [
        f"{file.path.name}: {error}"
        for file in files
        for seat, _, error in _forfeits(file)
        if file.names[seat] == name
    ]
    return f"It forfeited {plural(len(lost), 'game')}. First in {lost[0]}" if lost else None
