"""Trying a user's bot at every table size and in every kind of position."""

import random
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

from cubist_env import CubistError, Game

from ..bots.bot import Bot
from ..bots.process import Fault
from ..bots.protocol import Connection
from ..play.conditions import Conditions, bots_running, enter
from ..play.referee import Fixture, Forfeit, Referee
from ..registry import built_in

ROUNDS = 20
SURVEYED_GAMES = 12

UNSEEDED = "Results will not repeat. Seed it with what it is given."
ADVICE = {
    "timeout": "End each answer with a newline and flush it. If it was thinking, allow more time.",
    "crash": "Its stderr should say why.",
    "exit": "It must keep answering until its input closes.",
    "flood": "Log less.",
    "bad reply": "Write one JSON line for `start`, one for `move` and none for `end`. "
    "Anything else belongs on stderr. A batched method returns one answer a row.",
    "illegal move": "Choose from the legal moves that it is given.",
}


class Finding(NamedTuple):
    check: str
    passed: bool
    detail: str = ""
    forfeit: Forfeit | None = None  # a failure without one would lose no game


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
        closing(Connection(entrant.player, conditions.clock)) as bot,
    ):
        played: list[Referee] = []
        for number, players in [*enumerate(sizes), (0, sizes[0])]:
            is_again = len(played) == len(sizes)
            check = "plays the same again" if is_again else f"plays a game of {players}"
            seating = [int(seat == number % players) for seat in range(players)]
            seated, names = [built_in("greedy"), bot], ["greedy", entrant.name]
            fixture = Fixture(number, number, seating)
            played.append(Referee(seated, names, [fixture], conditions).play())
            if forfeits := played[-1].forfeits:
                yield _failure(check, forfeits[0])
                return
            is_alike = not is_again or played[0].record(0).moves == played[-1].record(0).moves
            yield Finding(check, is_alike, "" if is_alike else UNSEEDED)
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
        usual = sum(each.seconds.sum() for each in played) / sum(e.moves.sum() for e in played)
        detail = f"{usual * 1000:.1f} ms a move, and {bot.slowest * 1000:.1f} ms at most"
        yield Finding("uses under half its time", bot.slowest < conditions.move_time / 2, detail)
        left = bot.close()
        yield Finding("exits when its input closes", left, "" if left else "It had to be killed.")


def _failure(check: str, forfeit: Forfeit) -> Finding:
    return Finding(check, False, ADVICE.get(forfeit.cause, ""), forfeit)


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
