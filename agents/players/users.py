"""A user's agent as a player: it is asked on copies, and its answers are checked."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from cubist_env import CubistError, Game, IllegalMove, Move, States
from cubist_env.checks import quote
from cubist_env.envs.stepping import Lines, check_lines
from cubist_env.game import game_in, refusal
from cubist_env.kernels.structs import Ints
from cubist_env.packed import Packed
from cubist_env.rules.actions import ACTIONS
from cubist_env.rules.state import NONE
from cubist_env.seeds import hash_seed
from cubist_env.states import states_in

from .agent import METHODS, HasLines, NoLine, batch_method, is_agent, parameters_of
from .builtin import Builtin
from .lines import LINE, Follower, as_lines


class BadAnswer(CubistError):
    """What an agent returned is not one answer for each row."""


class UserPlayer:
    """An agent in this process. Nothing referees it, so a fault is an error."""

    def __init__(self, agent: Any) -> None:
        self.agent, self._method, self._label = agent, batch_method(agent), quote(agent)
        self._is_seeded = self._method == "plan_batch"
        if self._method == "act_batch":
            self._is_seeded = "seeds" in parameters_of(agent.act_batch)

    def lines(self, source: Packed, games: Ints, seeds: Ints) -> tuple[Lines, Ints]:
        if self._method:
            answers = self.ask(states_in(source, games), seeds.tolist())
        else:
            pairs = zip(games.tolist(), seeds.tolist(), strict=True)
            answers = [[self.agent.act(game_in(source, *pair).copy())] for pair in pairs]
        return legal_lines(source, games, answers, self._label)

    def ask(self, states: States, seeds: Sequence[int]) -> list[list[Any]]:
        """A line for each row from a batched agent, of whatever it gave as moves."""
        # Hashed, because the runner's seeds would lead back to the dice.
        own = np.array([hash_seed("agent", seed) for seed in seeds if self._is_seeded], np.int64)
        if self._method == "plan_batch":
            answer = self.agent.plan_batch(states, own)
        else:
            answer = self.agent.act_batch(states, **{"seeds": own} if self._is_seeded else {})
        rows = _as_list(answer)
        if rows is None or len(rows) != len(seeds):
            found = quote(answer) if rows is None else f"{len(rows):,}"
            raise BadAnswer(f"{self._method} must answer each of {len(seeds):,} rows, not {found}")
        lines = [[row] if type(row) is int else _as_line(row) for row in rows]
        if self._method == "act_batch" and max(map(len, lines), default=0) > 1:
            raise BadAnswer("act_batch must give one action a row, not several: take the argmax")
        return lines


def _as_list(answer: Any) -> list[Any] | None:
    answer = answer.tolist() if hasattr(answer, "tolist") else answer
    return list(answer) if isinstance(answer, Iterable) and not isinstance(answer, str) else None


def _as_line(answer: Any) -> list[Any]:
    """One move is a line too, and the rows of an array are filled out with -1."""
    if (line := _as_list(answer)) is None:
        return [answer]
    while len(line) > 1 and isinstance(line[-1], int | np.integer) and line[-1] == NONE:
        line.pop()
    return line[:LINE]  # the runner asks again for the rest


def checked_lines(
    source: Packed, games: Ints, answers: Sequence[Sequence[Any]]
) -> tuple[Lines, Ints, dict[int, str]]:
    """Lines for the engine, and by row what is wrong with each that has the length NONE."""
    lines, lengths = as_lines([list(map(_action, answer)) for answer in answers])
    check_lines(source.states, source.variants.cards, games, lines, sound := lengths.copy())
    objections = {}
    for index in np.flatnonzero((sound < lengths) | (lengths == 0)).tolist():
        row, lengths[index] = int(games[index]), NONE
        objections[row] = _objection(game_in(source, row), answers[index], sound[index])
    return lines, lengths, objections


def legal_lines(
    source: Packed, games: Ints, answers: Sequence[Sequence[Any]], label: str
) -> tuple[Lines, Ints]:
    """The same where there is no referee, and so a wrong line is an error."""
    lines, lengths, objections = checked_lines(source, games, answers)
    for objection in objections.values():
        raise CubistError(f"the agent {label} played {objection}")
    return lines, lengths


def _action(move: Any) -> int:
    if type(move) is int and 0 <= move < ACTIONS:
        return move
    try:
        return int(Move.parse(move))
    except IllegalMove:
        return NONE


def _objection(game: Game, line: Sequence[Any], sound: int) -> str:
    if line and isinstance(line[0], NoLine):
        return f"no line ({line[0].cause}): {line[0].detail}"
    turn = game.turn
    for move in line[:sound]:
        if game.play(move) or game.turn != turn or game.is_over:
            return f"a line that goes on after {Move.parse(move)}, where it must stop"
    return str(refusal(game, line[sound])) if line else "an empty line"


def as_player(agent: Any, role: str = "an agent") -> HasLines:
    if isinstance(agent, type) or not is_agent(agent):
        raise CubistError(f"{role} is a name, or an object with {METHODS}, unlike {quote(agent)}")
    return agent if isinstance(agent, Builtin) else UserPlayer(agent)


def acting(agent: Any, seed: int = 0) -> Any:
    """An agent for one game at a time: itself, or `act` on top of its batched method."""
    return agent if hasattr(agent, "act") else Follower(as_player(agent), seed)
