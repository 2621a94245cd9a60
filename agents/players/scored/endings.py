"""The ways that a turn can end: the prior makes a shortlist, and the evaluator ranks it.

With a turn of lookahead, close endings are then played on to the end of the mover's next turn.
Each meets all 21 of that turn's rolls. The rest of the luck is made up by the agent, never the
game's, and is the same for every ending, so that it mostly cancels between them.
"""

from math import log
from typing import Generic, NamedTuple

import numpy as np

from cubist_env.kernels.bits import mix
from cubist_env.kernels.jit import kernel
from cubist_env.kernels.memory import clear, copy, scratch, view
from cubist_env.kernels.structs import Bytes, Vector, field, layout
from cubist_env.rules.actions import (
    END,
    FIRST_END,
    KIND_OF,
    MOVE_SET,
    MoveSet,
    is_offered,
    move_count,
    pop_move,
)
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
from cubist_env.rules.state import NONE, SEATS, STATE, Cards, State

from ..lines import LINE, offer_choices
from .tree import NODE, E, Prior, Tree, best_node, explore, make_tree, pop, push, write_line


class _Ending:
    value: float = field("f8")  # what endings are ranked by: log-odds, and a little of the score
    log_odds: float = field("f8")  # of the mover's win
    chances: Vector[float] = field("f8", SEATS)
    node: int = field("i8")
    end: int = field("i8")  # the `end` that follows the node, or NONE


ENDING = layout(_Ending)

_EVERY_END = 3  # the best endings, for which every choice of dice to store is tried
_END_ACTIONS = 28


class Search(NamedTuple, Generic[E]):
    """A search's parts, its limits and its working memory, for the thread that makes it."""

    prior: Prior
    evaluator: E
    budget: int  # positions to reach
    shortlist: int  # endings to evaluate
    prior_weight: float  # how much the prior's score counts beside the evaluator's log-odds
    sensible: bool  # whether to try only the sensible moves
    tree: Tree
    endings: Bytes

    @classmethod
    def of(
        cls,
        prior: Prior,
        evaluator: E,
        budget: int,
        shortlist: int,
        prior_weight: float = 0.0,
        sensible: bool = True,
        purpose: str = "turn",
    ) -> "Search[E]":
        """Searches whose results are needed at once must differ in `purpose`, as trees do."""
        tree = make_tree(budget, purpose)
        endings = np.empty((shortlist + _EVERY_END * _END_ACTIONS, ENDING.itemsize), np.uint8)
        return cls(prior, evaluator, budget, shortlist, prior_weight, sensible, tree, endings)


@kernel
def reach_ending(tree: Tree, ending: _Ending, cards: Cards, state: State) -> None:
    """Write the position in which an ending leaves the game."""
    copy(state, tree.states[ending.node])
    if ending.end != NONE:
        make_move(state, cards, ending.end)


@kernel
def _evaluate(
    search: Search[E], cards: Cards, seat: int, number: int, end: int, place: int
) -> None:
    ending, state = view(search.endings[place], ENDING), scratch(STATE)
    ending.node, ending.end = number, end
    reach_ending(search.tree, ending, cards, state)
    ending.log_odds = search.evaluator.evaluate(state, cards, seat, ending.chances)
    score = view(search.tree.nodes[number], NODE).score
    ending.value = ending.log_odds + search.prior_weight * score


@kernel
def sort_best(endings: Bytes, number: int, wanted: int) -> None:
    """Sort so far that the `wanted` best of the endings come first, in order."""
    spare = scratch(ENDING)
    for place in range(min(wanted, number)):
        best = place
        for other in range(place + 1, number):
            if view(endings[other], ENDING).value > view(endings[best], ENDING).value:
                best = other
        if best != place:
            copy(spare, endings[best])
            copy(endings[best], endings[place])
            copy(endings[place], spare)


@kernel
def _queue_final_nodes(tree: Tree, size: int) -> int:
    """Make the frontier a heap, by score, of the nodes where a line may stop. Gives its size."""
    waiting = 0
    for number in range(size):
        node = view(tree.nodes[number], NODE)
        if node.is_final:
            node.priority = node.score
            push(tree, waiting, number)
            waiting += 1
    if waiting == 0 and size > 1:
        tree.frontier[0], waiting = best_node(tree, size, True), 1
    return waiting


@kernel
def list_endings(root: State, cards: Cards, search: Search[E], denied: MoveSet) -> int:
    """Search the turn and fill `search.endings`, the best first. Gives their number."""
    tree, endings, seat = search.tree, search.endings, root.current
    size = explore(root, cards, search.prior, search.sensible, denied, search.budget, tree)
    search.evaluator.start(root, cards)
    waiting = _queue_final_nodes(tree, size)
    found = min(waiting, search.shortlist)
    for index in range(found):
        number = pop(tree, waiting - index)
        end = view(tree.nodes[number], NODE).end
        end = FIRST_END if end != NONE and is_offered(denied, end) else end
        _evaluate(search, cards, seat, number, end, index)

    sort_best(endings, found, _EVERY_END)
    moves = scratch(MOVE_SET)
    for index in range(min(found, _EVERY_END, 1 + search.shortlist // 16)):
        ending = view(endings[index], ENDING)
        if ending.end == NONE:
            continue
        offer_choices(view(tree.states[ending.node], STATE), cards, search.sensible, denied, moves)
        for _ in range(move_count(moves)):
            end = pop_move(moves)
            if KIND_OF[end] == END and end != ending.end:
                _evaluate(search, cards, seat, ending.node, end, found)
                found += 1
    sort_best(endings, found, 1)
    return found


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
