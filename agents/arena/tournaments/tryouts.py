"""A bot's try-out: whether it starts, and what it answers in a few positions that never change.

The answers show a change in its play, whichever file brought it about. The positions come from
deals that no table has, and a bot is asked only as far as the next roll or draw.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from cubist_env import CubistError, Game
from cubist_env.seeds import hash_seed

from ...bots.bot import Bot
from ...bots.process import Fault
from ...bots.protocol import Clock, Connection
from ...play.conditions import Conditions
from ...play.entrants import ANCHOR
from ...registry import built_in

# Leagues keep the answers, so a change to any of these makes every bot a new version.
GAMES = 4
ROUNDS = (1, 3, 6, 9)
MOVES = 4  # at most, in a position

LAST_WORDS = 300  # characters of stderr in the reason why a program cannot start
UNANSWERED = "-"
PATIENCE = 2  # timeouts, after which a bot is asked no more


class Trial(NamedTuple):
    error: str | None  # why it cannot start
    answers: str  # a word for each position
    stderr: str


def kept_positions(players: int, conditions: Conditions) -> Iterator[Game]:
    """The starts of turns, early and late, from games of `planner` against itself."""
    for number in range(GAMES):
        seed = hash_seed("try-out", number)
        game = Game(players, seed, deck=conditions.deck, rules=conditions.rules)
        agent = built_in(ANCHOR)
        for turn in (players * each + number for each in ROUNDS):
            while game.turn < turn and not game.is_over:
                game.play(agent.act(game))
            if not game.is_over:
                yield game.copy()


def try_out(bot: Bot, clock: Clock, opening: Game, positions: Sequence[Game]) -> Trial:
    """In a new process, so that nothing which the bot remembers bears on it or on the games."""
    answers: list[str] = []
    with closing(Connection(bot, clock)) as connection:
        if (error := _start(connection, opening)) is None:
            for salt, game in enumerate(positions):
                is_late = answers.count(UNANSWERED) >= PATIENCE
                answers.append(UNANSWERED if is_late else _answer(connection, game.copy(), salt))
    return Trial(error, " ".join(answers), connection.take_log())


def _start(bot: Connection, game: Game) -> str | None:
    """Why a bot cannot get ready for a game in any seat, or None if it can."""
    for seat in range(game.players):
        try:
            bot.start(game, seat, salt=0)
            if not bot.bot.is_python:
                bot.close()  # a program may expect `end` before the next `start`
            return None
        except CubistError as error:
            return str(error)
        except Fault as fault:
            reason, words = fault.detail, bot.recover(fault)
            if fault.detail.startswith("it exited") and words.strip():
                reason += f". Its stderr ends: {' '.join(words.split())[-LAST_WORDS:]}"
            if fault.cause == "timeout":
                break
    return reason


def _answer(bot: Connection, game: Game, salt: int) -> str:
    line, turn = [], game.turn
    try:
        bot.start(game, game.current_player, salt)
        shown = game
        while len(line) < MOVES and game.turn == turn and not game.is_over:
            shown = game.copy()
            line.append(str(move := bot.move(game)))
            if game.play(move):
                break
        bot.end(shown, [0.0] * game.players)
    except Fault as fault:
        bot.recover(fault)
        if fault.cause == "timeout":
            return UNANSWERED
        line.append("fault")
    except CubistError:  # it could not be started again
        return UNANSWERED
    return hashlib.sha256(";".join(line).encode()).hexdigest()[:6]


def plays_alike(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether two sets of try-outs may be of one bot. `old` has two, and `new` one or two.

    A bot need not repeat itself. So it has changed only if it firmly answers otherwise in more
    positions than it wavers in, or if it has gone from wavering in half of them to none, or back.
    """
    if not set(old).isdisjoint(new) or len(new) < 2:
        return not set(old).isdisjoint(new)
    was, now = (list(map(set, zip(*map(str.split, each), strict=False))) for each in (old, new))
    wavers = [[len(each) > 1 for each in answers] for answers in (was, now)]
    fewer, more = sorted(map(sum, wavers))
    if fewer == 0 and 2 * more >= len(now):
        return False
    unsure = list(map(max, *wavers))
    firm = sum(a != b and not skip for a, b, skip in zip(was, now, unsure, strict=False))
    return firm <= sum(unsure)
