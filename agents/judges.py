"""The judge behind analysis, reviews, studies and luck: from whatever a user names to one type."""

import inspect
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import product
from types import SimpleNamespace
from typing import Any, cast

import cloudpickle
import numpy as np

from cubist_env import CubistError, Game, Move, Rules, States
from cubist_env.checks import quote
from cubist_env.envs.stepping import Lines
from cubist_env.game import game_in
from cubist_env.kernels.structs import Floats, Ints
from cubist_env.packed import Packed, packed
from cubist_env.rules.options import OPTIONS

from .bots.bot import Bot
from .bots.classes import admit, describe, find_object, make_anew, with_options
from .names import DEFAULT_JUDGE, AgentName, parse
from .networks.weights import EVERY_RULE, seen_in
from .players.agent import HasBestTurns, HasPriors, HasSearch, HasValues, can
from .players.builtin import LineAgent
from .players.guided.master import MAX_BUDGET, VALUES_BUDGET
from .players.guided.search_with import ask, search_with
from .players.lines import as_lines
from .players.users import checked_lines
from .registry import built_in, make

Turns = list[tuple[tuple[Move, ...], Floats]]

KINDS = "grandmaster, master, champion, weights, or an object or file.py:Class with values(states)"


def default_agent(budget: int | None = None) -> Any:
    """The shipped one, whatever the current folder holds."""
    return built_in(DEFAULT_JUDGE if budget is None else f"{DEFAULT_JUDGE},budget={budget}")


class Judge:
    """Each seat's chance in a position, and the best ways to play a turn, from any `HasValues`.

    A user's faults are explained, and even a lambda goes to any worker.
    """

    def __init__(self, name: str, source: Any) -> None:
        """`source` is the agent, or the `Bot` that names its class, which each worker makes."""
        self.name, self._source = name, source

    def __getstate__(self) -> bytes:
        try:
            return cast(bytes, cloudpickle.dumps((self.name, self._source)))
        except Exception as error:  # an object's own methods can raise anything
            raise CubistError(
                f"the judge cannot be copied to another process ({error}); pass workers=1"
            ) from error

    def __setstate__(self, state: bytes) -> None:
        self.name, self._source = cloudpickle.loads(state)

    def objection(self, rules: Rules, players: int, turn: int = 0) -> str | None:
        """Why it cannot judge such a game from this turn on, or None if it can."""
        known = getattr(self.agent, "known_rules", None)
        if known is None or not (unseen := _unseen(known, rules, players, turn)):
            return None
        return (
            f"{self.name} has not learnt {unseen}, so it cannot judge this game; use "
            f"{DEFAULT_JUDGE} or weights that trained under these rules (--judge, or judge=)"
        )

    def check(self, game: Game) -> None:
        if objection := self.objection(game.rules, game.players, game.turn):
            raise CubistError(objection)

    @cached_property
    def agent(self) -> Any:
        source = self._source
        return _made(source.spec, source.token) if isinstance(source, Bot) else source

    @cached_property
    def _checked(self) -> Any:
        """One of our agents, or master's search around a user's, which checks what that says."""
        if isinstance(agent := self.agent, LineAgent):
            return agent
        priors = (agent if can(agent, HasPriors) else default_agent()).priors
        return search_with(SimpleNamespace(priors=priors, values=agent.values))

    @cached_property
    def _has_own_turns(self) -> bool:
        """Whether it is a user's that lists its own lines, so that nothing is searched for it."""
        return self._checked is not self.agent and can(self.agent, HasBestTurns)

    def values(self, states: States, budget: int = VALUES_BUDGET) -> Floats:
        """Quick enough for every outcome of every roll in a match."""
        options: dict[str, Any] = {}
        if can(self._checked, HasSearch):
            search = can(self.agent, HasPriors) and not self._has_own_turns
            options = {"search": search, "budget": budget}
        with _blamed(self.name):
            return np.asarray(self._checked.values(states, **options), float)

    def full_values(self, states: States) -> Floats:
        """By the search of `best_turns`, which finds the long turns that a short one misses."""
        return self.values(states, MAX_BUDGET)

    def best_turns(self, game: Game, count: int) -> Turns:
        """At least one line, in a game that is not over."""
        with _blamed(self.name):
            if self._has_own_turns:
                return _checked_turns(game, self.agent.best_turns(game.copy(seed=0), count))[:count]
            return cast(Turns, self._checked.best_turns(game, count))

    def lines(self, source: Packed, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        """Its best line in each game, so that it can take a seat."""
        if self._has_own_turns:
            return as_lines([self.best_turns(game_in(source, row), 1)[0][0] for row in games])
        with _blamed(self.name):
            return cast(tuple[Lines, Ints], self._checked.lines(source, games, seeds))

    def warm(self, states: States) -> None:
        """Compile here what workers will call."""
        self.__getstate__()  # here a refusal is clear, and in the pool it is not
        self.values(states)


def as_judge(given: Any = None) -> Judge:
    """The judge that a `judge=` argument means. None is the default."""
    if isinstance(given, Judge):
        return given
    if given is None:
        return Judge(DEFAULT_JUDGE, default_agent())
    if isinstance(given, str | os.PathLike):
        if (name := parse(given)).kind in ("program", "sb3", "llm"):
            raise CubistError(f"{name} only plays, so it cannot judge; a judge is {KINDS}")
        if name.kind == "class":
            return _with_values(Judge(name.text, Bot.named(name.text)))
        given = make(given)
    if inspect.isclass(given):
        given = _instance(given, given.__name__)
    label = getattr(given, "name", None)
    if not isinstance(label, str):
        label = getattr(given, "__name__", type(given).__name__)
    return _with_values(Judge(label, given))


def _with_values(judge: Judge) -> Judge:
    if can(agent := judge.agent, HasValues):
        return judge
    what = judge.name if hasattr(agent, "__dict__") else quote(agent)
    raise CubistError(f"{what} has no method values, so it cannot judge; a judge is {KINDS}")


@lru_cache(maxsize=4)
def _made(spec: AgentName, token: str) -> Any:
    """Once for each run in each process. The next run has another token, and reads the file."""
    if not admit(spec.home):
        raise CubistError(
            f"{spec}: it imports a module with the same name as another bot's, and a judge must "
            "run in this process; rename that module"
        )
    found = with_options(find_object(spec), spec)
    is_maker = inspect.isclass(found) or inspect.isfunction(found)
    return _instance(found, spec.text) if is_maker else found


def _instance(maker: Any, name: str) -> Any:
    with _blamed(name):
        return make_anew(maker, 0)


@contextmanager
def _blamed(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, CubistError) else describe(error)
        raise CubistError(f"the judge {name} failed: {cause}") from error


def _checked_turns(game: Game, answer: Any) -> Turns:
    try:
        lines, chances = zip(*((tuple(line), each) for line, each in answer), strict=True)
    except (TypeError, ValueError):
        raise CubistError(
            f"best_turns must give pairs of a line and each seat's chance, not {quote(answer)}"
        ) from None
    states = States.of([game] * len(lines))
    for objection in checked_lines(packed(states), packed(states).rows, lines)[2].values():
        raise CubistError(f"best_turns gave {objection}")
    for line in lines:
        if not is_whole(game, line):
            raise CubistError(
                f"best_turns gave a line that stops at {Move.parse(line[-1])}, before the turn's "
                "end or a roll or a draw"
            )
    checked = ask(lambda _: chances, states, game.players, "chances in best_turns")
    return list(zip((tuple(map(Move.parse, line)) for line in lines), checked, strict=True))


def is_whole(game: Game, line: Sequence[Move]) -> bool:
    """Whether legal moves reach the end of the turn or of the game, or a roll or a draw."""
    after = game.copy(seed=0)
    return any(map(after.play, line)) or after.is_over or after.turn != game.turn


def _unseen(known: frozenset[str], rules: Rules, players: int, turn: int) -> str:
    """The values that bear on a game from this turn on and are not known. Past rolls do not."""
    unseen, option = seen_in(rules).difference(known), OPTIONS["first_roll"]
    to_come = slice(turn + 1, players)
    for rolls in product(option.values, repeat=len(rules.first_roll)):
        is_alike = rolls[to_come] == rules.first_roll[to_come]
        if is_alike and f"first_roll={option.spell(rolls)}" in known:
            unseen -= {f"first_roll={option.spell(rules.first_roll)}"}
    return "" if EVERY_RULE in known else " and ".join(sorted(unseen))
