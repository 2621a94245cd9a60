"""A search's games against itself or an opponent, as examples for its networks.

This needs no torch. Master's are played on `States` and `search`, with anyone's networks.
"""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from cubist_env import Deck, Rules, States
from cubist_env.envs.stepping import Lines
from cubist_env.envs.tables import Tables
from cubist_env.kernels.structs import Codes, Flags, Floats, Floats32, Ints
from cubist_env.packed import Packed, packed
from cubist_env.rules.actions import ACTIONS
from cubist_env.seeds import derive_seeds

from ..networks.policy import first_twins
from ..networks.weights import Weights
from ..play.luck import roll_and_draw
from ..play.runner import Runner
from ..players.guided.master import Guided, GuidedSettings, Master, Searched, with_settings
from ..players.scored.champion import Champion, SearchSettings
from ..solo.opponents import PerGame, as_opponent


@dataclass(frozen=True)
class SelfPlayTask:
    """Some games to play. It carries all that it needs, so that any executor can run it."""

    weights: Weights
    games: int
    players: int
    decks: Sequence[Deck]
    rules: Sequence[Rules]  # for each deck. The run's own deck and rules come last.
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
    tables = Tables(task.games, task.players, task.decks, task.rules[-1], task.max_rounds)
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


class Searching(NamedTuple):
    """How the turns of a task's games are played."""

    full: GuidedSettings
    quick: GuidedSettings
    quick_share: float  # as in KataGo, most searches are quick, and only full ones teach the policy
    teacher: str | None = None  # who plays in place of any search
    opponent: str | None = None  # who takes every seat but one, and whose turns teach nothing


class Lessons(NamedTuple):
    """What some games teach, as positions. The columns after those are as in `Examples`."""

    positions: States
    targets: Floats32
    chances: Floats
    shares: Floats
    on_last_deck: Flags
    decisions: States  # the positions that teach the policy
    action_values: Floats32


class _Step(NamedTuple):
    choices: Choices
    roots: States
    endings: States
    before_luck: States


class _Guest:
    """A task's teacher or opponent, if it has one."""

    def __init__(self, name: str | None, task: SelfPlayTask) -> None:
        self._player: Any = name and as_opponent(name)
        self._seeds = derive_seeds(task.seed, task.games + np.arange(task.games))

    def play(self, states: States, games: Ints, seeds: Ints) -> tuple[Lines, Ints, list[States]]:
        """Its lines, and the games after each number of their moves."""
        source = packed(states[:])
        source.fields["seed"] = self._seeds  # from which a bot gets a seed for each game
        lines, lengths = self._player.lines(source, games, seeds)
        stops = [states[games]]
        for step in range(lengths.max()):
            stops.append(stops[-1].apply(np.where(lengths > step, lines[:, step], -1)))
        return lines, lengths, stops

    def end(self, states: States, games: Ints) -> None:
        if isinstance(self._player, PerGame):
            self._player.end(packed(states), games, np.zeros_like(games))

    def close(self) -> None:
        if isinstance(self._player, PerGame):
            self._player.close()


def play_master(task: SelfPlayTask, searching: Searching) -> Examples:
    agent = Master("self", 0, (), task.weights.quantised(), searching.full)
    lessons = play_guided(task, agent, searching)
    moves = weighed_moves(lessons.decisions, lessons.action_values)
    return Examples(agent.seat_features(lessons.positions), *lessons[1:5], moves)


def play_guided(task: SelfPlayTask, agent: Guided, searching: Searching) -> Lessons:
    """Play a task's games with any agent that has master's search."""
    with (
        closing(_Guest(searching.teacher, task)) as teacher,
        closing(_Guest(searching.opponent, task)) as opponent,
    ):
        return _play(task, agent, searching, teacher, opponent)


def _play(
    task: SelfPlayTask, agent: Guided, searching: Searching, teacher: _Guest, opponent: _Guest
) -> Lessons:
    dealt = np.array_split(np.arange(task.games), min(len(task.decks), task.games))
    states = States.concatenate(
        States.deal(len(rows), task.players, derive_seeds(task.seed, rows), deck=deck, rules=rules)
        for rows, deck, rules in zip(dealt[::-1], task.decks[::-1], task.rules[::-1], strict=False)
    )
    is_own = [
        pair == (task.decks[-1], task.rules[-1])
        for pair in zip(task.decks, task.rules, strict=True)
    ]
    games, shares = np.arange(task.games), np.zeros((task.games, task.players))
    quick, generator = with_settings(agent, searching.quick), np.random.default_rng(task.seed)
    values = partial(agent.values, search=False)
    seats = (games + task.seed % task.players) % task.players  # the agent's, with an opponent
    steps: list[_Step] = []
    decisions, action_values = [States()], [np.zeros((0, ACTIONS), np.float32)]

    def go_on(moved: Ints, before_luck: States, seeds: Ints) -> tuple[Ints, Floats]:
        """Roll and draw in these games. Gives those of all that go on, and the luck."""
        # A return that is charged for its luck has the same mean, and far less noise.
        if searching.teacher:
            after, luck = before_luck.sample(seeds), np.zeros((len(moved), task.players))
        else:
            dice = np.random.default_rng(seeds)
            after, luck = roll_and_draw(before_luck, values, lambda due, _: dice.random(len(due)))
        states[moved] = after
        ended = after.is_over | (after.turn >= task.max_rounds * task.players)
        if ended.any():
            shares[moved[ended]] = _shares(after[ended])
            for guest in (teacher, opponent):
                guest.end(states, moved[ended])
        return np.setdiff1d(games, moved[ended], assume_unique=True), luck

    while len(games):
        seeds = generator.integers(1 << 62, size=len(games))
        if searching.opponent and (waits := (states.player != seats)[games]).any():
            theirs, seeds = games[waits], seeds[waits]
            games, luck = go_on(theirs, opponent.play(states, theirs, seeds)[2][-1], seeds)
            if steps:  # it all comes between two of the agent's searches
                last: Any = steps[-1].choices
                last.luck[last.games.searchsorted(theirs)] += luck
            continue
        roots = states[games]
        is_quick = not searching.teacher and generator.random() < searching.quick_share
        if searching.teacher:
            found = _taught(agent, *teacher.play(states, games, seeds))
        else:
            found = (quick if is_quick else agent).search(roots, seeds)
        if not is_quick:
            decisions.append(found.positions)
            action_values.append(found.action_values)
        last_moves = np.cumsum([len(line) for line in found.lines]) - 1
        before_luck = found.positions[last_moves].apply([line[-1] for line in found.lines])
        going, luck = go_on(games, before_luck, seeds)
        steps.append(
            _Step(Choices(games, found.best, found.chosen, luck), roots, found.endings, before_luck)
        )
        games = going
    own_games = np.repeat(is_own[::-1][: len(dealt)], [len(rows) for rows in dealt[::-1]])
    columns = _value_lessons(steps, shares, own_games, task.td_lambda)
    return Lessons(*columns, States.concatenate(decisions), np.concatenate(action_values))


def _taught(agent: Guided, lines: Lines, lengths: Ints, stops: list[States]) -> Searched:
    """A teacher's lines as if a search had found them, with every other move far behind."""
    rows, moves = np.nonzero(np.arange(len(stops)) < lengths[:, None])
    positions = States.concatenate(stops)[moves * len(lengths) + rows]
    values = np.where(positions.action_mask("sensible"), np.float32(-1), -np.inf)
    values[np.arange(len(rows)), lines[rows, moves]] = 0
    chances = agent.values(stops[-1], search=False)
    listed = [line[:length] for line, length in zip(lines.tolist(), lengths, strict=True)]
    return Searched(listed, chances, chances, stops[-1], rows, positions, values)


def _value_lessons(
    steps: list[_Step], shares: Floats, own_games: Flags, td_lambda: float
) -> tuple[States, Floats32, Floats, Floats, Flags]:
    """Each search's root and chosen ending, and where its line stopped for a draw."""
    returns = np.concatenate(td_targets([step.choices for step in steps], shares, td_lambda))
    games, best, chosen, _ = map(np.concatenate, zip(*(s.choices for s in steps), strict=True))
    roots, endings, stops = (
        States.concatenate(part) for part in zip(*(step[1:] for step in steps), strict=True)
    )
    at_draw = np.flatnonzero(stops.keys() != endings.keys())
    positions = States.concatenate([endings, stops[at_draw], roots])
    targets = np.concatenate([returns, returns[at_draw], best + td_lambda * (returns - chosen)])
    rows = np.concatenate([every := np.arange(len(games)), at_draw, every])
    # The chances are calibrated on the endings, in the run's own game.
    is_own = np.append(own_games[games], np.zeros(len(rows) - len(games), bool))
    rows, is_own = rows[usable := ~positions.is_over], is_own[usable]
    return (
        positions[usable],
        targets[usable].astype(np.float32),
        chosen[rows],
        shares[games[rows]],
        is_own,
    )


def weighed_moves(decisions: States, action_values: Floats32) -> MoveExamples:
    """Moves with equal features count once, and a position with only one teaches nothing."""
    rows, actions, features = decisions.move_features()
    twins = first_twins(features, rows.searchsorted(np.arange(len(decisions) + 1)))
    values = np.full(len(rows), -np.inf, np.float32)
    np.maximum.at(values, twins, action_values[rows, actions])
    kept = np.flatnonzero(np.isfinite(values))
    counts = np.bincount(rows[kept])
    kept = kept[counts[rows[kept]] > 1]
    return MoveExamples(features[kept], values[kept], counts[counts > 1])


def _shares(states: States) -> Floats:
    """A game that is cut off goes to those with most points."""
    leads = states.scores == states.scores.max(axis=1, keepdims=True)
    return np.where(states.is_over[:, None], states.shares, leads / leads.sum(1, keepdims=True))
