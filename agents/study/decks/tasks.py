"""A worker's part of a study: some games, played or read, and turned into rows and sums."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cubist_env import CubistError, Game, Record, Rules
from cubist_env.record import read_record

from ...judges import Judge
from ...play.conditions import name_variant
from ...play.matches import Match
from ...play.referee import Fixture
from .appraisal import appraise
from .counting import count_game
from .folder import Rows
from .logs import CUT_OFF, FIFTH_SCULPTURE, LAST_SCULPTURE, GameLog
from .tally import Counts, Tally


class _Studied(NamedTuple):
    variant: int
    block: int  # games with the same one share their luck
    number: int
    seed: int | None
    record: Record


class Summary(NamedTuple):
    games: int  # of the base variant
    appraised: int
    tally: Tally
    lines: dict[str, str]  # for each table
    cut_off: list[int]  # in each variant
    left_out: Mapping[str, str] = {}  # each record's cause, by its name


@dataclass(frozen=True)
class Summariser:
    judge: Judge | None
    appraised: int  # the judge appraises the games numbered below this
    rules: tuple[Rules, ...]  # of each variant
    new_ids: Mapping[str, str]  # of the second variant's cards, by those that they are dealt under
    note: str | None = None  # under house rules: why there is no judge, or why to doubt it

    @property
    def third_die(self) -> bool:
        return any(3 in rules.first_roll for rules in self.rules)

    def summarise(self, games: Iterable[_Studied]) -> Summary:
        counts: dict[int, list[Counts]] = defaultdict(lambda: [Counts() for _ in self.rules])
        rows, studied, appraised, cut_off = Rows(self.third_die), 0, 0, [0] * len(self.rules)
        is_short = any(rules.sculptures_to_end < 5 for rules in self.rules)
        for variant, block, number, seed, record in games:
            log = GameLog(record, seed, LAST_SCULPTURE if is_short else FIFTH_SCULPTURE)
            if self.judge is not None and number < self.appraised:
                appraise(log, record, self.judge)
                appraised += variant == 0
            studied += variant == 0
            cut_off[variant] += log.game.ending == CUT_OFF
            count_game(log, counts[block][variant])
            log.rename(self.new_ids if variant else {})
            rows.add(variant, number, log)
        return Summary(studied, appraised, Tally(counts.values()), rows.lines(), cut_off)


@dataclass(frozen=True)
class PlayedBlock:
    tables: tuple[Match, ...]  # one for each variant
    rotations: int  # games on each seed
    summariser: Summariser
    numbers: range  # of the seeds

    def run(self) -> Summary:
        return self.summariser.summarise(self._games())

    def _games(self) -> Iterator[_Studied]:
        for variant, table in enumerate(self.tables):
            fixtures = [
                Fixture(game // table.players * self.rotations + rotation, seed, seating)
                for game, seed, seating in table.fixtures(self.numbers)
                if (rotation := game % table.players) < self.rotations
            ]
            referee = table.play(fixtures)
            if referee.forfeits:
                raise CubistError(f"the study cannot go on: {referee.forfeits[0].describe(1)}")
            for row, (number, seed, _) in enumerate(fixtures):
                yield _Studied(variant, number // self.rotations, number, seed, referee.record(row))


class Filed(NamedTuple):
    deal: int  # records with the same one share their luck
    number: int
    name: str
    text: str  # since a worker has no disk


@dataclass(frozen=True)
class ReadBlock:
    setting: str  # what every record must be a game of
    summariser: Summariser
    files: tuple[Filed, ...]

    def run(self) -> Summary:
        left_out: dict[str, str] = {}
        return self.summariser.summarise(self._games(left_out))._replace(left_out=left_out)

    def _games(self, left_out: dict[str, str]) -> Iterator[_Studied]:
        for deal, number, name, text in self.files:
            record, end = read_record(text, name, {})
            if setting_of(record) != self.setting:
                raise CubistError(
                    f"{name}: a study takes one kind of game, but this has {setting_of(record)} "
                    f"and the first record has {self.setting}"
                )
            if record.notes.get("forfeits"):
                left_out[name] = "forfeited"
            elif end.is_over or _was_cut_off(record, end):
                yield _Studied(0, deal, number, None, record)
            else:
                left_out[name] = "unfinished"


def _was_cut_off(record: Record, end: Game) -> bool:
    """A record of release 0.2 does not say so, but there it stops just as a round ends."""
    ends_turn = bool(record.moves) and record.moves[-1][0].kind == "end"
    return record.cut_off or (ends_turn and end.turn % end.players == 0)


def run(block: PlayedBlock | ReadBlock) -> Summary:
    return block.run()


def head_of(text: str, path: Path) -> Record:
    """A record as far as its first line tells, which is quick to read."""
    end = (text + "\n").find("\n", len(text) - len(text.lstrip()))
    return Record.loads(text[:end], str(path))


def variant_of(record: Record) -> str:
    return name_variant(record.deck, Rules(**record.start["rules"]))


def setting_of(record: Record) -> str:
    return f"{len(record.start['players'])} players, {variant_of(record)}"
