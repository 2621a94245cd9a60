"""The search of one turn: best first, by the planner's score, up to a budget of positions.

It goes on past a draw with the slot left empty, so that it knows what the rest of the turn is
worth at the least. The line that it gives stops at the draw, and the agent then searches again.
"""

import threading
from typing import NamedTuple

import numpy as np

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
    clear,
    copy,
    is_offered,
    kernel,
    make_move,
    mix,
    move_count,
    pop_move,
    roll_is_due,
    room_key,
    scratch,
    small_kernel,
    untyped_layout,
    view,
    word,
)

from .lines import LINE, ends_line, offer_choices
from .score import BACKDROP, Weights, promise, read_backdrop, score

NODE = untyped_layout(
    score="f8",
    priority="f8",
    parent="i4",
    action="i2",  # the move that led here
    end="i2",  # the `end` that the score assumes, or NONE where the turn cannot be ended
    depth="i2",
    is_final="i2",  # whether a line may stop here
)

_SPARE = 200  # the moves of one position are always searched together


class Tree(NamedTuple):
    states: Array
    nodes: Array  # as bytes
    frontier: Array  # a heap of the nodes whose moves are still to be tried
    seen: Array  # a hash table of positions


_kept = threading.local()


def make_tree(budget: int, purpose: str = "turn") -> Tree:
    """Room for a search of up to `budget` positions. Each thread keeps its own for reuse."""
    trees, size = vars(_kept), budget + _SPARE
    if purpose not in trees or len(trees[purpose].states) < size:
        trees[purpose] = Tree(
            np.empty((size, STATE.itemsize), np.uint8),
            np.empty((size, NODE.itemsize), np.uint8),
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
def _is_new(seen: Array, key: int) -> bool:
    slot = key >> 8 & len(seen) - 1
    while seen[slot] and seen[slot] != key:
        slot = slot + 1 & len(seen) - 1
    new, seen[slot] = seen[slot] == 0, key
    return new


@small_kernel
def _priority(tree: Tree, place: int) -> float:
    return view(tree.nodes[tree.frontier[place]], NODE).priority


@small_kernel
def push(tree: Tree, waiting: int, node: int) -> None:
    place, priority = waiting, view(tree.nodes[node], NODE).priority
    while place and _priority(tree, place - 1 >> 1) < priority:
        tree.frontier[place] = tree.frontier[place - 1 >> 1]
        place = place - 1 >> 1
    tree.frontier[place] = node


@small_kernel
def pop(tree: Tree, waiting: int) -> int:
    best, last = tree.frontier[0], waiting - 1
    place, child, priority = 0, 1, _priority(tree, last)
    while child < last:
        child += child + 1 < last and _priority(tree, child + 1) > _priority(tree, child)
        if _priority(tree, child) <= priority:
            break
        tree.frontier[place] = tree.frontier[child]
        place, child = child, 2 * child + 1
    tree.frontier[place] = tree.frontier[last]
    return best


@kernel
def _assess(tree: Tree, number: int, cards: Cards, weights: Weights, backdrop: Array) -> bool:
    """Score a node, and say whether there are moves to try from it."""
    node, state = view(tree.nodes[number], NODE), view(tree.states[number], STATE)
    node.score, end = score(state, cards, weights, backdrop)
    node.priority = node.score + promise(state, weights)
    stops = state.over != 0 or roll_is_due(state)
    node.end = end if state.rolled and state.pending == NONE else NONE
    node.is_final = node.end != NONE or (stops and number > 0)
    return number == 0 or (not stops and node.depth < LINE - 1)


@kernel
def explore(
    root: State,
    cards: Cards,
    weights: Weights,
    sensible: bool,
    denied: Array,
    budget: int,
    tree: Tree,
) -> int:
    """Fill the tree with the positions that the mover can reach, and give their number.

    Node 0 is the root. Its moves are tried whatever the budget.
    """
    backdrop, moves = scratch(BACKDROP), scratch(MOVE_SET)
    read_backdrop(root, cards, backdrop)
    slots = 256
    while slots < budget + _SPARE + budget // 2:
        slots *= 2
    seen = tree.seen[:slots]
    clear(seen)
    copy(tree.states[0], root)
    clear(tree.nodes[0])
    _assess(tree, 0, cards, weights, backdrop)
    tree.frontier[0], size, waiting = 0, 1, 1
    while waiting and (size < budget or size == 1):
        parent = pop(tree, waiting)
        waiting -= 1
        offer_choices(view(tree.states[parent], STATE), cards, sensible, denied, moves)
        for _ in range(min(move_count(moves), _SPARE - 1)):
            action = pop_move(moves)
            if KIND_OF[action] == END:
                continue
            copy(tree.states[size], tree.states[parent])
            state, node = view(tree.states[size], STATE), view(tree.nodes[size], NODE)
            make_move(state, cards, action)
            if _is_new(seen, _position_key(state)):
                node.parent, node.action = parent, action
                node.depth = view(tree.nodes[parent], NODE).depth + 1
                if _assess(tree, size, cards, weights, backdrop):
                    push(tree, waiting, size)
                    waiting += 1
                size += 1
    return size


@kernel
def best_node(tree: Tree, size: int, final_only: bool) -> int:
    """The node with the best score. Failing one where a line may stop, any but the root."""
    best, best_rank = NONE, (False, 0.0)
    for number in range(size):
        node = view(tree.nodes[number], NODE)
        rank = node.is_final != 0 or not final_only, node.score
        if (number or node.is_final) and (best == NONE or rank > best_rank):
            best, best_rank = number, rank
    return best


@kernel
def write_line(tree: Tree, number: int, end: int, denied: Array, line: Array) -> int:
    """Write the moves to a node and then `end`, up to the first luck. Gives their number."""
    node = view(tree.nodes[number], NODE)
    length = node.depth + (end != NONE)
    line[node.depth] = FIRST_END if end == NONE or is_offered(view(denied, MOVE_SET), end) else end
    while node.depth:
        line[node.depth - 1] = node.action
        if ends_line(view(tree.states[number], STATE), node.action):
            length = node.depth
        number = node.parent
        node = view(tree.nodes[number], NODE)
    return length
