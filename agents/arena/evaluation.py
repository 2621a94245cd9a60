"""A match of a fixed number of games: how often does each agent win?"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from cubist_env import CubistError, Rules
from cubist_env.arguments import whole_number
from cubist_env.engine import as_rules
from cubist_env.formats.decks import DeckLike, as_deck
from cubist_env.messages import printable

from ..judges import FunctionJudge, GamesFunction, Judge, as_judge
from ..outside.protocol import MOVE_TIME, START_TIME
from . import statistics
from .entrants import MAX_GAMES, Agents, Conditions, bots_running, check_hooks, enter, switch
from .folders import Folder, claimed, optional_folder
from .forfeits import TRIAL_GAMES, Forfeit, incident_fields, timed_out_at_first
from .matches import Results, Table, play_blocks, seatings
from .positions import Positions, read_positions
from .records import check_records, write_records
from .statistics import Estimate
from .text import incident_lines, stderr_lines, table_text

FORMAT = "cubist-evaluation/1"
MOST_UNFINISHED = 100  # games from the start, before a match gives up on a bot

#: Called with the games played so far and the games in all.
Progress = Callable[[int, int], object]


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
class Evaluation:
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
    def of(table: Table, results: Results) -> Evaluation:
        seated = seatings(table.players, range(len(results.shares)))
        standings, forfeited, adjusted = [], results.forfeited, table.less_luck(results)
        for index, entrant in enumerate(table.entrants):
            shares = results.shares[..., index]
            seats = np.moveaxis(seated == index, -1, 0)
            standings.append(
                Standing(
                    entrant.name,
                    statistics.share(shares.mean(axis=1)),
                    None if table.judge is None else statistics.share(adjusted[:, index]),
                    statistics.mean(results.scores[..., index].mean(axis=1)),
                    tuple(statistics.share(shares[there]) for there in seats),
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

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` writes it, in the format `cubist-evaluation/1`."""
        return {
            "format": FORMAT,
            "agents": [standing.to_dict() for standing in self.agents],
            **({"opponent": self.opponent} if self.opponent else {}),
            **({} if self.judge is None else {"judge": self.judge}),
            "games": self.games,
            "conditions": self.conditions.to_dict(),
            **incident_fields(self),
        }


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
) -> Table:
    check_records(records)
    entrants = tuple(enter(agents))
    if not 2 <= len(entrants) <= 4:
        raise CubistError(f"a table takes 2 to 4 agents, one a seat, not {len(entrants)}")
    conditions.deck.check_players(len(entrants))
    starts = read_positions(positions, len(entrants), conditions.deck, conditions.rules)
    return Table(entrants, replace(conditions, positions=starts), judge, records is not None)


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


def evaluate(
    agents: Agents,
    *,
    games: int = 1000,
    players: int | None = None,
    adjust_luck: bool | GamesFunction = False,
    judge: Any = None,
    records: Folder | None = None,
    workers: int | None = 1,
    executor: Executor | None = None,
    progress: Progress | None = None,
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
) -> Evaluation:
    """Play a match among 2 to 4 agents, one a seat. They take the seats in turn.

    Args:
        agents: A list of agents, or a dict from names of your own to agents. Each is a name as
            `make` takes it, a path, an agent, or a class or function that makes one.
            `"ada=bot.py:Bot"` also gives a name.
        games: How many to play. It is rounded up to a multiple of the number of seats.
        players: The number of seats. If given, it must be the number of agents.
        adjust_luck: Also give each win rate less the luck of the rolls and draws, as the judge
            values them. It may be a function of your own, from a list of `Game`s to an array
            (games, players) of each seat's chance of winning.
        judge: The judge of that luck, as for `analyse`. None is `master`. Only as much of its luck
            is subtracted as fits the results, but all of `champion`'s or of a function's.
        records: A folder in which to keep each game's record. It must hold none yet, and no
            other run may be using it.
        workers: Processes that play. 1 plays in this process, and None uses one a core.
            The result does not depend on it.
        executor: A `concurrent.futures.Executor` to play on instead.
        progress: Called with the games played so far and the games in all.
        seed: The same seed gives the same games. None draws a fresh one, which the result has as
            `conditions.seed`.
        deck: A `Deck`, a deck file or a shipped deck's name. None is the standard deck.
        neighbours: The option of that name in `Rules`.
        mirrors: The option of that name in `Rules`.
        rules: The rule options. None is the published game.
        max_rounds: After so many rounds a game is cut off, and decided by score.
        shared_deals: Let users' bots play each deal from every seat, as built-in agents do among
            themselves. It saves up to a fifth of the games, if no bot remembers the dice.
        move_time: Seconds that a user's bot has for each move. Built-in agents have no clock.
        start_time: Seconds that a user's bot has to get ready for a game.
        game_time: Seconds that a user's bot has for all its moves in a game. None is no limit.
        positions: Start the games from these, and not from a deal: a folder of position files, or
            a list of files, of `Game`s or of their `to_dict()`s. Each is played equally often,
            from every seat, and `games` is rounded up for that.

    Returns:
        Each agent's share of the wins, with its interval.

    Raises:
        NeverPlayed: If a bot finishes no game, or times out in each of its first three.
    """
    games = whole_number("games", games, 1, MAX_GAMES)
    rules = as_rules(rules, neighbours, mirrors)
    conditions = Conditions(
        seed, as_deck(deck), rules, max_rounds, move_time, start_time, shared_deals, game_time
    )
    check_hooks(executor, progress)
    with claimed(records := optional_folder("records", records)):
        table = set_table(agents, judge_of_luck(adjust_luck, judge), records, conditions, positions)
        if players is not None and whole_number("players", players, 2, 4) != table.players:
            raise CubistError(f"players={players} needs an agent a seat, not {table.players}")
        blocks, parts, in_doubt = list(table.blocks(games)), [], True
        playing = play_blocks([table], blocks, workers, executor)
        with bots_running(table.entrants, conditions), closing(playing):
            for block, results in zip(blocks, playing, strict=True):
                write_records(records, results.records)
                parts.append(results)
                if progress is not None:
                    progress(block.games.stop, blocks[-1].games.stop)
                # A bot that has finished a game cannot be one that never played.
                in_doubt = in_doubt and bool(table.never_played(Results.joined(parts)))
                if results.put_out or (in_doubt and block.games.stop >= MOST_UNFINISHED):
                    break
    result = Evaluation.of(table, Results.joined(parts))
    if result.never_played:
        raise NeverPlayed(result)
    return result
