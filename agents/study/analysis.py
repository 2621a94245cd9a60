"""The best ways to play out a turn."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cubist_env import CubistError, Game, Move, States
from cubist_env.checks import quote, whole_number
from cubist_env.seeds import as_seed

from ..judges import Judge, as_judge, master, warning_entry
from ..play.runner import game_seeds, play_games
from ..players.builtin import Builtin
from ..players.scored.champion import Champion
from ..registry import built_in
from ..stats.intervals import Estimate, Floats, difference, share
from .pricing import LineLike, best_lines, price, read_line

__all__ = ["Analysis", "Line", "analyse"]

MAX_LINES = 100
MAX_PLAYOUTS = 100_000
PLAYOUT_BUDGET = 8  # of master
CHAMPIONS_PLAYOUTS = "champion,budget=300"

PositionLike = Game | States | Mapping[str, Any] | str | os.PathLike[str]


@dataclass(frozen=True)
class Line:
    """A way to play, up to the end of the turn or to a draw or roll that decides how it goes on.

    Attributes:
        moves: Its moves.
        chance: The mover's chance of winning after it, in the judge's opinion.
        won: The mover's share of the wins in its playouts, or None without any.
        behind: How far that is below the first line's, on the same luck. None for the first line.
        cut_off: How many of its playouts reached the round limit, and were decided by score.
    """

    moves: tuple[Move, ...]
    chance: float
    won: Estimate | None = None
    behind: Estimate | None = None
    cut_off: int = 0

    def to_dict(self) -> dict[str, Any]:
        """This line's entry in the JSON result, with its moves in notation."""
        return {
            "moves": [str(move) for move in self.moves],
            "chance": self.chance,
            "won": self.won and self.won.to_dict(),
            "behind": self.behind and self.behind.to_dict(),
            "cut_off": self.cut_off,
        }


@dataclass(frozen=True)
class Analysis:
    """The result of `analyse`.

    Attributes:
        seat: The mover.
        lines: The best lines, the best first.
        playouts: How often each line was played out.
        judge: The name of the judge.
        playout_agent: The name of the agent in every seat of the playouts, or None without any.
        own: The line that was given as `line`, or None.
        warning: The house rules that a judge which you named may never have seen, or None.
    """

    seat: int
    lines: tuple[Line, ...]
    playouts: int
    judge: str = "champion"
    playout_agent: str | None = None
    own: Line | None = None
    warning: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` writes it, in the format `cubist-analysis/1`."""
        lines = [line.to_dict() for line in self.lines]
        return {
            "format": "cubist-analysis/1",
            "seat": self.seat,
            "judge": self.judge,
            "playouts": self.playouts,
            "playout_agent": self.playout_agent,
            "lines": lines,
            "own": self.own and self.own.to_dict(),
            **warning_entry(self.warning),
        }


def analyse(
    game: PositionLike,
    top: int = 5,
    playouts: int = 0,
    seed: int = 0,
    *,
    judge: Any = None,
    line: LineLike | None = None,
) -> Analysis:
    """Find the best ways to play out the mover's turn.

    Args:
        game: The position: a `Game`, a `States` of one row, a dict as `Game.to_dict` gives, or the
            path of a position file. It is left as it is.
        top: How many lines to give, up to 100.
        playouts: Play each line to the end so many times, all on the same rolls and draws, and
            order the lines by how often they won.
        seed: It decides the luck of the playouts.
        judge: Whose opinion it is: a name or a path as `make` takes it, an agent with a value
            network, or your own object, class or `"file.py:Class"` with `values(states)`. Your own
            may also have `priors` or `best_turns`. None is `master`, and refuses house rules.
        line: Moves of your own to price beside the best: a list, or text such as
            `"build 4 A 0,0; end 2"`. If they leave the turn unfinished, the judge finishes it.

    Returns:
        The lines, the best first.
    """
    top = whole_number("top", top, 1, MAX_LINES)
    playouts = whole_number("playouts", playouts, 0, MAX_PLAYOUTS)
    seed, game = as_seed(seed), _as_game(game)
    if game.is_over:
        raise CubistError("the game is over, so there is no turn to analyse")
    judge, seat = as_judge(judge), game.current_player
    judge.check(game)
    given = [] if line is None else [read_line(game, line, judge)]
    best = best_lines(game, top, judge)
    priced = [*best, *((moves, price(game, moves, best, judge)) for moves in given)]
    lines, player = [Line(moves, float(chances[seat])) for moves, chances in priced], None
    if playouts:
        player = (agent := _playout_agent(judge)).name
        lines = _played_out(game, lines, len(best), agent, game_seeds(seed, range(playouts)))
    own = lines.pop() if given else None
    warning = judge.warning(game.rules, game.players, game.turn)
    return Analysis(seat, tuple(lines), playouts, judge.name, player, own, warning)


def _played_out(
    game: Game, lines: list[Line], ranked: int, agent: Builtin, seeds: Sequence[int]
) -> list[Line]:
    """The lines with their results. The first `ranked` are put in order of their wins."""
    results = (_play_out(game, line.moves, agent, seeds) for line in lines)
    wins, cut_off = zip(*results, strict=True)
    order = [*sorted(range(ranked), key=lambda i: -wins[i].mean()), *range(ranked, len(lines))]
    return [
        replace(
            lines[i],
            won=share(wins[i]),
            behind=difference(wins[order[0]], wins[i]) if rank else None,
            cut_off=cut_off[i],
        )
        for rank, i in enumerate(order)
    ]


def _as_game(position: Any) -> Game:
    if isinstance(position, Game):
        return position
    if isinstance(position, States) and len(position) == 1:
        return position.game(0)
    if isinstance(position, Mapping):
        return Game.from_dict(dict(position), 0)
    if isinstance(position, str | os.PathLike):
        return Game.load(position, 0)
    raise CubistError(
        "pass one position: a Game, one row of a States, a dict as `Game.to_dict` gives or a "
        f"position file, not {quote(position)}"
    )


def _playout_agent(judge: Judge) -> Builtin:
    if isinstance(judge.agent, Champion):
        return built_in(CHAMPIONS_PLAYOUTS)
    return master(PLAYOUT_BUDGET)


def _play_out(
    game: Game, moves: Sequence[Move], agent: Builtin, seeds: Sequence[int]
) -> tuple[Floats, int]:
    """The mover's share of the win on each seed, and how many of the games were cut off."""
    # A line ends in a roll or a draw, which belongs to each seed's luck like all that follow.
    starts: dict[Any, Game] = {}
    rows = defaultdict(list)
    for row, seed in enumerate(seeds):
        after = game.copy(seed=seed)
        for move in moves:
            after.play(move)
        starts.setdefault(after.key(), after)
        rows[after.key()].append(row)

    seat = game.current_player
    agents = [agent] * game.players
    wins, cut_off = np.zeros(len(seeds)), 0
    for key, start in starts.items():
        if start.is_over:
            wins[rows[key]] = States.of(start).shares[0, seat]
        else:
            played = play_games(agents, [seeds[row] for row in rows[key]], start=start)
            wins[rows[key]] = played.shares[:, seat]
            cut_off += int(played.truncated.sum())
    return wins, cut_off
