"""Moves in plain words, so that nobody needs the notation."""

from __future__ import annotations

from collections.abc import Iterable

from cubist_env import Game, Move
from cubist_env.formats.decks.cards import Cell
from cubist_env.render.table import COLOUR_NAMES, Columns, Table, count, describe


def table_of(game: Game) -> Table:
    return describe(game.to_dict(), game.deck, COLOUR_NAMES)


def line_in_words(game: Game, moves: Iterable[Move]) -> list[str]:
    game = game.copy(seed=0)
    phrases = []
    for move in moves:
        phrases.append(in_words(move, table_of(game)))
        game.play(move)
    return phrases


def in_words(move: Move, table: Table) -> str:
    """What a legal move does on the table as it stood before."""
    mover = next(seat for seat in table.seats if seat.moving)
    rooms = dict(mover.workrooms)
    match str(move).split():
        case ["build", value, room, _]:
            return f"{_placing(value, move.cell, rooms[room])} in {room}"
        case ["museum", value, _]:
            return f"add a {value} to the museum"
        case ["complete", room, slot]:
            card = table.sculptures[int(slot)]
            assert card is not None
            return f"claim {card.name} with {room} for {count(card.points, 'point')}"
        case ["abandon", room]:
            return f"abandon {room}"
        case ["bid", value, slot]:
            artist = table.artists[int(slot)]
            return f"bid {'-'.join([value] * artist.cost)} on {artist.name}"
        case ["use", slot]:
            return f"use {table.artists[int(slot)].name}"
        case ["fix", _, value]:
            return f"fix a bonus die as a {value}"
        case ["gain", value]:
            return f"take a {value}"
        case ["remove" | "lift" as verb, room, _]:
            return f"{verb} a {_top(move.cell, rooms[room])} from {room}"
        case ["adjust", "bonus", value, way]:
            return f"turn a bonus {value} into a {_adjusted(int(value), way, table)}"
        case ["adjust", room, _, way]:
            top = _top(move.cell, rooms[room])
            return f"turn a {top} in {room} into a {_adjusted(top, way, table)}"
        case ["copy", value, seats]:
            victim = table.seats[(mover.number + int(seats)) % len(table.seats)]
            return f"take {victim.name}'s {value}"
        case ["end", *kept]:
            return f"end the turn, keeping {' and '.join(kept)}" if kept else "end the turn"
    raise AssertionError(f"no words for {move}")


def _placing(value: str, cell: Cell | None, columns: Columns) -> str:
    if not columns or cell is None:
        return f"start with a {value}"
    if _top(cell, columns):
        return f"stack a {value}"
    bottoms = {column.cell: column.dice[0].value for column in columns}
    sides = {"right of": (-1, 0), "left of": (1, 0), "in front of": (0, -1), "behind": (0, 1)}
    return next(
        f"put a {value} {side} the {bottoms[near]}"
        for side, (x, y) in sides.items()
        if (near := (cell[0] + x, cell[1] + y)) in bottoms
    )


def _adjusted(value: int, way: str, table: Table) -> int:
    step = next(artist.step for artist in table.artists if artist.pending)
    return value + step if way == "up" else value - step


def _top(cell: Cell | None, columns: Columns) -> int:
    """The value of a column's top die, or 0 where there is no column."""
    return next((column.dice[-1].value for column in columns if column.cell == cell), 0)
