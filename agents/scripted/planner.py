"""`planner` searches the whole turn for the best score; `greedy` looks one move ahead."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from cubist_env.rules.actions import FIRST_END
from cubist_env.rules.jit import entry
from cubist_env.rules.memory import view
from cubist_env.rules.state import CARDS, NONE, SEATS, STATE, Array

from ..builtin import Builtin
from ..lines import Request
from ..search.tree import NODE, Tree, best_node, explore, make_tree, write_line
from .score import WEIGHTS

STYLES_FILE = Path(__file__).with_name("styles.json")


def pack_weights(by_players: Mapping[str, Mapping[str, Any]]) -> Array:
    """A row of weights for each number of players. A weight that is not given is 0."""
    packed = np.zeros(SEATS + 1, WEIGHTS)
    for players in range(2, SEATS + 1):
        for name, weight in (by_players.get(str(players)) or by_players["any"]).items():
            packed[name][players] = weight
    return packed.view(np.uint8).reshape(SEATS + 1, -1)


@cache
def style_weights(style: str) -> Array:
    return pack_weights(json.loads(STYLES_FILE.read_text(encoding="utf-8"))[style])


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


def without_storing(weights: Array, denied: Array) -> Array:
    """The weights for an agent that, if it is denied the storeroom, must not count on it."""
    if np.unpackbits(denied, bitorder="little")[FIRST_END + 1]:
        weights = weights.copy()
        for name in WEIGHTS.names or ():
            if name.startswith("stored"):
                weights.view(WEIGHTS)[name] = 0
    return weights
