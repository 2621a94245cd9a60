"""The best ways to play out a turn, and what any way is worth."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack

from cubist_env import CubistError, Game, IllegalMove, Move, States
from cubist_env.checks import plural, printable, quote
from cubist_env.declared import settle
from cubist_env.seeds import as_seed

from ..decisions import line_text
from ..judges import Judge, Turns, as_judge, is_whole
from ..names import DEFAULT_JUDGE
from ..play.conditions import enter
from ..play.luck import line_worth
from ..play.rollouts import Playouts, horizon_for, roll_out
from ..players.guided.search import line_keys
from ..results import Judged, Result, table_text
from ..stats import Estimate
from .options import TOP, AnalyseOptions, LineOptions

# The search's own figures are the greatest of many noisy ones, so its best few are priced again.
CANDIDATES = 5


@dataclass(frozen=True)
class Line(Result):
    """A way to play, up to the end of the turn or to a draw or roll that decides how it goes on.

    Attributes:
        moves: Its moves.
        chance: The mover's chance of winning after it, in the judge's opinion.
        won: The mover's share of the wins in its playouts, less their luck. None without any.
        behind: How far that is below the first line's, on the same luck. None for the first line.
        cut_off: How many of its playouts reached the round limit, and were decided by score.
        playouts: How many it had. A line that is clearly behind is dropped early.
    """

    moves: tuple[Move, ...]
    chance: float
    won: Estimate | None = None
    behind: Estimate | None = None
    cut_off: int = 0
    playouts: int = 0

    @property
    def is_close(self) -> bool:
        """Whether its playouts cannot tell it from the first line."""
        return self.behind is not None and not self.behind.excludes(0)


@dataclass(frozen=True)
class Analysis(Judged):
    """The result of `analyse`.

    Attributes:
        seat: The mover.
        lines: The best lines, the best first.
        playouts: How often the first line was played out.
        judge: The name of the judge.
        playout_agent: The name of the agent in every seat of the playouts, or None without any.
        own: The last of `asked`, or None.
        asked: The lines that were given as `lines`, and then as `line`.
        horizon: The rounds after which a playout stopped, or 0 if none stopped early.
    """

    seat: int
    lines: tuple[Line, ...]
    playouts: int
    judge: str
    playout_agent: str | None
    own: Line | None
    asked: tuple[Line, ...] = ()
    horizon: int = 0

    FORMAT = "cubist-analysis/1"

    def __str__(self) -> str:
        """The result as `cubist analyse` prints it, below the position."""
        lines = [*self.lines, *self.asked]
        intervals = ["won (95% interval)", "behind the first", "playouts"] * bool(self.playouts)
        rows = [["chance", *intervals, f"seat {self.seat} plays"]]
        for number, line in enumerate(lines):
            behind = "= " * line.is_close + f"{line.behind:z.1%}" if line.behind else ""
            played = [f"{line.won:.1%}", behind, f"{line.playouts:,}"] if line.won else []
            moves = line_text(line.moves) + " (your line)" * (number >= len(self.lines))
            rows.append([f"{line.chance:.1%}", *played, moves])
        text = [table_text(rows, text_last=True), printable(f"Judged by {self.judge}.")]
        if self.playouts:
            length = f"for {plural(self.horizon, 'round')}" if self.horizon else "to the end"
            text.append(printable(f"{self.playout_agent} played every seat {length}."))
        if cut_off := sum(line.cut_off for line in lines):
            text.append(f"Playouts cut off at the round limit and decided by score: {cut_off:,}")
        if any(line.is_close for line in lines):
            text.append("A line marked = cannot be told from the first.")
        if any(line.moves[-1].kind != "end" for line in lines):
            text.append("A line without an end stops at a draw, a roll or the end of the game.")
        return "\n".join(text)


def analyse(
    game: Game | States | Mapping[str, Any] | str | os.PathLike[str],
    top: int = TOP,
    playouts: int = 0,
    seed: int = 0,
    **given: Unpack[LineOptions],
) -> Analysis:
    """Find the best ways to play out the mover's turn.

    Args:
        game: The position: a `Game`, a `States` of one row, a dict as `Game.to_dict` gives, or the
            path of a position file. It is left as it is.
        top: How many lines to give, up to 100.
        playouts: Play each line out so many times, all on the same rolls and draws, and order the
            lines by how often they won.
        seed: It decides the luck of the playouts.
    """
    options = settle(AnalyseOptions, {"top": top, "playouts": playouts, "seed": seed, **given})
    if (game := _as_game(game)).is_over:
        raise CubistError("the game is over, so there is no turn to analyse")
    judge, seat = as_judge(options["judge"]), game.current_player
    judge.check(game)
    method = _method(options, judge)
    typed = [*options["lines"], *([] if options["line"] is None else [options["line"]])]
    best = best_lines(game, options["top"], judge)
    listed = [moves for moves, _ in best] + [read_line(game, each, judge) for each in typed]
    # A line that ends as an earlier one does gets the very same figures.
    keys = line_keys(game, listed)
    firsts = [first for first, key in enumerate(keys) if keys.index(key) == first]
    chances = [
        best[n][1] if n < len(best) else line_worth(game, listed[n], judge.full_values)
        for n in firsts
    ]
    found = [Line(listed[n], float(each[seat])) for n, each in zip(firsts, chances, strict=True)]
    if method:
        ranked, limits = len(set(keys[: len(best)])), (options["playouts"], options["within"])
        moves, seed = [line.moves for line in found], as_seed(options["seed"])
        results = roll_out(game, moves, ranked, method, seed, *limits, options)
        found = [replace(a, **b._asdict()) for a, b in zip(found, results, strict=True)]
    by_key = {keys[first]: line for first, line in zip(firsts, found, strict=True)}
    lines = [replace(by_key[key], moves=moves) for key, moves in zip(keys, listed, strict=True)]
    lines, asked = lines[: len(best)], lines[len(best) :]
    if not method:
        return Analysis(seat, (*lines,), 0, judge.name, None, (None, *asked)[-1], (*asked,))
    lines.sort(key=lambda line: line.behind.value if line.behind else -math.inf)
    asked = [replace(line, behind=line.behind or Estimate(0.0, 0.0, 0.0)) for line in asked]
    played = lines[0].playouts, judge.name, method.entrant.name
    return Analysis(seat, (*lines,), *played, (None, *asked)[-1], (*asked,), method.horizon)


def _method(options: Mapping[str, Any], judge: Judge) -> Playouts | None:
    agent, horizon, within = options["agent"], options["horizon"], options["within"]
    if not (options["playouts"] or within):
        for name in ("agent", "horizon", "luck"):
            if options[name] is not None:
                raise CubistError(f"{name} is for a rollout, so give playouts or within too")
        return None
    if horizon is None:  # the bias of stopping early is known only for the defaults
        horizon = horizon_for(within) if agent is None and judge.name == DEFAULT_JUDGE else 0
    luck = options["luck"] or ("network" if within else "search")
    return Playouts(None if agent is None else enter([agent])[0], judge, horizon, luck)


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


def best_lines(game: Game, count: int, judge: Judge) -> Turns:
    """The best first, each with every seat's chance."""
    found = judge.best_turns(game, max(count, CANDIDATES))
    priced = [(line, line_worth(game, line, judge.full_values)) for line, _ in found]
    return sorted(priced, key=lambda pair: -pair[1][game.current_player])[:count]


def read_line(game: Game, given: Any, judge: Judge) -> tuple[Move, ...]:
    """A user's moves, checked. If they leave the turn unfinished, the judge finishes it."""
    if isinstance(given, str):
        given = [part for part in re.split("[;\n]", given) if part.strip()]
    if isinstance(given, bytes) or not isinstance(given, Iterable):
        raise CubistError(f"a line is moves such as 'build 4 A 0,0; end 2', not {quote(given)}")
    played, moves = game.copy(seed=0), list[Move]()
    for number, move in enumerate(given, 1):
        if moves and is_whole(game, moves):
            raise CubistError(
                f"the line must stop after move {number - 1}, {moves[-1]}, which ends the turn "
                "or the game, or brings a roll or a draw"
            )
        try:
            played.play(move)
        except IllegalMove as error:
            raise CubistError(f"move {number} of the line: {error}") from None
        moves.append(Move.parse(move))
    if not moves:
        raise CubistError("the line has no moves; write them as 'build 4 A 0,0; end 2'")
    return (*moves, *(() if is_whole(game, moves) else best_lines(played, 1, judge)[0][0]))
