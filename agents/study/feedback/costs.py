"""What each player's mistakes cost, by kind of decision: the results of `review_records`."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from cubist_env import Game, Move, Record
from cubist_env.checks import plural, printable

from ...results import Judged, Result, table_text, unwritten
from ...stats import Estimate, Floats, mean_interval
from ..records import RecordFile
from .mistakes import DECISIONS, Charge, GameMistakes

# A few costly mistakes make up much of a kind's cost, and a sample may have missed them all. So
# the imaginary deals of each interval differ by a mistake of this size.
UNSEEN_MISTAKE = 0.25


@dataclass(frozen=True)
class KindCost:
    """What one kind of decision cost a player.

    Attributes:
        kind: "building", "storing", "abandoning", "bidding", "effects", "museum" or "ending".
        cost: The chance of winning that it gave away, for each of the player's turns.
        mistakes: How many there were. One of several kinds counts for each.
    """

    kind: str
    cost: Estimate
    mistakes: int


@dataclass(frozen=True)
class WorstPosition(Result):
    """One of a player's costliest mistakes.

    Attributes:
        game: The position, at the move where the two lines part.
        kinds: Its kinds of decision, which are usually one.
        cost: The chance of winning that was given away.
        played: The moves that were made.
        better: The judge's moves.
        record: The file of its game.
        index: The place of the first move in that record's `moves`.
    """

    game: Game
    kinds: tuple[str, ...]
    cost: float
    played: tuple[Move, ...]
    better: tuple[Move, ...]
    record: Path
    index: int

    WRITERS = {"game": lambda _, game: {"position": game}}


@dataclass(frozen=True)
class PlayerFeedback(Judged):
    """One player's games at one table size, with one deck and rules.

    Attributes:
        name: As the records have it. A seat with no name is "Seat 0", and so on.
        setting: The table size, deck and rules, in words. Empty if it has no record.
        games: How many of its games were reviewed.
        deals: How many different first positions they had. The intervals are taken over these.
        turns: How many of its turns were judged.
        forfeits: The games that it forfeited. Only its turns before the forfeit count.
        unfinished: The other games that stopped before their end.
        cost: The chance of winning that it gave away in a turn, or None if it had no turn.
        kinds: That cost by kind of decision, the costliest first. Empty if it had no turn.
        settled: Whether the first kind clearly costs more than each of the others.
        worst: Its costliest mistakes, the worst first, with no position twice.
        error: Why it could not start, or first forfeited a game. None if it did neither.
    """

    name: str
    setting: str
    games: int
    deals: int
    turns: int
    forfeits: int
    unfinished: int
    cost: Estimate | None
    kinds: tuple[KindCost, ...]
    settled: bool
    worst: tuple[WorstPosition, ...]
    error: str | None

    def __str__(self) -> str:
        lines = [*(self.error or "").splitlines(), *player_summary(self)]
        text = [printable(self.name), *(f"  {printable(line)}" for line in lines)]
        return "\n".join([*text, table_text(cost_rows(self))] if self.kinds else text)


@dataclass(frozen=True)
class Feedback(Result):
    """The result of `review_records`.

    Attributes:
        players: By name, and then by setting.
        judge: The name of the judge.
        games: How many records were reviewed.
        reused: How many of those reviews were already in `out`.
        left_out: With `skip_bad`, for each file that could not be reviewed, its name and the cause.
        report: The page that lists the players, or None with no `out`.
    """

    players: tuple[PlayerFeedback, ...]
    judge: str
    games: int
    reused: int
    left_out: tuple[str, ...]
    report: Path | None

    FORMAT = "cubist-feedback/1"
    WRITERS = {"reused": unwritten, "report": unwritten}

    def __str__(self) -> str:
        """The result as `cubist review` prints it."""
        return "\n\n".join([*map(str, self.players), extent_of(self)])


def extent_of(feedback: Feedback) -> str:
    """What was reviewed, and where its pages are."""
    reused = f", of which {feedback.reused:,} in an earlier run" if feedback.reused else ""
    lines = [f"Games reviewed by {feedback.judge}: {feedback.games:,}{reused}"]
    if left_out := feedback.left_out:
        lines.append(f"Files left out: {len(left_out):,}, such as {left_out[0]}")
    if feedback.report:
        lines.append(f"Each player's page is listed in {feedback.report}")
    return "\n".join(map(printable, lines))


def player_summary(player: PlayerFeedback) -> list[str]:
    """Sentences on what was reviewed and what it shows."""
    if not player.games:
        return ["It played no game, so there is nothing to judge."]
    lines = [
        f"{plural(player.games, 'game')} on {plural(player.deals, 'deal')}, "
        f"with {player.turns:,} of its turns: {player.setting}."
    ]
    if player.forfeits:
        lines.append(
            f"It forfeited {player.forfeits:,} of these games. That is not in the costs, "
            "which cover only its turns before each forfeit."
        )
    if player.unfinished:
        lines.append(f"{plural(player.unfinished, 'game')} stopped early; the whole turns count.")
    if player.cost is None:
        return [*lines, "It finished no turn, so there is nothing to judge."]
    if player.forfeits == player.games:
        return [*lines, "It finished no game, so its error matters more than any of these costs."]
    if not player.cost.value:
        return [*lines, "The judge found no mistake."]
    first = DECISIONS[player.kinds[0].kind]
    return [
        *lines,
        f"A turn cost it {player.cost:.2%} of a win.",
        f"Its costliest kind of decision is clearly {first}."
        if player.settled
        else f"Its costliest kind of decision was {first}, but more games could change that.",
    ]


def cost_rows(player: PlayerFeedback) -> list[list[str]]:
    rows = [[DECISIONS[k.kind], f"{k.cost:.2%}", f"{k.mistakes:,}"] for k in player.kinds]
    return [["decision", "cost a turn (95% interval)", "mistakes"], *rows]


def add_up(
    name: str, games: Mapping[RecordFile, GameMistakes], top: int, error: str | None
) -> PlayerFeedback:
    """One player's part in games of one setting."""
    turns: Counter[str] = Counter()  # by deal
    charges: list[tuple[RecordFile, Charge]] = []
    forfeits = unfinished = 0
    for file, found in games.items():
        seats = {seat for seat, each in enumerate(file.names) if each == name}
        turns[file.deal] += sum(found.turns[seat] for seat in seats)
        charges += [(file, charge) for charge in found.charges if charge.seat in seats]
        forfeits += (has_forfeited := bool(seats.intersection(found.forfeited)))
        unfinished += not (found.finished or has_forfeited)
    turns = +turns  # a deal with no turn is no evidence
    costs = {deal: np.zeros(len(DECISIONS)) for deal in turns}
    for file, charge in charges:
        costs[file.deal] += [charge.cost_of(kind) for kind in DECISIONS]
    counts = [sum(kind in charge.kinds for _, charge in charges) for kind in DECISIONS]
    table, lengths = np.array([*costs.values()]), np.array([*turns.values()], float)
    cost, kinds, settled = by_kind(table, counts, lengths) if turns else (None, (), False)
    setting = next((file.setting for file in games), "")
    sizes = len(games), len(turns), turns.total(), forfeits, unfinished
    worst = tuple(islice(_worst(charges), top))
    return PlayerFeedback(name, setting, *sizes, cost, kinds, settled, worst, error)


def _worst(charges: Iterable[tuple[RecordFile, Charge]]) -> Iterator[WorstPosition]:
    seen = set()
    for file, charge in sorted(charges, key=lambda pair: -pair[1].cost):
        _, index, kinds, cost, *lines = charge
        games = Record.loads(file.text(), str(file.path)).games()
        game = next(islice(games, index, None)).copy(seed=0)
        if game.key() not in seen:
            seen.add(game.key())
            played, better = (tuple(map(Move.parse, line)) for line in lines)
            yield WorstPosition(game, tuple(kinds), cost, played, better, file.path, index)


def _ratio(costs: Floats, turns: Floats) -> Estimate:
    """`sum(costs) / sum(turns)`, from each deal's sums. The costs may be differences of two."""
    value = float(costs.sum() / turns.sum())
    if len(turns) < 2:  # one deal says nothing of how deals vary
        return Estimate(value, -math.inf, math.inf)
    pulls = (costs - value * turns) / turns.mean()
    unit = UNSEEN_MISTAKE / float(turns.mean())
    return mean_interval(value, len(turns), float(pulls @ pulls), unit=unit)


def cost_a_turn(costs: Floats, turns: Floats) -> Estimate:
    """Costs are skewed, so the upper end also allows for one more game that was thrown away."""
    found = _ratio(costs, turns)
    return Estimate.within(found.value, found.low, found.high + 1 / float(turns.sum()))


def by_kind(
    costs: Floats, mistakes: list[int], turns: Floats
) -> tuple[Estimate, tuple[KindCost, ...], bool]:
    """A player's `cost`, `kinds` and `settled`, from costs (deals, kinds) and turns (deals,)."""
    first, *others = order = np.argsort(-costs.sum(axis=0), kind="stable").tolist()
    names = list(DECISIONS)
    kinds = (KindCost(names[at], cost_a_turn(costs[:, at], turns), mistakes[at]) for at in order)
    settled = all(_ratio(costs[:, first] - costs[:, at], turns).low > 0 for at in others)
    return cost_a_turn(costs.sum(axis=1), turns), tuple(kinds), settled
