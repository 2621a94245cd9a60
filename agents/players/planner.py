"""`planner` searches the whole turn for the best score; `greedy` looks one move ahead."""

from collections.abc import Iterable

from cubist_env.engine import CARDS, NONE, STATE, Array, entry, view

from ..search.lines import Request
from ..search.score import WEIGHTS
from ..search.styles import without_storing
from ..search.tree import NODE, Tree, best_node, explore, make_tree, write_line
from .builtin import Builtin


@entry
def _plan(request: Request, weights: Array, budget: int, tree: Tree) -> None:
    """With no budget this is `greedy`: it tries the moves at hand, and plays one of them."""
    for index in range(len(request.games)):
        state = view(request.states[request.games[index]], STATE)
        cards, style = view(request.decks[state.deck], CARDS), view(weights[state.players], WEIGHTS)
        size = explore(state, cards, style, True, request.denied, budget, tree)
        best = best_node(tree, size, budget > 0)
        if best != NONE and not state.over:
            end = view(tree.nodes[best], NODE).end if budget or best == 0 else NONE
            line = request.lines[index]
            request.lengths[index] = write_line(tree, best, end, request.denied, line)


class Planner(Builtin):
    def __init__(
        self, name: str, seed: int | None, deny: Iterable[str], weights: Array, budget: int
    ) -> None:
        super().__init__(name, seed, deny)
        self._weights, self._budget = without_storing(weights, self._denied), budget

    def _fill(self, request: Request) -> None:
        _plan(request, self._weights, self._budget, make_tree(self._budget))
