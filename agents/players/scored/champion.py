"""`champion`: the value network chooses among the endings of a turn."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cubist_env import Game, Move
from cubist_env.checks import whole_number
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.jit import entry, kernel
from cubist_env.kernels.memory import copy, view
from cubist_env.kernels.structs import Bytes, Codes, Floats, Ints
from cubist_env.packed import Packed, packed
from cubist_env.rules.actions import MOVE_SET
from cubist_env.rules.chance import NOTHING, chance_due
from cubist_env.rules.state import CARDS, STATE

from ...networks.network import Network
from ...networks.value import ValueEvaluator, describe_seats
from ..builtin import AnyGames, Builtin, as_game, as_positions
from ..guided.search import gumbel
from ..lines import Found, Request
from .endings import ENDING, Search, list_endings, look_ahead, reach_ending, rollout_search
from .planner import ScorePrior, style_weights, without_storing
from .tree import write_line

WIDEST_TURN = 8000  # any budget beyond this many positions goes to the lookahead
_VALUES_BUDGET = 300
_LINES_ONLY = Found.blank(0)


@dataclass(frozen=True)
class SearchSettings:
    """How a champion plays."""

    budget: int = 20_000  # positions a search
    noise: float = 0.0  # the scale of the noise added to each ending's value, in log-odds
    prior: float = 0.01  # how much the planner's score counts beside the network's log-odds
    sensible: bool = True


@kernel
def _sample_ending(endings: Bytes, found: int, noise: float, seed: int) -> int:
    """The best ending once Gumbel noise is added: the worse one is, the rarer it is chosen."""
    chosen, best = 0, -np.inf
    for index in range(found):
        noisy = view(endings[index], ENDING).value + noise * gumbel(seed, index)
        if noisy > best:
            chosen, best = index, noisy
    return chosen


@entry
def _plan(request: Request, search: Search[ValueEvaluator], noise: float, found: Found) -> int:
    """Write each game's line, and give the number of the last game's endings.

    If `found` has rows, it gets the chances and the chosen ending. Where no move is due, those are
    of the position itself.
    """
    denied, listed = view(request.denied, MOVE_SET), 0
    for index in range(len(request.games)):
        state = view(request.states[request.games[index]], STATE)
        cards = view(request.decks[state.deck], CARDS)
        move_is_due = not state.over and chance_due(state) == NOTHING
        listed = list_endings(state, cards, search, denied) if move_is_due else 0
        if listed:
            chosen = _sample_ending(search.endings, listed, noise, request.line_seeds[index])
            ending, line = view(search.endings[chosen], ENDING), request.lines[index]
            request.lengths[index] = write_line(search.tree, ending.node, ending.end, denied, line)
            if len(found.best):
                copy(found.best[index], view(search.endings[0], ENDING).chances)
                copy(found.chosen[index], ending.chances)
                reach_ending(search.tree, ending, cards, view(found.endings[index], STATE))
        elif len(found.best):
            search.evaluator.start(state, cards)
            search.evaluator.evaluate(state, cards, 0, found.best[index])
            copy(found.chosen[index], found.best[index])
            copy(found.endings[index], state)
    return listed


@entry
def _look_ahead(
    request: Request,
    search: Search[ValueEvaluator],
    found: int,
    rollout: Search[ValueEvaluator],
    budget: int,
) -> None:
    """Rank again the endings of the one game that has just been searched."""
    state = view(request.states[request.games[0]], STATE)
    cards, denied = view(request.decks[state.deck], CARDS), view(request.denied, MOVE_SET)
    look_ahead(state, cards, search, found, rollout, denied, budget, request.line_seeds[0])
    best = view(search.endings[0], ENDING)
    request.lengths[0] = write_line(search.tree, best.node, best.end, denied, request.lines[0])


@entry
def _write_ending(request: Request, search: Search[ValueEvaluator], place: int) -> int:
    ending, denied = view(search.endings[place], ENDING), view(request.denied, MOVE_SET)
    return write_line(search.tree, ending.node, ending.end, denied, request.lines[0])


class Champion(Builtin):
    """An agent that searches each turn, and judges its endings with a value network."""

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

    def _search(self, most: int = WIDEST_TURN) -> Search[ValueEvaluator]:
        settings, budget = self._settings, min(self._settings.budget, most)
        parts = ScorePrior.of(self._weights), ValueEvaluator.of(self._network)
        return Search.of(*parts, budget, max(budget // 4, 1), settings.prior, settings.sensible)

    def _fill(self, request: Request) -> None:
        search, noise = self._search(), self._settings.noise
        if not (spare := self._settings.budget - search.budget):
            _plan(request, search, noise, _LINES_ONLY)
            return
        rollout = rollout_search(search)
        for index in range(len(request.games)):
            one = request.part(index, index + 1)
            if (found := _plan(one, search, noise, _LINES_ONLY)) > 1 and one.lengths[0]:
                _look_ahead(one, search, found, rollout, spare)

    def weigh(self, source: Packed, games: Ints, seeds: Ints) -> tuple[Found, Codes]:
        """Plan with no lookahead. Also gives what the network read in each chosen ending."""
        request, found = self._request(source, games, seeds), Found.blank(len(games))
        _plan(request, self._search(), self._settings.noise, found)
        features = describe_seats(self._network, Packed(found.endings, source.variants))
        return found._replace(lines=request.lines, lengths=request.lengths), features

    def values(self, games: AnyGames) -> Floats:
        """Estimate each seat's chance of winning, as `HasValues` says."""
        source = packed(as_positions(games))
        request, found = (
            self._request(source, source.rows, source.rows),
            Found.blank(len(source.rows)),
        )
        _plan(request, self._search(_VALUES_BUDGET), 0.0, found)
        return found.best[:, : source.seats].copy()

    def best_turns(self, game: Game, count: int = 5) -> list[tuple[tuple[Move, ...], Floats]]:
        """Find the best ways to go on with the turn, as `HasBestTurns` says."""
        whole_number("count", count, 1)
        source, search = packed(as_game(game)), self._search()
        request = self._request(source, source.rows, source.rows)
        endings = search.endings.view(ENDING)[: _plan(request, search, 0.0, _LINES_ONLY), 0]
        lines: dict[tuple[Move, ...], Floats] = {}
        for place in np.argsort(-endings["log_odds"], kind="stable"):
            if len(lines) == count:
                break
            length = _write_ending(request, search, place)
            moves = tuple(MOVES[action] for action in request.lines[0, :length])
            lines.setdefault(moves, endings["chances"][place, : game.players].copy())
        return list(lines.items())
