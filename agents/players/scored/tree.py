"""The search of one turn: best first, by a prior, up to a budget of positions.

It goes on past a draw with the slot left empty, so that it knows what the rest of the turn is
worth at the least. The line that it gives stops at the draw, and the agent then searches again.

Of the ways that the turn can end, the prior then makes a shortlist, and an evaluator ranks it.
"""

import threading
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from cubist_env.encoding.recipes import room_key
from cubist_env.kernels.bits import mix
from cubist_env.kernels.jit import kernel, method, small_kernel
from cubist_env.kernels.memory import clear, copy, scratch, view, word
from cubist_env.kernels.structs import Bytes, Ints, Struct, Vector, field
from cubist_env.rules.actions import END, FIRST, KIND_OF, MoveSet, is_offered, move_count, pop_move
from cubist_env.rules.legal import may_end
from cubist_env.rules.moves import make_move
from cubist_env.rules.state import NONE, SEATS, Cards, State
from cubist_env.rules.transitions import ends_line, roll_is_due

from ..lines import LINE, offer_choices, pop, push


class Prior(Protocol):
    """A quick score of positions for the mover. It decides which are searched and evaluated."""

    def start(self, root: State, cards: Cards) -> None:
        """Get ready for a search from this position."""

    def rate(self, state: State, cards: Cards) -> tuple[float, float, int]:
        """A position's score, its priority, and the `end` action that the score assumes.

        The score is what the position is worth if the turn ends there. Moves are tried first from
        the position with the highest priority. The action is NONE if the game is over.
        """


class Evaluator(Protocol):
    """A slower and better judge, for the positions in which a turn ends."""

    def start(self, root: State, cards: Cards) -> None:
        """Get ready for a search from this position."""

    def evaluate(self, state: State, cards: Cards, seat: int, chances: Vector[float]) -> float:
        """Write every seat's chance of winning, and give the log-odds of one seat's.

        The game may be over, or a roll or a draw may be due.
        """


E = TypeVar("E", bound=Evaluator)


class Node(Struct):
    score: float = field("f8")
    priority: float = field("f8")
    parent: int = field("i4")
    action: int = field("i2")  # the move that led here
    end: int = field("i2")  # the `end` that the score assumes, or NONE where there can be none
    depth: int = field("i2")
    is_final: int = field("i2")  # whether a line may stop here


_SPARE = 200  # the moves of one position are always searched together


class Tree(NamedTuple):
    states: Bytes
    nodes: Bytes
    frontier: NDArray[np.int32]  # a heap of the nodes whose moves are still to be tried
    seen: Ints  # a hash table of positions

    @method
    def priority(self, node: int) -> float:
        return view(self.nodes[node], Node).priority


_trees = threading.local()


def make_tree(budget: int, purpose: str = "turn") -> Tree:
    """Room for a search of up to `budget` positions. Each thread keeps its own for reuse."""
    trees, size = vars(_trees), budget + _SPARE
    if purpose not in trees or len(trees[purpose].states) < size:
        trees[purpose] = Tree(
            np.empty((size, State.size), np.uint8),
            np.empty((size, Node.size), np.uint8),
            np.empty(size, np.int32),
            np.empty(4 * size, np.int64),
        )
    return trees[purpose]


@kernel
def _position_key(state: State) -> int:
    """A hash of what can differ within a turn. Swapping the workrooms changes nothing."""
    player = state.seats[state.current]
    rooms = room_key(player.rooms[0]), room_key(player.rooms[1])
    key = mix(min(rooms), max(rooms))
    key ^= mix(mix(word(state.tray, 0), word(state.salvage, 0)), word(player.bonus, 0))
    key ^= mix(mix(word(state.artists, 0), word(state.artists, 1)), player.won)
    key ^= mix(mix(word(state.museum.values, 0), word(state.museum.values, 1)), player.points)
    lifted = state.lifted | state.lifted_cell << 8 | state.lifted_room << 16
    key ^= mix(mix(word(state.museum.heights, 0), word(state.museum.heights, 1)), lifted)
    return mix(key, state.pending) | 1


@small_kernel
def _is_new(seen: Ints, key: int) -> bool:
    slot = key >> 8 & len(seen) - 1
    while seen[slot] and seen[slot] != key:
        slot = slot + 1 & len(seen) - 1
    new, seen[slot] = seen[slot] == 0, key
    return new


@small_kernel
def _rate(tree: Tree, number: int, cards: Cards, prior: Prior) -> bool:
    """Score a node, and say whether there are moves to try from it."""
    node, state = view(tree.nodes[number], Node), view(tree.states[number], State)
    node.score, node.priority, end = prior.rate(state, cards)
    stops = state.over != 0 or roll_is_due(state)
    node.end = end if may_end(state, cards) else NONE
    node.is_final = node.end != NONE or (stops and number > 0)
    return number == 0 or (not stops and node.depth < LINE - 1)


@kernel
def explore(
    root: State,
    cards: Cards,
    prior: Prior,
    sensible: bool,
    denied: MoveSet,
    budget: int,
    tree: Tree,
) -> int:
    """Fill the tree with the positions that the mover can reach, and give their number.

    Node 0 is the root. Its moves are tried whatever the budget.
    """
    moves = scratch(MoveSet)
    prior.start(root, cards)
    slots = 256
    while slots < budget + _SPARE + budget // 2:
        slots *= 2
    seen = tree.seen[:slots]
    clear(seen)
    copy(tree.states[0], root)
    clear(tree.nodes[0])
    _rate(tree, 0, cards, prior)
    tree.frontier[0], size, waiting = 0, 1, 1
    while waiting and (size < budget or size == 1):
        parent = pop(tree, waiting)
        waiting -= 1
        offer_choices(view(tree.states[parent], State), cards, sensible, denied, moves)
        for _ in range(min(move_count(moves), _SPARE - 1)):
            action = pop_move(moves)
            if KIND_OF[action] == END:
                continue
            copy(tree.states[size], tree.states[parent])
            state, node = view(tree.states[size], State), view(tree.nodes[size], Node)
            make_move(state, cards, action)
            if _is_new(seen, _position_key(state)):
                node.parent, node.action = parent, action
                node.depth = view(tree.nodes[parent], Node).depth + 1
                if _rate(tree, size, cards, prior):
                    push(tree, waiting, size)
                    waiting += 1
                size += 1
    return size


@kernel
def best_node(tree: Tree, size: int, final_only: bool) -> int:
    """The node with the best score. Failing one where a line may stop, any but the root."""
    best, best_rank = NONE, (False, 0.0)
    for number in range(size):
        node = view(tree.nodes[number], Node)
        rank = node.is_final != 0 or not final_only, node.score
        if (number or node.is_final) and (best == NONE or rank > best_rank):
            best, best_rank = number, rank
    return best


@kernel
def write_line(tree: Tree, number: int, end: int, denied: MoveSet, line: Vector[int]) -> int:
    """Write the moves to a node and then `end`, up to the first luck. Gives their number."""
    node = view(tree.nodes[number], Node)
    length = node.depth + (end != NONE)
    line[node.depth] = FIRST.end if end == NONE or is_offered(denied, end) else end
    while node.depth:
        line[node.depth - 1] = node.action
        if ends_line(view(tree.states[number], State), node.action):
            length = node.depth
        number = node.parent
        node = view(tree.nodes[number], Node)
    return length


class Ending(Struct):
    value: float = field("f8")  # what endings are ranked by: log-odds, and a little of the score
    log_odds: float = field("f8")  # of the mover's win
    chances: Vector[float] = field("f8", SEATS)
    node: int = field("i8")
    end: int = field("i8")  # the `end` that follows the node, or NONE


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
        endings = np.empty((shortlist + _EVERY_END * _END_ACTIONS, Ending.size), np.uint8)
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
    ending, state = view(search.endings[place], Ending), scratch(State)
    ending.node, ending.end = number, end
    reach_ending(search.tree, ending, cards, state)
    ending.log_odds = search.evaluator.evaluate(state, cards, seat, ending.chances)
    score = view(search.tree.nodes[number], Node).score
    ending.value = ending.log_odds + search.prior_weight * score


@kernel
def sort_best(endings: Bytes, number: int, wanted: int) -> None:
    """Sort so far that the `wanted` best of the endings come first, in order."""
    spare = scratch(Ending)
    for place in range(min(wanted, number)):
        best = place
        for other in range(place + 1, number):
            if view(endings[other], Ending).value > view(endings[best], Ending).value:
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
        node = view(tree.nodes[number], Node)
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
        end = view(tree.nodes[number], Node).end
        end = FIRST.end if end != NONE and is_offered(denied, end) else end
        _evaluate(search, cards, seat, number, end, index)

    sort_best(endings, found, _EVERY_END)
    moves = scratch(MoveSet)
    for index in range(min(found, _EVERY_END, 1 + search.shortlist // 16)):
        ending = view(endings[index], Ending)
        if ending.end == NONE:
            continue
        offer_choices(view(tree.states[ending.node], State), cards, search.sensible, denied, moves)
        for _ in range(move_count(moves)):
            end = pop_move(moves)
            if KIND_OF[end] == END and end != ending.end:
                _evaluate(search, cards, seat, ending.node, end, found)
                found += 1
    sort_best(endings, found, 1)
    return found
