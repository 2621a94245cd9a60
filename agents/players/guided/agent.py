"""What `master` and `search_with` share: a policy guides the search, and values choose."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import log, prod
from typing import Any, NamedTuple

import numpy as np

from cubist_env import Game, Move, States
from cubist_env.checks import flag, real_number, whole_number
from cubist_env.envs.stepping import Lines
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.jit import entry, kernel, small_kernel
from cubist_env.kernels.memory import copy, view
from cubist_env.kernels.structs import Bytes, Floats, Floats32, Ints
from cubist_env.packed import Packed, packed
from cubist_env.rules.actions import ACTIONS
from cubist_env.rules.state import NONE, STATE
from cubist_env.rules.transitions import ends_line
from cubist_env.seeds import Seeds, row_seeds
from cubist_env.states import states_in

from ..builtin import AnyGames, LineAgent, as_game, as_positions, as_states
from ..lines import Found
from .search import EDGE, NODE, TALLY, UNIT, Limits, Trees, gumbel, tree_of

MAX_BUDGET = 10_000
MAX_TEMPERATURE = 100
VALUES_BUDGET = 8
_ENDINGS = 2  # for each position of the budget
_MARGIN = UNIT  # a regret of 1


@dataclass(frozen=True)
class GuidedSettings:
    budget: int = 100  # positions whose moves the policy scores
    temperature: float = 0.0
    regret_weight: float = 0.03  # in log-odds: a wide search finds the value network's errors

    def __post_init__(self) -> None:
        vars(self).update(
            budget=whole_number("budget", self.budget, 0, MAX_BUDGET),
            temperature=real_number("temperature", self.temperature, 0, MAX_TEMPERATURE),
            regret_weight=real_number("regret_weight", self.regret_weight, 0, 100),
        )

    @property
    def limits(self) -> Limits:
        noise = 0.0 if self.budget else self.temperature
        return Limits(self.budget, _ENDINGS * self.budget + 1, _MARGIN, noise)

    def games_in(self, memory: int) -> int:
        """How many games' trees fit in so many bytes."""
        shapes = Trees.shapes(self.limits)
        return max(memory // sum(prod(shape) * kind().itemsize for shape, kind in shapes), 1)


class Searched(NamedTuple):
    """What `search` found in each of n rows, and on the way to each move of the lines.

    Attributes:
        lines: A list of actions for each row, as `plan_batch` gives.
        best: (n, largest table): each seat's chance of winning after the best ending.
        chosen: The same after the ending that was chosen, which a temperature may make another.
        endings: Those endings. Where a line stops at a draw, its ending has that slot empty.
        rows: For each move of the lines, in order, the row that it belongs to.
        positions: The position before that move.
        action_values: (moves, 672): for each action there, the mover's log-odds after the best
            ending that it led to, less the weighted regret on the way. It is minus infinity for
            an action that led to none.
    """

    lines: list[list[int]]
    best: Floats
    chosen: Floats
    endings: States
    rows: Ints
    positions: States
    action_values: Floats32


def _joined(parts: list[Found]) -> Found:
    return parts[0] if len(parts) == 1 else Found(*map(np.concatenate, zip(*parts, strict=True)))


class Guided(LineAgent):
    """An agent that searches each turn by a policy, and judges its endings by a value network."""

    _settings: GuidedSettings
    _memory: int  # bytes for the trees of the games that are searched together

    def _grow(self, source: Packed, games: Ints, seeds: Ints, settings: GuidedSettings) -> Trees:
        """Search these games, and give every ending its chances."""
        raise NotImplementedError

    def _estimate(self, states: States) -> Floats:
        """The value network's chances, or the shares where the game is over. Zeros may follow."""
        raise NotImplementedError

    def _parts(
        self, source: Packed, games: Ints, seeds: Ints, settings: GuidedSettings
    ) -> Iterator[tuple[Trees, Found]]:
        noise = settings.temperature * settings.regret_weight
        together = settings.games_in(self._memory)
        for first in range(0, max(len(games), 1), together):
            rows, own = games[first : first + together], seeds[first : first + together]
            trees, found = self._grow(source, rows, own, settings), Found.blank(len(rows))
            choose(trees, settings.regret_weight, noise, own, found)
            yield trees, found

    def _find(self, source: Packed, games: Ints, seeds: Ints, settings: GuidedSettings) -> Found:
        return _joined([found for _, found in self._parts(source, games, seeds, settings)])

    def lines(self, source: Packed, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        return self._find(source, games, seeds, self._settings)[:2]

    def search(self, states: States, seeds: Seeds = 0) -> Searched:
        """Plan as `plan_batch` does, and also give what a learner needs from the search.

        Args:
            states: The positions. A row with no move to make gets an empty line.
            seeds: One integer, or one for each row. They matter only with a temperature.
        """
        source, settings = packed(as_states(states)), self._settings
        parts, positions, values = [], [], []
        for trees, found in self._parts(
            source, source.rows, row_seeds(seeds, len(states)), settings
        ):
            parts.append(found)
            positions.append(np.empty((found.lengths.sum(), STATE.itemsize), np.uint8))
            values.append(np.full((found.lengths.sum(), ACTIONS), -np.inf, np.float32))
            weigh_moves(trees, settings.regret_weight, found, positions[-1], values[-1])
        lines, lengths, best, chosen, endings = _joined(parts)

        def as_rows(rows: Any) -> States:
            return states_in(Packed(rows, source.variants), np.arange(len(rows)))

        return Searched(
            [line[:length] for line, length in zip(lines.tolist(), lengths.tolist(), strict=True)],
            best[:, : source.seats],
            chosen[:, : source.seats],
            as_rows(endings),
            np.repeat(source.rows, lengths),
            as_rows(np.concatenate(positions)),
            np.concatenate(values),
        )

    def values(self, games: AnyGames, search: bool = True, budget: int = VALUES_BUDGET) -> Floats:
        """Estimate each seat's chance of winning, as `HasValues` says.

        Args:
            games: The positions.
            search: False asks the network alone everywhere. That is much faster and rougher, and
                it has learnt only positions just before or just after a roll or a draw.
            budget: That of the search. It is never more than the agent's own.
        """
        source = packed(states := as_positions(games))
        if not flag("search", search):
            return self._estimate(states)[:, : source.seats]
        budget = min(self._settings.budget, whole_number("budget", budget, 0, MAX_BUDGET))
        short = replace(self._settings, budget=budget, temperature=0.0)
        return self._find(source, source.rows, source.rows, short).best[:, : source.seats]

    def best_turns(self, game: Game, count: int = 5) -> list[tuple[tuple[Move, ...], Floats]]:
        """Find the best ways to go on with the turn, as `HasBestTurns` says.

        Lines that differ only by a turn of a shape, or in the order of their moves, count as one.
        No line is given a better chance than one that the search prefers to it.
        """
        whole_number("count", count, 1)
        source, settings = packed(as_game(game)), replace(self._settings, temperature=0.0)
        trees, _ = next(self._parts(source, source.rows, source.rows, settings))
        found = Found.blank(most := settings.limits.endings)
        ranks, keys = np.empty(most), np.empty(most, np.int64)
        listed = list_lines(trees, settings.regret_weight, found, ranks, keys)
        order = np.argsort(-ranks[:listed], kind="stable")
        best: list[tuple[tuple[Move, ...], Floats]] = []
        for row in order[np.sort(np.unique(keys[order], return_index=True)[1])][:count]:
            chances, seat = found.chosen[row, : game.players], game.current_player
            if best and chances[seat] > best[-1][1][seat]:
                chances = best[-1][1]
            moves = tuple(MOVES[action] for action in found.lines[row, : found.lengths[row]])
            best.append((moves, chances.copy()))
        return best


_NEVER = 1e-13  # a chance below any that a network gives, where the game goes on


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
