"""The ways that a turn can end: the prior makes a shortlist, and the evaluator ranks it."""

from typing import Generic, NamedTuple

import numpy as np

from cubist_env.kernels.jit import kernel
from cubist_env.kernels.memory import copy, scratch, view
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
from cubist_env.rules.moves import make_move
from cubist_env.rules.state import NONE, SEATS, STATE, Cards, State

from ..lines import offer_choices
from .tree import NODE, E, Prior, Tree, best_node, explore, make_tree, pop, push


class Ending:
    value: float = field("f8")  # what endings are ranked by: log-odds, and a little of the score
    log_odds: float = field("f8")  # of the mover's win
    chances: Vector[float] = field("f8", SEATS)
    node: int = field("i8")
    end: int = field("i8")  # the `end` that follows the node, or NONE


ENDING = layout(Ending)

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
def reach_ending(tree: Tree, ending: Ending, cards: Cards, state: State) -> None:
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
