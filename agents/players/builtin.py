"""What the built-in agents share.

Each is a compiled function from a position to a *line*: its moves up to the end of the turn or the
next roll or draw. It plans on copies that never meet luck, so it cannot see what is to come.
"""

import copy
import threading
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, Self, overload

import numpy as np

from cubist_env import BatchEnv, CubistError, Game, Move, States
from cubist_env.checks import one_of, quote
from cubist_env.envs.stepping import Lines
from cubist_env.formats.notation import MOVES
from cubist_env.kernels.structs import Bytes, Ints
from cubist_env.kernels.threads import share_rows
from cubist_env.packed import Packed, packed
from cubist_env.rules.actions import MOVE_SET
from cubist_env.rules.state import NONE
from cubist_env.seeds import Seeds, as_seed, row_seeds

from .agent import HasLines, first_line_seeds
from .lines import LINE, Follower, Request, rounds_of

DENIALS = {
    "artists": lambda move: move.kind == "bid",
    "museum": lambda move: move.kind == "museum",
    "storeroom": lambda move: move.kind == "end" and move.value is not None,
    "workroom": lambda move: move.kind == "build" and move.room == "B",
}

_handing_over = threading.Lock()


def denied_moves(parts: Iterable[str]) -> Bytes:
    """The moves that use these parts of the game, as a `MOVE_SET`."""
    denied = np.zeros(8 * MOVE_SET.itemsize, bool)
    for part in parts:
        denied[: len(MOVES)] |= list(map(DENIALS[one_of("deny", part, DENIALS)], MOVES))
    return np.packbits(denied, bitorder="little")


class LineAgent:
    """All of an `Agent`'s methods, from `lines`. Threads may share one."""

    known_rules: frozenset[str] | None = None  # the options' values that its `values` has learnt

    def __init__(self, name: str, seed: int | None = 0, deny: Iterable[str] = ()) -> None:
        self.name = name
        self._denied = denied_moves(deny)
        self._seed, self._batches = as_seed(seed), 0
        self._followers: dict[threading.Thread, Follower] = {}

    def __repr__(self) -> str:
        return f"<agent {self.name}>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_followers": {}}

    def seeded(self, seed: int) -> Self:
        """The same agent as if newly made with another seed."""
        fresh = copy.copy(self)
        vars(fresh).update(_seed=as_seed(seed), _batches=0)
        return fresh

    def lines(self, source: Packed, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        raise NotImplementedError

    @overload
    def act(self, game: Game) -> Move: ...
    @overload
    def act(self, game: BatchEnv) -> Ints: ...

    def act(self, game: Game | BatchEnv) -> Move | Ints:
        """The move to make in a game, or an action for each game of a batch.

        It plans a line, and goes on with it for as long as the game follows it.
        """
        thread = threading.current_thread()
        return (self._followers.get(thread) or self._follower_for(thread)).act(game)

    def _follower_for(self, thread: threading.Thread) -> Follower:
        """A new thread takes over from one that has ended, as a server's next request does."""
        with _handing_over:
            ended = next((each for each in self._followers if not each.is_alive()), None)
            follower = self._followers.pop(ended) if ended else self._new_follower()
            return self._followers.setdefault(thread, follower)

    def _new_follower(self) -> Follower:
        return Follower(self, self._seed)

    def plan_batch(self, states: States, seeds: Seeds = None) -> list[list[int]]:
        """A line of actions for each row, up to the turn's end or the next roll or draw.

        A row with no move to make gets an empty line. `seeds` has an integer for each row, for the
        agent's own randomness. By default they come from its seed.
        """
        found: list[list[int]] = [[] for _ in range(len(as_states(states)))]
        for row, line, length in zip(*(p.tolist() for p in self._plan(states, seeds)), strict=True):
            found[row] = line[:length]
        return found

    def act_batch(self, states: States, seeds: Seeds = None) -> Ints:
        """The first action of each line of `plan_batch`, or -1 in a row with no move to make."""
        games, lines, lengths = self._plan(as_states(states), seeds)
        actions = np.full(len(states), NONE, np.int64)
        actions[games] = np.where(lengths > 0, lines[:, 0], NONE)
        return actions

    def _plan(self, states: States, seeds: Seeds) -> tuple[Ints, Lines, Ints]:
        if seeds is None:
            seeds = first_line_seeds(self._seed, np.arange(len(states))) + self._batches
            self._batches += 1
        games = np.flatnonzero(~(states.is_chance | states.is_over))
        return games, *self.lines(packed(states), games, row_seeds(seeds, len(states))[games])


class Builtin(LineAgent):
    """A compiled agent, as `make` gives it. Threads may share one."""

    def _fill(self, request: Request) -> None:
        raise NotImplementedError

    def _request(self, source: Packed, games: Ints, seeds: Ints) -> Request:
        lines, lengths = np.empty((len(games), LINE), np.int16), np.zeros(len(games), np.int64)
        decks = source.variants.cards
        return Request(source.states, decks, self._denied, games, seeds, lines, lengths)

    def lines(self, source: Packed, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        request = self._request(source, games, seeds)
        if source.threads == 1:
            self._fill(request)
        else:
            share_rows(lambda *run: self._fill(request.part(*run)), len(games), source.threads, 4)
        return request.lines, request.lengths


class ByRound(Builtin):
    """Several agents, each of which plays from one round until the next agent's."""

    def __init__(self, name: str, seed: int | None, agents: Mapping[int, HasLines]) -> None:
        super().__init__(name, seed)
        self._firsts, self._agents = np.array(list(agents)), list(agents.values())

    def lines(self, source: Packed, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        lines, lengths = np.zeros((len(games), LINE), np.int16), np.zeros(len(games), np.int64)
        places = self._firsts.searchsorted(rounds_of(source, games), "right") - 1
        for place in set(places.tolist()):
            own = places == place
            lines[own], lengths[own] = self._agents[place].lines(source, games[own], seeds[own])
        return lines, lengths


def denying(agent: Builtin, moves: Bytes) -> Builtin:
    """A copy that never plans these moves either. They are a `MOVE_SET`."""
    stricter = copy.copy(agent)
    vars(stricter)["_denied"] = vars(agent)["_denied"] | moves
    return stricter


def as_game(game: object) -> Game:
    if not isinstance(game, Game):
        raise CubistError(f"expected a Game, not a {type(game).__name__}")
    return game


def as_states(states: object) -> States:
    if not isinstance(states, States):
        raise CubistError(
            f"expected a States, not {quote(states)}: use States.of(games), or an env's `states`"
        )
    return states


class _HasStates(Protocol):
    @property
    def states(self) -> States: ...


AnyGames = States | Game | Iterable[Game] | _HasStates


def as_positions(given: object) -> States:
    if isinstance(states := getattr(given, "states", given), States):
        return states
    games: list[Any] = [given]
    if isinstance(given, Iterable) and not isinstance(given, str | bytes | dict):
        games = list(given)
    for game in games:
        if not isinstance(game, Game):
            raise CubistError(f"pass States or Games, or an env with `states`, not {quote(game)}")
    return States.of(games)
