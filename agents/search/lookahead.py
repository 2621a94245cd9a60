"""A turn of lookahead: close options are played on to the end of the mover's next turn.

Each meets all 21 of that turn's rolls. The rest of the luck is made up by the agent, never the
game's, and is the same for every option, so that it mostly cancels between them.
"""

from itertools import combinations_with_replacement
from math import log

import numpy as np

from cubist_env.engine import (
    NONE,
    NOTHING,
    ROLL,
    STATE,
    Array,
    Cards,
    State,
    chance_due,
    clear,
    copy,
    kernel,
    make_move,
    mix,
    resolve,
    scratch,
    seeded_outcome,
    share_of_win,
    untyped_layout,
    view,
)

from .endings import OPTION, Mind, bring_forward, list_options
from .lines import LINE
from .score import WEIGHTS
from .tree import NODE, Tree, best_node, explore, write_line

RIVAL_BUDGET, OWN_BUDGET, OWN_SHORTLIST = 20, 80, 10
MOST_OPTIONS = 5

_ROLLS = np.array([6 * a + b for a, b in combinations_with_replacement(range(6), 2)])
_CLOSE = 0.08  # in log-odds: about two points of winning chance in an even game
_TRUST = 0.6  # the lookahead's share of the final merit
_LINES = untyped_layout(first=("i2", LINE), later=("i2", LINE), nothing_denied=("u1", 96))


@kernel
def _play_line(
    state: State, cards: Cards, line: Array, length: int, next_turn: int, roll: int
) -> None:
    for index in range(length):
        make_move(state, cards, line[index])
    chance = chance_due(state)
    while chance != NOTHING:
        dictated = chance == ROLL and state.turn == next_turn
        resolve(state, cards, chance, roll if dictated else seeded_outcome(state, chance))
        chance = chance_due(state)


@kernel
def _play_on(
    state: State,
    cards: Cards,
    mind: Mind,
    denied: Array,
    lines: Array,
    length: int,
    roll: int,
    tree: Tree,
    options: Array,
) -> float:
    """The mover's chance after a line, the rivals' turns, and a next turn with this roll."""
    seat, next_turn = state.current, state.turn + state.players
    _play_line(state, cards, lines.first, length, next_turn, roll)
    while not state.over:
        if state.current == seat:
            if (
                list_options(state, cards, mind, denied, OWN_BUDGET, OWN_SHORTLIST, tree, options)
                == 0
            ):
                break
            best = view(options[0], OPTION)
            if state.turn == next_turn:
                return best.verdict.chances[seat]
            length = write_line(tree, best.node, best.end, denied, lines.later)
        else:
            style, free = view(mind.weights[state.players], WEIGHTS), lines.nothing_denied[:]
            node = best_node(
                tree, explore(state, cards, style, True, free, RIVAL_BUDGET, tree), True
            )
            if node == NONE:
                break
            length = write_line(tree, node, view(tree.nodes[node], NODE).end, free, lines.later)
        _play_line(state, cards, lines.later, length, next_turn, roll)
    return share_of_win(state, seat)


@kernel
def _gather_close(options: Array, found: int, most: int) -> int:
    """Put the options worth a second look first, one for each merit, and give their number."""
    bring_forward(options, found, 3 * most)
    close, top = 1, view(options[0], OPTION).verdict.log_odds
    for index in range(1, min(found, 3 * most)):
        log_odds = view(options[index], OPTION).verdict.log_odds
        is_twin = log_odds == view(options[close - 1], OPTION).verdict.log_odds
        if close < most and log_odds > top - _CLOSE and not is_twin:
            if close != index:
                copy(options[close], options[index])
            close += 1
    return close


@kernel
def look_ahead(
    root: State,
    cards: Cards,
    mind: Mind,
    denied: Array,
    budget: int,
    seed: int,
    searched: tuple[Tree, Array, int],
    spare: tuple[Tree, Array],
) -> int:
    """Rank again the closest of a turn's options, and give how many are still in the running."""
    tree, options, found = searched
    each = len(_ROLLS) * (OWN_BUDGET + OWN_SHORTLIST + RIVAL_BUDGET * (root.players - 1))
    close = _gather_close(options, found, min(budget // each, MOST_OPTIONS))
    if close < 2 or abs(view(options[0], OPTION).verdict.log_odds) > 5:
        return close
    state, lines = scratch(STATE), scratch(_LINES)
    clear(lines)
    passes = max(budget // (each * MOST_OPTIONS), 1)
    for index in range(close):
        option, chance = view(options[index], OPTION), 0.0
        length = write_line(tree, option.node, option.end, denied, lines.first)
        for sample in range(passes * len(_ROLLS)):
            roll = _ROLLS[sample % len(_ROLLS)]
            copy(state, root)
            state.seed, state.artist_draws = mix(seed, sample), 0
            result = _play_on(state, cards, mind, denied, lines, length, roll, spare[0], spare[1])
            chance += result * (1 if roll % 7 == 0 else 2) / (36 * passes)
        ahead = log((chance + 1e-6) / (1 - chance + 1e-6))
        option.merit += _TRUST * (ahead - option.verdict.log_odds)
    bring_forward(options, close, 1)
    return close
