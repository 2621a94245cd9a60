"""`search_with`: master's search, around a user's own policy and value network."""

import threading
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from cubist_env import CubistError, States
from cubist_env.checks import quote
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.jit import entry, kernel
from cubist_env.kernels.memory import copy, scratch, view
from cubist_env.kernels.structs import Bytes, Floats, Ints
from cubist_env.packed import Packed, packed
from cubist_env.rules.actions import ACTIONS, FIRST, MoveSet, move_count, pop_move
from cubist_env.rules.state import NONE, SEATS, Cards, State
from cubist_env.rules.transitions import let_luck_decide
from cubist_env.states import states_in

from ...networks.policy import MoveRows
from ..builtin import as_states
from ..lines import Follower, offer_choices
from ..users import UserPlayer
from .master import Guided, GuidedSettings
from .search import GuidedNode, Limits, Tally, Trees, begin, expand, tree_of

_NO_CHANCE = 1e-30
_MOST_ENDINGS = 4096  # in one call of `values`, whose inputs then stay in the cache
_per_thread = threading.local()
_ENDS = [action for action, move in enumerate(MOVES) if move.kind == "end"]


@kernel
def _show(tree: Trees, decks: Bytes, shown: Bytes) -> bool:
    """Write any position that the search waits on, with a made-up card where a draw is due."""
    asked = view(tree.tally, Tally).asked
    if asked != NONE:
        copy(shown, tree.states[asked])
        state = view(shown, State)
        let_luck_decide(state, view(decks[state.deck], Cards))
    return asked != NONE


@entry
def _begin(
    trees: Trees, decks: Bytes, states: Bytes, games: Ints, waiting: Ints, shown: Bytes
) -> int:
    """List the trees that wait for the policy, show their positions, and count them."""
    count = 0
    for game in range(len(games)):
        tree, waiting[count] = tree_of(trees, game), game
        begin(tree, view(states[games[game]], State))
        count += _show(tree, decks, shown[count])
    return count


@entry
def _expand(
    trees: Trees,
    decks: Bytes,
    denied: Bytes,
    limits: Limits,
    priors: Floats,
    seeds: Ints,
    waiting: Ints,
    shown: Bytes,
) -> int:
    """Search on by the policy's answers, and then do as `_begin` does."""
    moves, scored, count = scratch(MoveSet), scratch(MoveRows), 0
    for row in range(len(priors)):
        waiting[count] = game = waiting[row]
        tree = tree_of(trees, game)
        state = view(tree.states[view(tree.tally, Tally).asked], State)
        cards = view(decks[state.deck], Cards)
        offer_choices(state, cards, True, view(denied, MoveSet), moves)
        number = move_count(moves)
        for move in range(number):
            scored.actions[move] = action = pop_move(moves)
            scored.scores[move] = np.log(priors[row, action] + _NO_CHANCE)
        expand(tree, cards, limits, scored.actions, scored.scores, number, seeds[game])
        count += _show(tree, decks, shown[count])
    return count


def ask(method: Callable[[States], Any], states: States, columns: int, what: str) -> Floats:
    """A model's answer, which must be a row of probabilities for each position."""
    answer, shape = method(states), (len(states), columns)
    try:
        tensor = answer.detach().cpu().double() if hasattr(answer, "detach") else answer
        numbers = np.require(tensor, np.float64, ["C", "A", "W", "E"])
    except (TypeError, ValueError):
        raise CubistError(f"the model's {what} must be an array, not {quote(answer)}") from None
    if numbers.shape != shape:
        raise CubistError(f"the model's {what} must have the shape {shape}, not {numbers.shape}")
    tops = numbers.max(axis=1)
    if not (numbers.min() >= 0 and tops.max() <= 1 + 1e-3 and tops.all()):
        raise CubistError(
            f"the model's {what} must be probabilities, from 0 to 1 and not all zero in a row; "
            f"they run from {numbers.min():g} to {numbers.max():g}"
        )
    return numbers


class ModelSearch(Guided):
    """The agent that `search_with` makes. It has the methods of `master`."""

    _memory = 500_000_000  # most of it is never touched

    def __init__(
        self, model: Any, settings: GuidedSettings, seed: int | None, deny: list[str]
    ) -> None:
        name = f"search_with({getattr(model, 'name', type(model).__name__)})"
        super().__init__(name + "".join(f",deny={part}" for part in deny), seed, deny)
        self.model, self._settings, self._stores = model, settings, "storeroom" not in deny
        self.known_rules = getattr(model, "known_rules", None)

    def _new_follower(self) -> Follower:
        """It has the seeds that it would have in a match, where it is a user's agent."""
        return Follower(UserPlayer(self), self._seed)

    def _grow(self, source: Packed, games: Ints, seeds: Ints, settings: GuidedSettings) -> Trees:
        # A thread keeps its last trees while their agent lives, since new memory is slow to touch.
        kept = vars(_per_thread).setdefault("trees", WeakKeyDictionary())
        limits, whole = kept.pop(self, (None, None))  # the model may search too
        kept.clear()
        if limits != settings.limits or len(whole.tally) < len(games):
            whole = Trees.of(len(games), limits := settings.limits)
        trees, decks = Trees(*(part[: len(games)] for part in whole)), source.variants.cards
        shown = Packed(np.empty((len(games), State.size), np.uint8), source.variants)
        asking = np.empty(len(games), np.int64), shown.states
        count = _begin(trees, decks, source.states, games, *asking)
        while count:
            priors = ask(self.model.priors, states_in(shown, shown.rows[:count]), ACTIONS, "priors")
            if not self._stores:  # the model's wish to end the turn goes to the one way left
                priors = priors.copy()
                priors[:, FIRST.end] = priors[:, _ENDS].sum(axis=1)
            count = _expand(trees, decks, self._denied, limits, priors, seeds, *asking)
        nodes = trees.nodes.view(GuidedNode.dtype)[:, :, 0]
        in_use = np.arange(nodes.shape[1]) < trees.tally.view(Tally.dtype)["nodes"]
        endings = np.flatnonzero(in_use & (nodes["is_ending"] != 0))
        positions = Packed(trees.states.reshape(-1, State.size), source.variants)
        for first in range(0, len(endings), _MOST_ENDINGS):
            rows = endings[first : first + _MOST_ENDINGS]
            nodes.reshape(-1)["chances"][rows] = self._estimate(states_in(positions, rows))
        kept[self] = limits, whole
        return trees

    def _estimate(self, states: States) -> Floats:
        chances, over = np.zeros((len(states), SEATS)), states.is_over
        if over.any():
            shares = states[over].shares
            chances[over, : shares.shape[1]] = shares
        if not over.all():
            going = states[~over] if over.any() else states
            seated = np.arange(packed(going).seats) < going.players[:, None]
            values = ask(self.model.values, going, seated.shape[1], "values") * seated
            if not (totals := values.sum(axis=1, keepdims=True)).all():
                raise CubistError("the model's values give no chance to any seat of a table")
            chances[~over, : seated.shape[1]] = values / totals
        return chances

    def priors(self, states: States) -> Floats:
        """The model's own, checked, and zero where no move is due."""
        due = ~(as_states(states).is_chance | states.is_over)
        if due.all() and len(states):
            return ask(self.model.priors, states, ACTIONS, "priors")
        priors = np.zeros((len(states), ACTIONS))
        priors[due] = self.priors(states[due]) if due.any() else 0
        return priors


def search_with(
    model: Any,
    budget: int = GuidedSettings.budget,
    *,
    depth: int = 1,
    prune: bool = False,
    temperature: float = 0.0,
    regret_weight: float = GuidedSettings.regret_weight,
    deny: str | Sequence[str] = (),
    seed: int | None = 0,
) -> ModelSearch:
    """Make an agent that plays by `master`'s search, with your own networks.

    The model is asked about the positions of many games in one call.

    Args:
        model: Any object with two methods, which each take a `States` and give an array or a
            tensor. `priors` gives (rows, 672) probabilities, of which those of the sensible moves
            are used. `values` gives (rows, largest table): each seat's chance of winning, by seat
            number. It is asked where a turn has ended, so a roll or a draw is usually due.
        budget: The positions of each turn to ask `priors` about, up to 10,000. With 0 the policy
            plays alone.
        depth: From 2 to 4, close lines are also played on, up to the mover's turn of that number.
        prune: Try no line that the policy finds `budget` times less likely than its own. With a
            policy that has learnt from the search, the same time then finds more.
        temperature: How much to vary the play. At 1, and with no budget, it samples the policy.
        regret_weight: How far the policy is trusted over the values: what a line loses, in
            log-odds of winning, for each unit of its regret.
        deny: A part of the game that the agent never uses, or a list of them: `"artists"`,
            `"museum"`, `"storeroom"` or `"workroom"`.
        seed: The seed of the agent's own randomness, or None for a fresh one.

    Returns:
        An agent with `act`, `act_batch`, `plan_batch`, `search`, `priors`, `values`,
        `best_turns` and `seeded`. It can also be a `judge`.

    Raises:
        CubistError: If the model lacks a method, or later gives an answer of the wrong kind.
    """
    for method in ("priors", "values"):
        if isinstance(model, type) or not callable(getattr(model, method, None)):
            raise CubistError(
                f"a model is an object with priors(states) and values(states), and {quote(model)} "
                f"{'is a class' if isinstance(model, type) else f'has no {method}'}"
            )
    settings = GuidedSettings(budget, temperature, regret_weight, depth, prune)
    parts = deny if isinstance(deny, Sequence) and not isinstance(deny, str) else [deny]
    return ModelSearch(model, settings, seed, list(parts))
