"""The search of one turn by a policy: best first, by regret.

A move's **regret** is the best score in its position less its own, and a line's is the sum over its
moves. So the first line is the policy's own. The search goes on past a draw with the slot empty.

It stops whenever it needs the policy, so that a caller may ask about many games at once.
"""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cubist_env import Game, Move, States
from cubist_env.encoding.move_features import MAX_MOVES
from cubist_env.encoding.recipes import room_key
from cubist_env.envs.stepping import Lines
from cubist_env.kernels.bits import members, mix
from cubist_env.kernels.jit import entry, kernel, method, small_kernel
from cubist_env.kernels.memory import clear, copy, view, word
from cubist_env.kernels.structs import Bytes, Floats, Floats32, Ints, Struct, Vector, field
from cubist_env.packed import packed
from cubist_env.rules.actions import COMPLETE, KIND_OF
from cubist_env.rules.moves import make_move
from cubist_env.rules.shapes import squares_of
from cubist_env.rules.state import NONE, SEATS, Cards, Room, State
from cubist_env.rules.transitions import NOTHING, chance_due, ends_line, roll_is_due

from ..lines import LINE, Found, after_lines, as_lines, gumbel, pop, push


@kernel
def _shape_key(room: Room) -> int:
    """The least of a workroom's hashes at the four quarter turns."""
    squares, right, bottom = squares_of(room.layers[0]), 0, 0
    for square in members(squares):
        right, bottom = max(right, square & 3), square >> 2
    a = b = c = d = 0
    for square in members(squares):
        column, x, y = room.columns[square], square & 3, square >> 2
        a ^= mix(column, square + 1)
        b ^= mix(column, bottom - y + 4 * x + 1)
        c ^= mix(column, right - x + 4 * (bottom - y) + 1)
        d ^= mix(column, y + 4 * (right - x) + 1)
    return min(a, b, c, d)


@kernel
def _turn_key(state: State, seat: int) -> int:
    """A hash of what a seat's turn can change. Swapping its workrooms changes nothing."""
    player = state.seats[seat]
    if state.lifted:  # the die may not go back to its cell, so the workrooms stay as they lie
        place = state.lifted | state.lifted_cell << 8 | state.lifted_room << 16
        key = mix(mix(room_key(player.rooms[0]), place), room_key(player.rooms[1]))
    else:
        a, b = _shape_key(player.rooms[0]), _shape_key(player.rooms[1])
        key = mix(mix(min(a, b), 0), max(a, b))
    # Each part is mixed alone, so that none waits for another.
    for other in range(state.players):
        key ^= mix(word(state.seats[other].storeroom, 0), other)
    museum = state.museum
    for index in range(2):  # a value or a height takes half a byte
        key ^= mix(word(museum.values, index) | word(museum.heights, index) << 4, 4 + index)
        key ^= mix(word(state.artists, index), 6 + index)
    key ^= mix(word(state.tray, 0), 8) ^ mix(word(state.salvage, 0), 9)
    key ^= mix(word(player.bonus, 0), 10) ^ mix(player.won, 11)
    # With the cards on display come the table's size, the mover and any pending artist.
    return key ^ mix(word(state.sculptures, 0), 12)


@entry
def _write_keys(states: Bytes, seat: int, keys: Ints) -> None:
    for row in range(len(states)):
        keys[row] = _turn_key(view(states[row], State), seat)


def line_keys(game: Game, lines: Sequence[Sequence[Move]]) -> list[int]:
    """Equal for legal lines that differ only by a turn of a shape, or in their moves' order."""
    endings = after_lines(States.of(game)[[0] * len(lines)], *as_lines(lines))
    _write_keys(packed(endings).states, game.current_player, keys := np.empty(len(lines), np.int64))
    return list(keys.tolist())


UNIT = 1 << 16  # regrets are whole numbers of these parts, so that equal sums tie
_MOST_REGRET = 50.0  # of one move, as of one that the policy gives no chance
_FEWEST_ENDINGS = 8  # before any pruning, with one more for each 16 of the budget
_LOW = (1 << 32) - 1


class GuidedNode(Struct):
    key: int = field("i8")
    regret: int = field("i8")  # of the line that leads here
    value: float = field("f8")  # of an ending, the mover's log-odds
    chances: Vector[float] = field("f8", SEATS)  # of an ending
    parent: int = field("i4")
    first_edge: int = field("i4")
    edges: int = field("i2")
    action: int = field("i2")
    depth: int = field("i2")
    is_ending: int = field("i2")


class _Edge(Struct):
    regret: int = field("i4")
    parent: int = field("i4")
    child: int = field("i4")  # NONE until the move is tried
    action: int = field("i4")


class Tally(Struct):
    nodes: int = field("i8")
    edges: int = field("i8")
    waiting: int = field("i8")  # the edges in the frontier
    expanded: int = field("i8")
    endings: int = field("i8")
    asked: int = field("i8")  # the node whose moves are to be scored, or NONE at the end
    reach: int = field("i8")  # the regret of the last such node


class Limits(NamedTuple):
    budget: int  # positions whose moves are scored; the first line is finished whatever it is
    endings: int
    margin: int  # the further regret within which endings are still taken once it is spent
    noise: float  # the scale of the Gumbel noise on each move's score
    pruning: float  # times the log of the budget, the regret beyond which no line is tried


class Trees(NamedTuple):
    """A search's memory. Each array has a row for each game, except in what `tree_of` gives."""

    states: Bytes
    nodes: Bytes
    edges: Bytes
    frontier: Ints  # a heap of the moves to try: regret above, and the edge below
    seen: NDArray[np.int32]  # a hash table of nodes, each plus one
    tally: Bytes

    @method
    def priority(self, item: int) -> int:
        return -item

    @staticmethod
    def shapes(limits: Limits) -> list[tuple[tuple[int, ...], type]]:
        expanded = limits.budget + LINE
        nodes, edges = expanded + limits.endings + 1, expanded * MAX_MOVES
        return [
            ((nodes, State.size), np.uint8),
            ((nodes, GuidedNode.size), np.uint8),
            ((edges, _Edge.size), np.uint8),
            ((edges,), np.int64),
            ((2 << nodes.bit_length(),), np.int32),
            ((Tally.size,), np.uint8),
        ]

    @classmethod
    def of(cls, games: int, limits: Limits) -> "Trees":
        return cls(*(np.empty((games, *shape), kind) for shape, kind in cls.shapes(limits)))


@small_kernel
def tree_of(trees: Trees, game: int) -> Trees:
    states, nodes, edges = trees.states[game], trees.nodes[game], trees.edges[game]
    return Trees(states, nodes, edges, trees.frontier[game], trees.seen[game], trees.tally[game])


@kernel
def begin(tree: Trees, root: State) -> None:
    """Node 0 is the root. Where no move is due, it is the one ending."""
    tally, node = view(tree.tally, Tally), view(tree.nodes[0], GuidedNode)
    clear(tally)
    clear(node)
    clear(tree.seen)
    copy(tree.states[0], root)
    state = view(tree.states[0], State)
    state.seed = state.artist_draws = state.last_turn = 0
    node.is_ending = state.over != 0 or chance_due(state) != NOTHING
    tally.nodes, tally.asked = 1, NONE if node.is_ending else 0


@kernel
def _next_to_ask(tree: Trees, cards: Cards, limits: Limits) -> int:
    """Try moves until one reaches a new position in mid-turn, and give its node."""
    tally, root = view(tree.tally, Tally), view(tree.states[0], State)
    most_regret = UNIT * limits.pruning * log(limits.budget + 1.0)
    while tally.waiting and tally.endings < limits.endings:
        item = pop(tree, tally.waiting)
        tally.waiting -= 1
        regret, edge = item >> 32, view(tree.edges[_LOW - (item & _LOW)], _Edge)
        is_spent = tally.expanded >= limits.budget and tally.endings > 0
        if is_spent and regret > tally.reach + limits.margin:
            break
        if regret > most_regret and tally.endings >= _FEWEST_ENDINGS + (limits.budget >> 4):
            break
        number = tally.nodes
        copy(tree.states[number], tree.states[edge.parent])
        state, node = view(tree.states[number], State), view(tree.nodes[number], GuidedNode)
        make_move(state, cards, edge.action)
        key = _turn_key(state, root.current)
        slot = key & len(tree.seen) - 1
        while tree.seen[slot] and view(tree.nodes[tree.seen[slot] - 1], GuidedNode).key != key:
            slot = slot + 1 & len(tree.seen) - 1
        if tree.seen[slot]:
            edge.child = tree.seen[slot] - 1
            continue
        depth = view(tree.nodes[edge.parent], GuidedNode).depth + 1
        is_ending = state.turn != root.turn or state.over != 0 or roll_is_due(state)
        is_ending |= depth == LINE or tally.expanded == limits.budget + LINE
        if is_spent and not is_ending:
            continue
        node.key, node.regret, node.parent, node.action = key, regret, edge.parent, edge.action
        node.depth, node.is_ending, node.edges = depth, is_ending, 0
        edge.child, tree.seen[slot] = number, number + 1
        tally.nodes += 1
        if not is_ending:
            tally.reach = regret
            return number
        tally.endings += 1
    return NONE


@kernel
def expand(
    tree: Trees,
    cards: Cards,
    limits: Limits,
    actions: Vector[int],
    scores: Vector[float],
    moves: int,
    seed: int,
) -> None:
    """Take the scores of the asked node's moves, and search on to the next node to ask about."""
    tally, best = view(tree.tally, Tally), -np.inf
    node = view(tree.nodes[tally.asked], GuidedNode)
    for move in range(moves):
        if limits.noise:
            scores[move] += limits.noise * gumbel(seed, tally.edges + move)
        best = max(best, scores[move])
    node.first_edge, node.edges = tally.edges, moves
    # Of equal regrets the last edge is tried first: the deepest, and there the lowest action.
    for move in range(moves - 1, -1, -1):
        edge, behind = view(tree.edges[tally.edges], _Edge), best - scores[move]
        edge.regret = int(UNIT * (behind if behind < _MOST_REGRET else _MOST_REGRET))
        edge.parent, edge.child, edge.action = tally.asked, NONE, actions[move]
        push(tree, tally.waiting, node.regret + edge.regret << 32 | _LOW - tally.edges)
        tally.waiting += 1
        tally.edges += 1
    tally.expanded += 1
    tally.asked = _next_to_ask(tree, cards, limits)


_NEVER = 1e-13  # a chance below any that a network gives, where the game goes on


@small_kernel
def _rank(tree: Trees, number: int, regret_weight: float) -> float:
    node = view(tree.nodes[number], GuidedNode)
    return node.value - regret_weight * node.regret / UNIT


@kernel
def _finished(tree: Trees, number: int, seat: int) -> int:
    """How many of the seat's workrooms have the shape of a card."""
    rooms = 0
    for room in view(tree.states[number], State).seats[seat].rooms:
        rooms += room.missing[0] * room.missing[1] * room.missing[2] == 0
    return rooms


@kernel
def _wastes_a_sculpture(tree: Trees, number: int, seat: int) -> bool:
    """Whether the line to an ending spoils a finished sculpture, or leaves one unclaimed."""
    left = _finished(tree, number, seat)
    wastes = left > 0 and not view(tree.states[number], State).over
    while number:
        node = view(tree.nodes[number], GuidedNode)
        number, before = node.parent, _finished(tree, node.parent, seat)
        wastes, left = wastes or (before > left and KIND_OF[node.action] != COMPLETE), before
    return wastes


@kernel
def _best_ending(tree: Trees, regret_weight: float, noise: float, seed: int, safe: int) -> int:
    """Set each ending's value, and give the best, less its regret and plus Gumbel noise.

    Unless `safe` is NONE, no ending but that one may waste a sculpture.
    """
    root, best, best_rank = view(tree.states[0], State), 0, -np.inf
    for number in range(view(tree.tally, Tally).nodes):
        node = view(tree.nodes[number], GuidedNode)
        if node.is_ending:
            rest = 0.0
            for seat in range(root.players):
                rest += node.chances[seat] * (seat != root.current)
            least = _NEVER * (1 if view(tree.states[number], State).over else 10)
            node.value = log(max(node.chances[root.current], least) / max(rest, least))
            rank = _rank(tree, number, regret_weight) + noise * gumbel(seed, number)
            if rank > best_rank and (
                safe in (NONE, number) or not _wastes_a_sculpture(tree, number, root.current)
            ):
                best, best_rank = number, rank
    return best


@kernel
def _write_line(tree: Trees, number: int, line: Lines) -> int:
    """Write the moves to a node, and give the node at which the first luck stops them."""
    last = number
    while number:
        node = view(tree.nodes[number], GuidedNode)
        line[node.depth - 1] = node.action
        if ends_line(view(tree.states[number], State), node.action):
            last = number
        number = node.parent
    return last


@entry
def choose(
    trees: Trees,
    regret_weight: float,
    noise: float,
    keeps_sculptures: bool,
    seeds: Ints,
    found: Found,
) -> None:
    for game in range(len(seeds)):
        tree = tree_of(trees, game)
        best = _best_ending(tree, regret_weight, 0.0, 0, NONE)
        safe = best if keeps_sculptures else NONE
        chosen = _best_ending(tree, regret_weight, noise, seeds[game], safe) if noise else best
        last = _write_line(tree, chosen, found.lines[game])
        found.lengths[game] = view(tree.nodes[last], GuidedNode).depth
        copy(found.best[game], view(tree.nodes[best], GuidedNode).chances)
        copy(found.chosen[game], view(tree.nodes[chosen], GuidedNode).chances)
        copy(found.endings[game], tree.states[chosen])


@entry
def list_lines(trees: Trees, regret_weight: float, found: Found, ranks: Floats, keys: Ints) -> int:
    """The line to every ending of the first game, with the key of where it stops."""
    tree, listed = tree_of(trees, 0), 0
    for number in range(1, view(tree.tally, Tally).nodes):
        if view(tree.nodes[number], GuidedNode).is_ending:
            last = _write_line(tree, number, found.lines[listed])
            found.lengths[listed] = view(tree.nodes[last], GuidedNode).depth
            copy(found.chosen[listed], view(tree.nodes[number], GuidedNode).chances)
            ranks[listed] = _rank(tree, number, regret_weight)
            keys[listed] = view(tree.nodes[last], GuidedNode).key
            listed += 1
    return listed


@kernel
def _back_up(tree: Trees, regret_weight: float) -> None:
    """Give every other node the value of its best way on, less the regret from there."""
    nodes = view(tree.tally, Tally).nodes
    for number in range(nodes):
        node = view(tree.nodes[number], GuidedNode)
        node.value = node.value if node.is_ending else -np.inf
    # A move may reach an earlier node by another order, so one pass is not always enough.
    changed = True
    while changed:
        changed = False
        for index in range(view(tree.tally, Tally).edges - 1, -1, -1):
            parent = view(tree.nodes[view(tree.edges[index], _Edge).parent], GuidedNode)
            value = _edge_value(tree, index, regret_weight)
            if value > parent.value:
                parent.value, changed = value, True


@small_kernel
def _edge_value(tree: Trees, index: int, regret_weight: float) -> float:
    edge = view(tree.edges[index], _Edge)
    if edge.child == NONE:
        return -np.inf
    return view(tree.nodes[edge.child], GuidedNode).value - regret_weight * edge.regret / UNIT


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
            node = view(tree.nodes[number], GuidedNode)
            copy(positions[row], tree.states[number])
            for index in range(node.first_edge, node.first_edge + node.edges):
                edge = view(tree.edges[index], _Edge)
                values[row, edge.action] = _edge_value(tree, index, regret_weight)
                if edge.action == found.lines[game, step]:
                    number = edge.child
            row += 1
