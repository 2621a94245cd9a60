"""What a line is worth. Analysis and review price lines here, so that they agree."""

import re
from collections.abc import Iterable, Sequence

from cubist_env import CubistError, Game, IllegalMove, Move, States
from cubist_env.checks import quote

from ..judges import Judge, Turns, is_whole
from ..play.luck import total_luck
from ..stats.intervals import Floats

# The search's own figures are the greatest of many noisy ones, so its best few are priced again.
CANDIDATES = 5

LineLike = str | Iterable[Move | str | int]


def worth(game: Game, line: Sequence[Move], judge: Judge) -> Floats:
    """Each seat's chance after a line, averaged over the roll or draw that ends it."""
    after = game.copy(seed=0)
    for move in line:
        after.play(move)
    values = judge.full_values
    return values(States.of(after))[0] - total_luck(after.record(), values)


def best_lines(game: Game, count: int, judge: Judge) -> Turns:
    """The best first, each with every seat's chance."""
    if not judge.is_guided:
        return judge.best_turns(game, count)
    found = judge.best_turns(game, max(count, CANDIDATES))
    priced = [(line, worth(game, line, judge)) for line, _ in found]
    return sorted(priced, key=lambda pair: -pair[1][game.current_player])[:count]


def price(game: Game, line: Sequence[Move], best: Turns, judge: Judge) -> Floats:
    """Each seat's chance after any line, on the scale of the `best_lines`."""
    ending = _ending(game, line)
    for other, chances in best:
        if _ending(game, other).keys() == ending.keys():
            return chances
    if judge.is_guided or (ending.is_chance & (ending.turn == game.turn)):
        return worth(game, line, judge)
    return judge.values(ending)[0]


def _ending(game: Game, line: Sequence[Move]) -> States:
    states = States.of(game)
    for move in line:
        states = states.apply([int(move)])
    return states


def read_line(game: Game, given: LineLike, judge: Judge) -> tuple[Move, ...]:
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
