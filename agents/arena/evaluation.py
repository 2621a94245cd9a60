"""A match of a fixed number of games: how often does each agent win?"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from cubist_env import CubistError
from cubist_env.checks import printable
from cubist_env.declared import settle

from ..judges import as_judge
from ..play.conditions import Conditions
from ..play.entrants import Agents, enter
from ..play.folders import check_records, claimed, write_records
from ..play.forfeits import TRIAL_GAMES, Forfeit, timed_out_at_first
from ..play.matches import Match, Scoresheet, play_matches, seatings
from ..play.text import incident_lines, stderr_lines, table_text
from ..results import Result, if_set, with_interval
from ..stats.intervals import Estimate, mean, share
from .options import EvaluateOptions

MOST_UNFINISHED = 100  # games from the start, before a match gives up on a bot


@dataclass(frozen=True)
class Standing(Result):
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

    WRITERS = {
        "win_rate": with_interval,
        "adjusted": with_interval,
        "score": lambda _, score: {"mean_score": score.value, "score_interval": score.interval},
        "by_seat": lambda name, rates: {name: [with_interval("win_rate", each) for each in rates]},
    }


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


def set_match(agents: Agents, options: Mapping[str, Any]) -> Match:
    """From the settled `LuckOptions`. The folder of its records must be claimed by now."""
    if options["judge"] is not None and not options["adjust_luck"]:
        raise CubistError("a judge is only for luck: add --adjust-luck (adjust_luck=True)")
    judge = as_judge(options["judge"]) if options["adjust_luck"] else None
    check_records(options["records"])
    entrants = tuple(enter(agents))
    if not 2 <= (players := len(entrants)) <= 4:
        raise CubistError(f"a table takes 2 to 4 agents, one a seat, not {players}")
    if options["players"] not in (None, players):
        raise CubistError(f"players={options['players']} needs an agent a seat, not {players}")
    return Match(entrants, Conditions.of(options, players), judge, options["records"] is not None)


def facts_of(match: Match, results: Scoresheet) -> dict[str, Any]:
    """The fields that an evaluation and a comparison have in common."""
    return {
        "games": results.cut_off.size,
        "cut_off": int(results.cut_off.sum()),
        "forfeits": tuple(results.forfeits),
        "conditions": match.conditions,
        "never_played": match.never_played(results),
        "judge": match.judge and match.judge.name,
    }


def _standing(match: Match, results: Scoresheet, index: int) -> Standing:
    shares = results.shares[..., index]
    seats = np.moveaxis(seatings(match.players, range(len(shares))) == index, -1, 0)
    return Standing(
        name=match.entrants[index].name,
        win_rate=share(shares.mean(axis=1)),
        adjusted=None if match.judge is None else share(match.less_luck(results)[:, index]),
        score=mean(results.scores[..., index].mean(axis=1)),
        by_seat=tuple(share(shares[there]) for there in seats),
        forfeits=int(results.forfeited[..., index].sum()),
    )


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
    parts, in_doubt = [], True
    with claimed(options["records"]):
        match = set_match(agents, options)
        with closing(play_matches({match: options["games"]}, options)) as playing:
            for _, part in playing:
                write_records(options["records"], part.records)
                parts.append(part)
                if in_doubt:  # a bot that has finished a game cannot be one that never played
                    in_doubt = bool(match.never_played(so_far := Scoresheet.joined(parts)))
                if part.put_out or (in_doubt and so_far.cut_off.size >= MOST_UNFINISHED):
                    break
    results = Scoresheet.joined(parts)
    standings = tuple(_standing(match, results, index) for index in range(match.players))
    result = Evaluation(standings, **facts_of(match, results))
    if result.never_played:
        raise NeverPlayed(result)
    return result
