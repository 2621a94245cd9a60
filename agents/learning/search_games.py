"""A search's games against itself, as examples for its networks. This needs no torch.

Master's are played through the public names alone, as a user's own learner would play them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from cubist_env import Deck, Rules, States
from cubist_env.envs.stepping import Lines
from cubist_env.envs.tables import Tables
from cubist_env.kernels.structs import Codes, Flags, Floats, Floats32, Ints
from cubist_env.packed import Packed
from cubist_env.seeds import derive_seeds

from ..networks.weights import Weights
from ..play.runner import Runner
from ..players.guided.master import GuidedSettings, Master, Searched
from ..players.scored.champion import Champion, SearchSettings


@dataclass(frozen=True)
class SelfPlayTask:
    """Some games to play. It carries all that it needs, so that any executor can run it."""

    weights: Weights
    games: int
    players: int
    decks: Sequence[Deck]
    rules: Rules
    seed: int
    max_rounds: int
    td_lambda: float


class MoveExamples(NamedTuple):
    """The moves that the search weighed in some positions, packed."""

    features: Codes
    values: Floats32  # as in `Searched.action_values`
    counts: Ints  # for each position


class Examples(NamedTuple):
    """A row for each ending that was chosen, with a column for each seat."""

    features: Codes
    targets: Floats32  # of TD(λ)
    chances: Floats  # as the network gave them
    shares: Floats  # of the win, when the game was over
    on_last_deck: Flags  # a flag a row
    moves: MoveExamples | None = None  # for a policy


class Choices(NamedTuple):
    """One search in each of some games, with each seat's chances after two of its endings."""

    games: Ints
    best: Floats  # (games, players)
    chosen: Floats  # (games, players); the noise may have chosen another than the best
    luck: Floats | float = 0.0  # what the chance that came next was worth, less its mean


def td_targets(searches: Sequence[Choices], shares: Floats, td_lambda: float) -> list[Floats32]:
    """The λ-return of each chosen ending, given the searches in order and the final shares."""
    returns, targets = shares.copy(), []
    for games, best, chosen, luck in reversed(searches):
        returns[games] -= luck
        targets.append(returns[games].astype(np.float32))
        # What exploring cost is given back, so that the values are those of best play.
        returns[games] = best + td_lambda * (returns[games] - chosen)
    return targets[::-1]


def play_champion(task: SelfPlayTask, settings: SearchSettings) -> Examples:
    agent = Champion("self", 0, (), task.weights.network(), settings)
    tables = Tables(task.games, task.players, task.decks, task.rules, task.max_rounds)
    tables.reset(task.seed)
    steps: list[tuple[Choices, Any]] = []

    def lines(source: Packed, games: Ints, _: Ints) -> tuple[Lines, Ints]:
        seeds = derive_seeds(tables.series[games], len(steps))
        found, features = agent.weigh(source, games, seeds)
        seats = source.seats
        steps.append((Choices(games, found.best[:, :seats], found.chosen[:, :seats]), features))
        return found.lines, found.lengths

    Runner(tables, [SimpleNamespace(lines=lines)]).run(tables.rows)
    shares = tables.shares(tables.rows)
    on_last_deck = np.array([tables.variant(row).deck == task.decks[-1] for row in tables.rows])
    returns = td_targets([search for search, _ in steps], shares, task.td_lambda)
    parts = []
    for (search, features), targets in zip(steps, returns, strict=True):
        # An ending that finishes the game has no features.
        usable, games = features[:, 0].any(axis=1), search.games
        columns = features, targets, search.chosen, shares[games], on_last_deck[games]
        parts.append([column[usable] for column in columns])
    joined: Any = map(np.concatenate, zip(*reversed(parts), strict=True))
    return Examples(*joined)


class _Step(NamedTuple):
    choices: Choices
    roots: States
    endings: States
    before_luck: States


def play_master(task: SelfPlayTask, settings: GuidedSettings) -> Examples:
    agent = Master("self", 0, (), task.weights, settings)
    decks = task.decks[: task.games]
    states = States.deal(task.games, task.players, task.seed, deck=decks, rules=task.rules)
    games, shares = np.arange(task.games), np.zeros((task.games, task.players))
    steps: list[_Step] = []
    moves = []
    while len(games):
        seeds = derive_seeds(derive_seeds(task.seed, len(steps)), games)
        found = agent.search(states, seeds)
        last_moves = np.cumsum([len(line) for line in found.lines]) - 1
        before_luck = found.positions[last_moves].apply([line[-1] for line in found.lines])
        after, luck = roll_and_draw(agent, before_luck, seeds)
        # A return that is charged for its luck has the same mean, and far less noise.
        choices = Choices(games, found.best, found.chosen, luck)
        steps.append(_Step(choices, states, found.endings, before_luck))
        moves.append(weighed_moves(found))
        ended = after.is_over | (after.turn >= task.max_rounds * task.players)
        if ended.any():
            shares[games[ended]] = _shares(after[ended])
        states, games = after[~ended], games[~ended]
    weighed = MoveExamples(*map(np.concatenate, zip(*moves, strict=True)))
    return _examples(task, agent, steps, shares)._replace(moves=weighed)


def _examples(task: SelfPlayTask, agent: Master, steps: list[_Step], shares: Floats) -> Examples:
    """Each search's root and chosen ending, and where its line stopped for a draw."""
    returns = np.concatenate(td_targets([s.choices for s in steps], shares, task.td_lambda))
    games, best, chosen, _ = map(np.concatenate, zip(*(s.choices for s in steps), strict=True))
    roots, endings, stops = (
        States.concatenate(part) for part in zip(*(step[1:] for step in steps), strict=True)
    )
    at_draw = np.flatnonzero(stops.keys() != endings.keys())
    positions = States.concatenate([endings, stops[at_draw], roots])
    targets = np.concatenate(
        [returns, returns[at_draw], best + task.td_lambda * (returns - chosen)]
    )
    rows = np.concatenate([every := np.arange(len(games)), at_draw, every])
    # The chances are calibrated on the endings, in games on the run's own deck.
    is_own = np.array([deck == task.decks[-1] for deck in task.decks])[games % len(task.decks)]
    is_own = np.append(is_own, np.zeros(len(rows) - len(games), bool))
    usable = ~positions.is_over
    columns: list[Any] = [targets.astype(np.float32), chosen[rows], shares[games[rows]], is_own]
    return Examples(agent.seat_features(positions[usable]), *(each[usable] for each in columns))


def weighed_moves(found: Searched) -> MoveExamples:
    """Moves of equal value count once, and a position with only one teaches nothing."""
    rows, actions, features = found.positions.move_features()
    values = found.action_values[rows, actions]
    tried = np.flatnonzero(np.isfinite(values))
    pairs = rows[tried] << 32 | values[tried].view(np.uint32)
    kept = tried[np.unique(pairs, return_index=True)[1]]
    counts = np.bincount(rows[kept])
    kept = kept[counts[rows[kept]] > 1]
    return MoveExamples(features[kept], values[kept], counts[counts > 1])


def roll_and_draw(agent: Master, states: States, seeds: Ints) -> tuple[States, Floats]:
    """The positions after chance, and each seat's luck in it, whose mean is exactly zero."""
    states, luck = states[:], np.zeros(states.shares.shape)
    generator = np.random.default_rng(seeds)
    while len(due := np.flatnonzero(states.is_chance)):
        rows, odds, outcomes = states.outcomes()
        values, firsts = agent.values(outcomes, search=False), rows.searchsorted(due)
        # Each row's odds sum to 1, so their running sum passes a whole number at each new row.
        drawn = odds.cumsum().searchsorted(np.arange(len(due)) + generator.random(len(due)))
        drawn = drawn.clip(firsts, np.append(firsts[1:], len(rows)) - 1)
        luck[due] += values[drawn] - np.add.reduceat(values * odds[:, None], firsts)
        states[due] = outcomes[drawn]
    return states, luck


def _shares(states: States) -> Floats:
    """A game that is cut off goes to those with most points."""
    leads = states.scores == states.scores.max(axis=1, keepdims=True)
    return np.where(states.is_over[:, None], states.shares, leads / leads.sum(1, keepdims=True))
