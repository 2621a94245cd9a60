"""The judge behind analysis, reviews, studies and luck: from whatever a user names to one type."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, cast

import cloudpickle
import numpy as np
from numpy.typing import ArrayLike

from cubist_env import CubistError, Game, Move, Rules, States
from cubist_env.checks import quote
from cubist_env.kernels.structs import Floats
from cubist_env.packed import packed
from cubist_env.rules.options import OPTIONS, PUBLISHED

from .bots.bot import Bot
from .bots.classes import describe, find_object, make_anew
from .bots.import_path import admit
from .names import parse
from .players.builtin import Builtin
from .players.guided.agent import MAX_BUDGET, Guided
from .players.guided.master import Master
from .players.guided.search_with import ask, search_with
from .players.scored.champion import Champion
from .players.users import checked_lines
from .registry import built_in, make

Turns = list[tuple[tuple[Move, ...], Floats]]
#: What release 0.1 took as `adjust_luck`: from Games to each seat's chance in each.
GamesFunction = Callable[[Sequence[Game]], ArrayLike]

KINDS = "master, champion, their weights, or an object or file.py:Class with values(states)"


def master(budget: int | None = None) -> Master:
    """The shipped one, whatever the current folder holds."""
    return cast(Master, built_in("master" if budget is None else f"master,budget={budget}"))


class Judge:
    """Each seat's chance in a position, and the best ways to play a turn. It can be pickled."""

    is_default = False  # nobody chose it, so it judges only the game that it learnt

    def __init__(self, name: str, source: Any) -> None:
        self.name, self._source = name, source

    def objection(self, rules: Rules, players: int, turn: int = 0) -> str | None:
        """Why it will not judge such a game from this turn on, or None if it will."""
        if not (self.is_default and (unseen := _house_rules(rules, players, turn))):
            return None
        return (
            f"the default judge never trained with {unseen}, so it gives no chances there; name a "
            f"judge with --judge (judge= in Python), or take its guess with --judge {self.name}"
        )

    def check(self, game: Game) -> None:
        if objection := self.objection(game.rules, game.players, game.turn):
            raise CubistError(objection)

    def warning(self, rules: Rules, players: int, turn: int = 0) -> str | None:
        """What goes beside the chances of named weights, which do not say what rules they saw."""
        if isinstance(self.agent, Builtin) and (unseen := _house_rules(rules, players, turn)):
            return f"These chances are guesses, unless {self.name} was trained with {unseen}."
        return None

    @property
    def agent(self) -> Any:
        return self._source

    def values(self, states: States) -> Floats:
        """Quick enough for every outcome of every roll in a match."""
        return np.asarray(self.agent.values(states), float)

    def full_values(self, states: States) -> Floats:
        """By the search of `best_turns`, which finds the long turns that a short one misses."""
        if self.is_guided:
            return np.asarray(self.agent.values(states, budget=MAX_BUDGET), float)
        return self.values(states)

    def best_turns(self, game: Game, count: int) -> Turns:
        """At least one line, in a game that is not over."""
        return cast(Turns, self.agent.best_turns(game, count))

    def warm(self, states: States) -> None:
        """Compile here what workers will call."""
        cloudpickle.dumps(self)  # here a refusal is clear, and in the pool it is not
        self.values(states)

    @property
    def is_guided(self) -> bool:
        """Whether its lines come from `master`'s search."""
        return isinstance(self.agent, Guided)


class _Users(Judge):
    """A user's code. Its faults are explained, and even a lambda goes to any worker."""

    argument = "the judge"

    def __getstate__(self) -> tuple[str, bytes]:
        try:
            return self.name, cloudpickle.dumps(self._source)
        except Exception as error:  # an object's own methods can raise anything
            raise CubistError(
                f"{self.argument} cannot be copied to another process ({error}); pass workers=1"
            ) from error

    def __setstate__(self, state: tuple[str, bytes]) -> None:
        self.name, self._source = state[0], cloudpickle.loads(state[1])


class FunctionJudge(_Users):
    """Values that serve for luck alone, so they need not be chances."""

    argument = "adjust_luck"

    def __init__(self, function: GamesFunction) -> None:
        super().__init__(_name_of(function), function)

    def values(self, states: States) -> Floats:
        games = [states.game(row) for row in range(len(states))]
        answer, shape = self._source(games), (len(games), games[0].players)
        with suppress(TypeError, ValueError):
            values = np.asarray(answer, float)
            if values.shape == shape and np.isfinite(values).all():
                return values
        raise CubistError(
            f"adjust_luck is given a list of {shape[0]} Games, and must return each seat's chance "
            f"in each, as finite numbers of shape {shape}, not {quote(answer)}"
        )


class _ModelJudge(_Users):
    """An object with `values`, or the `Bot` that names its class, which each worker then makes."""

    @property
    def agent(self) -> Any:
        if isinstance(bot := self._source, Bot):
            return _made(cast(dict[str, str], bot.python)["spec"], bot.token)
        return self._source

    @property
    def is_guided(self) -> bool:
        return isinstance(self.agent, Guided) or not _has(self.agent, "best_turns")

    def _searcher(self) -> Guided:
        if isinstance(model := self.agent, Guided):
            return model
        priors = model.priors if _has(model, "priors") else master().priors
        return search_with(SimpleNamespace(priors=priors, values=model.values))

    def values(self, states: States) -> Floats:
        return self._values(states)

    def full_values(self, states: States) -> Floats:
        return self._values(states, budget=MAX_BUDGET)

    def _values(self, states: States, **budget: int) -> Floats:
        search = self.is_guided and _has(self.agent, "priors")
        with _blamed(self.name):
            return self._searcher().values(states, search, **budget)

    def best_turns(self, game: Game, count: int) -> Turns:
        is_guided = self.is_guided
        with _blamed(self.name):
            if is_guided:
                return self._searcher().best_turns(game, count)
            return _checked_turns(game, self.agent.best_turns(game.copy(seed=0), count))[:count]


def as_judge(given: Any = None) -> Judge:
    """The judge that a `judge=` argument means. None is `master`."""
    if isinstance(given, Judge):
        return given
    if given is None:
        default = Judge("master", master())
        default.is_default = True
        return default
    if isinstance(given, str | os.PathLike):
        if (name := parse(given)).kind in ("program", "sb3"):
            raise CubistError(f"{name} only plays, so it cannot judge; a judge is {KINDS}")
        if name.kind == "class":
            return _with_values(_ModelJudge(name.text, Bot.named(name.text)))
        given = make(given)
    if inspect.isclass(given):
        given = _instance(given, given.__name__)
    kind = Judge if isinstance(given, Master | Champion) else _ModelJudge
    return _with_values(kind(_name_of(given), given))


def _with_values(judge: Judge) -> Judge:
    if _has(agent := judge.agent, "values"):
        return judge
    what = judge.name if isinstance(agent, Builtin) or hasattr(agent, "__dict__") else quote(agent)
    raise CubistError(f"{what} has no method values, so it cannot judge; a judge is {KINDS}")


def _has(model: Any, method: str) -> bool:
    return callable(getattr(model, method, None))


def _name_of(given: Any) -> str:
    name = getattr(given, "name", None)
    return name if isinstance(name, str) else getattr(given, "__name__", type(given).__name__)


@lru_cache(maxsize=4)
def _made(spec: str, token: str) -> Any:
    """Once for each run in each process. The next run has another token, and reads the file."""
    bot = Bot.named(spec)
    if not admit(bot.home):
        raise CubistError(
            f"{spec}: it imports a module with the same name as another bot's, and a judge must "
            "run in this process; rename that module"
        )
    found = find_object(spec)
    is_maker = inspect.isclass(found) or inspect.isfunction(found)
    return _instance(found, spec) if is_maker else found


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


def _house_rules(rules: Rules, players: int, turn: int) -> str:
    """The options that bear on a game from this turn on, in words. Past rolls do not."""
    to_come = slice(turn + 1, players)
    if rules.first_roll[to_come] == PUBLISHED.first_roll[to_come]:
        rules = replace(rules, first_roll=PUBLISHED.first_roll)
    return " and ".join(
        f"{name}={option.spell(value)}"
        for name, option in OPTIONS.items()
        if (value := getattr(rules, name)) != option.default
    )


def warning_entry(warning: str | None) -> dict[str, str]:
    """For a JSON result, which has the key only where there is a warning."""
    return {"warning": warning} if warning else {}
