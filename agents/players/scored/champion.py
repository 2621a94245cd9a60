"""`champion`: the value network chooses among the endings of a turn."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cubist_env import CubistError, Game, Move, States
from cubist_env.checks import whole_number
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.jit import entry, kernel
from cubist_env.kernels.memory import copy, scratch, view
from cubist_env.kernels.structs import Bytes, Floats
from cubist_env.packed import packed
from cubist_env.rules.actions import MOVE_SET
from cubist_env.rules.chance import NOTHING, chance_due
from cubist_env.rules.state import CARDS, STATE, Cards

from ...networks.network import Network
from ...networks.value import EVALUATION, ValueEvaluator
from ..builtin import Builtin, Positions, as_positions
from ..guided.search import gumbel
from ..lines import Request
from .endings import ENDING, Search, list_endings, reach_ending
from .lookahead import look_ahead, rollout_search
from .score import ScorePrior, style_weights, without_storing
from .tree import write_line

WIDEST_TURN = 8000  # any budget beyond this many positions goes to the lookahead
VALUES_BUDGET = 300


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


@kernel
def _report(search: Search[ValueEvaluator], place: int, cards: Cards, result: Bytes) -> None:
    ending, state = view(search.endings[place], ENDING), scratch(STATE)
    evaluation = view(result, EVALUATION)
    copy(evaluation.chances, ending.chances)
    reach_ending(search.tree, ending, cards, state)
    search.evaluator.describe(state, cards, evaluation.features)


@entry
def _plan(request: Request, search: Search[ValueEvaluator], noise: float, results: Bytes) -> int:
    """Write each game's line, and give the number of the last game's endings.

    Each game's `results` are the evaluations of its best ending and of the one chosen, or as many
    of those as there is room for. Where no move is due, they are of the position itself.
    """
    denied, found = view(request.denied, MOVE_SET), 0
    for index in range(len(request.games)):
        state = view(request.states[request.games[index]], STATE)
        cards = view(request.decks[state.deck], CARDS)
        move_is_due = not state.over and chance_due(state) == NOTHING
        found = list_endings(state, cards, search, denied) if move_is_due else 0
        if found:
            chosen = _sample_ending(search.endings, found, noise, request.line_seeds[index])
            ending, line = view(search.endings[chosen], ENDING), request.lines[index]
            request.lengths[index] = write_line(search.tree, ending.node, ending.end, denied, line)
        for which in range(results.shape[1]):
            if found:
                _report(search, chosen if which else 0, cards, results[index, which])
            else:
                search.evaluator.judge(state, cards, view(results[index, which], EVALUATION))
    return found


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


def _results(games: int, each: int) -> Bytes:
    return np.zeros((games, each, EVALUATION.itemsize), np.uint8)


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
        no_results, spare = _results(len(request.games), 0), self._settings.budget - search.budget
        if not spare:
            _plan(request, search, noise, no_results)
            return
        rollout = rollout_search(search)
        for index in range(len(request.games)):
            one = request.part(index, index + 1)
            if (found := _plan(one, search, noise, no_results)) > 1 and one.lengths[0]:
                _look_ahead(one, search, found, rollout, spare)

    def weigh(self, request: Request) -> NDArray[np.void]:
        """Plan with no lookahead. Gives (games, 2) evaluations: the best ending and the chosen."""
        results = _results(len(request.games), 2)
        _plan(request, self._search(), self._settings.noise, results)
        return results.view(EVALUATION)[..., 0]

    def _request_all(self, positions: States | Game) -> Request:
        source = packed(positions)
        return self.request(source.states, source.variants.cards, source.rows, source.rows)

    def values(self, games: Positions) -> Floats:
        """Estimate each seat's chance of winning.

        Where a move is due, a short search finishes the turn and the network judges its best
        ending. Where a roll or a draw is due, the network judges the position as it is. A finished
        game gets its shares of the win.

        Args:
            games: A `States`, some `Game`s, one `Game` as a batch of one, or anything that has
                `states`, such as a `BatchEnv`.

        Returns:
            An array (rows, largest table), by seat number and with zeros where nobody sits. Each
            row sums to 1.

        Raises:
            CubistError: If `games` is none of those.
        """
        states = as_positions(games)
        results = _results(len(states), 1)
        _plan(self._request_all(states), self._search(VALUES_BUDGET), 0.0, results)
        return results.view(EVALUATION)["chances"][:, 0, 0, : states.players.max(initial=0)].copy()

    def best_turns(self, game: Game, count: int = 5) -> list[tuple[tuple[Move, ...], Floats]]:
        """Find the best ways for the mover to go on with the turn.

        Args:
            game: The position. It is not changed.
            count: The most lines to give.

        Returns:
            Pairs of a line and each seat's chance of winning after it, the mover's best first. A
            line is a tuple of moves that stops at the end of the turn or at any roll or draw. The
            list is empty if the game is over.
        """
        whole_number("count", count, 1)
        if not isinstance(game, Game):
            raise CubistError(f"expected a Game, not a {type(game).__name__}")
        request, search = self._request_all(game), self._search()
        endings = search.endings.view(ENDING)[: _plan(request, search, 0.0, _results(1, 0)), 0]
        lines: dict[tuple[Move, ...], Floats] = {}
        for place in np.argsort(-endings["log_odds"], kind="stable"):
            if len(lines) == count:
                break
            length = _write_ending(request, search, place)
            moves = tuple(MOVES[action] for action in request.lines[0, :length])
            lines.setdefault(moves, endings["chances"][place, : game.players].copy())
        return list(lines.items())
