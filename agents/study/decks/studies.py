"""Studies of a deck: of games that agents play now, or of a folder of records.

Workers turn blocks of games into sums and rows. The rows go to CSV tables as they come.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, fields, replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from cubist_env import CubistError, Record, Rules, States
from cubist_env.declared import part, settle
from cubist_env.formats.decks import as_deck
from cubist_env.formats.files import read_text
from cubist_env.formats.records import MAX_BYTES
from cubist_env.game import read_record
from cubist_env.record import record_files
from cubist_env.rules.options import as_rules

from ...judges import Judge, as_judge
from ...play.conditions import Agents, Conditions, Entrant, bots_running, enter, name_variant
from ...play.folders import check_absent, drafts, new_run
from ...play.matches import Match, warm
from ...play.options import ConditionOptions, Folder, as_folder
from ...play.referee import Fixture
from ...play.workers import cut_into_blocks, run_blocks
from ...reports import csv_text
from ..options import AppraisalOptions, StudyOptions
from ..records import RecordFile
from .advice import MOST_GAMES, Case, advise, cases_in
from .edits import find_edits
from .logs import CUT_OFF, FIFTH_SCULPTURE, LAST_SCULPTURE, ROW_TYPES, GameLog, appraise
from .measures import MEASURES, Counts, count_game
from .report import Study, study_page
from .sums import Sums

DEFAULT_AGENTS = ("builtin:grandmaster",)
RECORDS_A_BLOCK = 48
_VARIANTS, _REPORT = ("base", "against"), "report.html"
_FILES = (*(f"{name}.csv" for name in (*ROW_TYPES, "figures", "differences", "left_out")), _REPORT)
# Each game is one event of the first figure, and each appraised game is one of the second.
_EVERY_GAME, _EVERY_APPRAISAL = ("game", "rounds"), ("luck_wins", "the result")


class _Studied(NamedTuple):
    variant: int
    deal: int  # games with the same one share their luck
    number: int
    seed: int | None
    record: Record


class _LeftOut(NamedTuple):
    record: str
    cause: str


_Block = Callable[[], Iterable[_Studied | _LeftOut]]  # it plays or reads its games when called


def study_games(
    agents: Agents = DEFAULT_AGENTS, *, out: Folder, **given: Unpack[StudyOptions]
) -> Study:
    """Play games, and write a report and tables on how the deck plays. A forfeit stops it.

    Args:
        agents: One agent to take all the seats, or one for each, moved round on each seed.
        out: The folder that gets report.html and the CSV tables. It must hold no other study.
    """
    options = settle(StudyOptions, given)
    base = Conditions(**part(ConditionOptions, options))
    variants = [base] if options["against"] is None else [base, _changed(base, options["against"])]
    with _folder(out := as_folder("out", out)) as place:
        entrants, last = _seated(agents, options["players"]), variants[-1]
        for variant in variants:
            variant.deck.check_players(len(entrants))
        edits = find_edits(base.deck, last.deck, base.rules, last.rules)
        dealt = (*variants[:-1], last.but(deck=edits.deck))
        matches = [Match(entrants, each, deals="against" * side) for side, each in enumerate(dealt)]
        # Copies of one agent would play the same game in every rotation.
        rotations = len(entrants) if len(set(entrants)) > 1 else 1
        seeds = -(-options["games"] // rotations)
        names = ", ".join(entrant.name for entrant in dict.fromkeys(entrants))
        luck = f"seed {base.seed}{', shared deals' * base.shared_deals}"
        plan = _Plan(
            source=f"{len(entrants)} players ({names}), {luck}",
            variants=tuple(name_variant(each.deck, each.rules) for each in variants),
            rules=tuple(each.rules for each in variants),
            games=seeds * rotations,
            new_ids=edits.new_ids,
            edits=edits.lines,
            seed=base.seed,
        ).judged(options, len(entrants))
        blocks = (partial(_play, matches, rotations, each) for each in cut_into_blocks(seeds, 32))
        warming = partial(warm, [Match(entrants, base, plan.judge)])
        with bots_running(entrants, base):
            return _carry_out(plan, blocks, warming, options, place, out)


def _seated(agents: Agents, players: int | None) -> tuple[Entrant, ...]:
    entrants = enter(agents)
    if len(entrants) == 1:
        entrants *= players or 2
    if not 2 <= len(entrants) <= 4 or players not in (None, len(entrants)):
        table = "a table of 2 to 4" if players is None else f"{players} players"
        raise CubistError(f"give one agent, or one a seat: not {len(entrants)} for {table}")
    return tuple(entrants)


def _changed(conditions: Conditions, changes: dict[str, Any]) -> Conditions:
    deck = as_deck(changes.pop("deck", conditions.deck))
    rules = as_rules(changes.pop("rules", conditions.rules))
    return conditions.but(deck=deck, rules=replace(rules, **changes))


def _play(matches: Sequence[Match], rotations: int, numbers: range) -> Iterator[_Studied]:
    for variant, match in enumerate(matches):
        fixtures = [
            Fixture(game // match.players * rotations + rotation, seed, seating)
            for game, seed, seating in match.fixtures(numbers)
            if (rotation := game % match.players) < rotations
        ]
        referee = match.play(fixtures)
        if referee.forfeits:
            raise CubistError(f"the study cannot go on: {referee.forfeits[0].describe(1)}")
        for row, (number, seed, _) in enumerate(fixtures):
            yield _Studied(variant, number // rotations, number, seed, referee.record(row))


def study_records(folder: Folder, *, out: Folder, **given: Unpack[AppraisalOptions]) -> Study:
    """Make the study of `study_games` from games that are over.

    A game that was forfeited, or saved before its end, is left out and listed.

    Args:
        folder: It holds the records, as `.jsonl` files of one deck, rules and table size.
        out: The folder that gets report.html and the CSV tables. It must hold no other study.
    """
    options, folder = settle(AppraisalOptions, given), as_folder("folder", folder)
    if not folder.is_dir():
        raise CubistError(f"{folder}: no such folder of records")
    with _folder(out := as_folder("out", out)) as place:
        first = RecordFile.read((paths := record_files(folder))[0])
        source = f"{first.players} players, from {len(paths):,} records in {folder}"
        plan = _Plan(source, (first.variant,), (first.rules,), len(paths))
        plan = plan.judged(options, first.players)
        blocks = _record_blocks(paths, _by_deal(paths, first.setting))
        warming = partial(plan.judge.warm, States.deal(1)) if plan.judge else None
        return _carry_out(plan, blocks, warming, options, place, out)


def _by_deal(paths: list[Path], setting: str) -> Iterable[list[int]]:
    """The places of the records that share their luck, as those of a league's many tables may."""
    deals: dict[tuple[str, int], list[int]] = defaultdict(list)
    seen: Counter[str] = Counter()
    for place, file in enumerate(map(RecordFile.read, paths)):
        if file.setting != setting:
            raise CubistError(
                f"{file.path}: a study takes one kind of game, but this has {file.setting} "
                f"and the first record has {setting}"
            )
        # From a later position, each round of the seats has dice of its own.
        again = seen[file.deal] // file.players if file.turn else 0
        seen[file.deal] += 1
        deals[file.deal, again].append(place)
    return deals.values()


def _record_blocks(paths: list[Path], deals: Iterable[list[int]]) -> Iterator[_Block]:
    """Each has whole deals, and their records' text, since a worker has no disk."""
    files: list[tuple[int, int, str, str]] = []
    for deal in deals:
        if len(files) >= RECORDS_A_BLOCK:
            yield partial(_read, files)
            files = []
        files += ((deal[0], n, str(paths[n]), read_text(paths[n], MAX_BYTES)) for n in deal)
    yield partial(_read, files)


def _read(files: Iterable[tuple[int, int, str, str]]) -> Iterator[_Studied | _LeftOut]:
    for deal, number, name, text in files:
        record, end = read_record(text, name, {})
        # A record of release 0.2 does not say that it was cut off, but stops just as a round ends.
        ends_turn = bool(record.moves) and record.moves[-1][0].kind == "end"
        if record.notes.get("forfeits"):
            yield _LeftOut(name, "forfeited")
        elif end.is_over or record.cut_off or (ends_turn and end.turn % end.players == 0):
            yield _Studied(0, deal, number, None, record)
        else:
            yield _LeftOut(name, "unfinished")


@dataclass(frozen=True)
class _Plan:
    """What is the same for every block of a study. It travels with each."""

    source: str  # who played, in words
    variants: tuple[str, ...]
    rules: tuple[Rules, ...]  # of each variant
    games: int
    new_ids: Mapping[str, str] = field(default_factory=dict)  # as `Edits` has them
    edits: tuple[str, ...] = ()
    seed: int | None = None
    judge: Judge | None = None
    appraised: int = 0  # the judge appraises the games numbered below this
    advised: int = 0  # and rules are fitted to those below this

    def judged(self, options: Mapping[str, Any], players: int) -> "_Plan":
        judge, games = as_judge(options["judge"]), options["appraised"]
        if not games:
            return self
        for rules in self.rules:
            if objection := judge.objection(rules, players):
                raise CubistError(f"{objection}, or leave out worth and luck with --appraised 0")
        advised = min(games, MOST_GAMES) if options["priced"] else 0
        return replace(self, judge=judge, appraised=games, advised=advised)

    @property
    def columns(self) -> dict[str, list[str]]:
        has_third_die = any(3 in rules.first_roll for rules in self.rules)
        return {
            table: [each.name for each in fields(row) if has_third_die or each.name != "roll_3"]
            for table, row in ROW_TYPES.items()
        }

    def summarise(self, block: _Block) -> tuple[Sums, dict[str, str], list[_LeftOut], list[Case]]:
        """A worker's task: the sums, each table's new lines, what it left out, and the options."""
        counts: dict[int, list[Counts]] = defaultdict(lambda: [Counts() for _ in self.rules])
        cells = {table: attrgetter(*columns) for table, columns in self.columns.items()}
        rows, left_out, cases = defaultdict[str, list[Any]](list), [], list[Case]()
        is_short = any(rules.sculptures_to_end < 5 for rules in self.rules)
        for game in block():
            if isinstance(game, _LeftOut):
                left_out.append(game)
                continue
            variant, deal, number, seed, record = game
            log = GameLog(record, seed, LAST_SCULPTURE if is_short else FIFTH_SCULPTURE)
            if self.judge is not None and number < self.appraised:
                appraise(log, record, self.judge)
                cases += (
                    cases_in(record, self.judge) if number < self.advised and not variant else ()
                )
            count_game(log, counts[deal][variant])
            log.rename(self.new_ids if variant else {})
            for table, found in log.tables:
                rows[table].extend((_VARIANTS[variant], number, *cells[table](r)) for r in found)
        lines = {table: csv_text([], found).removeprefix("\n") for table, found in rows.items()}
        return Sums(counts.values()), lines, left_out, cases


@contextmanager
def _folder(out: Path) -> Iterator[Path]:
    with new_run(out, "study", lambda folder: check_absent(folder, *_FILES)), drafts(out) as place:
        yield place


def _carry_out(
    plan: _Plan,
    blocks: Iterable[_Block],
    warming: Callable[[], object] | None,
    options: Mapping[str, Any],
    place: Path,
    out: Path,
) -> Study:
    def append(table: str, text: str) -> None:
        with open(place / f"{table}.csv", "a", encoding="utf-8", newline="") as file:
            file.write(text)

    for table, columns in plan.columns.items():
        append(table, csv_text(["variant", "game", *columns], []))
    sums, left_out, cases = Sums(), list[_LeftOut](), list[Case]()
    pool = {"workers": options["workers"], "executor": options["executor"]}
    with closing(run_blocks(plan.summarise, blocks, warm=warming, **pool)) as summaries:
        for more, lines, unused, met in summaries:
            sums.add(more)
            left_out += unused
            cases += met
            for table, text in lines.items():
                append(table, text)
            if options["progress"] is not None:
                options["progress"](int(sums.events(_EVERY_GAME)) + len(left_out), plan.games)
    if not (games := int(sums.events(_EVERY_GAME))):
        raise CubistError("every game was forfeited or is unfinished, so there is nothing to study")
    sides = sums, sums.renamed(plan.new_ids)
    study = Study(
        setting=f"{games:,} games of {' and of '.join(plan.variants)}; {plan.source}",
        variants=plan.variants,
        games=games,
        appraised=int(sums.events(_EVERY_APPRAISAL)),
        figures=sides[0].figures(0),
        against=sides[1].figures(1),
        differences=sums.differences(),
        report=out / _REPORT,
        cut_off=tuple(int(sums.amount(("ending", CUT_OFF), n)) for n in range(len(plan.variants))),
        left_out=tuple(each.record for each in left_out),
        judge=None if plan.judge is None else plan.judge.name,
        edits=plan.edits,
        seed=plan.seed,
        advice=advise(cases, plan.judge, options) if plan.judge else (),
    )
    append("figures", _figures_table(study, sides))
    if study.against:
        append("differences", _differences_table(study))
    if left_out:
        append("left_out", csv_text(_LeftOut._fields, left_out))
    (place / _REPORT).write_bytes(study_page(study).encode())
    return study


def _figures_table(study: Study, sides: Sequence[Sums]) -> str:
    header = "variant", "measure", "subject", "basis", "events", "value", "low", "high"
    rows = (
        (_VARIANTS[n], *key, MEASURES[key[0]].basis, sides[n].events(key, n), e.value, *e.interval)
        + (study.judge if MEASURES[key[0]].basis == "model" else None,)
        for n, (_, figures) in enumerate(study.by_variant)
        for key, e in figures.items()
    )
    return csv_text((*header, "judge"), rows)


def _differences_table(study: Study) -> str:
    rows = (
        (d.measure, d.subject, d.base.value, d.against.value)
        + (d.change.value, *d.change.interval, d.flagged)
        for d in study.differences
    )
    return csv_text(("measure", "subject", *_VARIANTS, "change", "low", "high", "flagged"), rows)
