"""`master`: the search by regret, with a policy and a value network that run inside it."""

import threading
from collections.abc import Iterable

import numpy as np

from cubist_env import States
from cubist_env.envs.stepping import Lines
from cubist_env.kernels.jit import entry
from cubist_env.kernels.memory import scratch, view
from cubist_env.kernels.structs import Codes, Floats, Floats32, Ints
from cubist_env.kernels.threads import share_rows
from cubist_env.packed import Packed, packed
from cubist_env.rules.actions import MOVE_SET
from cubist_env.rules.state import CARDS, NONE, STATE

from ...networks.network import Network
from ...networks.policy import MOVE_ROWS
from ...networks.value import ValueEvaluator, describe_seats, estimate_chances
from ...networks.weights import Weights
from ..builtin import Builtin, as_states
from ..lines import LINE, Request
from ..policy import priors_of, score_choices
from .agent import Guided, GuidedSettings
from .search import NODE, TALLY, Limits, Trees, begin, expand, tree_of

_per_thread = threading.local()


@entry
def _search(
    request: Request, trees: Trees, limits: Limits, policy: Network, evaluator: ValueEvaluator
) -> None:
    denied, scored = view(request.denied, MOVE_SET), scratch(MOVE_ROWS)
    for game in range(len(request.games)):
        root, tree = view(request.states[request.games[game]], STATE), tree_of(trees, game)
        cards, tally = view(request.decks[root.deck], CARDS), view(tree.tally, TALLY)
        begin(tree, root)
        while tally.asked != NONE:
            state = view(tree.states[tally.asked], STATE)
            moves = score_choices(state, cards, denied, policy, evaluator.recipes, scored)
            seed = request.line_seeds[game]
            expand(tree, cards, limits, scored.actions, scored.scores, moves, seed)
        evaluator.start(root, cards)
        for number in range(tally.nodes):
            node = view(tree.nodes[number], NODE)
            if node.is_ending:
                evaluator.evaluate(view(tree.states[number], STATE), cards, 0, node.chances)


def _trees(games: int, limits: Limits) -> Trees:
    """Each thread keeps its last trees, since new memory is slow to touch."""
    kept = vars(_per_thread)
    if kept.get("limits") != limits or len(kept["trees"].tally) < games:
        kept.update(limits=limits, trees=Trees.of(games, limits))
    return kept["trees"]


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
        _search(request, trees, limits, self._policy, ValueEvaluator.of(self._value))
        return trees

    def lines(self, source: Packed, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        lines, lengths = np.empty((len(games), LINE), np.int16), np.empty(len(games), np.int64)

        def work(first: int, stop: int) -> None:
            rows = slice(first, stop)
            lines[rows], lengths[rows] = Guided.lines(self, source, games[rows], seeds[rows])

        share_rows(work, len(games), source.threads, 4)
        return lines, lengths

    def _estimate(self, states: States) -> Floats:
        return estimate_chances(self._value, packed(states))

    def seat_features(self, states: States) -> Codes:
        """Give what the value network reads, to train one of your own on.

        Args:
            states: The positions.

        Returns:
            An int8 array (rows, largest table, features), by seat number. It is zero where nobody
            sits and where the game is over.
        """
        return describe_seats(self._value, packed(as_states(states)))

    def priors(self, states: States) -> Floats32:
        """The policy's probability for each action, as `HasPriors` says."""
        return priors_of(self._policy, self._denied, states)
