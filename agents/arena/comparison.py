"""Is the new agent better than the old? A match that stops as soon as it can tell."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from cubist_env import Rules
from cubist_env.checks import printable, whole_number
from cubist_env.formats.decks import DeckLike
from cubist_env.rules.options import as_rules

from ..bots.protocol import MOVE_TIME, START_TIME
from ..judges import GamesFunction
from ..play.conditions import Conditions, Positions
from ..play.entrants import bots_running, check_hooks
from ..play.folders import claimed, optional_folder, write_records
from ..play.forfeits import Forfeit, incident_fields
from ..play.matches import Scoresheet, play_blocks
from ..play.options import MAX_GAMES, Folder
from ..play.text import incident_lines
from ..stats.intervals import Estimate
from ..stats.sequential import SequentialTest, Verdict, watched_share
from .evaluation import judge_of_luck, rate_fields, set_table

FORMAT = "cubist-comparison/1"


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`.

    Attributes:
        verdict: "better", "not better" or "undecided".
        new: The name of the agent that was tested.
        old: The name of the baseline.
        players: The number of seats.
        margin: As given to `compare`.
        error: As given to `compare`.
        win_rate: The share of the wins of `new`, with an interval that allows for the early stop.
        adjusted: That share less its luck, or None without `adjust_luck`.
        games: How many were counted.
        cut_off: How many of them reached the round limit, and were decided by score.
        forfeits: Each game that a bot lost by its own fault.
        conditions: The seed, deck, rules and limits of the games.
        never_played: The names of those that forfeited and played no game to its end. If there
            is one, the verdict is "undecided".
        judge: The name of the judge of luck, or None without `adjust_luck`.
    """

    verdict: Verdict
    new: str
    old: str
    players: int
    margin: float
    error: float
    win_rate: Estimate
    adjusted: Estimate | None
    games: int
    cut_off: int
    forfeits: tuple[Forfeit, ...]
    conditions: Conditions
    never_played: tuple[str, ...] = ()
    judge: str | None = None

    def __str__(self) -> str:
        """The result as `cubist compare` prints it."""
        won = f"{self.new} won {self.win_rate:.1%} against {self.old}."
        lines = [self.conditions.describe(self.games, self.players), won]
        if self.adjusted:  # the verdict rests on this interval, so the plain one is left out
            lines[1:] = [
                f"{self.new} won {self.win_rate.value:.1%} against {self.old}.",
                f"Adjusted for luck: {self.adjusted:.1%}, as judged by {self.judge}.",
            ]
        verdict = printable(f"{self.verdict.upper()}: {self._reason()}")
        incidents = incident_lines(self, self.conditions.deck)
        return "\n".join([*map(printable, lines), *incidents, "", verdict])

    def _reason(self) -> str:
        if self.never_played:
            return f"{' and '.join(self.never_played)} never played."
        fair, error = 1 / self.players, f"at an error of {self.error:g}"
        reason = {
            "better": f"it wins more than its fair {fair:.1%}, {error}.",
            "not better": f"it wins less than {fair + self.margin:.1%}, {error}.",
            "undecided": "raise --max-games or --margin.",
        }[self.verdict]
        if forfeited := len({forfeit.game for forfeit in self.forfeits}):
            reason += f" There was a forfeit in {forfeited:,} of the {self.games:,} games."
        return reason

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` writes it, in the format `cubist-comparison/1`."""
        plain = ("verdict", "new", "old", "players", "margin", "error", "games")
        return {
            "format": FORMAT,
            **{name: getattr(self, name) for name in plain},
            **rate_fields(self.win_rate, self.adjusted),
            **({} if self.judge is None else {"judge": self.judge}),
            "conditions": self.conditions.to_dict(),
            **incident_fields(self),
        }


def compare(
    new: Any,
    old: Any,
    *,
    players: int = 2,
    margin: float = 0.05,
    error: float = 0.05,
    max_games: int = 100_000,
    adjust_luck: bool | GamesFunction = False,
    judge: Any = None,
    records: Folder | None = None,
    workers: int | None = 1,
    executor: Executor | None = None,
    progress: Callable[[int, float], object] | None = None,
    seed: int | None = None,
    deck: DeckLike = None,
    neighbours: str = "all",
    mirrors: bool = False,
    rules: Rules | None = None,
    max_rounds: int = 60,
    shared_deals: bool = False,
    move_time: float = MOVE_TIME,
    start_time: float = START_TIME,
    game_time: float | None = None,
    positions: Positions = None,
) -> Comparison:
    """Play `new` against `old` until it is shown to be better, or not.

    If `new` wins only its fair share, 1 / players, the chance of "better" is at most `error`.
    If it wins `margin` more than that, so is the chance of "not better". "Better" also waits until
    the interval lies above a fair share. The arguments that are not listed here are those of
    `evaluate`.

    Args:
        new: The agent to test, in any form that `evaluate` takes.
        old: The baseline, which takes all the other seats.
        players: The number of seats, from 2 to 4.
        margin: The gain in share of wins that must not be missed: 0.05 is 5 points.
        error: The chance of each kind of wrong verdict.
        max_games: After so many games it stops, undecided.
        progress: Called with the games so far and the evidence, from -1 (not better) to 1 (better).
        positions: As for `evaluate`, but each seed's position is drawn at random.

    Returns:
        The verdict, and the games behind it.
    """
    players = whole_number("players", players, 2, 4)
    max_games = whole_number("max_games", max_games, 1, MAX_GAMES)
    test = SequentialTest(1 / players, margin, error)
    rules = as_rules(rules, neighbours, mirrors)
    conditions = Conditions(
        seed=seed,
        deck=deck,
        rules=rules,
        max_rounds=max_rounds,
        move_time=move_time,
        start_time=start_time,
        shared_deals=shared_deals,
        game_time=game_time,
    )
    check_hooks(executor, progress)
    with claimed(records := optional_folder("records", records)):
        agents = [new] + [old] * (players - 1)
        table = set_table(agents, judge_of_luck(adjust_luck, judge), records, conditions, positions)
        table = replace(table, draws_positions=True)
        parts = []
        playing = play_blocks([table], table.blocks(max_games), workers, executor)
        with bots_running(table.entrants, conditions), closing(playing):
            for part in playing:
                parts.append(part)
                seen = part if table.judge is None else Scoresheet.joined(parts)
                test.add(table.less_luck(seen, earlier_only=True)[-len(part.shares) :, 0])
                counted = test.blocks * players  # the last block may run on past the verdict
                part.records = {game: text for game, text in part.records.items() if game < counted}
                write_records(records, part.records)
                if test.verdict != "undecided" or part.put_out:
                    break
                if progress is not None:
                    progress(counted, test.evidence)
    results = Scoresheet.joined(parts, seeds=test.blocks)
    absent = table.never_played(results)
    adjusted = table.less_luck(results, earlier_only=True)[:, 0]
    return Comparison(
        verdict="undecided" if absent else test.verdict,
        new=table.entrants[0].name,
        old=table.entrants[1].name,
        players=players,
        margin=test.margin,
        error=test.error,
        win_rate=watched_share(results.shares[..., 0].mean(axis=1)),
        adjusted=None if table.judge is None else watched_share(adjusted),
        games=results.cut_off.size,
        cut_off=int(results.cut_off.sum()),
        forfeits=tuple(results.forfeits),
        conditions=table.conditions,
        never_played=absent,
        judge=table.judge_name,
    )
