"""How a game ended: what ended it, who won, and how the scores add up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cubist_env import Game
from cubist_env.checks import clip, plural, printable
from cubist_env.packed import ONLY_ROW, packed
from cubist_env.render.table import Seat, Table

from ..play.referee import STAND_IN
from ..words import listed


@dataclass(frozen=True)
class Lost:
    """A forfeit, as the arena notes it in a record."""

    seat: int
    turn: int
    cause: str


def forfeits_in(notes: dict[str, Any], players: int) -> list[Lost]:
    """One for each seat that forfeited. Notes can hold anything, and the rest is passed over."""
    found, note = {}, notes.get("forfeits")
    for entry in note if isinstance(note, list) else ():
        match entry:
            case {"seat": int(seat)} if 0 <= seat < players:
                turn, cause = entry.get("turn"), str(entry.get("cause", "no cause given"))
                turn = turn if isinstance(turn, int) else 0
                found[seat] = Lost(seat, turn, clip(printable(cause), 40))
    return list(found.values())


def is_stopped(forfeits: Sequence[Lost], players: int) -> bool:
    """Whether forfeits have left nobody to play against."""
    return players - len(forfeits) < 2


def shares(game: Game, forfeits: Sequence[Lost]) -> list[float]:
    """Each seat's share of the win, if it were decided now."""
    excluded = np.array([sum(1 << lost.seat for lost in forfeits)])
    return list(packed(game).shares(ONLY_ROW, excluded)[0].tolist())


def ending(game: Game, table: Table, forfeits: Sequence[Lost], cut_off: bool) -> dict[str, Any]:
    """For a game that is over, or whose record goes no further."""
    winners = [seat for seat, won in zip(table.seats, shares(game, forfeits), strict=True) if won]
    stopped = is_stopped(forfeits, game.players)
    causes = [
        f"{table.seats[lost.seat].name} forfeited in round {lost.turn // game.players + 1} "
        f"({lost.cause})" + ("." if stopped else f" and cannot win: {STAND_IN} took its seat.")
        for lost in forfeits
    ]
    mover = table.seats[game.current_player]
    if stopped:
        headline = f"{winners[0].name} wins by forfeit" if winners else "Nobody wins"
    elif not (game.is_over or cut_off):
        headline = "The record stops before the game's end"
        causes.append(f"{mover.name} is to move.")
    else:
        names, points = listed([seat.name for seat in winners]), plural(winners[0].score, "point")
        headline = f"{names} {'draw' if winners[1:] else 'wins'} with {points}"
        if not game.is_over:
            causes.append("The game was cut off at a round limit, and is decided by the scores.")
        elif table.museum.unbuilt:
            claimed = plural(len(mover.sculptures), "card")
            causes.append(f"{mover.name} has claimed {claimed}, which ends the game.")
        else:
            causes.append(f"{mover.name} finished the museum, which ends the game.")
        out = {lost.seat for lost in forfeits}
        causes += _tie_break([seat for seat in table.seats if seat.number not in out], winners)
    return {"headline": headline, "causes": causes, "scores": list(map(_score, table.seats))}


def _tie_break(seats: Sequence[Seat], winners: Sequence[Seat]) -> Iterator[str]:
    level = [seat for seat in seats if seat.score == winners[0].score]
    if len(level) > 1:
        dice = listed([f"{seat.name} has {seat.museum_dice}" for seat in level])
        draw = ", so it is a draw" if winners[1:] else ""
        yield f"A tie on points goes to the most museum dice: {dice}{draw}."


def _score(seat: Seat) -> str:
    cards = sum(card.points for card in seat.sculptures)
    return f"{seat.name} {seat.score} = {cards} on cards + {seat.score - cards} in the museum"
