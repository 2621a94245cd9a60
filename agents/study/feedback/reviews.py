"""Why does a bot lose? Many records reviewed at once, and a page for each player."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from cubist_env import CubistError, Record, States
from cubist_env.checks import one_of, plural
from cubist_env.declared import part, settle
from cubist_env.formats.files import Node, check_replaceable, write_atomic
from cubist_env.record import RecordFiles, record_files

from ...arena.tournaments.journal import records_of
from ...arena.tournaments.ladder import Ladder
from ...decisions import DECISIONS
from ...judges import Judge, as_judge
from ...names import EVERY_ROUND
from ...play.conditions import Conditions, Entrant, enter
from ...play.folders import claimed
from ...play.matches import Match, play_matches
from ...play.options import ClockOptions
from ...play.referee import first_of_each_kind, stderr_lines
from ...play.takeover import Takeover
from ...play.workers import run_blocks
from ...reports import page
from ...reports.mistakes import write_page
from ...results import json_text
from ...stats import Estimate, share
from ..options import FeedbackOptions
from ..records import RecordFile
from .costs import MEASURE, Feedback, PlayerFeedback, add_up, charges_of, extent_of, player_summary
from .mistakes import GameMistakes, KeptReviews, find_mistakes

KEPT = "reviews"  # the subfolder
PAGE, RESULTS, PLAYERS = "feedback.html", "feedback.json", "players"
_OURS = re.compile(r"[\w-]+-[0-9a-f]{8}/(feedback\.html|deck\.toml|position-\d+\.json)")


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
    agents = {each.name: each for each in enter(options["agents"] or ())}
    for name in agents:
        one_of("an agent's name, as in NAME=AGENT,", name, sorted({name for name, _ in listed}))
    # Those with the lowest hashes, so that a new game pushes out at most one.
    samples = {
        player: sorted(files, key=lambda file: file.digest)[: options["games"]]
        for player, files in listed.items()
    }
    chosen = list(dict.fromkeys(file for sample in samples.values() for file in sample))
    with claimed(out):
        if out is not None:  # the other files have names that are made from a hash, and so are ours
            check_replaceable(out / RESULTS, Feedback.FORMAT)
            check_replaceable(out / PAGE, "HTML")
        found, reused = _review(chosen, judge, options, leave_out)
        left_out.sort()
        if not found and not errors:
            raise CubistError(". ".join(["there is no record to review", *left_out[:1]]))
        players = []
        for (name, setting), sample in samples.items():
            if games := {file: found[file] for file in sample if file in found}:
                error = errors.get(name) or _first_forfeit(name, listed[name, setting])
                worth: Any = ()
                try:
                    worth = _taken_over(agents.get(name), games, judge, options)
                except CubistError as fault:
                    if not options["skip_bad"]:
                        raise
                    error = error or str(fault)
                players.append(add_up(name, games, top, error, *worth))
        for name in errors.keys() - {player.name for player in players}:
            players.append(add_up(name, {}, top, errors[name]))
        players.sort(key=lambda player: (player.name, player.setting))
        index = out and out / PAGE
        feedback = Feedback(tuple(players), judge.name, len(found), reused, tuple(left_out), index)
        if out is not None:
            _write_pages(feedback, out)
    return feedback


def review_entrants(out: Path, ladder: Ladder, **options: Any) -> str:
    """Write the feedback of the tournament in `out`. The options are those of `review_records`."""
    names = {name for table in ladder.tables for name in table}
    files = sorted({path for name in names for path in records_of(out, name)})
    errors = {name: f"It could not take part: {why}" for name, why in ladder.cannot_start.items()}
    for forfeit, count in first_of_each_kind(ladder.forfeits):
        earlier = [errors[forfeit.agent], ""] if forfeit.agent in errors else []
        lines = [*earlier, forfeit.describe(count), *stderr_lines(forfeit)]
        errors[forfeit.agent] = "\n".join(lines)
    if not (files or errors):
        return ""
    # One entrant's endless game must not cost the others their pages.
    options |= {"out": out / "feedback", "errors": errors, "skip_bad": True}
    return extent_of(review_records(files, **options))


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


def _taken_over(
    agent: Entrant | None, games: Mapping[RecordFile, GameMistakes], judge: Judge, options: Any
) -> tuple[dict[str, Estimate], int]:
    """Its win rate against itself with the judge deciding each kind, and the games of each."""
    if agent is None:
        return {}, 0
    charged = {kind for _, charge in charges_of(agent.name, games) for kind in charge.kinds}
    file = next(iter(games))
    deck, clock = Record.loads(file.text()).deck, part(ClockOptions, options)
    conditions = Conditions(seed=0, deck=deck, rules=file.rules, shared_deals=True, **clock)
    match = partial(Match, (agent,) * file.players, conditions)
    kinds = {match(takeover=Takeover(judge, ((k, EVERY_ROUND),))): k for k in sorted(charged)}
    shares = defaultdict[str, list[float]](list)
    if kinds:
        with closing(play_matches(dict.fromkeys(kinds, options["takeover_games"]), options)) as run:
            for each, results in run:
                if results.put_out:
                    raise CubistError(results.forfeits[0].describe(len(results.forfeits)))
                shares[kinds[each]] += results.shares[..., 0].mean(axis=1).tolist()
    played = max(map(len, shares.values()), default=0) * file.players
    return {kind: share(won) for kind, won in shares.items()}, played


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


def _folder_of(player: PlayerFeedback) -> str:
    """Safe on any system. The hash tells apart names that read alike, and settings."""
    plain = re.sub(r"[^a-z0-9]+", "-", player.name.lower())[-40:].strip("-") or "player"
    digest = hashlib.sha256(json.dumps([player.name, player.setting]).encode()).hexdigest()
    return f"{PLAYERS}/{plain}-{digest[:8]}"


def _write_pages(feedback: Feedback, out: Path) -> None:
    """What an earlier run wrote for a player or a position that is now gone is removed."""
    written = {
        path
        for player in feedback.players
        for path in _write_player(player, feedback.judge, out / _folder_of(player))
    }
    write_atomic(out / RESULTS, json_text(feedback))
    index = page("feedback_index.html", feedback=feedback, folder=_folder_of, kinds=DECISIONS)
    write_atomic(out / PAGE, index)
    for path in set((out / PLAYERS).glob("*/*")) - written:
        if _OURS.fullmatch(f"{path.parent.name}/{path.name}"):
            path.unlink()
            with suppress(OSError):
                path.parent.rmdir()


def _write_player(player: PlayerFeedback, judge: str, folder: Path) -> Iterator[Path]:
    method = (
        "A mistake's cost is the chance of winning after the better line, less the chance after "
        f"the line that was played. Both are the opinion of the judge, {judge}. The intervals are "
        "taken over deals, and do not cover the judge's own error."
    )
    # A mistake of two kinds may be the example of both.
    shown = {each.game.key(): each for kind in player.kinds for each in kind.examples}
    words = {"summary": player_summary(player), "method": method, "error": player.error}
    page = folder / PAGE, player.kinds, MEASURE, [*shown.values()], ["--judge", judge]
    return write_page(*page, words | {"title": f"Feedback for {player.name}"})
