"""The ways that a turn can end, ranked by the value network."""

from typing import NamedTuple

from cubist_env.engine import (
    END,
    FIRST_END,
    KIND_OF,
    MOVE_SET,
    NONE,
    STATE,
    Array,
    Cards,
    State,
    copy,
    is_offered,
    kernel,
    make_move,
    move_count,
    pop_move,
    scratch,
    untyped_layout,
    view,
)

from ..networks.network import Network
from ..networks.value import RECALL, VERDICT, appraise, forget
from .lines import offer_choices
from .score import WEIGHTS
from .tree import NODE, Tree, best_node, explore, pop, push

OPTION = untyped_layout(merit="f8", node="i8", end="i8", verdict=VERDICT)

RESTOCKED = 3  # the best options, for which every choice of dice to store is tried
SPARE_OPTIONS = RESTOCKED * 28


class Mind(NamedTuple):
    network: Network
    weights: Array  # the planner's, whose score guides the search and makes the shortlist
    book: Array
    prior: float  # how much that score counts beside the network's log-odds
    sensible: bool


@kernel
def _weigh(
    tree: Tree, number: int, end: int, cards: Cards, mind: Mind, recall: Array, slot: Array
) -> None:
    option, state = view(slot, OPTION), scratch(STATE)
    copy(state, tree.states[number])
    seat = state.current
    if end != NONE:
        make_move(state, cards, end)
    appraise(state, cards, mind.network, mind.book, recall, seat, option.verdict)
    option.node, option.end = number, end
    option.merit = option.verdict.log_odds + mind.prior * view(tree.nodes[number], NODE).score


@kernel
def bring_forward(options: Array, number: int, wanted: int) -> None:
    """Sort so far that the `wanted` best of the options come first, in order."""
    spare = scratch(OPTION)
    for place in range(min(wanted, number)):
        best = place
        for other in range(place + 1, number):
            if view(options[other], OPTION).merit > view(options[best], OPTION).merit:
                best = other
        if best != place:
            copy(spare, options[best])
            copy(options[best], options[place])
            copy(options[place], spare)


@kernel
def list_options(
    root: State,
    cards: Cards,
    mind: Mind,
    denied: Array,
    budget: int,
    shortlist: int,
    tree: Tree,
    options: Array,
) -> int:
    """Search the turn and weigh its most promising endings. Gives their number, best first."""
    style = view(mind.weights[root.players], WEIGHTS)
    size = explore(root, cards, style, mind.sensible, denied, budget, tree)
    recall, moves = scratch(RECALL), scratch(MOVE_SET)
    forget(recall)
    waiting = 0
    for number in range(size):
        node = view(tree.nodes[number], NODE)
        if node.is_final:
            node.priority = node.score
            push(tree, waiting, number)
            waiting += 1
    if waiting == 0 and size > 1:
        tree.frontier[0], waiting = best_node(tree, size, True), 1
    found = min(waiting, shortlist)
    for index in range(found):
        number = pop(tree, waiting - index)
        end = view(tree.nodes[number], NODE).end
        end = FIRST_END if end != NONE and is_offered(view(denied, MOVE_SET), end) else end
        _weigh(tree, number, end, cards, mind, recall, options[index])

    bring_forward(options, found, RESTOCKED)
    for index in range(min(found, RESTOCKED, 1 + shortlist // 16)):
        option = view(options[index], OPTION)
        if option.end == NONE:
            continue
        offer_choices(view(tree.states[option.node], STATE), cards, mind.sensible, denied, moves)
        for _ in range(move_count(moves)):
            end = pop_move(moves)
            if KIND_OF[end] == END and end != option.end:
                _weigh(tree, option.node, end, cards, mind, recall, options[found])
                found += 1
    bring_forward(options, found, 1)
    return found
