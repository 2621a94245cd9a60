"""The best ways to play out a turn, and what any way is worth."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

from cubist_env import CubistError, Game, IllegalMove, Move, States
from cubist_env.checks import printable, quote
from cubist_env.declared import settle
from cubist_env.seeds import as_seed

from ..judges import Judge, Turns, as_judge, default_agent, is_whole
from ..play.conditions import Conditions
from ..play.luck import total_luck
from ..play.referee import Fixture, Referee
from ..play.runner import game_seeds
from ..players.builtin import Builtin
from ..results import Judged, Result, table_text
from ..stats import Estimate, Floats, difference, share
from .options import TOP, AnalyseOptions, LineOptions

# The search's own figures are the greatest of many noisy ones, so its best few are priced again.
CANDIDATES = 5
PLAYOUT_BUDGET = 8  # of the default judge


@dataclass(frozen=True)
class Line(Result):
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


@dataclass(frozen=True)
class Analysis(Judged):
    """The result of `analyse`.

    Attributes:
        seat: The mover.
        lines: The best lines, the best first.
        playouts: How often each line was played out.
        judge: The name of the judge.
        playout_agent: The name of the agent in every seat of the playouts, or None without any.
        own: The line that was given as `line`, or None.
    """

    seat: int
    lines: tuple[Line, ...]
    playouts: int
    judge: str
    playout_agent: str | None
    own: Line | None

    FORMAT = "cubist-analysis/1"

    def __str__(self) -> str:
        """The result as `cubist analyse` prints it, below the position."""
        lines = [*self.lines, *filter(None, [self.own])]
        intervals = ["won (95% interval)", "behind the first"] if self.playouts else []
        rows = [["chance", *intervals, f"seat {self.seat} plays"]]
        for line in lines:
            behind = f"{line.behind:.1%}" if line.behind else ""
            played = [f"{line.won:.1%}", behind] if line.won else []
            moves = line_text(line.moves) + " (your line)" * (line is self.own)
            rows.append([f"{line.chance:.1%}", *played, moves])
        text = [table_text(rows, text_last=True), printable(f"Judged by {self.judge}.")]
        if self.playouts:
            cut_off = sum(line.cut_off for line in lines)
            text += [
                f"Each line was played out {self.playouts:,} times, all on the same luck.",
                f"Every seat was played by {self.playout_agent}.",
                f"Playouts cut off at the round limit and decided by score: {cut_off:,}",
            ]
        if any(line.moves[-1].kind != "end" for line in lines):
            text.append("A line without an end stops at a draw, a roll or the end of the game.")
        return "\n".join(text)


def line_text(moves: Iterable[Move]) -> str:
    return "; ".join(map(str, moves))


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
        playouts: Play each line to the end so many times, all on the same rolls and draws, and
            order the lines by how often they won.
        seed: It decides the luck of the playouts.
    """
    options = settle(AnalyseOptions, {"top": top, "playouts": playouts, "seed": seed, **given})
    game, playouts = _as_game(game), options["playouts"]
    if game.is_over:
        raise CubistError("the game is over, so there is no turn to analyse")
    judge, seat = as_judge(options["judge"]), game.current_player
    judge.check(game)
    asked = [] if options["line"] is None else [_read_line(game, options["line"], judge)]
    best = best_lines(game, options["top"], judge)
    priced = [*best, *((moves, _price(game, moves, best, judge)) for moves in asked)]
    lines, player = [Line(moves, float(chances[seat])) for moves, chances in priced], None
    if playouts:
        player = (agent := default_agent(PLAYOUT_BUDGET)).name
        seeds = game_seeds(as_seed(options["seed"]), range(playouts))
        lines = _played_out(game, lines, len(best), agent, seeds)
    own = lines.pop() if asked else None
    return Analysis(seat, tuple(lines), playouts, judge.name, player, own)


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


def _after(game: Game, line: Sequence[Move], seed: int) -> Game:
    after = game.copy(seed=seed)
    for move in line:
        after.play(move)
    return after


def line_worth(game: Game, line: Sequence[Move], judge: Judge) -> Floats:
    """Each seat's chance after a line, averaged over the roll or draw that ends it."""
    after, values = _after(game, line, 0), judge.full_values
    return values(States.of(after))[0] - total_luck(after.record(), values)


def best_lines(game: Game, count: int, judge: Judge) -> Turns:
    """The best first, each with every seat's chance."""
    found = judge.best_turns(game, max(count, CANDIDATES))
    priced = [(line, line_worth(game, line, judge)) for line, _ in found]
    return sorted(priced, key=lambda pair: -pair[1][game.current_player])[:count]


def _price(game: Game, line: Sequence[Move], best: Turns, judge: Judge) -> Floats:
    """A line that ends as one of the best does gets the very same chances."""
    ending = _ending(game, line)
    alike = [chances for other, chances in best if _ending(game, other) == ending]
    return alike[0] if alike else line_worth(game, line, judge)


def _ending(game: Game, line: Sequence[Move]) -> int:
    states = States.of(game)
    for move in line:
        states = states.apply([int(move)])
    return int(states.keys()[0])


def _read_line(game: Game, given: Any, judge: Judge) -> tuple[Move, ...]:
    """A user's moves, checked. If they leave the turn unfinished, the judge finishes it."""
    if isinstance(given, str):
        given = [part for part in re.split("[;\n]", given) if part.strip()]
    if isinstance(given, bytes) or not isinstance(given, Iterable):
        raise CubistError(f"a line is moves such as 'build 4 A 0,0; end 2', not {quote(given)}")
    after, moves = game.copy(seed=0), list[Move]()
    for number, move in enumerate(given, 1):
        if moves and is_whole(game, moves):
            raise CubistError(
                f"the line must stop after move {number - 1}, {moves[-1]}, which ends the turn "
                "or the game, or brings a roll or a draw"
            )
        try:
            after.play(move)
        except IllegalMove as error:
            raise CubistError(f"move {number} of the line: {error}") from None
        moves.append(Move.parse(move))
    if not moves:
        raise CubistError("the line has no moves; write them as 'build 4 A 0,0; end 2'")
    return (*moves, *(() if is_whole(game, moves) else best_lines(after, 1, judge)[0][0]))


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


def _play_out(
    game: Game, moves: Sequence[Move], agent: Builtin, seeds: Sequence[int]
) -> tuple[Floats, int]:
    """The mover's share of the win on each seed, and how many of the games were cut off."""
    # A line ends in a roll or a draw, which belongs to each seed's luck like all that follow.
    distinct: dict[Any, Game] = {}
    starts = []
    for seed in seeds:
        after = _after(game, moves, seed)
        starts.append(distinct.setdefault(after.key(), after))
    if starts[0].is_over:
        return States.of(starts).shares[:, game.current_player], 0
    fixtures = [Fixture(number, seed, [0] * game.players) for number, seed in enumerate(seeds)]
    conditions = Conditions(deck=game.deck, rules=game.rules)
    referee = Referee([agent], [agent.name], fixtures, conditions, starts).play()
    return referee.shares[:, game.current_player], int(referee.cut_off.sum())
