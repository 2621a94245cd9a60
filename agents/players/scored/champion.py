"""`champion`: the value network chooses among the endings of a turn.

With a turn of lookahead, close endings are then played on to the end of the mover's next turn.
Each meets all 21 of that turn's rolls. The rest of the luck is made up by the agent, never the
game's, and is the same for every ending, so that it mostly cancels between them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from math import log

import numpy as np

from cubist_env import Game, Move
from cubist_env.checks import whole_number
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.bits import mix
from cubist_env.kernels.jit import entry, kernel
from cubist_env.kernels.memory import clear, copy, scratch, view
from cubist_env.kernels.structs import Bytes, Codes, Floats, Ints, Struct, Vector, field
from cubist_env.packed import Packed, packed
from cubist_env.rules.actions import MoveSet
from cubist_env.rules.moves import make_move
from cubist_env.rules.scoring import share_of_win
from cubist_env.rules.state import NONE, Cards, State
from cubist_env.rules.transitions import (
    NOTHING,
    ROLL,
    chance_due,
    number_roll,
    resolve,
    rolls_of,
    seeded_outcome,
)

from ...networks.network import Network
from ...networks.value import ValueEvaluator, describe_seats
from ..builtin import AnyGames, Builtin, as_game, as_positions
from ..lines import LINE, Found, Request, gumbel
from .planner import ScorePrior, style_weights, without_storing
from .tree import (
    Ending,
    Node,
    Search,
    best_node,
    explore,
    list_endings,
    reach_ending,
    sort_best,
    write_line,
)

WIDEST_TURN = 8000  # any budget beyond this many positions goes to the lookahead
_VALUES_BUDGET = 300
_LINES_ONLY = Found.blank(0)
_Search = Search[ValueEvaluator]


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
        noisy = view(endings[index], Ending).value + noise * gumbel(seed, index)
        if noisy > best:
            chosen, best = index, noisy
    return chosen


@entry
def _plan(request: Request, search: _Search, noise: float, found: Found) -> int:
    """Write each game's line, and give the number of the last game's endings.

    If `found` has rows, it gets the chances and the chosen ending. Where no move is due, those are
    of the position itself.
    """
    denied, listed = view(request.denied, MoveSet), 0
    for index in range(len(request.games)):
        state = view(request.states[request.games[index]], State)
        cards = view(request.decks[state.deck], Cards)
        move_is_due = not state.over and chance_due(state) == NOTHING
        listed = list_endings(state, cards, search, denied) if move_is_due else 0
        if listed:
            chosen = _sample_ending(search.endings, listed, noise, request.line_seeds[index])
            ending, line = view(search.endings[chosen], Ending), request.lines[index]
            request.lengths[index] = write_line(search.tree, ending.node, ending.end, denied, line)
            if len(found.best):
                copy(found.best[index], view(search.endings[0], Ending).chances)
                copy(found.chosen[index], ending.chances)
                reach_ending(search.tree, ending, cards, view(found.endings[index], State))
        elif len(found.best):
            search.evaluator.start(state, cards)
            search.evaluator.evaluate(state, cards, 0, found.best[index])
            copy(found.chosen[index], found.best[index])
            copy(found.endings[index], state)
    return listed


_RIVAL_BUDGET, _OWN_BUDGET, _OWN_SHORTLIST = 20, 80, 10
_MOST_ENDINGS = 5
_ROLLS, _WAYS = np.array([(number_roll(roll), ways) for roll, ways in rolls_of(2).items()]).T.copy()
_CLOSE = 0.08  # in log-odds: about two points of winning chance in an even game
_LOOKAHEAD_WEIGHT = 0.6  # its share of an ending's final value


class _Line(Struct):
    length: int = field("i8")
    moves: Vector[int] = field("i2", LINE)


@kernel
def _play_line(state: State, cards: Cards, line: _Line, next_turn: int, roll: int) -> None:
    for index in range(line.length):
        make_move(state, cards, line.moves[index])
    chance = chance_due(state)
    while chance != NOTHING:
        dictated = chance == ROLL and state.turn == next_turn
        resolve(state, cards, chance, roll if dictated else seeded_outcome(state, cards, chance))
        chance = chance_due(state)


@kernel
def _roll_out(
    state: State, cards: Cards, rollout: _Search, denied: MoveSet, first: _Line, roll: int
) -> float:
    """The mover's chance after a line, the rivals' turns, and a next turn with this roll."""
    seat, next_turn, tree = state.current, state.turn + state.players, rollout.tree
    line, no_moves = scratch(_Line), scratch(MoveSet)
    clear(no_moves)
    _play_line(state, cards, first, next_turn, roll)
    while not state.over:
        if state.current == seat:
            if list_endings(state, cards, rollout, denied) == 0:
                break
            best = view(rollout.endings[0], Ending)
            if state.turn == next_turn:
                return best.chances[seat]
            line.length = write_line(tree, best.node, best.end, denied, line.moves)
        else:
            size = explore(state, cards, rollout.prior, True, no_moves, _RIVAL_BUDGET, tree)
            node = best_node(tree, size, True)
            if node == NONE:
                break
            end = view(tree.nodes[node], Node).end
            line.length = write_line(tree, node, end, no_moves, line.moves)
        _play_line(state, cards, line, next_turn, roll)
    return share_of_win(state, seat)


@kernel
def _gather_close(endings: Bytes, found: int, most: int) -> int:
    """Put the endings worth a second look first, one for each log-odds, and give their number."""
    sort_best(endings, found, 3 * most)
    close, top = 1, view(endings[0], Ending).log_odds
    for index in range(1, min(found, 3 * most)):
        log_odds = view(endings[index], Ending).log_odds
        is_repeat = log_odds == view(endings[close - 1], Ending).log_odds
        if close < most and log_odds > top - _CLOSE and not is_repeat:
            if close != index:
                copy(endings[close], endings[index])
            close += 1
    return close


@entry
def _look_ahead(
    request: Request, search: _Search, found: int, rollout: _Search, budget: int
) -> None:
    """Rank again the closest endings of the one game just searched, and put the best first."""
    root, seed = view(request.states[request.games[0]], State), request.line_seeds[0]
    cards, denied = view(request.decks[root.deck], Cards), view(request.denied, MoveSet)
    each = len(_ROLLS) * (_OWN_BUDGET + _OWN_SHORTLIST + _RIVAL_BUDGET * (root.players - 1))
    close = _gather_close(search.endings, found, min(budget // each, _MOST_ENDINGS))
    if close < 2 or abs(view(search.endings[0], Ending).log_odds) > 5:
        close = 0
    state, line = scratch(State), scratch(_Line)
    passes = max(budget // (each * _MOST_ENDINGS), 1)
    for index in range(close):
        ending, chance = view(search.endings[index], Ending), 0.0
        line.length = write_line(search.tree, ending.node, ending.end, denied, line.moves)
        for sample in range(passes * len(_ROLLS)):
            roll = _ROLLS[sample % len(_ROLLS)]
            copy(state, root)
            state.seed, state.artist_draws = mix(seed, sample), 0
            result = _roll_out(state, cards, rollout, denied, line, roll)
            chance += result * _WAYS[sample % len(_ROLLS)] / (36 * passes)
        ahead = log((chance + 1e-6) / (1 - chance + 1e-6))
        ending.value += _LOOKAHEAD_WEIGHT * (ahead - ending.log_odds)
    sort_best(search.endings, close, 1)
    best = view(search.endings[0], Ending)
    request.lengths[0] = write_line(search.tree, best.node, best.end, denied, request.lines[0])


@entry
def _write_ending(request: Request, search: _Search, place: int) -> int:
    ending, denied = view(search.endings[place], Ending), view(request.denied, MoveSet)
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

    def _search(self, most: int = WIDEST_TURN) -> _Search:
        settings, budget = self._settings, min(self._settings.budget, most)
        parts = ScorePrior.of(self._weights), ValueEvaluator.of(self._network)
        return Search.of(*parts, budget, max(budget // 4, 1), settings.prior, settings.sensible)

    def _fill(self, request: Request) -> None:
        search, noise = self._search(), self._settings.noise
        if not (spare := self._settings.budget - search.budget):
            _plan(request, search, noise, _LINES_ONLY)
            return
        small = _OWN_BUDGET, _OWN_SHORTLIST, search.prior_weight, search.sensible
        rollout = Search.of(search.prior, search.evaluator, *small, "lookahead")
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
        request = self._request(source, source.rows, source.rows)
        found = Found.blank(len(source.rows))
        _plan(request, self._search(_VALUES_BUDGET), 0.0, found)
        return found.best[:, : source.seats].copy()

    def best_turns(self, game: Game, count: int = 5) -> list[tuple[tuple[Move, ...], Floats]]:
        """Find the best ways to go on with the turn, as `HasBestTurns` says."""
        whole_number("count", count, 1)
        source, search = packed(as_game(game)), self._search()
        request = self._request(source, source.rows, source.rows)
        endings = search.endings.view(Ending.dtype)[: _plan(request, search, 0.0, _LINES_ONLY), 0]
        lines: dict[tuple[Move, ...], Floats] = {}
        for place in np.argsort(-endings["log_odds"], kind="stable"):
            if len(lines) == count:
                break
            length = _write_ending(request, search, place)
            moves = tuple(MOVES[action] for action in request.lines[0, :length])
            lines.setdefault(moves, endings["chances"][place, : game.players].copy())
        return list(lines.items())
