"""Why a game went as it did: what luck gave each seat, and what each turn cost."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from cubist_env import CubistError, Game, Move, Record, States
from cubist_env.checks import quote, whole_number

from ..judges import as_judge, is_whole, warning_entry
from ..play.luck import luck_along
from ..stats.intervals import Floats
from .pricing import best_lines, worth

__all__ = ["Account", "Mistake", "Review", "Turn", "review"]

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
class Turn:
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
class Review:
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
        warning: The house rules that a judge which you named may never have seen, or None.
    """

    names: tuple[str, ...]
    chances: Floats
    turns: tuple[Turn, ...]
    accounts: tuple[Account, ...]
    finished: bool = True
    forfeited: bool = False
    judge: str = "champion"
    warning: str | None = None
    cut_off: bool = False

    def costliest(self, top: int = 5) -> list[Turn]:
        """The turns that gave away most, worst first. Turns that cost nothing are left out."""
        top = whole_number("top", top, 0)
        return sorted((turn for turn in self.turns if turn.cost), key=lambda t: -t.cost)[:top]

    def to_dict(self) -> dict[str, Any]:
        """The review as `--json` writes it, in the format `cubist-review/1`."""
        return {
            "format": "cubist-review/1",
            "judge": self.judge,
            "names": list(self.names),
            "chances": self.chances.tolist(),
            "turns": [_turn_dict(turn) for turn in self.turns],
            "accounts": [asdict(account) for account in self.accounts],
            "finished": self.finished,
            "forfeited": self.forfeited,
            "cut_off": self.cut_off,
            **warning_entry(self.warning),
        }


def review(record: Record | Game | str | os.PathLike[str], *, judge: Any = None) -> Review:
    """Judge every turn of a game, finished or not, by each seat's chance of winning.

    Args:
        record: A `Record`, the path of one, or a `Game` with the moves made in it: up to 5,000.
        judge: Whose opinion it is, as for `analyse`. None is `master`.

    Returns:
        What luck gave each seat, and what each turn cost.
    """
    record = _as_record(record)
    if len(record.moves) > MAX_MOVES:
        raise CubistError(f"a review takes up to {MAX_MOVES:,} moves, not {len(record.moves):,}")
    judge = as_judge(judge)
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
                reached = worth(games[-1], best_lines(games[-1], 1, judge)[0][0], judge)
            change = reached - worth(game, better, judge)
            if change[seat] < -NOISE:
                effect += change
                mistakes.append(_mistake(part.start, played, better, float(-change[seat])))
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
    names = tuple(record.names or (f"Seat {seat}" for seat in range(players)))
    accounts = (_account(seat, turns, chances, luck) for seat in range(players))
    ending = games[-1].is_over, bool(record.notes.get("forfeits"))
    warning = judge.warning(games[0].rules, players, games[0].turn)
    return Review(
        names,
        chances,
        tuple(turns),
        tuple(accounts),
        *ending,
        judge.name,
        warning,
        record.cut_off,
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
    start = first
    for index, closed in enumerate(closes, first):
        if closed or index == first + len(closes) - 1:
            yield range(start, index + 1)
            start = index + 1


def _mistake(
    index: int, played: tuple[Move, ...], better: tuple[Move, ...], cost: float
) -> Mistake:
    while len(played) > 1 and len(better) > 1 and played[0] == better[0]:
        index, played, better = index + 1, played[1:], better[1:]
    return Mistake(index, played, better, cost)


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


def _turn_dict(turn: Turn) -> dict[str, Any]:
    return {
        "number": turn.number,
        "seat": turn.seat,
        "index": turn.index,
        "moves": [str(move) for move in turn.moves],
        "luck": list(turn.luck),
        "effect": list(turn.effect),
        "cost": turn.cost,
        "mistakes": [
            {
                "index": mistake.index,
                "played": [str(move) for move in mistake.played],
                "better": [str(move) for move in mistake.better],
                "cost": mistake.cost,
            }
            for mistake in turn.mistakes
        ],
    }
