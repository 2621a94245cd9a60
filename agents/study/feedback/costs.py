"""What each player's mistakes cost, by kind of decision: the results of `review_records`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from cubist_env import Move, Record
from cubist_env.checks import plural, printable

from ...decisions import DECISIONS
from ...reports.mistakes import Charged, KindCost, WorstPosition, add_costs, cost_rows
from ...results import Judged, Result, table_text, unwritten
from ...stats import Estimate
from ..records import RecordFile
from .mistakes import Charge, GameMistakes

MEASURE = "cost a turn"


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
        kinds: That cost by kind of decision. Empty if it had no turn. The first has the highest
            `win_rate`, or without those the highest cost.
        settled: Whether the first kind is clearly ahead of each of the others.
        worst: Its costliest mistakes, the worst first, with no position twice.
        error: Why it could not start, or first forfeited a game. None if it did neither.
        takeover_games: The games behind each kind's `win_rate`, or 0.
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
    takeover_games: int = 0

    def __str__(self) -> str:
        lines = [*(self.error or "").splitlines(), *player_summary(self)]
        text = [printable(self.name), *(f"  {printable(line)}" for line in lines)]
        table = table_text(cost_rows(self.kinds, MEASURE), text_last=True)
        return "\n".join([*text, table] if self.kinds else text)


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
    first, doubt = (
        player.kinds[0],
        " More games could put another kind first." * (not player.settled),
    )
    lines.append(f"A turn cost it {player.cost:.2%} of a win.")
    way = "".join(f": {way}, {plural(times, 'time')}" for way, times in first.ways[:1])
    if first.win_rate is None:
        return [
            *lines,
            "A cost is only the judge's opinion. To measure what mending each kind gains, give "
            "`cubist review` the player's agent with --agent.",
            f"The judge charges it most for {DECISIONS[first.kind]}{way}.{doubt}",
        ]
    return [
        *lines,
        f"The judge took over each kind in turn, for {player.takeover_games:,} games against the "
        "player as it is.",
        f"It gains most, and wins {first.win_rate:.1%}, with help in {DECISIONS[first.kind]}"
        f"{way}.{doubt}",
    ]


def charges_of(
    name: str, games: Mapping[RecordFile, GameMistakes]
) -> list[tuple[RecordFile, Charge]]:
    return [(f, c) for f, found in games.items() for c in found.charges if f.names[c.seat] == name]


def add_up(
    name: str,
    games: Mapping[RecordFile, GameMistakes],
    top: int,
    error: str | None,
    win_rates: Mapping[str, Estimate] = {},
    takeover_games: int = 0,
) -> PlayerFeedback:
    """One player's part in games of one setting."""
    turns: Counter[str] = Counter()  # by deal
    forfeits = unfinished = 0
    for file, found in games.items():
        seats = {seat for seat, each in enumerate(file.names) if each == name}
        turns[file.deal] += sum(found.turns[seat] for seat in seats)
        forfeits += (has_forfeited := bool(seats.intersection(found.forfeited)))
        unfinished += not (found.finished or has_forfeited)
    turns = +turns  # a deal with no turn is no evidence
    deals = {deal: number for number, deal in enumerate(turns)}
    charges = [
        Charged(deals[file.deal], each.cost, each.by_kind, partial(_position, file, each))
        for file, each in charges_of(name, games)
    ]
    lengths = np.array([*turns.values()], float)
    cost, kinds, settled, worst = (
        add_costs(charges, lengths, top, win_rates) if turns else (None, (), False, ())
    )
    setting = next((file.setting for file in games), "")
    sizes = len(games), len(turns), turns.total(), forfeits, unfinished
    return PlayerFeedback(name, setting, *sizes, cost, kinds, settled, worst, error, takeover_games)


def _position(file: RecordFile, charge: Charge) -> WorstPosition:
    _, index, kinds, cost, *lines, ways = charge
    games = Record.loads(file.text(), str(file.path)).games()
    game = next(islice(games, index, None)).copy(seed=0)
    played, better = (tuple(map(Move.parse, line)) for line in lines)
    return WorstPosition(game, (*kinds,), cost, played, better, file.path, index, (*ways,))
