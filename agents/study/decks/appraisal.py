"""What a claim, a use or a stored die was worth, and how lucky each player was.

A thing's worth is its owner's chance of winning, less that chance in the same position without it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cubist_env import Game, Record, States
from cubist_env.formats.positions import Position

from ...judges import Judge
from ...play.luck import luck_along
from .logs import GameLog

# The row and column that get the answer, whose chance it is, and the position with and without.
Question = tuple[Any, str, int, Game, Position]


def appraise(log: GameLog, record: Record, judge: Judge) -> None:
    """Fill in the log's worths and luck."""
    questions = [*_takings(log), *_stores(log)]
    if questions:
        real = judge.full_values(States.of(game for *_, game, _ in questions))
        poorer = [Game.from_dict(position, 0, deck=record.deck) for *_, position in questions]
        losses = real - judge.full_values(States.of(poorer))
        for (row, column, seat, *_), loss in zip(questions, losses, strict=True):
            setattr(row, column, round(float(loss[seat]), 5))

    total, log.luck_squares = np.zeros(len(log.players)), {"draws": 0.0, "rolls": 0.0}
    for luck in luck_along(record, judge.values):
        total += luck.change
        source = "draws" if isinstance(luck.outcome, str) else "rolls"
        log.luck_squares[source] += float(luck.change @ luck.change)
    for player in log.players:
        player.luck = round(float(total[player.seat]), 5)


def _takings(log: GameLog) -> Iterator[Question]:
    for showing, game, move in log.takings:
        position, seat = game.to_dict(), game.current_player
        if not position["rolled"]:
            continue  # the dice set free would bring on the roll, which is another question
        if move.kind == "complete":
            position["players"][seat]["workrooms"][move.room] = {}
        else:
            position["artists"]["display"][move.slot]["bid"] = None
        yield showing, "worth", seat, game, position


def _stores(log: GameLog) -> Iterator[Question]:
    for turn, game in log.stores:
        stored = turn.stored
        kept = {"storeroom_worth": [], "worth_1": stored[1:], "worth_2": stored[:1]}
        for column in list(kept)[: 1 + len(stored)]:
            position = game.to_dict()
            position["players"][turn.seat]["storeroom"] = kept[column]
            yield turn, column, turn.seat, game, position
