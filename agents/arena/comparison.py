"""Is the new agent better than the old? A match that stops as soon as it can tell."""

from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, Unpack

from cubist_env.checks import printable
from cubist_env.declared import settle

from ..play.conditions import Conditions
from ..play.folders import claimed, write_records
from ..play.forfeits import Forfeit
from ..play.matches import Scoresheet, play_matches
from ..play.text import incident_lines
from ..results import Result, if_set, with_interval
from ..stats.intervals import Estimate
from ..stats.sequential import SequentialTest, Verdict, watched_share
from .evaluation import facts_of, set_match
from .options import CompareOptions


@dataclass(frozen=True)
class Comparison(Result):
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

    FORMAT = "cubist-comparison/1"
    WRITERS = {"win_rate": with_interval, "adjusted": with_interval, "judge": if_set}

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


def compare(new: Any, old: Any, **given: Unpack[CompareOptions]) -> Comparison:
    """Play `new` against `old` until it is shown to be better, or not.

    If `new` wins only its fair share, 1 / players, the chance of "better" is at most `error`.
    If it wins `margin` more than that, so is the chance of "not better". "Better" also waits until
    the interval lies above a fair share.

    `progress` is called with the games so far and the evidence, from -1 (not better) to 1 (better).
    With `positions`, each seed's is drawn at random.

    Args:
        new: The agent to test, in any form that `evaluate` takes.
        old: The baseline, which takes all the other seats.

    Returns:
        The verdict, and the games behind it.
    """
    options = settle(CompareOptions, given)
    players, progress, options["progress"] = options["players"], options["progress"], None
    test, parts = SequentialTest(1 / players, options["margin"], options["error"]), []
    with claimed(records := options["records"]):
        match = replace(set_match([new] + [old] * (players - 1), options), draws_positions=True)
        with closing(play_matches({match: options["max_games"]}, options)) as playing:
            for _, part in playing:
                parts.append(part)
                seen = part if match.judge is None else Scoresheet.joined(parts)
                test.add(match.less_luck(seen, earlier_only=True)[-len(part.shares) :, 0])
                counted = test.blocks * players  # the last block may run on past the verdict
                part.records = {game: text for game, text in part.records.items() if game < counted}
                write_records(records, part.records)
                if test.verdict != "undecided" or part.put_out:
                    break
                if progress is not None:
                    progress(counted, test.evidence)
    results = Scoresheet.joined(parts, seeds=test.blocks)
    facts, adjusted = facts_of(match, results), match.less_luck(results, earlier_only=True)[:, 0]
    return Comparison(
        verdict="undecided" if facts["never_played"] else test.verdict,
        new=match.entrants[0].name,
        old=match.entrants[1].name,
        players=players,
        margin=test.margin,
        error=test.error,
        win_rate=watched_share(results.shares[..., 0].mean(axis=1)),
        adjusted=None if match.judge is None else watched_share(adjusted),
        **facts,
    )
