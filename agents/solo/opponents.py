"""The envs' opponents. A bot that plays one game at a time is made anew for each game."""

import os
import random
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from copy import copy, deepcopy
from typing import Any, TypeAlias

import numpy as np

from cubist_env import CubistError, Game
from cubist_env.checks import quote, real_number
from cubist_env.envs.stepping import Lines
from cubist_env.game import game_in, goes_on
from cubist_env.kernels.structs import Floats, Ints
from cubist_env.packed import Packed, packed
from cubist_env.rules.state import SEATS
from cubist_env.seeds import hash_seed

from ..bots.bot import Bot
from ..bots.classes import check_maker, made_by
from ..bots.protocol import SALTS
from ..bots.seats import ProgramAgent, find_bot
from ..names import parse
from ..players.agent import Agent, HasLines, batch_method
from ..players.builtin import Builtin
from ..players.users import as_player, legal_lines
from ..registry import make_named

Opponent: TypeAlias = Agent | type | str | os.PathLike[str]
Opponents: TypeAlias = Opponent | Sequence[Opponent] | Mapping[Any, float]

MOST_PROGRAMS = 64  # processes of one program in an env


def saved_generators() -> ExitStack:
    """Closing it puts the global random generators back as they are now."""
    saved = ExitStack()
    saved.callback(random.setstate, random.getstate())
    saved.callback(np.random.set_state, np.random.get_state(legacy=False))
    if torch := sys.modules.get("torch"):
        saved.callback(torch.set_rng_state, torch.get_rng_state())
    return saved


def seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


class _Instances:
    """What `ProgramAgent` is for a program, for a Python bot in this process."""

    def __init__(self, maker: Any) -> None:
        self._maker = maker
        self._playing: dict[int, Any] = {}

    def made(self, salt: int) -> Any:
        agent = made_by(self._maker, salt)
        if agent is not self._maker:
            return agent
        try:
            # It may hold the env, whose other instances must not be copied with it.
            return deepcopy(agent, {id(self): self})
        except Exception as error:
            raise CubistError(
                f"the opponent {quote(agent)} cannot be copied for each game ({error}); pass its "
                "class or a function that makes it, or `lambda: bot` if all games may share it"
            ) from error

    def move(self, key: int, game: Game, salt: int) -> Any:
        if key not in self._playing:
            self._playing[key] = self.made(salt)
        return self._playing[key].act(game)

    def end(self, key: int, game: Game | None = None, forfeited: int = 0) -> None:
        self._playing.pop(key, None)

    def close(self) -> None:
        self._playing.clear()


class PerGame:
    """A bot with only `act`, or a program, as a player of many games. Each seat has its own."""

    def __init__(self, label: str, seats: ProgramAgent | _Instances) -> None:
        self.label, self._seats = label, seats
        self.is_program = isinstance(seats, ProgramAgent) and not seats.bot.is_python
        self._seeds: dict[int, int] = {}  # by row, of the games in which it has moved
        self._later_moves: Counter[int] = Counter()  # by seat, after the first of each line

    def lines(self, source: Packed, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        """A whole line to each seeding of the generators, which is slower than a simple move."""
        answers, deals = [], source.fields["seed"][games].tolist()
        with saved_generators():
            for row, deal, line_seed in zip(games.tolist(), deals, seeds.tolist(), strict=True):
                seed_generators(hash_seed("agent", line_seed) % SALTS)
                answers.append(self._line(row, deal, game_in(source, row), line_seed))
        return legal_lines(source, games, answers, self.label)

    def _line(self, row: int, deal: int, game: Game, line_seed: int) -> list[Any]:
        if self._seeds.get(row, deal) != deal:  # dealt anew by a batch, which does not tell us
            self._end(row)
        self._seeds[row], key = deal, SEATS * row + game.current_player
        salt, position = hash_seed("salt", deal, game.current_player) % SALTS, packed(game)
        line: list[Any] = []
        while not line or goes_on(game, line[-1]):
            self._later_moves[key] += bool(line)
            shown = game_in(position, 0, line_seed + self._later_moves[key]).copy()
            line.append(self._seats.move(key, shown, salt))
        return line

    def end(self, source: Packed, games: Ints, forfeited: Ints) -> None:
        """Let go of these games. `forfeited` has a set of seats for each."""
        for row, seats in zip(games.tolist(), forfeited.tolist(), strict=True):
            if row in self._seeds:
                self._end(row, game_in(source, row), seats)

    def _end(self, row: int, game: Game | None = None, forfeited: int = 0) -> None:
        del self._seeds[row]
        for seat in range(SEATS):
            self._seats.end(SEATS * row + seat, game, forfeited)
            del self._later_moves[SEATS * row + seat]

    def close(self) -> None:
        self._seeds.clear()
        self._later_moves.clear()
        self._seats.close()


def as_opponent(given: Any) -> HasLines:
    """The player for a name, a path, an agent, or a class or a function that makes one."""
    maker = given
    if isinstance(given, str | os.PathLike):
        name = parse(given)
        maker = find_bot(name) if name.is_bot else make_named(name)
    check_maker(maker, f"the opponent {quote(given)}")
    agent = maker if isinstance(maker, Builtin) else made_by(maker, 0)
    if isinstance(agent, ProgramAgent):
        return PerGame(agent.name, agent if isinstance(given, str) else copy(agent))
    if isinstance(agent, Builtin) or batch_method(agent):
        return as_player(agent)
    instances = _Instances(maker)
    if agent is maker:
        instances.made(0)  # refused now, if it cannot be copied
    return PerGame(quote(given), instances)


def _names_a_bot(given: Any) -> bool:
    return isinstance(given, str) and parse(given).is_bot


def read_pool(
    opponents: Opponents, earlier: Iterable[tuple[Any, HasLines]] = ()
) -> tuple[list[tuple[Any, HasLines]], Floats]:
    """Each opponent with its player, and the chance that it takes a seat.

    A bot among the `earlier` ones keeps its player, and so its games. Weights are read again.
    """
    pairs: list[tuple[Any, Any]]
    if isinstance(opponents, Mapping):
        pairs = list(opponents.items())
    else:
        listed = isinstance(opponents, Sequence) and not isinstance(opponents, str)
        pairs = [(each, 1.0) for each in (opponents if listed else [opponents])]  # type: ignore[union-attr]
    weights = np.array([real_number("an opponent's weight", weight, 0) for _, weight in pairs])
    if not weights.any():
        raise CubistError("the pool of opponents is empty")

    def key(given: Any) -> Any:
        return given if isinstance(given, str) else id(given)

    kept = {key(g): p for g, p in earlier if isinstance(p, PerGame) or _names_a_bot(g)}
    pool = [(given, kept.get(key(given)) or as_opponent(given)) for given, _ in pairs]
    return pool, weights / weights.sum()


def most_rows(opponents: Iterable[Any], players: int | Sequence[int]) -> int | None:
    """The most games at once that an env may have with these opponents, or None for any number."""
    names = filter(_names_a_bot, opponents)
    if all(Bot.named(name).is_python for name in names):
        return None
    return MOST_PROGRAMS // (int(np.max(players)) - 1)
