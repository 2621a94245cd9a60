"""What each player's mistakes cost, by kind of decision: the results of `review_records`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cubist_env import Game, Move

from ...judges import warning_entry
from ...stats.intervals import Estimate, Floats, mean_interval
from .decisions import KINDS

FORMAT = "cubist-feedback/1"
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
class WorstPosition:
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


@dataclass(frozen=True)
class PlayerFeedback:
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
        warning: The house rules that a judge which you named may never have seen, or None.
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
    warning: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class Feedback:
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

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` writes it, in the format `cubist-feedback/1`."""
        return {
            "format": FORMAT,
            "judge": self.judge,
            "games": self.games,
            "left_out": list(self.left_out),
            "players": list(map(_player_dict, self.players)),
        }


def _player_dict(player: PlayerFeedback) -> dict[str, Any]:
    worst = [
        {
            "kinds": list(each.kinds),
            "cost": each.cost,
            "played": list(map(str, each.played)),
            "better": list(map(str, each.better)),
            "record": str(each.record),
            "index": each.index,
            "position": each.game.to_dict(),
        }
        for each in player.worst
    ]
    plain = {name: value for name, value in vars(player).items() if name != "warning"}
    return plain | {
        "cost": player.cost and player.cost.to_dict(),
        "kinds": [vars(each) | {"cost": each.cost.to_dict()} for each in player.kinds],
        "worst": worst,
        **warning_entry(player.warning),
    }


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
    kinds = (KindCost([*KINDS][at], cost_a_turn(costs[:, at], turns), mistakes[at]) for at in order)
    settled = all(_ratio(costs[:, first] - costs[:, at], turns).low > 0 for at in others)
    return cost_a_turn(costs.sum(axis=1), turns), tuple(kinds), settled
