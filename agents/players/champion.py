"""`champion`: the value network chooses among the endings of a turn."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cubist_env import CubistError, Game, Move
from cubist_env.arguments import whole_number
from cubist_env.engine import (
    CARDS,
    ONLY_ROW,
    STATE,
    Array,
    below,
    copy,
    entry,
    kernel,
    mix,
    recipe_cache,
    view,
)
from cubist_env.formats.notation import MOVES

from ..networks.network import Network
from ..networks.value import VERDICT
from ..search.endings import OPTION, SPARE_OPTIONS, Mind, list_options
from ..search.lines import LINE, Request
from ..search.lookahead import OWN_BUDGET, OWN_SHORTLIST, look_ahead
from ..search.styles import style_weights, without_storing
from ..search.tree import Tree, make_tree, write_line
from .builtin import Builtin

WIDEST_TURN = 8000  # any budget beyond this many positions goes to the lookahead


@dataclass(frozen=True)
class SearchSettings:
    """How a champion plays."""

    budget: int = 20_000  # positions a search
    noise: float = 0.0  # its misjudgement of each plan, in log-odds
    prior: float = 0.01
    sensible: bool = True


class _Search(NamedTuple):
    budget: int
    shortlist: int
    lookahead: int
    noise: float
    tree: Tree
    options: Array
    spare_tree: Tree
    spare_options: Array


@kernel
def _misjudge(options: Array, found: int, noise: float, seed: int) -> int:
    """The option that seems best, by Gumbel noise: the worse a plan, the rarer it is chosen."""
    chosen, best = 0, -np.inf
    for index in range(found):
        uniform = (below(mix(seed, -1 - index), 1 << 16) + 0.5) / (1 << 16)
        seeming = view(options[index], OPTION).merit - noise * log(-log(uniform))
        if seeming > best:
            chosen, best = index, seeming
    return chosen


@entry
def _weigh_turns(request: Request, mind: Mind, search: _Search, verdicts: Array) -> int:
    """`verdicts` has two rows a game: for the best option, and for the one chosen."""
    found = 0
    for index in range(len(request.games)):
        state, tree = view(request.states[request.games[index]], STATE), search.tree
        cards, options = view(request.decks[state.deck], CARDS), search.options
        found = list_options(
            state, cards, mind, request.denied, search.budget, search.shortlist, tree, options
        )
        if found and not state.over:
            chosen = _misjudge(options, found, search.noise, request.line_seeds[index])
            option = view(options[chosen], OPTION)
            copy(verdicts[index, 0], view(options[0], OPTION).verdict)
            copy(verdicts[index, 1], option.verdict)
            line = request.lines[index]
            request.lengths[index] = write_line(tree, option.node, option.end, request.denied, line)
    return found


@entry
def _look_further(request: Request, mind: Mind, search: _Search, found: int) -> None:
    """Reconsider the one game that has just been weighed."""
    state = view(request.states[request.games[0]], STATE)
    cards, denied = view(request.decks[state.deck], CARDS), request.denied
    searched, spare = (
        (search.tree, search.options, found),
        (search.spare_tree, search.spare_options),
    )
    look_ahead(state, cards, mind, denied, search.lookahead, request.line_seeds[0], searched, spare)
    best = view(search.options[0], OPTION)
    request.lengths[0] = write_line(search.tree, best.node, best.end, denied, request.lines[0])


@entry
def _line_to(tree: Tree, node: int, end: int, denied: Array, line: Array) -> int:
    return write_line(tree, node, end, denied, line)


class Champion(Builtin):
    def __init__(
        self,
        name: str,
        seed: int | None,
        deny: Iterable[str],
        network: Network,
        settings: SearchSettings,
    ) -> None:
        super().__init__(name, seed, deny)
        self._network, self._settings = network, settings
        self._weights = without_storing(style_weights("planner"), self._denied)

    def _prepare(self, budget: int) -> tuple[Mind, _Search]:
        settings, turn = self._settings, min(budget, WIDEST_TURN)
        shortlist = max(turn // 4, 1)
        return Mind(
            self._network, self._weights, recipe_cache(), settings.prior, settings.sensible
        ), _Search(
            turn,
            shortlist,
            budget - turn,
            settings.noise,
            make_tree(turn),
            np.zeros((shortlist + SPARE_OPTIONS, OPTION.itemsize), np.uint8),
            make_tree(OWN_BUDGET, "lookahead"),
            np.zeros((OWN_SHORTLIST + SPARE_OPTIONS, OPTION.itemsize), np.uint8),
        )

    def _fill(self, request: Request) -> None:
        if self._settings.budget <= WIDEST_TURN:
            self.weigh(request)
            return
        mind, search = self._prepare(self._settings.budget)
        for index in range(len(request.games)):
            one = request.part(index, index + 1)
            found = _weigh_turns(one, mind, search, _verdicts(1))
            if found > 1 and one.lengths[0]:
                _look_further(one, mind, search, found)

    def weigh(self, request: Request) -> Array:
        """Plan with no lookahead. Gives the verdicts on the best options and on those chosen."""
        verdicts = _verdicts(len(request.games))
        _weigh_turns(request, *self._prepare(self._settings.budget), verdicts)
        return verdicts.view(VERDICT)[..., 0]

    def _ask(self, game: Game) -> Request:
        if not isinstance(game, Game):
            raise CubistError(f"expected a Game, not a {type(game).__name__}")
        return self.request(game._states, game._decks, ONLY_ROW, ONLY_ROW)

    def values(self, games: Sequence[Game]) -> NDArray[np.float64]:
        """(games, players): each seat's chance of winning, if the mover finishes the turn well."""
        prepared, verdicts = self._prepare(min(self._settings.budget, 300)), _verdicts(1)
        chances = np.zeros((len(games), max((game.players for game in games), default=0)))
        for row, game in zip(chances, games, strict=True):
            if not game.is_over and _weigh_turns(self._ask(game), *prepared, verdicts):
                row[: game.players] = verdicts.view(VERDICT)["chances"][0, 0, 0, : game.players]
            elif game.is_over:
                row[game.winners] = 1 / len(game.winners)
        return chances

    def best_turns(self, game: Game, count: int = 5) -> list[tuple[tuple[Move, ...], Any]]:
        """The best lines, each with every seat's chance. One stops at any roll or draw."""
        whole_number("count", count, 1)
        request, (mind, search) = self._ask(game), self._prepare(self._settings.budget)
        found = 0 if game.is_over else _weigh_turns(request, mind, search, _verdicts(1))
        options, line = search.options.view(OPTION)[:found, 0], np.zeros(LINE, np.int16)
        lines: dict[tuple[Move, ...], Any] = {}
        for option in options[np.argsort(-options["verdict"]["log_odds"], kind="stable")]:
            if len(lines) < count:
                length = _line_to(search.tree, option["node"], option["end"], self._denied, line)
                moves = tuple(MOVES[action] for action in line[:length])
                lines.setdefault(moves, option["verdict"]["chances"][: game.players].copy())
        return list(lines.items())


def _verdicts(games: int) -> Array:
    return np.zeros((games, 2, VERDICT.itemsize), np.uint8)
