"""`planner` searches the whole turn for the best score; `greedy` looks one move ahead."""

from collections.abc import Iterable

from cubist_env.engine import CARDS, MOVE_SET, NONE, STATE, Bytes, entry, view

from ..search.lines import Request
from ..search.parts import Prior
from ..search.score import ScorePrior
from ..search.styles import without_storing
from ..search.tree import NODE, Tree, best_node, explore, make_tree, write_line
from .builtin import Builtin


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
