"""A turn of lookahead: close endings are played on to the end of the mover's next turn.

Each meets all 21 of that turn's rolls. The rest of the luck is made up by the agent, never the
game's, and is the same for every ending, so that it mostly cancels between them.
"""

from math import log

import numpy as np

from cubist_env.kernels.bits import mix
from cubist_env.kernels.jit import kernel
from cubist_env.kernels.memory import clear, copy, scratch, view
from cubist_env.kernels.structs import Bytes, Vector, field, layout
from cubist_env.rules.actions import MOVE_SET, MoveSet
from cubist_env.rules.chance import (
    NOTHING,
    ROLL,
    chance_due,
    number_roll,
    resolve,
    rolls_of,
    seeded_outcome,
)
from cubist_env.rules.moves import make_move
from cubist_env.rules.scoring import share_of_win
from cubist_env.rules.state import NONE, STATE, Cards, State

from ..lines import LINE
from .endings import ENDING, Search, list_endings, sort_best
from .tree import NODE, E, best_node, explore, write_line

_RIVAL_BUDGET, _OWN_BUDGET, _OWN_SHORTLIST = 20, 80, 10
_MOST_ENDINGS = 5
_ROLLS, _WAYS = np.array([(number_roll(roll), ways) for roll, ways in rolls_of(2).items()]).T.copy()
_CLOSE = 0.08  # in log-odds: about two points of winning chance in an even game
_LOOKAHEAD_WEIGHT = 0.6  # its share of an ending's final value


class _Line:
    length: int = field("i8")
    moves: Vector[int] = field("i2", LINE)


_LINE = layout(_Line)


def rollout_search(search: Search[E]) -> Search[E]:
    """The small search, with the same parts, that plays the turns of a lookahead."""
    settings = _OWN_BUDGET, _OWN_SHORTLIST, search.prior_weight, search.sensible
    return Search.of(search.prior, search.evaluator, *settings, "lookahead")


@kernel
def _play_line(state: State, cards: Cards, line: _Line, next_turn: int, roll: int) -> None:
    for index in range(line.length):
        make_move(state, cards, line.moves[index])
    chance = chance_due(state)
    while chance != NOTHING:
        dictated = chance == ROLL and state.turn == next_turn
        resolve(state, cards, chance, roll if dictated else seeded_outcome(state, cards, chance))
        chance = chance_due(state)


@kernel
def _roll_out(
    state: State, cards: Cards, rollout: Search[E], denied: MoveSet, first: _Line, roll: int
) -> float:
    """The mover's chance after a line, the rivals' turns, and a next turn with this roll."""
    seat, next_turn, tree = state.current, state.turn + state.players, rollout.tree
    line, no_moves = scratch(_LINE), scratch(MOVE_SET)
    clear(no_moves)
    _play_line(state, cards, first, next_turn, roll)
    while not state.over:
        if state.current == seat:
            if list_endings(state, cards, rollout, denied) == 0:
                break
            best = view(rollout.endings[0], ENDING)
            if state.turn == next_turn:
                return best.chances[seat]
            line.length = write_line(tree, best.node, best.end, denied, line.moves)
        else:
            size = explore(state, cards, rollout.prior, True, no_moves, _RIVAL_BUDGET, tree)
            node = best_node(tree, size, True)
            if node == NONE:
                break
            end = view(tree.nodes[node], NODE).end
            line.length = write_line(tree, node, end, no_moves, line.moves)
        _play_line(state, cards, line, next_turn, roll)
    return share_of_win(state, seat)


@kernel
def _gather_close(endings: Bytes, found: int, most: int) -> int:
    """Put the endings worth a second look first, one for each log-odds, and give their number."""
    sort_best(endings, found, 3 * most)
    close, top = 1, view(endings[0], ENDING).log_odds
    for index in range(1, min(found, 3 * most)):
        log_odds = view(endings[index], ENDING).log_odds
        is_repeat = log_odds == view(endings[close - 1], ENDING).log_odds
        if close < most and log_odds > top - _CLOSE and not is_repeat:
            if close != index:
                copy(endings[close], endings[index])
            close += 1
    return close


@kernel
def look_ahead(
    root: State,
    cards: Cards,
    search: Search[E],
    found: int,
    rollout: Search[E],
    denied: MoveSet,
    budget: int,
    seed: int,
) -> None:
    """Rank again the closest of the endings that `search` has found, and put the best first."""
    each = len(_ROLLS) * (_OWN_BUDGET + _OWN_SHORTLIST + _RIVAL_BUDGET * (root.players - 1))
    close = _gather_close(search.endings, found, min(budget // each, _MOST_ENDINGS))
    if close < 2 or abs(view(search.endings[0], ENDING).log_odds) > 5:
        return
    state, line = scratch(STATE), scratch(_LINE)
    passes = max(budget // (each * _MOST_ENDINGS), 1)
    for index in range(close):
        ending, chance = view(search.endings[index], ENDING), 0.0
        line.length = write_line(search.tree, ending.node, ending.end, denied, line.moves)
        for sample in range(passes * len(_ROLLS)):
            roll = _ROLLS[sample % len(_ROLLS)]
            copy(state, root)
            state.seed, state.artist_draws = mix(seed, sample), 0
            result = _roll_out(state, cards, rollout, denied, line, roll)
            chance += result * _WAYS[sample % len(_ROLLS)] / (36 * passes)
        ahead = log((chance + 1e-6) / (1 - chance + 1e-6))
        ending.value += _LOOKAHEAD_WEIGHT * (ahead - ending.log_odds)
    sort_best(search.endings, close, 1)
