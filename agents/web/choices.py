"""The engine's legal moves as things to point at: a die to pick, then a target.

A pick is `tray:I`, `salvage:I`, `lifted:0`, `bonus:I:V` or the column `A:X,Y`. A target is a
cell (`A:X,Y`, `museum:X,Y`), a card (`artist:K`, `sculpture:K`), `abandon:R`, `end`, or `prompt`
for a button under the prompt.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from cubist_env import Game, Move
from cubist_env.render.table import Seat, Table

from .words import in_words


@dataclass(frozen=True)
class Choice:
    pick: str | None
    target: str
    label: str
    moves: tuple[str, ...]
    dice: tuple[int, ...]  # what a button shows in place of its label
    value: int | None
    room: str | None


def choices(game: Game, table: Table) -> list[Choice]:
    """At least one way to make each legal move."""
    seat = table.seats[game.current_player]
    legal = game.legal_moves()
    notation = {str(move) for move in legal}
    found = []
    for move in legal:
        kind, *rest = str(move).split()
        dice = tuple(map(int, rest)) if kind in ("end", "gain") else ()
        label = in_words(move, table)
        for pick in _picks(move, seat):
            moves: tuple[str, ...] = (str(move),)
            if pick and pick.startswith("bonus:") and kind != "fix":
                _, index, value = pick.split(":")
                fix = f"fix {index} {value}"
                if fix in notation and _spends_another(game, move, int(index)):
                    moves = (fix, *moves)
            found.append(Choice(pick, _target(move), label, moves, dice, move.value, move.room))
    return found


def refusal(game: Game, value: int | None, target: str) -> str:
    """Why the die of this value, or the bare hand, can do nothing at a target."""
    place, _, at = target.partition(":")
    if place == "sculpture":
        return "neither workroom has this card's shape"
    if place == "artist":
        move = f"bid {value} {at}"
    else:
        move = f"museum {value} {at}" if place == "museum" else f"build {value} {place} {at}"
    return game.why_not(move) or "that die cannot go there"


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


def _target(move: Move) -> str:
    match str(move).split():
        case ["build", _, room, cell] | ["remove" | "lift", room, cell]:
            return f"{room}:{cell}"
        case ["museum", _, cell]:
            return f"museum:{cell}"
        case ["bid", _, slot] | ["use", slot]:
            return f"artist:{slot}"
        case ["complete", _, slot]:
            return f"sculpture:{slot}"
        case ["abandon", room]:
            return f"abandon:{room}"
        case ["end", *_]:
            return "end"
    return "prompt"


def _spends_another(game: Game, move: Move, index: int) -> bool:
    """Would the engine take some other bonus die than the one picked? Then it is fixed first."""
    after = game.copy(seed=0)
    after.play(move)
    held, left = (g.to_dict()["players"][game.current_player]["bonus"] for g in (game, after))
    return left != held and left.count(held[index]) >= held.count(held[index])
