"""`planner` searches the whole turn for the best score; `greedy` looks one move ahead."""

from collections.abc import Iterable

from cubist_env.kernels.jit import entry
from cubist_env.kernels.memory import view
from cubist_env.kernels.structs import Bytes
from cubist_env.rules.actions import MOVE_SET
from cubist_env.rules.state import CARDS, NONE, STATE

from ..builtin import Builtin
from ..lines import Request
from .score import ScorePrior, without_storing
from .tree import NODE, Prior, Tree, best_node, explore, make_tree, write_line


@entry
def _plan(request: Request, prior: Prior, budget: int, tree: Tree) -> None:
    """With no budget this is `greedy`: it tries the moves at hand, and plays one of them."""
    denied = view(request.denied, MOVE_SET)
    for index in range(len(request.games)):
        state = view(request.states[request.games[index]], STATE)
        cards = view(request.decks[state.deck], CARDS)
        size = explore(state, cards, prior, True, denied, budget, tree)
        best = best_node(tree, size, budget > 0)
        if best != NONE and not state.over:
            end = view(tree.nodes[best], NODE).end if budget or best == 0 else NONE
            line = request.lines[index]
            request.lengths[index] = write_line(tree, best, end, denied, line)


class Planner(Builtin):
    def __init__(
        self, name: str, seed: int | None, deny: Iterable[str], weights: Bytes, budget: int
    ) -> None:
        super().__init__(name, seed, deny)
        self._weights, self._budget = without_storing(weights, self._denied), budget

    def _fill(self, request: Request) -> None:
        _plan(request, ScorePrior.of(self._weights), self._budget, make_tree(self._budget))
