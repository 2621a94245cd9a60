"""Studies of a deck: of games that agents play now, or of a folder of records."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from cubist_env import CubistError, Record, Rules, States
from cubist_env.checks import one_of, quote, whole_number
from cubist_env.formats.decks import DeckLike, as_deck
from cubist_env.formats.files import read_text
from cubist_env.record import MAX_BYTES, record_files
from cubist_env.rules.options import OPTIONS, as_rules
from cubist_env.seeds import hash_seed

from ...bots.protocol import MOVE_TIME, START_TIME
from ...judges import as_judge
from ...play.conditions import Conditions, name_variant
from ...play.entrants import Agents, Entrant, bots_running, check_hooks, enter
from ...play.matches import Match, warm
from ...play.options import MAX_GAMES, Folder, Progress, as_folder
from ...play.workers import cut_into_blocks, run_blocks
from .edits import find_edits
from .findings import Study
from .folder import REPORT, Drafts, new_folder
from .report import report
from .tally import Tally
from .tasks import Filed, PlayedBlock, ReadBlock, Summariser, head_of, run, setting_of, variant_of

GAMES, APPRAISED = 500, 200
RECORDS_A_BLOCK = 48


def study_games(
    agents: Agents = ("builtin:champion",),
    *,
    out: Folder,
    games: int = GAMES,
    players: int | None = None,
    against: Mapping[str, Any] | None = None,
    appraised: int = APPRAISED,
    judge: Any = None,
    workers: int | None = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
    seed: int | None = None,
    deck: DeckLike = None,
    neighbours: str = "all",
    mirrors: bool = False,
    rules: Rules | None = None,
    max_rounds: int = 60,
    shared_deals: bool = False,
    move_time: float = MOVE_TIME,
    start_time: float = START_TIME,
) -> Study:
    """Play games, and write a report and tables on how the deck plays.

    A forfeit stops the study. The arguments that are not listed here are those of `evaluate`.

    Args:
        agents: One agent to take all the seats, or one for each, moved round on each seed.
        out: The folder that gets report.html and the CSV tables. It must hold no other study.
        games: How many to play, for each side of a comparison.
        players: The number of seats, if one agent takes them all. None is 2.
        against: Changes to compare with, as a dict with the keys `deck`, `rules` or a
            rule option: `{"mirrors": True}`.
        appraised: In so many of the first games, the judge also estimates worth and luck.
        judge: As for `analyse`. None is `master`.
        seed: None draws a fresh one, which the result has as `seed`.
        shared_deals: Give a user's bot each deal in every seat and on both sides of a comparison,
            as built-in agents have them. By default it meets no deal twice.

    Returns:
        The figures, each with its interval.
    """
    rules = as_rules(rules, neighbours, mirrors)
    conditions = Conditions(
        seed=seed,
        deck=deck,
        rules=rules,
        max_rounds=max_rounds,
        move_time=move_time,
        start_time=start_time,
        shared_deals=shared_deals,
    )
    variants = [conditions] if against is None else [conditions, _changed(conditions, against)]
    games = whole_number("games", games, 1, MAX_GAMES)
    check_hooks(executor, progress)
    with new_folder(out := as_folder("out", out)) as drafts:
        entrants, last = _seated(agents, players), variants[-1]
        for variant in variants:
            variant.deck.check_players(len(entrants))
        edits = find_edits(conditions.deck, last.deck, rules, last.rules)
        played = (*variants[:-1], last.but(deck=edits.deck))
        summariser = _summariser(
            appraised, judge, [each.rules for each in variants], len(entrants), edits.new_ids
        )
        # Copies of one agent would play the same game in every rotation.
        rotations = len(entrants) if len(set(entrants)) > 1 else 1
        seeds = -(-games // rotations)
        tables = tuple(
            Match(entrants, each, deals="against" * side) for side, each in enumerate(played)
        )
        blocks = (
            PlayedBlock(tables, rotations, summariser, numbers)
            for numbers in cut_into_blocks(seeds, smallest=32)
        )
        names = ", ".join(entrant.name for entrant in dict.fromkeys(entrants))
        plan = _Plan(
            f"{len(entrants)} players ({names}), seed {conditions.seed}"
            + ", shared deals" * conditions.shared_deals,
            tuple(name_variant(v.deck, v.rules) for v in variants),
            seeds * rotations,
            summariser,
            lambda: warm([Match(entrants, conditions, summariser.judge)]),
            edits.lines,
            conditions.seed,
        )
        with bots_running(entrants, conditions):
            return plan.carry_out(blocks, out, drafts, workers, executor, progress)


def _seated(agents: Agents, players: int | None) -> tuple[Entrant, ...]:
    players = None if players is None else whole_number("players", players, 2, 4)
    entrants = enter(agents)
    if len(entrants) == 1:
        entrants *= players or 2
    if not 2 <= len(entrants) <= 4 or players not in (None, len(entrants)):
        table = "a table of 2 to 4" if players is None else f"{players} players"
        raise CubistError(f"give one agent, or one a seat: not {len(entrants)} for {table}")
    return tuple(entrants)


def _changed(conditions: Conditions, changes: Mapping[str, Any]) -> Conditions:
    if not isinstance(changes, Mapping):
        raise CubistError(f"against is a dict such as {{'mirrors': True}}, not {quote(changes)}")
    options = {
        one_of("a key of against", key, ("deck", "rules", *OPTIONS)): changes[key]
        for key in changes
    }
    deck = as_deck(options.pop("deck", conditions.deck))
    rules = as_rules(options.pop("rules", conditions.rules))
    return conditions.but(deck=deck, rules=replace(rules, **options))


def study_records(
    folder: Folder,
    *,
    out: Folder,
    appraised: int = APPRAISED,
    judge: Any = None,
    workers: int | None = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Study:
    """Make the study of `study_games` from games that are over.

    A game that was forfeited, or saved before its end, is left out and listed.


    Args:
        folder: It holds the records, as `.jsonl` files of one deck, rules and table size.
        out: The folder that gets report.html and the CSV tables. It must hold no other study.
        appraised: In so many of the first games, the judge also estimates worth and luck.
        judge: As for `analyse`. None is `master`.
        workers: As for `evaluate`.
        executor: As for `evaluate`.
        progress: As for `evaluate`.

    Returns:
        The figures, each with its interval.
    """
    folder, out = as_folder("folder", folder), as_folder("out", out)
    check_hooks(executor, progress)
    if not folder.is_dir():
        raise CubistError(f"{folder}: no such folder of records")
    names = record_files(folder)
    first = Record.load(names[0])
    players = len(first.start["players"])
    summariser = _summariser(appraised, judge, [Rules(**first.start["rules"])], players, {})

    def blocks() -> Iterator[ReadBlock]:
        files: list[Filed] = []
        for deal in _by_deal(names):
            if len(files) >= RECORDS_A_BLOCK:
                yield ReadBlock(setting_of(first), summariser, tuple(files))
                files = []
            files += (
                Filed(deal[0], n, str(names[n]), read_text(names[n], MAX_BYTES)) for n in deal
            )
        yield ReadBlock(setting_of(first), summariser, tuple(files))

    def warm_judge() -> None:
        if summariser.judge is not None:
            summariser.judge.warm(States.of(next(first.games())))

    plan = _Plan(
        f"{players} players, from {len(names):,} records in {folder}",
        (variant_of(first),),
        len(names),
        summariser,
        warm_judge,
    )
    with new_folder(out) as drafts:
        return plan.carry_out(blocks(), out, drafts, workers, executor, progress)


def _by_deal(files: list[Path]) -> Iterable[list[int]]:
    """The places of the records that share their luck, as those of a league's many tables may."""
    deals: dict[tuple[int, int], list[int]] = defaultdict(list)
    seen: Counter[int] = Counter()
    for place, path in enumerate(files):
        start = head_of(read_text(path, MAX_BYTES), path).start
        opening = hash_seed(json.dumps(start))
        # From a later position, each round of the seats has dice of its own.
        again = seen[opening] // len(start["players"]) if start["turn"] else 0
        seen[opening] += 1
        deals[opening, again].append(place)
    return deals.values()


def _summariser(
    games: int, given: Any, rules: list[Rules], players: int, new_ids: dict[str, str]
) -> Summariser:
    games, judge = whole_number("appraised", games, 0, MAX_GAMES), as_judge(given)
    if not games:
        return Summariser(None, 0, tuple(rules), new_ids)
    for each in rules:
        if objection := judge.objection(each, players):
            note = f"Worth and luck are left out: {objection}"
            return Summariser(None, 0, tuple(rules), new_ids, note)
    warnings = dict.fromkeys(judge.warning(each, players) for each in rules)
    return Summariser(judge, games, tuple(rules), new_ids, " ".join(filter(None, warnings)) or None)


@dataclass(frozen=True)
class _Plan:
    players: str
    variants: tuple[str, ...]
    games: int
    summariser: Summariser
    warm: Callable[[], object]
    edits: tuple[str, ...] = ()
    seed: int | None = None

    def carry_out(
        self,
        blocks: Iterable[PlayedBlock | ReadBlock],
        out: Path,
        drafts: Drafts,
        workers: int | None,
        executor: Executor | None,
        progress: Progress | None,
    ) -> Study:
        tally, games, appraised = Tally(new_ids=self.summariser.new_ids), 0, 0
        drafts.write_headers(self.summariser.third_die)
        cut_off, left_out = np.zeros(len(self.variants), int), dict[str, str]()
        summaries = run_blocks(run, blocks, workers=workers, executor=executor, warm=self.warm)
        with closing(summaries):
            for summary in summaries:
                tally.add(summary.tally)
                drafts.add_rows(summary.lines)
                games, appraised = games + summary.games, appraised + summary.appraised
                cut_off += summary.cut_off
                left_out |= summary.left_out
                if progress is not None:
                    progress(games + len(left_out), self.games)
        if not games:
            raise CubistError(
                "every game was forfeited or is unfinished, so there is nothing to study"
            )
        judge = self.summariser.judge
        study = Study(
            setting=f"{games:,} games of {' and of '.join(self.variants)}; {self.players}",
            variants=self.variants,
            games=games,
            appraised=appraised,
            figures=tally.figures(0),
            against=tally.figures(1),
            differences=tally.differences(),
            report=out / REPORT,
            cut_off=tuple(cut_off.tolist()),
            left_out=tuple(left_out),
            judge=None if judge is None else judge.name,
            warning=self.summariser.note,
            edits=self.edits,
            seed=self.seed,
        )
        drafts.write_figures(tally, study.judge, study.judge and study.warning)
        if study.against:
            drafts.write_differences(study.differences)
        if left_out:
            drafts.write_left_out(left_out)
        drafts.write(REPORT, report(study))
        return study
