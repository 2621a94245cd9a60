"""What a search by regret found, once its endings have been valued."""

from math import log
from typing import NamedTuple

import numpy as np

from cubist_env.envs.stepping import Lines
from cubist_env.kernels.jit import entry, kernel, small_kernel
from cubist_env.kernels.memory import copy, view
from cubist_env.kernels.structs import Bytes, Floats, Floats32, Ints
from cubist_env.rules.state import NONE, STATE
from cubist_env.rules.transitions import ends_line

from .search import EDGE, NODE, TALLY, UNIT, Trees, gumbel, tree_of

_NEVER = 1e-13  # a chance below any that a network gives, where the game goes on


class Found(NamedTuple):
    """A row for each game."""

    lines: Lines
    lengths: Ints
    best: Floats  # each seat's chance after the best ending
    chosen: Floats  # and after the one that the line leads to
    endings: Bytes  # that position


@small_kernel
def _rank(tree: Trees, number: int, regret_weight: float) -> float:
    node = view(tree.nodes[number], NODE)
    return node.value - regret_weight * node.regret / UNIT


@kernel
def _best_ending(tree: Trees, regret_weight: float, noise: float, seed: int) -> int:
    """Set each ending's value, and give the best, less its regret and plus Gumbel noise."""
    root, best, best_rank = view(tree.states[0], STATE), 0, -np.inf
    for number in range(view(tree.tally, TALLY).nodes):
        node = view(tree.nodes[number], NODE)
        if node.is_ending:
            rest = 0.0
            for seat in range(root.players):
                rest += node.chances[seat] * (seat != root.current)
            least = _NEVER * (1 if view(tree.states[number], STATE).over else 10)
            node.value = log(max(node.chances[root.current], least) / max(rest, least))
            rank = _rank(tree, number, regret_weight) + noise * gumbel(seed, number)
            if rank > best_rank:
                best, best_rank = number, rank
    return best


@kernel
def _write_line(tree: Trees, number: int, line: Lines) -> int:
    """Write the moves to a node, and give the node at which the first luck stops them."""
    last = number
    while number:
        node = view(tree.nodes[number], NODE)
        line[node.depth - 1] = node.action
        if ends_line(view(tree.states[number], STATE), node.action):
            last = number
        number = node.parent
    return last


@entry
def choose(trees: Trees, regret_weight: float, noise: float, seeds: Ints, found: Found) -> None:
    for game in range(len(seeds)):
        tree = tree_of(trees, game)
        best = _best_ending(tree, regret_weight, 0.0, 0)
        chosen = _best_ending(tree, regret_weight, noise, seeds[game]) if noise else best
        last = _write_line(tree, chosen, found.lines[game])
        found.lengths[game] = view(tree.nodes[last], NODE).depth
        copy(found.best[game], view(tree.nodes[best], NODE).chances)
        copy(found.chosen[game], view(tree.nodes[chosen], NODE).chances)
        copy(found.endings[game], tree.states[chosen])


@entry
def list_lines(trees: Trees, regret_weight: float, found: Found, ranks: Floats, keys: Ints) -> int:
    """The line to every ending of the first game, with the key of where it stops."""
    tree, listed = tree_of(trees, 0), 0
    for number in range(1, view(tree.tally, TALLY).nodes):
        if view(tree.nodes[number], NODE).is_ending:
            last = _write_line(tree, number, found.lines[listed])
            found.lengths[listed] = view(tree.nodes[last], NODE).depth
            copy(found.chosen[listed], view(tree.nodes[number], NODE).chances)
            ranks[listed] = _rank(tree, number, regret_weight)
            keys[listed] = view(tree.nodes[last], NODE).key
            listed += 1
    return listed


@kernel
def _back_up(tree: Trees, regret_weight: float) -> None:
    """Give every other node the value of its best way on, less the regret from there."""
    nodes = view(tree.tally, TALLY).nodes
    for number in range(nodes):
        node = view(tree.nodes[number], NODE)
        node.value = node.value if node.is_ending else -np.inf
    # A move may reach an earlier node by another order, so one pass is not always enough.
    changed = True
    while changed:
        changed = False
        for index in range(view(tree.tally, TALLY).edges - 1, -1, -1):
            parent = view(tree.nodes[view(tree.edges[index], EDGE).parent], NODE)
            value = _edge_value(tree, index, regret_weight)
            if value > parent.value:
                parent.value, changed = value, True


@small_kernel
def _edge_value(tree: Trees, index: int, regret_weight: float) -> float:
    edge = view(tree.edges[index], EDGE)
    if edge.child == NONE:
        return -np.inf
    return view(tree.nodes[edge.child], NODE).value - regret_weight * edge.regret / UNIT


@entry
def weigh_moves(
    trees: Trees, regret_weight: float, found: Found, positions: Bytes, values: Floats32
) -> None:
    """For each move of the chosen lines in turn: its position, and the value of each move there.

    `values` starts as minus infinity, which the moves that were not tried keep.
    """
    row = 0
    for game in range(len(found.lengths)):
        tree, number = tree_of(trees, game), 0
        _back_up(tree, regret_weight)
        for step in range(found.lengths[game]):
            node = view(tree.nodes[number], NODE)
            copy(positions[row], tree.states[number])
            for index in range(node.first_edge, node.first_edge + node.edges):
                edge = view(tree.edges[index], EDGE)
                values[row, edge.action] = _edge_value(tree, index, regret_weight)
                if edge.action == found.lines[game, step]:
                    number = edge.child
            row += 1
