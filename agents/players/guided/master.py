"""`master`: a policy guides the search of a turn, and a value network chooses among its endings.

`Guided` is all that does not depend on where the networks run. Master's run inside its kernel.
"""

import copy
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import Any, NamedTuple, cast

import numpy as np

from cubist_env import CubistError, Game, Move, States
from cubist_env.checks import flag, real_number, whole_number
from cubist_env.envs.stepping import Lines
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.jit import entry
from cubist_env.kernels.memory import scratch, view
from cubist_env.kernels.structs import Codes, Floats, Floats32, Ints
from cubist_env.kernels.threads import share_rows
from cubist_env.packed import Packed, packed
from cubist_env.rules.actions import ACTIONS, MoveSet
from cubist_env.rules.state import NONE, Cards, State
from cubist_env.seeds import Seeds, row_seeds
from cubist_env.states import states_in

from ...networks.network import Network
from ...networks.policy import MoveRows, start_scoring
from ...networks.value import ValueEvaluator, describe_seats, estimate_chances
from ...networks.weights import Weights
from ..builtin import AnyGames, Builtin, LineAgent, as_game, as_positions, as_states
from ..lines import LINE, Found, Request
from ..policy import priors_of, score_choices
from .lookahead import MAX_DEPTH, look_ahead
from .search import (
    UNIT,
    GuidedNode,
    Limits,
    Tally,
    Trees,
    begin,
    choose,
    expand,
    list_lines,
    tree_of,
    weigh_moves,
)

MAX_BUDGET = 10_000
MAX_TEMPERATURE = 100
VALUES_BUDGET = 8
_ENDINGS = 2  # for each position of the budget
_MARGIN = UNIT  # a regret of 1
_UNPRUNED = 1e6
_per_thread = threading.local()


@dataclass(frozen=True)
class GuidedSettings:
    budget: int = 100  # positions whose moves the policy scores
    temperature: float = 0.0
    regret_weight: float = 0.03  # in log-odds: a wide search finds the value network's errors
    depth: int = 1  # the mover's turns that it looks through
    prune: bool = False  # whether to skip lines that the policy finds `budget` times less likely
    keeps_sculptures: bool = False  # whether the temperature may never make it waste a finished one

    def __post_init__(self) -> None:
        vars(self).update(
            budget=whole_number("budget", self.budget, 0, MAX_BUDGET),
            temperature=real_number("temperature", self.temperature, 0, MAX_TEMPERATURE),
            regret_weight=real_number("regret_weight", self.regret_weight, 0, 100),
            depth=whole_number("depth", self.depth, 1, MAX_DEPTH),
            prune=flag("prune", self.prune),
        )
        if self.depth > 1 and self.temperature:
            raise CubistError("give a depth or a temperature, not both")

    @property
    def limits(self) -> Limits:
        noise = 0.0 if self.budget else self.temperature
        # A temperature may choose a less likely line, so that has to be tried.
        pruning = max(self.temperature, 1.0) * (1 if self.prune else _UNPRUNED)
        return Limits(self.budget, _ENDINGS * self.budget + 1, _MARGIN, noise, pruning)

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
            choose(trees, settings.regret_weight, noise, settings.keeps_sculptures, own, found)
            yield trees, found

    def _find(self, source: Packed, games: Ints, seeds: Ints, settings: GuidedSettings) -> Found:
        return _joined([found for _, found in self._parts(source, games, seeds, settings)])

    def lines(self, source: Packed, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        if self._settings.depth == 1:
            return self._find(source, games, seeds, self._settings)[:2]
        lines, lengths, *_ = Found.blank(len(games))
        for index, game in enumerate(games):
            if len((found := self._ranked(Packed(source.states[[game]], source.variants))).lines):
                lines[index], lengths[index] = found.lines[0], found.lengths[0]
        return lines, lengths

    def _ranked(self, root: Packed) -> Found:
        """The lines of one position that stop in different places, the best first."""
        settings = replace(self._settings, temperature=0.0)
        trees, _ = next(self._parts(root, root.rows, root.rows, settings))
        found = Found.blank(most := settings.limits.endings)
        ranks, keys = np.empty(most), np.empty(most, np.int64)
        listed = list_lines(trees, settings.regret_weight, found, ranks, keys)
        order = np.argsort(-ranks[:listed], kind="stable")
        order = order[np.sort(np.unique(keys[order], return_index=True)[1])]
        found = Found._make(part[order] for part in found)
        if settings.depth == 1 or listed < 2:
            return found

        def search(source: Packed, games: Ints, budget: int) -> Found:
            return self._find(source, games, games, replace(settings, budget=budget))

        order = look_ahead(search, root, found, ranks[order], settings.depth)
        return Found._make(part[order] for part in found)

    def search(self, states: States, seeds: Seeds = 0) -> Searched:
        """Plan as `plan_batch` does at depth 1, and give what a learner needs from the search.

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
            positions.append(np.empty((found.lengths.sum(), State.size), np.uint8))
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
        found = self._ranked(packed(as_game(game)))
        best: list[tuple[tuple[Move, ...], Floats]] = []
        for row in range(min(count, len(found.lines))):
            chances, seat = found.chosen[row, : game.players], game.current_player
            if best and chances[seat] > best[-1][1][seat]:
                chances = best[-1][1]
            moves = tuple(MOVES[action] for action in found.lines[row, : found.lengths[row]])
            best.append((moves, chances.copy()))
        return best


def with_settings(agent: Guided, settings: GuidedSettings) -> Guided:
    other = copy.copy(agent)
    vars(other)["_settings"] = settings
    return other


@entry
def search_turns(
    request: Request, trees: Trees, limits: Limits, policy: Network, evaluator: ValueEvaluator
) -> None:
    denied, scored = view(request.denied, MoveSet), scratch(MoveRows)
    start_scoring(policy, scored)
    for game in range(len(request.games)):
        root, tree = view(request.states[request.games[game]], State), tree_of(trees, game)
        cards, tally = view(request.decks[root.deck], Cards), view(tree.tally, Tally)
        begin(tree, root)
        while tally.asked != NONE:
            state = view(tree.states[tally.asked], State)
            moves = score_choices(state, cards, denied, policy, evaluator.recipes, scored)
            seed = request.line_seeds[game]
            expand(tree, cards, limits, scored.actions, scored.scores, moves, seed)
        evaluator.start(root, cards)
        for number in range(tally.nodes):
            node = view(tree.nodes[number], GuidedNode)
            if node.is_ending:
                evaluator.evaluate(view(tree.states[number], State), cards, 0, node.chances)


def _trees(games: int, limits: Limits) -> Trees:
    """Each thread keeps its last trees, since new memory is slow to touch."""
    kept = vars(_per_thread).setdefault("trees", {})
    if limits not in kept or len(kept[limits].tally) < games:
        if len(kept) > 2:  # a depth takes three sizes
            kept.clear()
        kept[limits] = Trees.of(games, limits)
    return cast(Trees, kept[limits])


class Master(Guided, Builtin):
    """An agent whose policy guides a search of each turn, and whose value network chooses."""

    _memory = 4_000_000

    def __init__(
        self,
        name: str,
        seed: int | None,
        deny: Iterable[str],
        weights: Weights,
        settings: GuidedSettings,
    ) -> None:
        super().__init__(name, seed, deny)
        self._policy = weights.part("policy").network()
        self._value, self._settings = weights.part("value").network(), settings

    def _grow(self, source: Packed, games: Ints, seeds: Ints, settings: GuidedSettings) -> Trees:
        trees = _trees(len(games), limits := settings.limits)
        request = self._request(source, games, seeds)
        search_turns(request, trees, limits, self._policy, ValueEvaluator.of(self._value))
        return trees

    def lines(self, source: Packed, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        lines, lengths = np.empty((len(games), LINE), np.int16), np.empty(len(games), np.int64)

        def work(first: int, stop: int) -> None:
            rows = slice(first, stop)
            lines[rows], lengths[rows] = Guided.lines(self, source, games[rows], seeds[rows])

        share_rows(work, len(games), source.threads, 4 if self._settings.depth == 1 else 1)
        return lines, lengths

    def _estimate(self, states: States) -> Floats:
        return estimate_chances(self._value, packed(states))

    def seat_features(self, states: States) -> Codes:
        """Give what the value network reads, to train one of your own on.

        It is an int8 array (rows, largest table, features), by seat number, and zero where nobody
        sits and where the game is over.
        """
        return describe_seats(self._value, packed(as_states(states)))

    def priors(self, states: States) -> Floats32:
        """The policy's probability for each action, as `HasPriors` says."""
        return priors_of(self._policy, self._denied, states)
