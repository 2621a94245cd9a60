"""A match of a fixed number of games: how often does each agent win?"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from cubist_env import CubistError
from cubist_env.checks import printable
from cubist_env.declared import part, settle

from ..judges import FunctionJudge, Judge, as_judge
from ..play.conditions import Conditions, Positions, read_positions
from ..play.entrants import Agents, bots_running, enter, switch
from ..play.folders import check_records, claimed, write_records
from ..play.forfeits import TRIAL_GAMES, Forfeit, timed_out_at_first
from ..play.matches import Match, Scoresheet, play_blocks, seatings
from ..play.options import ConditionOptions
from ..play.text import incident_lines, stderr_lines, table_text
from ..results import Result, if_set
from ..stats import intervals
from ..stats.intervals import Estimate
from .options import EvaluateOptions

MOST_UNFINISHED = 100  # games from the start, before a match gives up on a bot


@dataclass(frozen=True)
class Standing:
    """One agent's results in a match. A win that is shared counts in part.

    Attributes:
        name: The agent's name.
        win_rate: Its share of the wins.
        adjusted: That share less its luck, or None without `adjust_luck`.
        score: Its mean score.
        by_seat: Its share of the wins in each seat.
        forfeits: How many games it lost by its own fault.
    """

    name: str
    win_rate: Estimate
    adjusted: Estimate | None
    score: Estimate
    by_seat: tuple[Estimate, ...]
    forfeits: int = 0

    def to_dict(self) -> dict[str, Any]:
        """This agent's entry in the JSON result."""
        found = {"name": self.name, **rate_fields(self.win_rate, self.adjusted)}
        return found | {
            "mean_score": self.score.value,
            "score_interval": self.score.interval,
            "by_seat": [rate_fields(rate) for rate in self.by_seat],
            "forfeits": self.forfeits,
        }


def rate_fields(plain: Estimate, adjusted: Estimate | None = None) -> dict[str, Any]:
    found = {"win_rate": plain.value, "interval": plain.interval}
    if adjusted is not None:
        found |= {"adjusted": adjusted.value, "adjusted_interval": adjusted.interval}
    return found


@dataclass(frozen=True)
class Evaluation(Result):
    """The result of `evaluate`.

    Attributes:
        agents: Each agent's results, in the order given.
        games: How many were played.
        cut_off: How many of them reached the round limit, and were decided by score.
        forfeits: Each game that a bot lost by its own fault.
        conditions: The seed, deck, rules and limits of the games.
        opponent: None, unless each agent played `games` against this one and not the others.
        never_played: The names of the bots that forfeited and played no game to its end. It is
            empty, but in the `result` of a `NeverPlayed`.
        judge: The name of the judge of luck, or None without `adjust_luck`.
    """

    agents: tuple[Standing, ...]
    games: int
    cut_off: int
    forfeits: tuple[Forfeit, ...]
    conditions: Conditions
    opponent: str | None = None
    never_played: tuple[str, ...] = ()
    judge: str | None = None

    FORMAT = "cubist-evaluation/1"
    WRITERS = {"opponent": if_set, "judge": if_set}

    @staticmethod
    def side_by_side(matches: Sequence[Evaluation]) -> Evaluation:
        """The first agents of matches against one opponent."""
        return replace(
            matches[0],
            agents=tuple(match.agents[0] for match in matches),
            cut_off=sum(match.cut_off for match in matches),
            forfeits=tuple(forfeit for match in matches for forfeit in match.forfeits),
            opponent=matches[0].agents[1].name,
        )

    @staticmethod
    def of(table: Match, results: Scoresheet) -> Evaluation:
        seated = seatings(table.players, range(len(results.shares)))
        standings, forfeited, adjusted = [], results.forfeited, table.less_luck(results)
        for index, entrant in enumerate(table.entrants):
            shares = results.shares[..., index]
            seats = np.moveaxis(seated == index, -1, 0)
            standings.append(
                Standing(
                    entrant.name,
                    intervals.share(shares.mean(axis=1)),
                    None if table.judge is None else intervals.share(adjusted[:, index]),
                    intervals.mean(results.scores[..., index].mean(axis=1)),
                    tuple(intervals.share(shares[there]) for there in seats),
                    int(forfeited[..., index].sum()),
                )
            )
        return Evaluation(
            agents=tuple(standings),
            games=results.cut_off.size,
            cut_off=int(results.cut_off.sum()),
            forfeits=tuple(results.forfeits),
            conditions=table.conditions,
            never_played=table.never_played(results),
            judge=table.judge_name,
        )

    def __str__(self) -> str:
        """The result as `cubist evaluate` prints it."""
        seats = range(len(self.agents[0].by_seat))
        rival = f"Each against {self.opponent}: " if self.opponent else ""
        header = ["agent", "share of wins (95% interval)"]
        header += ["adjusted for luck"] * bool(self.judge) + ["forfeits"] * bool(self.forfeits)
        rows = [[*header, "mean score", *(f"seat {seat}" for seat in seats)]]
        for agent in self.agents:
            rates = [f"{rate:.1%}" for rate in (agent.win_rate, agent.adjusted) if rate]
            lost = [f"{agent.forfeits:,}"] * bool(self.forfeits)
            by_seat = [f"{rate.value:.0%}" for rate in agent.by_seat]
            rows.append([agent.name, *rates, *lost, f"{agent.score.value:.1f}", *by_seat])
        heading = printable(rival + self.conditions.describe(self.games, len(seats)))
        lines = [heading, "", table_text(rows), ""]
        if self.judge is not None:
            lines.append(printable(f"Luck was judged by {self.judge}."))
        return "\n".join([*lines, *incident_lines(self, self.conditions.deck)])


class NeverPlayed(CubistError):
    """A bot finished no game of a match, so there is no win rate to give.

    Attributes:
        result: The `Evaluation` of the games so far, with every forfeit.
    """

    def __init__(self, result: Evaluation) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        result, lines = self.result, []
        for name in result.never_played:
            first = next(forfeit for forfeit in result.forfeits if forfeit.agent == name)
            what = f"finished none of {result.games:,} games"
            if name in timed_out_at_first(result.forfeits):
                what = f"timed out in each of its first {TRIAL_GAMES} games, and was put out"
            where = f"game {first.game} of seed {result.conditions.seed}"
            lines.append(printable(f"{name} {what}. In {where} ({first.cause}): {first.detail}"))
            lines += stderr_lines(first)
        return "\n".join(lines)


def set_table(
    agents: Agents,
    judge: Judge | None,
    records: Path | None,
    conditions: Conditions,
    positions: Positions,
) -> Match:
    check_records(records)
    entrants = tuple(enter(agents))
    if not 2 <= len(entrants) <= 4:
        raise CubistError(f"a table takes 2 to 4 agents, one a seat, not {len(entrants)}")
    conditions.deck.check_players(len(entrants))
    starts = read_positions(positions, len(entrants), conditions.deck, conditions.rules)
    return Match(entrants, conditions.but(positions=starts), judge, records is not None)


def judge_of_luck(adjust_luck: Any, judge: Any) -> Judge | None:
    if callable(adjust_luck):
        if judge is not None:
            raise CubistError("a function as adjust_luck is the judge: pass it or judge, not both")
        return FunctionJudge(adjust_luck)
    try:
        adjust_luck = switch("adjust_luck", adjust_luck)
    except CubistError as error:
        raise CubistError(
            f"{error}; name an agent as judge=, or pass a function, such as agent.values"
        ) from None
    if judge is not None and not adjust_luck:
        raise CubistError("a judge is only for luck: add --adjust-luck (adjust_luck=True)")
    return as_judge(judge) if adjust_luck else None


def evaluate(agents: Agents, **given: Unpack[EvaluateOptions]) -> Evaluation:
    """Play a match among 2 to 4 agents, one a seat. They take the seats in turn.

    Args:
        agents: A list of agents, or a dict from names of your own to agents. Each is a name as
            `make` takes it, a path, an agent, or a class or function that makes one.
            `"ada=bot.py:Bot"` also gives a name.

    Returns:
        Each agent's share of the wins, with its interval.

    Raises:
        NeverPlayed: If a bot finishes no game, or times out in each of its first three.
    """
    options = settle(EvaluateOptions, given)
    conditions = Conditions(**part(ConditionOptions, options))
    judge = judge_of_luck(options["adjust_luck"], options["judge"])
    records, players, progress = options["records"], options["players"], options["progress"]
    with claimed(records):
        table = set_table(agents, judge, records, conditions, options["positions"])
        if players not in (None, table.players):
            raise CubistError(f"players={players} needs an agent a seat, not {table.players}")
        blocks, parts, in_doubt = list(table.blocks(options["games"])), [], True
        playing = play_blocks([table], blocks, options["workers"], options["executor"])
        with bots_running(table.entrants, conditions), closing(playing):
            for block, results in zip(blocks, playing, strict=True):
                write_records(records, results.records)
                parts.append(results)
                if progress is not None:
                    progress(block.games.stop, blocks[-1].games.stop)
                # A bot that has finished a game cannot be one that never played.
                in_doubt = in_doubt and bool(table.never_played(Scoresheet.joined(parts)))
                if results.put_out or (in_doubt and block.games.stop >= MOST_UNFINISHED):
                    break
    result = Evaluation.of(table, Scoresheet.joined(parts))
    if result.never_played:
        raise NeverPlayed(result)
    return result
