"""Trying a user's bot at every table size and in every kind of position."""

from __future__ import annotations

import random
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from cubist_env import CubistError, Game

from ..bots.bot import Bot
from ..bots.process import Fault
from ..bots.protocol import Clock, Connection
from ..play.conditions import Conditions
from ..play.entrants import bots_running, enter
from ..play.forfeits import Forfeit
from ..play.referee import Fixture, Referee
from ..registry import built_in

ROUNDS = 20
SURVEYED_GAMES = 12

ADVICE = {
    "timeout": "End each answer with a newline and flush it. If it was thinking, allow more time.",
    "crash": "Its stderr should say why.",
    "exit": "It must keep answering until its input closes.",
    "flood": "Log less.",
    "bad reply": "Write one JSON line for `start`, one for `move` and none for `end`. "
    "Anything else belongs on stderr. A batched method returns one answer a row.",
    "illegal move": "Choose from the legal moves that it is given.",
}


@dataclass(frozen=True)
class Finding:
    check: str
    passed: bool
    detail: str = ""
    forfeit: Forfeit | None = None  # a failure without one would lose no game


class _Timed(Connection):
    def __init__(self, bot: Bot, clock: Clock) -> None:
        super().__init__(bot, clock)
        self.times: list[float] = []
        self.launches = 0

    def launch(self) -> None:
        self.launches += 1
        super().launch()

    def _ask(self, message: dict[str, Any], seconds: float, more: bytes = b"") -> bytes:
        reply = super()._ask(message, seconds, more)
        if message["type"] in ("move", "lines"):
            self.times.append(self.took)
        return reply


def check_bot(agent: Any, conditions: Conditions) -> Iterator[Finding]:
    """Findings as they are made, up to the first that would forfeit a game."""
    (entrant,) = enter([agent])
    if not isinstance(entrant.player, Bot):
        raise CubistError(
            f"{entrant.name} is built in; give module:Class, file.py:Class or cmd:..."
        )
    sizes, conditions = conditions.deck.player_counts, conditions.but(max_rounds=ROUNDS)
    with (
        bots_running([entrant], conditions),
        closing(_Timed(entrant.player, conditions.clock)) as bot,
    ):
        games = []
        for number, players in enumerate([*sizes, sizes[0]]):
            repeat = number == len(sizes)
            outcome = _play(bot, entrant.name, 0 if repeat else number, players, conditions)
            check = "plays the same again" if repeat else f"plays a game of {players}"
            if outcome.forfeits:
                yield _failure(check, outcome.forfeits[0])
                return
            games.append(outcome.record(0).moves)
            if repeat and games[0] != games[-1]:
                yield Finding(
                    check, False, "Results will not repeat. Seed it with what it is given."
                )
            else:
                yield Finding(check, True)
        if bot.launches > 1:
            detail = "It had to be restarted. It should neither answer `end` nor exit after it."
            yield Finding("plays game after game", False, detail)
        for kind, game in rare_positions(sizes[-1], conditions).items():
            try:
                bot.start(game, game.current_player, salt=0)
                bot.move(game)
            except Fault as fault:
                facts = (fault.cause, fault.detail, game.to_dict(), bot.recover(fault))
                yield _failure(
                    f"moves {kind}", Forfeit(entrant.name, 0, game.current_player, *facts)
                )
                return
            yield Finding(f"moves {kind}", True)
        slowest, usual = max(bot.times), sum(bot.times) / len(bot.times)
        detail = f"{usual * 1000:.1f} ms a move, and {slowest * 1000:.1f} ms at most"
        yield Finding("uses under half its time", slowest < conditions.move_time / 2, detail)
        left = bot.close()
        yield Finding("exits when its input closes", left, "" if left else "It had to be killed.")


def _failure(check: str, forfeit: Forfeit) -> Finding:
    return Finding(check, False, ADVICE[forfeit.cause], forfeit)


def _play(bot: Connection, name: str, number: int, players: int, conditions: Conditions) -> Referee:
    fixture = Fixture(number, number, [int(seat == number % players) for seat in range(players)])
    greedy = built_in("greedy")
    referee = Referee([greedy, bot], ["greedy", name], [fixture], conditions)
    referee.play()
    return referee


def rare_positions(players: int, conditions: Conditions) -> dict[str, Game]:
    """Positions in which `end` is not legal. A few games of a bot's own may never meet them."""
    found: dict[str, Game] = {}
    for seed in range(SURVEYED_GAMES):
        game = Game(players, seed=seed, deck=conditions.deck, rules=conditions.rules)
        choose = random.Random(seed).choice
        while not game.is_over and game.turn < ROUNDS * players:
            moves = game.legal_moves()
            kinds = {move.kind for move in moves}
            if "end" not in kinds:
                finishing = game.to_dict()["pending"] is not None
                kind = f"when it must {moves[0].kind}" if finishing else "before a delayed roll"
                found.setdefault(kind, game.copy())
            # Hoarding dice and hiring artists is what leads to such positions.
            eager = [move for move in moves if move.kind in ("use", "bid", "build")]
            game.play(choose(eager or [move for move in moves if move.kind == "end"] or moves))
    return dict(sorted(found.items()))
