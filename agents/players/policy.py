"""A move scorer as an agent: it makes the sensible move whose features score highest."""

from collections.abc import Iterable
from math import exp

import numpy as np

from cubist_env import States
from cubist_env.encoding.move_features import MAX_MOVES, describe_moves
from cubist_env.encoding.recipes import recipe_cache
from cubist_env.kernels.jit import entry, kernel
from cubist_env.kernels.memory import copy, scratch, view
from cubist_env.kernels.structs import Bytes, Floats32
from cubist_env.packed import packed
from cubist_env.rules.actions import ACTIONS, MoveSet, move_count, pop_move
from cubist_env.rules.moves import make_move
from cubist_env.rules.state import Cards, State
from cubist_env.rules.transitions import NOTHING, chance_due, ends_line

from ..networks.network import Network
from ..networks.policy import MoveRows, score_position, start_scoring
from .builtin import Builtin, as_states
from .lines import LINE, Request, gumbel, offer_choices


@kernel
def score_choices(
    state: State, cards: Cards, denied: MoveSet, network: Network, recipes: Bytes, scored: MoveRows
) -> int:
    """List and score the moves that an agent chooses among, and give their number."""
    moves = scratch(MoveSet)
    offer_choices(state, cards, True, denied, moves)
    if move_count(moves) == 1:
        scored.actions[0], scored.scores[0] = pop_move(moves), 0.0
        return 1
    number = describe_moves(state, cards, moves, recipes, scored.rows) if not state.over else 0
    score_position(network, scored, number)
    return number


@entry
def plan_lines(request: Request, network: Network, recipes: Bytes, temperature: float) -> None:
    state, scored = scratch(State), scratch(MoveRows)
    denied = view(request.denied, MoveSet)
    start_scoring(network, scored)
    for index in range(len(request.games)):
        copy(state, request.states[request.games[index]])
        cards = view(request.decks[state.deck], Cards)
        for step in range(LINE):
            number, best = score_choices(state, cards, denied, network, recipes, scored), 0
            if number == 0:
                break
            for move in range(number):
                if temperature:
                    luck = gumbel(request.line_seeds[index], step * MAX_MOVES + move)
                    scored.scores[move] += temperature * luck
                best = move if scored.scores[move] > scored.scores[best] else best
            action = scored.actions[best]
            request.lines[index, step], request.lengths[index] = action, step + 1
            make_move(state, cards, action)
            if ends_line(state, action):
                break


@entry
def _write_priors(
    states: Bytes, decks: Bytes, denied: Bytes, network: Network, recipes: Bytes, priors: Floats32
) -> None:
    """The softmax of each row's scores. `priors` starts as zeros."""
    scored = scratch(MoveRows)
    scores = scored.scores
    start_scoring(network, scored)
    for index in range(len(states)):
        state = view(states[index], State)
        if state.over or chance_due(state) != NOTHING:
            continue
        cards, highest, total = view(decks[state.deck], Cards), -np.inf, 0.0
        number = score_choices(state, cards, view(denied, MoveSet), network, recipes, scored)
        for move in range(number):
            highest = max(highest, scores[move])
        for move in range(number):
            scores[move] = exp(scores[move] - highest)
            total += scores[move]
        for move in range(number):
            priors[index, scored.actions[move]] = scores[move] / total


def priors_of(network: Network, denied: Bytes, states: States) -> Floats32:
    source, priors = packed(as_states(states)), np.zeros((len(states), ACTIONS), np.float32)
    _write_priors(source.states, source.variants.cards, denied, network, recipe_cache(), priors)
    return priors


class Policy(Builtin):
    """An agent that plays by a policy network, with no search."""

    def __init__(
        self,
        name: str,
        seed: int | None,
        deny: Iterable[str],
        network: Network,
        temperature: float = 0.0,
    ) -> None:
        super().__init__(name, seed, deny)
        self._network, self._temperature = network, temperature

    def _fill(self, request: Request) -> None:
        plan_lines(request, self._network, recipe_cache(), self._temperature)

    def priors(self, states: States) -> Floats32:
        """The policy's probability for each action, as `HasPriors` says. It plays the likeliest."""
        return priors_of(self._network, self._denied, states)
