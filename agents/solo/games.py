"""Many games, each with one learner's seat and bots in the others."""

from typing import Annotated, Any, Unpack

import numpy as np
from gymnasium import spaces

from cubist_env import CubistError
from cubist_env.checks import whole_number
from cubist_env.declared import CHECKED_IN_USE, Option, choice, options_of, settle
from cubist_env.encoding.planes import OBSERVATIONS, each_part
from cubist_env.envs.options import (
    EnvOptions,
    MaxRounds,
    Options,
    RenderMode,
    Threads,
    by_key,
    redeclared,
)
from cubist_env.envs.tables import Positions, Tables
from cubist_env.kernels.structs import Codes, Flags, Floats, Ints
from cubist_env.packed import Players
from cubist_env.rules.state import SEATS
from cubist_env.seeds import Seeds, derive_seeds

from ..play.runner import CALLER, Runner
from ..players.agent import HasLines
from ..players.users import as_player
from .opponents import MOST_PROGRAMS, Opponents, PerGame, read_pool

MOST_DEALS = 250
_SEAT_SALT, _POOL_SALT = 1 << 33, 1 << 34


class OneSeatOptions(EnvOptions, total=False):
    """Those of the whole game and of solitaire alike. The defaults suit a stock learner."""

    mask: Annotated[str, redeclared("mask", "sensible")]
    observation: Annotated[
        str,
        redeclared(
            "observation",
            "unscaled",
            check=choice(*OBSERVATIONS, "unscaled", "unscaled+rules"),
            help='`"unscaled"` is the whole numbers of `"int8"` as float32. '
            + options_of(EnvOptions)["observation"].help,
        ),
    ]
    on_illegal: Annotated[str, redeclared("on_illegal", "limited")]
    render_mode: RenderMode
    threads: Threads


class SoloOptions(OneSeatOptions, total=False):
    reward: Annotated[str, redeclared("reward", "score")]
    max_rounds: MaxRounds
    seat: Annotated[
        int | None, Option(None, CHECKED_IN_USE, "The learner's seat.", shown="drawn for each game")
    ]


class SoloGames:
    """A game's seed settles its luck, the learner's seat, its opponents and their own dice."""

    _TABLES: type[Tables] = Tables

    def __init__(
        self,
        count: int,
        players: Players = 2,
        opponents: Opponents = "greedy",
        **given: Unpack[SoloOptions],
    ) -> None:
        settled = settle(SoloOptions, given)
        self.options, self.render_mode = Options(settled), settled["render_mode"]
        self.options.require_memory(count)
        deck, rules, seat = settled["deck"], settled["rules"], settled["seat"]
        rounds, threads = self.options.rounds, settled["threads"]
        self.tables = self._TABLES(count, players, deck, rules, rounds, threads)
        fewest, count = int(self.tables.fields["players"].min()), len(self.tables.rows)
        self._seat = None if seat is None else whole_number("seat", seat, 0, fewest - 1)
        self.runner = Runner(self.tables, [])
        self._pool: list[tuple[Any, HasLines]] = []
        self._per_game: list[PerGame] = []
        self.set_opponents(opponents)
        self.seats = np.zeros(count, np.int64)
        self.stopped, self._terminated = np.zeros((2, count), bool)
        self._standings = np.zeros(count)
        self._objections: dict[int, str] = {}

    def set_opponents(self, opponents: Opponents) -> None:
        """A seat in play goes to the same place in the new pool, or else is drawn anew."""
        pool, chances = read_pool(opponents, self._pool)
        per_game = [player for _, player in pool if isinstance(player, PerGame)]
        seats = int(np.sum(self.tables.fields["players"] - 1))
        if seats > MOST_PROGRAMS and (programs := [each for each in per_game if each.is_program]):
            raise CubistError(
                f"{programs[0].label} plays one game at a time, so {len(self.tables.rows):,} games "
                f"at once could need {seats:,} processes of it, and the limit is {MOST_PROGRAMS}: "
                "use fewer envs, or write the bot in Python"
            )
        for leaving in set(self._per_game) - set(per_game):
            leaving.close()
        self._pool, self._per_game, self._chances = pool, per_game, chances
        self.runner.players = [player for _, player in pool]
        if (gone := self.runner.seated >= len(self._chances)).any():
            self.runner.seated[gone] = self._draw_opponents(self.tables.rows)[gone]

    def _release(self, games: Ints) -> None:
        """Tell the bots that play one game at a time that these are over."""
        for player in self._per_game if len(games) else ():
            forfeited = self.stopped[games] & np.isin(games, list(self._objections))
            player.end(self.tables, games, forfeited << self.seats[games])

    def close(self) -> None:
        """End the opponents' processes."""
        self._release(self.tables.rows)
        for player in self._per_game:
            player.close()

    def _draw_opponents(self, games: Ints) -> Ints:
        seeds = self.tables.fields["seed"][games, None]
        draws = derive_seeds(seeds, _POOL_SALT + np.arange(SEATS)) / 2.0**63
        return self._chances.cumsum()[:-1].searchsorted(draws, side="right")

    def opponents_in(self, row: int) -> list[int]:
        """The places in the pool of the agents that a row's game is played against."""
        seated = self.runner.seated[row, : self.tables.fields["players"][row]]
        return seated[seated >= 0].tolist()

    def observation_space(self) -> spaces.Space[Any]:
        parts = self.options.spaces()
        seen = parts.pop("observation")
        return spaces.Dict(by_key(seen) | parts) if parts else seen

    def reset(self, seed: Seeds, positions: Positions = None, games: Ints | None = None) -> None:
        """From a given position, the learner takes the mover's seat unless its own is fixed."""
        games = self.tables.rows if games is None else games
        self._release(games)
        placed = np.zeros(len(self.seats), bool)
        placed[self.tables.reset(seed, positions, games)] = True
        ended = self._begin(games, at_mover=placed[games])
        if placed[ended].any():
            self.stopped[games] = True
            raise CubistError("from this position, the game ends before the learner's seat moves")
        self.restart(ended)

    def restart(self, games: Ints) -> None:
        """Deal each of these rows anew, until it has a game in which the learner gets a move."""
        in_a_row = 0
        while in_a_row < MOST_DEALS:
            if not len(games):
                return
            self._release(games)
            self.tables.deal(games)
            ended = self._begin(games, at_mover=False)
            games, in_a_row = ended, in_a_row + len(ended) if len(ended) == len(games) else 0
        self.stopped[:] = True
        raise CubistError(
            f"{MOST_DEALS} games in a row ended before the learner's seat moved: "
            "give it an earlier seat, or use another deck"
        )

    def _begin(self, games: Ints, at_mover: Flags | bool) -> Ints:
        """Seat everyone and play up to the learner. Gives the games that ended before that."""
        fields = self.tables.fields
        drawn = derive_seeds(fields["seed"][games], _SEAT_SALT) % fields["players"][games]
        free = np.where(at_mover, fields["current"][games], drawn)
        self.seats[games] = free if self._seat is None else self._seat
        self.runner.seat(games, self._draw_opponents(games))
        self.runner.seated[games, self.seats[games]] = CALLER
        self.stopped[games] = self._terminated[games] = False
        self.runner.run(games)
        self._standings[games] = self._standings_now(games)
        return games[~self.tables.running()[games]]

    def _standings_now(self, games: Ints) -> Floats:
        standings = self.tables.standings(games, self.options.per_point)
        return standings[np.arange(len(games)), self.seats[games]]

    def step(self, actions: Any) -> tuple[Floats, Flags, Flags]:
        """Rewards, terminations and truncations. A game that has stopped ignores its action."""
        tables, options = self.tables, self.options
        actions, illegal, forfeits = tables.check_actions(actions, options.forfeit, self.stopped)
        self._objections = {}
        if forfeits:
            options.note_forfeits()
            self._objections = {
                row: tables.objection(row, actions[row]) for row in illegal.nonzero()[0].tolist()
            }
        games = (~(self.stopped | illegal)).nonzero()[0]
        lines = actions[games, None].astype(np.int16)
        self.runner.follow(games, lines, np.ones(len(games), np.int64))
        self.runner.run(games)
        rewards, standings = np.zeros(len(actions)) - illegal, self._standings_now(games)
        rewards[games] = standings - self._standings[games]
        self._standings[games] = standings
        ended = ~self.stopped & (illegal | ~tables.running())
        terminated = ended & (illegal | self._finished())
        self.stopped |= ended
        self._terminated |= terminated
        if self._per_game:  # the move features of a game that is cut off need the bots once more
            self._release((terminated if options.move_features else ended).nonzero()[0])
        return rewards, terminated, ended & ~terminated

    def _finished(self) -> Flags:
        """The games that have come to their own end, and were not cut off."""
        return self.tables.fields["over"] != 0

    def play_out(self, agent: Any) -> Floats:
        """Let an agent take the learner's seat to the end of every game. Gives its shares."""
        rows, runner = self.tables.rows, self.runner
        runner.seated[rows, self.seats] = len(runner.players)
        runner.players.append(as_player(agent))
        runner.run(rows)
        self.stopped[:] = True
        self._release(rows)
        return self._shares(rows)

    def _shares(self, games: Ints) -> Floats:
        return self.tables.shares(games)[np.arange(len(games)), self.seats[games]]

    def view(self, games: Ints, packed: bool = False) -> tuple[Any, Codes]:
        """The learner's observations and masks. A game that has stopped offers no move.

        Move features can be `packed` only for games in play.
        """
        options, stopped = self.options, self.stopped[games]
        seen = self.tables.observe_as(options.observation, games, self.seats[games])
        masks = self.tables.masks(games, options.sensible)
        if any_stopped := np.count_nonzero(stopped):
            masks[stopped] = 0
        if not options.move_features:
            return seen, masks
        parts = options.features(self.tables, games, packed)
        if any_stopped:
            features, cut_off = parts["move_features"], stopped & ~self._terminated[games]
            features[stopped] = 0
            features[cut_off] = self._coming_features(games[cut_off])
        return by_key(seen) | parts, masks

    def _coming_features(self, games: Ints) -> Any:
        """The features of the learner's next moves, had these games not been cut off.

        A critic bootstraps from them. Another seat may be to move, and its moves would give its
        value, so the bots play on and their turns are then taken back.
        """
        tables, runner, fields = self.tables, self.runner, self.tables.fields
        kept = tables.states[games], runner.seeds[games]
        try:
            unstuck = games[fields["rolled"][games] != 0]
            fields["last_turn"][unstuck] += SEATS
            runner.run(unstuck)
            features = self.options.features(tables, games)["move_features"]
            features[fields["current"][games] != self.seats[games]] = 0
        finally:
            tables.states[games], runner.seeds[games] = kept
        return features

    def endings(self, games: Ints, numeric: bool = False) -> list[dict[str, Any]]:
        """What `info` says of games that have just stopped. Some wrappers need it `numeric`."""
        if not len(games):  # as in most steps
            return []
        objections = [self._objections.get(row) for row in games.tolist()]
        outcomes = self._outcomes(games, np.array(list(map(bool, objections))), numeric)
        return [
            outcome | {"forfeit": numeric or objection} if objection else outcome
            for outcome, objection in zip(outcomes, objections, strict=True)
        ]

    def _outcomes(self, games: Ints, forfeited: Flags, numeric: bool) -> list[dict[str, Any]]:
        return [{"share": share} for share in (self._shares(games) * ~forfeited).tolist()]


def row_of(observations: Any, row: int) -> Any:
    return each_part(lambda part: part[row], observations)
