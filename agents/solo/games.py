"""Many games, each with one learner's seat and bots in the others."""

import math
import os
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces

from cubist_env import CubistError, Move
from cubist_env.arguments import whole_number
from cubist_env.engine import SEATS, Array, Options, Positions, Tables, follow_lines
from cubist_env.formats.decks import DeckLike
from cubist_env.messages import quote
from cubist_env.seeds import Seeds, derive_seeds

from ..arena.runner import agent_seeds
from ..players.builtin import Builtin, first_line_seeds
from ..registry import Agent, make

Opponent: TypeAlias = Agent | str | os.PathLike[str]
Opponents: TypeAlias = Opponent | Sequence[Opponent] | Mapping[Any, float]

LEARNER = -1
_SEAT_SALT, _POOL_SALT = 1 << 33, 1 << 34


def read_pool(opponents: Opponents) -> tuple[list[Agent], Array]:
    """The agents of a pool, and the chance that each takes a seat."""
    if isinstance(opponents, Mapping):
        pairs = list(opponents.items())
    else:
        listed = isinstance(opponents, Sequence) and not isinstance(opponents, str)
        pairs = [(each, 1.0) for each in (opponents if listed else [opponents])]  # type: ignore[union-attr]
    agents = [make(each) if isinstance(each, str | os.PathLike) else each for each, _ in pairs]
    for agent, (_, weight) in zip(agents, pairs, strict=True):
        if isinstance(agent, type) or not callable(getattr(agent, "act", None)):
            raise CubistError(f"an opponent is a name or has act(game), unlike {quote(agent)}")
        if not isinstance(weight, Real) or not 0 <= float(weight) < math.inf:
            raise CubistError(f"an opponent's weight is a number of 0 or more, not {quote(weight)}")
    weights = np.array([weight for _, weight in pairs], float)
    if not weights.any():
        raise CubistError("the pool of opponents is empty")
    return agents, weights / weights.sum()


class SoloGames:
    """A game's seed settles its luck, the learner's seat, its opponents and their own dice."""

    def __init__(
        self,
        count: int,
        players: int | Sequence[int] = 2,
        opponents: Opponents = "greedy",
        *,
        seat: int | None = None,
        deck: DeckLike | Sequence[DeckLike] = None,
        neighbours: str = "all",
        mirrors: bool = False,
        reward: str = "score",
        max_rounds: int | None = 60,
        mask: str = "sensible",
        move_features: bool = False,
        on_illegal: str = "forfeit",
        threads: int = 1,
    ) -> None:
        self.options = Options.read(reward, max_rounds, mask, move_features, on_illegal)
        self.tables = Tables(count, players, deck, neighbours, mirrors, self.options.rounds)
        fewest = int(self.tables.fields["players"].min())
        self._seat = None if seat is None else whole_number("seat", seat, 0, fewest - 1)
        self._threads = whole_number("threads", threads, 1, 1024)
        self.pool, self.chances = read_pool(opponents)
        self.seats = np.zeros(count, np.int64)
        self.seated = np.zeros((count, SEATS), np.int64)  # each seat's place in the pool
        self.stopped = np.zeros(count, bool)
        self._line_seeds = np.zeros((count, SEATS), np.int64)
        self._standings = np.zeros(count)
        self._objections: dict[int, str] = {}

    def observation_space(self) -> spaces.Space[Any]:
        parts = self.options.spaces()
        return spaces.Dict(parts) if self.options.move_features else parts["observation"]

    def reset(self, seed: Seeds, positions: Positions = None) -> None:
        """From a given position, the learner takes the mover's seat unless its own is fixed."""
        self.tables.reset(seed, positions)
        ended = self._begin(self.tables.rows, at_mover=positions is not None)
        if positions is not None and len(ended):
            self.stopped[:] = True
            raise CubistError("from this position, the game ends before the learner's seat moves")
        self.restart(ended)

    def restart(self, games: Array) -> None:
        while len(games):
            self.tables.deal(games)
            games = self._begin(games, at_mover=False)

    def _begin(self, games: Array, at_mover: bool) -> Array:
        """Seat everyone and play up to the learner. Gives the games that ended before that."""
        fields = self.tables.fields
        seeds, seats = fields["seed"][games], np.arange(SEATS)
        drawn = derive_seeds(seeds, _SEAT_SALT) % fields["players"][games]
        free = fields["current"][games] if at_mover else drawn
        self.seats[games] = free if self._seat is None else self._seat
        draws = derive_seeds(seeds[:, None], _POOL_SALT + seats) / 2.0**63
        self.seated[games] = self.chances.cumsum()[:-1].searchsorted(draws, side="right")
        self.seated[games, self.seats[games]] = LEARNER
        self._line_seeds[games] = first_line_seeds(agent_seeds(seeds[:, None], seats))
        self.stopped[games] = False
        self._play_opponents(games)
        self._standings[games] = self._standings_now(games)
        return games[~self.tables.running()[games]]

    def _standings_now(self, games: Array) -> Array:
        standings = self.tables.standings(games, self.options.per_point)
        return standings[np.arange(len(games)), self.seats[games]]

    def _play_opponents(self, games: Array) -> None:
        tables, current = self.tables, self.tables.fields["current"]
        while len(games := games[current[games] != self.seats[games]]):
            games = games[tables.running()[games]]
            movers = self.seated[games, current[games]]
            for place in set(movers.tolist()):
                self._play_line(self.pool[place], games[movers == place])

    def _play_line(self, agent: Agent, games: Array) -> None:
        tables, movers = self.tables, self.tables.fields["current"][games]
        if isinstance(agent, Builtin):
            line_seeds = self._line_seeds[games, movers]
            line = agent.plan(tables.states, tables.decks, games, line_seeds, self._threads)
        else:
            line = self._ask(agent, games)
        self._line_seeds[games, movers] += 1
        follow_lines(tables.states, tables.decks, games, *line)

    def _ask(self, agent: Agent, rows: Array) -> tuple[Array, Array]:
        """One move in each game from a user's agent, which sees only copies."""
        lines, lengths = np.zeros((len(rows), 1), np.int16), np.zeros(len(rows), np.int64)
        for index, row in enumerate(rows):
            game = self.tables.game(row)
            game._copies = int(self._line_seeds[row, game.current_player])
            if game.legal_moves():
                move = agent.act(game.copy())
                if objection := game.why_not(move):
                    raise CubistError(f"the opponent {quote(agent)} played {move}: {objection}")
                lines[index], lengths[index] = int(Move.parse(move)), 1
        return lines, lengths

    def step(self, actions: Any) -> tuple[Array, Array, Array]:
        """Rewards, terminations and truncations. A game that has stopped ignores its action."""
        tables, options = self.tables, self.options
        actions, illegal, forfeits = tables.check_actions(actions, options.forfeit, self.stopped)
        self._objections = {}
        if forfeits:
            options.note_forfeits(forfeits)
            self._objections = {
                row: tables.objection(row, actions[row]) for row in illegal.nonzero()[0].tolist()
            }
        games = (~(self.stopped | illegal)).nonzero()[0]
        lines = actions[games, None].astype(np.int16)
        follow_lines(tables.states, tables.decks, games, lines, np.ones_like(games))
        self._play_opponents(games)
        rewards, standings = np.zeros(len(actions)) - illegal, self._standings_now(games)
        rewards[games] = standings - self._standings[games]
        self._standings[games] = standings
        ended = ~self.stopped & (illegal | ~tables.running())
        terminated = ended & (illegal | (tables.fields["over"] != 0))
        self.stopped |= ended
        return rewards, terminated, ended & ~terminated

    def play_out(self, agent: Builtin) -> Array:
        """Let an agent take the learner's seat to the end of every game. Gives its shares."""
        tables = self.tables
        while len(games := tables.running().nonzero()[0]):
            self._play_line(agent, games)
            self._play_opponents(games)
        self.stopped[:] = True
        return tables.shares()[tables.rows, self.seats]

    def view(self, games: Array) -> tuple[Any, Array]:
        """The learner's observations and masks. A game that has stopped offers no move."""
        options, stopped = self.options, self.stopped[games]
        seen, masks = self.tables.present(games, self.seats[games], options.sensible)
        masks[stopped] = 0
        if not options.move_features:
            return seen, masks
        features = self.tables.move_features(games, options.sensible, self._threads)
        features[stopped] = 0
        return {"observation": seen, "move_features": features}, masks

    def endings(self, games: Array) -> list[dict[str, Any]]:
        """What `info` says of games that have just stopped."""
        shares = self.tables.shares() if len(games) else None
        return [
            {"share": 0.0, "forfeit": self._objections[row]}
            if row in self._objections
            else {"share": float(shares[row, self.seats[row]])}  # type: ignore[index]
            for row in games.tolist()
        ]


def row_of(observations: Any, row: int) -> Any:
    if isinstance(observations, dict):
        return {key: part[row] for key, part in observations.items()}
    return observations[row]


def seeds_by_row(seed: Seeds, count: int) -> Seeds:
    """Gymnasium and SB3 give the env in row N the seed plus N."""
    if seed is None or isinstance(seed, Sequence | np.ndarray):
        return seed
    return range(whole_number("seed", seed, 0), int(seed) + count)
