"""Games of `master`'s search against itself, as examples for its networks. This needs no torch.

The games are played through the public names alone, as a user's own learner would play them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cubist_env import Deck, Rules, States
from cubist_env.kernels.structs import Codes, Floats, Floats32, Ints
from cubist_env.seeds import derive_seeds

from ...networks.weights import Weights
from ...players.guided.agent import GuidedSettings, Searched
from ...players.guided.master import Master
from .champion_games import Choices, Examples, td_targets


class MoveExamples(NamedTuple):
    """The moves that the search weighed in some positions, packed."""

    features: Codes
    values: Floats32  # as in `Searched.action_values`
    counts: Ints  # for each position


class _Step(NamedTuple):
    choices: Choices
    roots: States
    endings: States
    before_luck: States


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


@dataclass(frozen=True)
class ExpertPlay:
    """One task. It carries all that it needs, so that any executor can run it."""

    weights: Weights
    settings: GuidedSettings
    games: int
    players: int
    decks: Sequence[Deck]
    rules: Rules
    seed: int
    max_rounds: int
    td_lambda: float

    def __call__(self) -> tuple[Examples, MoveExamples]:
        agent = Master("self", 0, (), self.weights, self.settings)
        decks = self.decks[: self.games]
        states = States.deal(self.games, self.players, self.seed, deck=decks, rules=self.rules)
        games, shares = np.arange(self.games), np.zeros((self.games, self.players))
        steps: list[_Step] = []
        moves = []
        while len(games):
            seeds = derive_seeds(derive_seeds(self.seed, len(steps)), games)
            found = agent.search(states, seeds)
            last_moves = np.cumsum([len(line) for line in found.lines]) - 1
            before_luck = found.positions[last_moves].apply([line[-1] for line in found.lines])
            after, luck = roll_and_draw(agent, before_luck, seeds)
            # A return that is charged for its luck has the same mean, and far less noise.
            choices = Choices(games, found.best, found.chosen, luck)
            steps.append(_Step(choices, states, found.endings, before_luck))
            moves.append(weighed_moves(found))
            ended = after.is_over | (after.turn >= self.max_rounds * self.players)
            if ended.any():
                shares[games[ended]] = _shares(after[ended])
            states, games = after[~ended], games[~ended]
        weighed = MoveExamples(*map(np.concatenate, zip(*moves, strict=True)))
        return self._examples(agent, steps, shares), weighed

    def _examples(self, agent: Master, steps: list[_Step], shares: Floats) -> Examples:
        """Each search's root and chosen ending, and where its line stopped for a draw."""
        returns = np.concatenate(td_targets([s.choices for s in steps], shares, self.td_lambda))
        games, best, chosen, _ = map(np.concatenate, zip(*(s.choices for s in steps), strict=True))
        roots, endings, stops = (
            States.concatenate(part) for part in zip(*(step[1:] for step in steps), strict=True)
        )
        at_draw = np.flatnonzero(stops.keys() != endings.keys())
        positions = States.concatenate([endings, stops[at_draw], roots])
        targets = np.concatenate(
            [returns, returns[at_draw], best + self.td_lambda * (returns - chosen)]
        )
        rows = np.concatenate([every := np.arange(len(games)), at_draw, every])
        # The chances are calibrated on the endings, in games on the run's own deck.
        is_own = np.array([deck == self.decks[-1] for deck in self.decks])[games % len(self.decks)]
        is_own = np.append(is_own, np.zeros(len(rows) - len(games), bool))
        usable = ~positions.is_over
        columns: list[Any] = [targets.astype(np.float32), chosen[rows], shares[games[rows]], is_own]
        return Examples(agent.seat_features(positions[usable]), *(each[usable] for each in columns))


def _shares(states: States) -> Floats:
    """A game that is cut off goes to those with most points."""
    leads = states.scores == states.scores.max(axis=1, keepdims=True)
    return np.where(states.is_over[:, None], states.shares, leads / leads.sum(1, keepdims=True))
