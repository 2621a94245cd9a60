"""Rollouts: what some lines are worth, from many playouts of each with their luck subtracted.

A **trial** plays out every line on the same rolls and draws. In each 36 trials, a turn has each of
the 36 rolls once.
"""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cubist_env import CubistError, Game, Move, States
from cubist_env.envs.stepping import Lines
from cubist_env.envs.tables import Tables
from cubist_env.kernels.structs import Flags, Floats, Ints
from cubist_env.packed import packed
from cubist_env.rules.state import POSITION_START
from cubist_env.rules.transitions import write_chances
from cubist_env.seeds import SEEDS, derive_seeds
from cubist_env.states import states_in

from ..bots.protocol import connected
from ..judges import Judge, as_judge, default_agent
from ..players.agent import HasLines
from ..players.lines import after_lines, as_lines
from ..stats import Estimate, mean, normal_quantile
from .conditions import Conditions, Entrant, bots_running
from .luck import luck_weights, roll_and_draw
from .options import MAX_PLAYOUTS, WorkerOptions
from .referee import Fixture, Referee
from .runner import Runner
from .workers import cut_into_blocks, run_blocks, shared_pool

BUDGET = 8  # of the default agent
HORIZON = 3  # rounds
_ROLLS = 36
_FIRST_LOOK = 4 * _ROLLS  # trials
# The bias of stopping at once, as the deviation of a normal with the same 95% range, and what each
# round multiplies it by. A few positions have most of it, so its root mean square is too small.
# What lines share lasts longer than what tells them apart. `benchmarks.rollouts` checks both.
_BIAS_OF_WON, _BIAS_OF_BEHIND = (0.030, 0.85), (0.048, 0.52)
# Each look may drop a line in error. What is left of the 5% goes to the lines that stay.
_DROP_ERROR, _LAST_ERROR = 0.001, 0.04
_UNSEEN = 0.3  # a swing that a few trials may all have missed


class Trials(NamedTuple):
    """Each is (trials, lines)."""

    results: Floats  # the mover's share of the win, less its luck
    stopped: Flags  # before the game's end


class RolledOut(NamedTuple):
    won: Estimate
    behind: Estimate | None  # the best of the ranked lines, unless it is that one
    playouts: int
    cut_off: int


@dataclass(frozen=True)
class Playouts:
    """How lines are played out. It travels with each block of trials."""

    agent: Entrant | None = None  # in every seat, in place of the default
    judge: Judge | None = None  # values the games that are stopped, in place of the default
    horizon: int = HORIZON  # 0 plays to the end
    luck: str = "network"  # or "search"

    @property
    def entrant(self) -> Entrant:
        return self.agent or Entrant((agent := default_agent(BUDGET)).name, agent)

    def play(self, game: Game, lines: Sequence[Sequence[Move]], seed: int, trials: range) -> Trials:
        entrant, seats, seat = self.entrant, list(range(game.players)), game.current_player
        conditions = Conditions(seed=seed, deck=game.deck, rules=game.rules)
        conditions.max_rounds = self.horizon or conditions.max_rounds
        numbers = np.repeat(trials, len(lines))
        seeds = derive_seeds(seed, numbers).tolist()  # for the agent's own randomness
        fixtures = [Fixture(*pair, seats) for pair in zip(numbers.tolist(), seeds, strict=True)]
        maker = partial(_LuckCounted, seed, numbers, self.luck == "search")
        with connected([entrant.player] * game.players, conditions.clock) as players:
            names = [entrant.name] * game.players
            referee = Referee(players, names, fixtures, conditions, [game], maker)
            runner, tables = referee.runner, referee.runner.tables
            runner.follow(tables.rows, *as_lines([*lines] * len(trials)))
            if referee.play().forfeits:
                raise CubistError(f"the rollout cannot go on: {referee.forfeits[0].describe(1)}")
        results, stopped = referee.shares, referee.cut_off
        if self.horizon and stopped.any():
            results[stopped] = as_judge(self.judge).values(states_in(tables, tables.rows[stopped]))
        assert isinstance(runner, _LuckCounted)
        results, luck = (each[:, seat].reshape(len(trials), -1) for each in (results, runner.luck))
        # Luck is valued as if between good players, so for others only a part of it is real.
        weights = luck_weights(results, luck)[:, None] if self.agent else 1
        return Trials(results - weights * luck, stopped.reshape(results.shape))


class _LuckCounted(Runner):
    """It rolls and draws by each game's trial, and adds up the luck that the default judge sees."""

    def __init__(
        self, seed: int, trials: Ints, search: bool, tables: Tables, players: Sequence[HasLines]
    ) -> None:
        super().__init__(tables, players)
        self._seed, self._trials, self._search = seed, trials, search
        self._judge = default_agent(BUDGET)
        self._met = np.zeros((len(trials), 4), np.int64)  # by kind of chance
        self.luck = np.zeros((len(trials), tables.seats))

    def follow(self, games: Ints, lines: Lines, lengths: Ints) -> None:
        moved = after_lines(states_in(self.tables, games), lines, lengths)
        after, luck = roll_and_draw(moved, self._values, partial(self._uniform, games))
        self.tables.states[games, POSITION_START:] = packed(after).states[:, POSITION_START:]
        self.tables.fields["last_turn"][games[lengths == 0]] = 0
        self.luck[games] += luck

    def _values(self, states: States) -> Floats:
        """The first turns of many trials are the same."""
        _, firsts, places = np.unique(states.keys(), return_index=True, return_inverse=True)
        return np.asarray(self._judge.values(states[firsts], search=self._search)[places])

    def _uniform(self, games: Ints, due: Ints, waiting: States) -> Floats:
        """A number from 0 to 1 for each game. The 36 trials of a group have one in each 36th."""
        write_chances(packed(waiting).states, kinds := np.empty(len(due), np.int64))
        games, trials = games[due], self._trials[games[due], None]
        streams = derive_seeds(self._seed, -1 - 4 * self._met[games, kinds] - kinds)[:, None]
        self._met[games, kinds] += 1
        group = derive_seeds(streams, trials - trials % _ROLLS + np.arange(_ROLLS))
        place = (group < derive_seeds(streams, trials)).sum(axis=1)
        return np.asarray((place + derive_seeds(streams, -1 - trials)[:, 0] / SEEDS) / _ROLLS)


def horizon_for(within: float | None) -> int:
    """The first at which the allowance for bias leaves enough of `within` for the luck."""
    horizon = HORIZON
    while within and _allowance(_BIAS_OF_BEHIND, horizon) > 0.7 * within:
        horizon += 1
    return horizon


def _allowance(bias: tuple[float, float], horizon: int) -> float:
    size, decay = bias
    return normal_quantile() * size * decay**horizon if horizon else 0.0


def _estimate(results: Floats, error: float, allowance: float) -> Estimate:
    found = mean(results, _UNSEEN, 1 - error)
    reach = math.hypot(found.high - found.value, allowance)
    return replace(found, low=found.value - reach, high=found.value + reach)


class _Tally:
    """The trials so far. A line that has been dropped has fewer."""

    def __init__(self, lines: int, ranked: int, horizon: int) -> None:
        self._ranked, self._horizon = ranked, horizon
        self._results, self._stopped = [np.zeros(0)] * lines, [np.zeros(0, bool)] * lines
        self.live = list(range(lines))

    def add(self, block: Trials) -> None:
        for column, line in enumerate(self.live):
            self._results[line] = np.append(self._results[line], block.results[:, column])
            self._stopped[line] = np.append(self._stopped[line], block.stopped[:, column])

    @property
    def best(self) -> int:
        ranked = (line for line in self.live if line < self._ranked)
        return max(ranked, key=lambda line: self._results[line].mean())

    def _error(self, line: int) -> float:
        """The best is picked from those that stay, so they share their chance of an error."""
        return _LAST_ERROR / max(len(self.live) - 1, 1) if line in self.live else _DROP_ERROR

    def behind(self, line: int, error: float | None = None) -> Estimate:
        count, best = len(self._results[line]), self.best
        stopped = (self._stopped[line] | self._stopped[best][:count]).mean()
        allowance = _allowance(_BIAS_OF_BEHIND, self._horizon) * math.sqrt(stopped)
        gaps = self._results[best][:count] - self._results[line]
        return _estimate(gaps, error or self._error(line), allowance)

    def drop(self) -> None:
        self.live = [line for line in self.live if self.behind(line, _DROP_ERROR).low <= 0]

    def result(self, line: int) -> RolledOut:
        results, stopped = self._results[line], self._stopped[line]
        allowance = _allowance(_BIAS_OF_WON, self._horizon) * math.sqrt(stopped.mean())
        won = _estimate(results, self._error(line), allowance)
        won = Estimate.within(min(max(won.value, 0.0), 1.0), won.low, won.high)
        behind = None if line == self.best else self.behind(line)
        return RolledOut(won, behind, len(results), 0 if self._horizon else int(stopped.sum()))


def roll_out(
    game: Game,
    lines: Sequence[Sequence[Move]],
    ranked: int,
    playouts: Playouts,
    seed: int,
    most: int,
    within: float | None,
    options: WorkerOptions,
) -> list[RolledOut]:
    """Play up to `most` trials, or until every line's distance from the best is known `within`.

    The best is one of the first `ranked` lines. Those that are clearly behind it are dropped.
    """
    floor = _allowance(_BIAS_OF_BEHIND, playouts.horizon)
    if within and not most and floor > 0.9 * within:
        raise CubistError(
            f"stopping after {playouts.horizon} rounds can be off by {floor:.2g}, so within="
            f"{within:g} needs a horizon of {horizon_for(within)}, or 0 to play to the end"
        )
    tally, done, most = _Tally(len(lines), ranked, playouts.horizon), 0, most or MAX_PLAYOUTS
    entrant, due, games = playouts.entrant, min(_FIRST_LOOK, most), 0

    def warm() -> None:
        replace(playouts, horizon=1).play(game, lines[:1], seed, range(1))

    with (
        bots_running([entrant], Conditions()),
        shared_pool(options if most > 2 * _ROLLS else {}, warm) as executor,
    ):
        while done < due:
            groups = cut_into_blocks(math.ceil((due - done) / _ROLLS), 2, 8)
            blocks = [range(done, due)[_ROLLS * g.start : _ROLLS * g.stop] for g in groups]
            work = partial(playouts.play, game, [lines[line] for line in tally.live], seed)
            with closing(run_blocks(work, blocks, executor=executor)) as played:
                for block in played:
                    tally.add(block)
                    done, games = done + len(block.results), games + block.results.size
                    if options["progress"] is not None:
                        left = (due if within else most) - done
                        options["progress"](games, games + left * len(tally.live))
            if done < most:
                tally.drop()
            due = min(_next_look(tally, done, within, floor), most)
    return [tally.result(line) for line in range(len(lines))]


def _next_look(tally: _Tally, done: int, within: float | None, floor: float) -> int:
    """At twice the trials, or sooner if fewer seem enough."""
    if within is None:
        return 2 * done
    gaps = [tally.behind(line) for line in tally.live if line != tally.best]
    if (reach := max((gap.high - gap.value for gap in gaps), default=0)) <= within:
        return done
    growth = (reach**2 - floor**2) / max(within**2 - floor**2, 1e-12)
    return _ROLLS * math.ceil(done * min(max(growth, 1.2), 2) / _ROLLS)
