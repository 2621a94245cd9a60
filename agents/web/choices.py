"""The engine's legal moves as things to point at: a die to pick, then a target.

A pick is `tray:I`, `salvage:I`, `lifted:0`, `bonus:I:V` or the column `A:X,Y`. A target is a
cell (`A:X,Y`, `museum:X,Y`), a card (`artist:K`, `sculpture:K`), a rival's die (`stored:SEAT:V`),
`abandon:R`, `end`, or `prompt` for a button under the prompt.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from cubist_env import Game, Move
from cubist_env.render.table import Seat, Table

from .words import Events, events_of, in_words, warning


@dataclass(frozen=True)
class Choice:
    pick: str | None
    target: str
    label: str
    moves: tuple[str, ...]
    dice: tuple[int, ...]  # what a button shows in place of its label
    value: int | None
    room: str | None
    note: str  # said while the die is in hand
    warning: str  # if there is one, the page asks before it moves


def choices(game: Game, table: Table, before_use: Game | None = None) -> list[Choice]:
    """At least one way to make each legal move.

    No die can be fixed while an artist is pending. Given the game `before_use` of that artist, a
    choice may still begin with a `fix`, which is to be made there.
    """
    legal = game.legal_moves()
    return [choice for move in legal for choice in choices_for(move, game, table, before_use)]


def choices_for(
    move: Move, game: Game, table: Table, before_use: Game | None = None
) -> Iterator[Choice]:
    """The ways to make one legal move."""
    seat = table.seats[game.current_player]
    kind, *rest = str(move).split()
    dice = tuple(map(int, rest)) if kind in ("end", "gain") else ()
    label = in_words(move, table)
    for pick in _picks(move, seat):
        moves: tuple[str, ...] = (str(move),)
        note = ""
        is_bonus = bool(pick and pick.startswith("bonus:"))
        if pick and is_bonus and kind != "fix":
            index = int(pick.split(":")[1])
            fix, spent = f"fix {index} {move.value}", events_of(game, move).spent
            # A die with one face is the least useful, so it may always stand in for the one picked.
            if spent and len(spent[-1]) > 1 and seat.bonus[index] not in spent:
                if (before_use or game).why_not(fix):
                    continue
                moves = (fix, *moves)
            elif seat.bonus[index] not in spent:
                note = f"Another {move.value} of yours is used first, so you keep this bonus die."
        events = events_of(game, *moves) if kind in ("bid", "use") else Events()
        asks = warning(move, table, events, is_bonus)
        for target in _targets(move, table, seat):
            yield Choice(pick, target, label, moves, dice, move.value, move.room, note, asks)


def _picks(move: Move, seat: Seat) -> Iterator[str | None]:
    def held(*places: str) -> Iterator[str]:
        for place in places:
            for index, die in enumerate(getattr(seat, place)):
                if place == "bonus" and move.value in die:
                    yield f"bonus:{index}:{move.value}"
                elif die == move.value:
                    yield f"{place}:{index}"

    match str(move).split():
        case ["build", *_]:
            yield from held("lifted") if seat.lifted else held("tray", "bonus")
        case ["bid", *_]:
            yield from held("salvage", "tray", "bonus")
        case ["museum", *_] | ["adjust", "bonus", *_]:
            yield from held("bonus")
        case ["adjust", room, cell, _]:
            yield f"{room}:{cell}"
        case ["fix", index, value]:
            yield f"bonus:{index}:{value}"
        case _:
            yield None


def _targets(move: Move, table: Table, seat: Seat) -> list[str]:
    match str(move).split():
        case ["build", _, room, cell] | ["remove" | "lift", room, cell]:
            return [f"{room}:{cell}"]
        case ["museum", _, cell]:
            return [f"museum:{cell}"]
        case ["bid", _, slot] | ["use", slot]:
            return [f"artist:{slot}"]
        case ["complete", _, slot]:
            return [f"sculpture:{slot}"]
        case ["abandon", room]:
            return [f"abandon:{room}"]
        case ["copy", value, seats]:
            return ["prompt", f"stored:{(seat.number + int(seats)) % len(table.seats)}:{value}"]
        case ["end", *_]:
            return ["end"]
    return ["prompt"]
