"""`evaluate`, a match of so many games, and `compare`, one that stops as soon as it can tell."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import numpy as np

from cubist_env import CubistError
from cubist_env.checks import printable
from cubist_env.declared import settle

from ..judges import as_judge
from ..play.conditions import Agents, Conditions, enter
from ..play.folders import check_records, claimed, write_records
from ..play.matches import Match, Scoresheet, play_matches, seatings
from ..play.referee import (
    TRIAL_GAMES,
    Forfeit,
    forfeit_lines,
    stderr_lines,
    timed_out_at_first,
    token_lines,
)
from ..play.takeover import Takeover
from ..results import Result, if_set, table_text, with_interval
from ..stats import Estimate, SequentialTest, Verdict, mean, share, watched_share
from .options import CompareOptions, EvaluateOptions

MOST_UNFINISHED = 100  # games from the start, before a match gives up on a bot
CUT_OFF_LINE = "Games cut off at the round limit and decided by score: {:,}"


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
        tokens: How many it used, if it is a language model.
    """

    name: str
    win_rate: Estimate
    adjusted: Estimate | None
    score: Estimate
    by_seat: tuple[Estimate, ...]
    forfeits: int = 0
    tokens: int = 0

    WRITERS = {
        "win_rate": with_interval,
        "adjusted": with_interval,
        "tokens": if_set,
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
        lines += token_lines((agent.name, agent.tokens) for agent in self.agents)
        return "\n".join([*lines, *incident_lines(self)])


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
        lines += token_lines((agent.name, agent.tokens) for agent in result.agents)
        return "\n".join(lines)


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
        tokens: By name, how many each language model used.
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
    tokens: dict[str, int] = field(default_factory=dict)

    FORMAT = "cubist-comparison/1"
    WRITERS = {
        "win_rate": with_interval,
        "adjusted": with_interval,
        "judge": if_set,
        "tokens": if_set,
    }

    def __str__(self) -> str:
        """The result as `cubist compare` prints it."""
        won = f"{self.new} won {self.win_rate:.1%} against {self.old}."
        lines = [self.conditions.describe(self.games, self.players), won]
        if self.adjusted:  # the verdict rests on this interval, so the plain one is left out
            lines[1:] = [
                f"{self.new} won {self.win_rate.value:.1%} against {self.old}.",
                f"Adjusted for luck: {self.adjusted:.1%}, as judged by {self.judge}.",
            ]
        lines += token_lines(self.tokens.items())
        verdict = printable(f"{self.verdict.upper()}: {self._reason()}")
        return "\n".join([*map(printable, lines), *incident_lines(self), "", verdict])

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


def incident_lines(result: Evaluation | Comparison) -> Iterator[str]:
    """What shaped a result, other than play."""
    yield CUT_OFF_LINE.format(result.cut_off)
    if result.forfeits:
        yield f"Forfeits, which count as losses: {len(result.forfeits):,}"
    for name in map(printable, result.never_played):
        yield f"{name} NEVER PLAYED a game to its end, so nothing here measures its play."
    yield from forfeit_lines(result.forfeits, lambda _: result.conditions.deck)


def _set_match(agents: Agents, options: Mapping[str, Any]) -> Match:
    """From the settled `LuckOptions`. The folder of its records must be claimed by now."""
    kinds, adjusts = options["take_over"], options["adjust_luck"]
    if options["judge"] is not None and not (adjusts or kinds):
        raise CubistError("a judge is for --adjust-luck (adjust_luck=True) or --take-over")
    judge = as_judge(options["judge"]) if adjusts or kinds else None
    check_records(options["records"])
    entrants = tuple(enter(agents))
    if not 2 <= (players := len(entrants)) <= 4:
        raise CubistError(f"a table takes 2 to 4 agents, one a seat, not {players}")
    if options["players"] not in (None, players):
        raise CubistError(f"players={options['players']} needs an agent a seat, not {players}")
    conditions, keeps = Conditions.of(options, players), options["records"] is not None
    if judge is None or not kinds:
        return Match(entrants, conditions, judge, keeps)
    if objection := judge.objection(conditions.rules, players):
        raise CubistError(objection)
    helped = replace(entrants[0], name=f"{entrants[0].name} + {judge.name}'s {', '.join(kinds)}")
    takeover, judge = Takeover(judge, tuple(kinds.values())), judge if adjusts else None
    return Match((helped, *entrants[1:]), conditions, judge, keeps, takeover=takeover)


def _facts_of(match: Match, results: Scoresheet) -> dict[str, Any]:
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
        tokens=round(results.tokens[index]),
    )


def evaluate(agents: Agents, **given: Unpack[EvaluateOptions]) -> Evaluation:
    """Play a match among 2 to 4 agents, one a seat. They take the seats in turn.

    Args:
        agents: A list of agents, or a dict from names of your own to agents. Each is a name as
            `make` takes it, a path, an agent, or a class or function that makes one.
            `"ada=bot.py:Bot"` also gives a name.

    Raises:
        NeverPlayed: If a bot finishes no game, or times out in each of its first three.
    """
    options = settle(EvaluateOptions, given)
    parts, in_doubt = [], True
    with claimed(options["records"]):
        match = _set_match(agents, options)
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
    result = Evaluation(standings, **_facts_of(match, results))
    if result.never_played:
        raise NeverPlayed(result)
    return result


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
    """
    options = settle(CompareOptions, given)
    players, progress, options["progress"] = options["players"], options["progress"], None
    test, parts = SequentialTest(1 / players, options["margin"], options["error"]), []
    with claimed(records := options["records"]):
        match = replace(_set_match([new] + [old] * (players - 1), options), draws_positions=True)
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
    facts, adjusted = _facts_of(match, results), match.less_luck(results, earlier_only=True)[:, 0]
    tokens = Counter[str]()
    for entrant, used in zip(match.entrants, results.tokens, strict=True):
        tokens[entrant.name] += round(used)
    return Comparison(
        verdict="undecided" if facts["never_played"] else test.verdict,
        new=match.entrants[0].name,
        old=match.entrants[1].name,
        players=players,
        margin=test.margin,
        error=test.error,
        win_rate=watched_share(results.shares[..., 0].mean(axis=1)),
        adjusted=None if match.judge is None else watched_share(adjusted),
        tokens=dict(+tokens),
        **facts,
    )
