"""Why a game went as it did: what luck gave each seat, and what each turn cost."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any, Unpack

import numpy as np

from cubist_env import CubistError, Game, Move, Record, States
from cubist_env.checks import printable, quote, whole_number
from cubist_env.declared import settle

from ..decisions import line_text, parting
from ..judges import as_judge, is_whole
from ..play.luck import line_worth, luck_along
from ..play.options import JudgeOptions
from ..results import Judged, Result, table_text
from ..stats import Floats
from .analysis import best_lines
from .options import TOP
from .records import shown_names

MAX_MOVES = 5_000
BLUNDER = 0.10
# The judge cannot tell lines apart that are closer than this, so neither is called better.
NOISE = 0.001
# This close to a certain result, a turn says nothing about how well a seat plays.
DECIDED = 0.02


@dataclass(frozen=True)
class Mistake:
    """A line that was played and a better one, from the move where they part.

    Attributes:
        index: The place of its first move in `record.moves`.
        played: The moves that were made.
        better: The judge's moves.
        cost: The chance of winning that the mover gave away.
    """

    index: int
    played: tuple[Move, ...]
    better: tuple[Move, ...]
    cost: float


@dataclass(frozen=True)
class Turn(Result):
    """One turn of a reviewed game.

    Attributes:
        number: As `Game.turn` counts.
        seat: The mover.
        index: The place of its first move in `record.moves`.
        moves: The moves that were made.
        luck: What its roll and its draws added to each seat's chance.
        effect: What its mistakes added to each seat's chance.
        mistakes: At most one for each line. Each roll or draw in a turn starts a new line.
    """

    number: int
    seat: int
    index: int
    moves: tuple[Move, ...]
    luck: tuple[float, ...]
    effect: tuple[float, ...]
    mistakes: tuple[Mistake, ...]

    @property
    def cost(self) -> float:
        """The chance of winning that the mover gave away."""
        return sum((mistake.cost for mistake in self.mistakes), 0.0)

    def to_dict(self) -> dict[str, Any]:
        """This turn's entry in the JSON result."""
        return super().to_dict() | {"cost": self.cost}


@dataclass(frozen=True)
class Account:
    """One seat's game, in chances of winning: `start + luck - cost + gifts + drift = end`.

    Attributes:
        start: Its chance before the first move.
        luck: What the rolls and draws added.
        cost: What its own turns gave away.
        gifts: What the other seats' mistakes added.
        drift: What the judge added by changing its mind as it saw further.
        end: Its chance after the last move.
        relative_cost: The share of its chance that a turn gave away, on average.
    """

    start: float
    luck: float
    cost: float
    gifts: float
    drift: float
    end: float
    relative_cost: float


@dataclass(frozen=True)
class Review(Judged):
    """The result of `review`.

    Attributes:
        names: Who sat in each seat.
        chances: (moves + 1, players): each seat's chance before each move, and after the last.
        turns: Every turn, in order.
        accounts: For each seat, how its chance got from start to end.
        finished: Whether the game was played to its end. If not, the last chances are estimates.
        forfeited: Whether a seat forfeited. `greedy` made any later moves of that seat.
        judge: The name of the judge.
        cut_off: Whether the record says that the game reached the round limit.
    """

    names: tuple[str, ...]
    chances: Floats
    turns: tuple[Turn, ...]
    accounts: tuple[Account, ...]
    finished: bool
    forfeited: bool
    judge: str
    cut_off: bool

    FORMAT = "cubist-review/1"

    def costliest(self, top: int = TOP) -> list[Turn]:
        """The turns that gave away most, worst first. Turns that cost nothing are left out."""
        top = whole_number("top", top, 0)
        return sorted((turn for turn in self.turns if turn.cost), key=lambda t: -t.cost)[:top]

    def __str__(self) -> str:
        return self.text()

    def text(self, top: int = TOP) -> str:
        """The review as `cubist review` prints it, with so many of the costliest turns."""
        text = [
            "Each seat's chance after its roll, and the mover's luck and cost",
            table_text([*_turn_rows(self)], text_last=True),
            "\nHow each seat's chance got from start to end",
            table_text([*_account_rows(self)], text_last=True),
            printable(f"Judged by {self.judge}."),
        ]
        if self.forfeited:
            text.append("A seat forfeited this game, and greedy made any later moves of that seat.")
        if self.cut_off:
            text.append(
                "The game was cut off and decided by score. The last chances are of playing on."
            )
        elif not self.finished:
            text.append("The game stopped before its end, so the last chances are estimates.")
        if costliest := self.costliest(top):
            text.append("\nThe costliest turns")
        for turn in costliest:
            verdict = ", a blunder" if turn.cost >= BLUNDER else ""
            text.append(f"Turn {turn.number}, seat {turn.seat}: cost {turn.cost:.1%}{verdict}")
            for each in turn.mistakes:
                text += f"  played  {line_text(each.played)}", f"  better  {line_text(each.better)}"
        return "\n".join(text)


def review(record: Record | Game | str | os.PathLike[str], **given: Unpack[JudgeOptions]) -> Review:
    """Judge every turn of a game, finished or not: what luck gave, and what mistakes cost.

    Args:
        record: A `Record`, the path of one, or a `Game` with the moves made in it: up to 5,000.
    """
    judge = as_judge(settle(JudgeOptions, given)["judge"])
    record = _as_record(record)
    if len(record.moves) > MAX_MOVES:
        raise CubistError(f"a review takes up to {MAX_MOVES:,} moves, not {len(record.moves):,}")
    games = list(record.games())
    judge.check(games[0])
    players = games[0].players
    chances = judge.full_values(States.of(games))
    moves = [move for move, _ in record.moves]

    luck = np.zeros((len(moves), players))  # by the move that caused it
    for event in luck_along(record, judge.full_values):
        luck[event.move] += event.change

    turns = []
    for span in _spans([move.kind == "end" for move in moves]):
        seat = games[span.start].current_player
        effect, mistakes = np.zeros(players), []
        for part in _spans([bool(record.moves[i][1]) for i in span], span.start):
            game, played = games[part.start], tuple(moves[part.start : part.stop])
            better = judge.best_turns(game, 1)[0][0]
            # A record can stop in mid-turn. That turn costs what its best continuation loses.
            is_open = not is_whole(game, played)
            if played == (better[: len(played)] if is_open else better):
                continue
            # Both lines are valued alike: just after their roll or draw, less its luck.
            reached = chances[part.stop] - luck[part.stop - 1]
            if is_open:
                reached = best_lines(games[-1], 1, judge)[0][1]
            change = reached - line_worth(game, better, judge.full_values)
            if change[seat] < -NOISE:
                effect += change
                common = parting(played, better)
                lines = played[common:], better[common:]
                mistakes.append(Mistake(part.start + common, *lines, float(-change[seat])))
        # The roll that opens a turn comes with the `end` of the one before.
        own = [i for i in span if moves[i].kind != "end"] + [span.start - 1] * (span.start > 0)
        turns.append(
            Turn(
                number=games[span.start].turn,
                seat=seat,
                index=span.start,
                moves=tuple(moves[span.start : span.stop]),
                luck=tuple(luck[own].sum(axis=0).tolist()),
                effect=tuple(effect.tolist()),
                mistakes=tuple(mistakes),
            )
        )
    return Review(
        names=shown_names(record),
        chances=chances,
        turns=tuple(turns),
        accounts=tuple(_account(seat, turns, chances, luck) for seat in range(players)),
        finished=games[-1].is_over,
        forfeited=bool(record.notes.get("forfeits")),
        judge=judge.name,
        cut_off=record.cut_off,
    )


def _as_record(given: Any) -> Record:
    if isinstance(given, Record):
        return given
    if isinstance(given, Game):
        return given.record()
    if isinstance(given, str | os.PathLike):
        return Record.load(given)
    raise CubistError(f"pass a Record, the path of a record or a Game, not {quote(given)}")


def _spans(closes: Sequence[bool], first: int = 0) -> Iterator[range]:
    """Runs of indices from `first`. Each stops after one that closes it, or after the last."""
    stops = (stop for stop, closed in enumerate(closes, first + 1) if closed)
    return starmap(range, pairwise(sorted({first, *stops, first + len(closes)})))


def _account(seat: int, turns: Sequence[Turn], chances: Floats, luck: Floats) -> Account:
    start, end = float(chances[0, seat]), float(chances[-1, seat])
    own = [turn for turn in turns if turn.seat == seat]
    cost = sum((turn.cost for turn in own), 0.0)
    gifts = sum((turn.effect[seat] for turn in turns if turn.seat != seat), 0.0)
    given = float(luck[:, seat].sum())
    drift = end - start - given + cost - gifts
    stakes = [(turn.cost, float(chances[turn.index, seat])) for turn in own]
    shares = [min(cost / chance, 1) for cost, chance in stakes if DECIDED < chance < 1 - DECIDED]
    return Account(start, given, cost, gifts, drift, end, sum(shares) / max(len(shares), 1))


def _turn_rows(result: Review) -> Iterator[list[str]]:
    seats = (f"seat {seat}" for seat in range(len(result.names)))
    yield ["turn", "seat", *seats, "luck", "cost", "moves"]
    for turn in result.turns:
        chances = (f"{chance:.0%}" for chance in result.chances[turn.index])
        luck, cost = f"{turn.luck[turn.seat]:+z.1%}", f"{turn.cost:.1%}" if turn.cost else ""
        yield [str(turn.number), str(turn.seat), *chances, luck, cost, line_text(turn.moves)]


def _account_rows(result: Review) -> Iterator[list[str]]:
    yield ["seat", "start", "luck", "own turns", "gifts", "drift", "end", "relative cost", "player"]
    for seat, each in enumerate(result.accounts):
        changes = (f"{change:+z.1%}" for change in (each.luck, -each.cost, each.gifts, each.drift))
        start, end, cost = (f"{share:.1%}" for share in (each.start, each.end, each.relative_cost))
        yield [str(seat), start, *changes, end, cost, result.names[seat]]
