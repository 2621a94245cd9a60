"""A worker's part of a study: some games, played or read, and turned into rows and sums."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cubist_env import CubistError, Record, Rules

from ..arena.blocks import game_seeds
from ..arena.entrants import Conditions, Entrant, name_variant
from ..arena.fixtures import Fixture, play_fixtures
from ..arena.matches import seatings
from ..judges import Judge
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
    left_out: Sequence[str] = ()  # the names of records


@dataclass(frozen=True)
class Summariser:
    judge: Judge | None
    appraised: int  # the judge appraises the games numbered below this
    rules: tuple[Rules, ...]  # of each variant
    new_ids: Mapping[str, str]  # of the second variant's cards, by those that they are dealt under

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
    entrants: tuple[Entrant, ...]
    variants: tuple[Conditions, ...]
    rotations: int  # games on each seed
    summariser: Summariser
    numbers: range  # of the seeds

    def run(self) -> Summary:
        return self.summariser.summarise(self._games())

    def _games(self) -> Iterator[_Studied]:
        seeds = game_seeds(self.variants[0].seed, self.numbers)
        seated = seatings(len(self.entrants), self.numbers).tolist()
        fixtures = [
            Fixture(number * self.rotations + rotation, seed, rotated[rotation])
            for number, seed, rotated in zip(self.numbers, seeds, seated, strict=True)
            for rotation in range(self.rotations)
        ]
        for variant, conditions in enumerate(self.variants):
            for outcome in play_fixtures(self.entrants, fixtures, conditions):
                if outcome.forfeits:
                    raise CubistError(f"the study cannot go on: {outcome.forfeits[0].describe(1)}")
                number, seed, _ = outcome.fixture
                yield _Studied(variant, number // self.rotations, number, seed, outcome.record())


@dataclass(frozen=True)
class ReadBlock:
    setting: str  # what every record must be a game of
    summariser: Summariser
    first: int  # the number of its first record
    files: tuple[tuple[str, str], ...]  # each one's name and text, since a worker has no disk

    def run(self) -> Summary:
        left_out: list[str] = []
        return self.summariser.summarise(self._games(left_out))._replace(left_out=left_out)

    def _games(self, left_out: list[str]) -> Iterator[_Studied]:
        block, opening = self.first, None
        for number, (name, text) in enumerate(self.files, self.first):
            record = Record.loads(text, name)
            if setting_of(record) != self.setting:
                raise CubistError(
                    f"{name}: a study takes one kind of game, but this has {setting_of(record)} "
                    f"and the first record has {self.setting}"
                )
            # A match plays each seed once for each seat, and those games open alike.
            if record.start != opening or number - block == len(record.start["players"]):
                block, opening = number, record.start
            if record.notes.get("forfeits"):
                left_out.append(name)
            else:
                yield _Studied(0, block, number, None, record)


def run(block: PlayedBlock | ReadBlock) -> Summary:
    return block.run()


def variant_of(record: Record) -> str:
    return name_variant(record.deck, Rules(**record.start["rules"]))


def setting_of(record: Record) -> str:
    return f"{len(record.start['players'])} players, {variant_of(record)}"
