"""What the page shows, as JSON. Users' text travels as text, and never inside a picture."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from itertools import groupby
from typing import Any

from cubist_env.messages import printable
from cubist_env.render import dice, palette
from cubist_env.render.svg import markup
from cubist_env.render.table import COLOUR_NAMES, Cell, Column, Columns, Die, Seat, Table, describe

from .choices import choices
from .house import MAX_UPLOAD, House
from .menu import PERSON, RIVAL, Menu
from .sitting import Sitting
from .words import in_words

Json = dict[str, Any]

LOG_TURNS = 12
SIDE = 4
_TASKS = {
    "choose": "choose the die that you take.",
    "remove": "choose the die that goes back to your supply.",
    "move": "choose the die that you move.",
    "adjust": "choose a top die or a bonus die to change.",
    "copy": "choose the stored die that you take.",
}


def menu_view(menu: Menu) -> Json:
    """What never changes while the table runs."""
    owners = {"neutral": None, **{str(seat): seat for seat in range(4)}}
    return {
        "person": PERSON,
        "rival": RIVAL,
        "players": menu.players,
        "decks": list(menu.decks),
        "colours": [
            {"name": name, "body": paint.body}
            for name, paint in zip(COLOUR_NAMES, palette.SEATS, strict=True)
        ],
        "dice": {
            key: {value: markup(dice.flat(Die(value, owner), 40)) for value in range(1, 7)}
            for key, owner in owners.items()
        },
        "cubes": [
            {v: markup(dice.stack((Column((0, 0), (Die(v, seat),)),))) for v in range(1, 7)}
            for seat in range(4)
        ],
        "maxUpload": MAX_UPLOAD,
    }


def table_view(house: House) -> Json:
    sitting = house.sitting
    position = sitting.positions[sitting.shown]
    table = _table(sitting, sitting.shown)
    front = _front_seat(sitting)
    playing = sitting.phase == "person"
    museum = table.museum
    return {
        "version": house.version,
        "phase": sitting.phase,
        "round": table.round,
        "status": table.status,
        "task": _task(table, position) if playing else "",
        "options": table.options,
        "deck": position["deck"],
        "rules": position["rules"],
        "front": front,
        "seats": [_seat(seat, sitting, seat.number == front) for seat in table.seats],
        "sculptures": [
            card and {**asdict(card), **_art(card.columns, solid=True), "columns": None}
            for card in table.sculptures
        ],
        "artists": [asdict(card) for card in table.artists],
        "museum": {
            "name": museum.name,
            "unbuilt": museum.unbuilt,
            **_art(museum.columns, [column.cell for column in museum.columns if column.unbuilt]),
        },
        "choices": [asdict(choice) for choice in choices(sitting.game, table)] if playing else [],
        "canUndo": sitting.can_undo,
        "canGoBack": house.previous is not None,
        "shown": sitting.shown,
        "length": len(sitting.steps),
        "last": _last(sitting),
        "log": _log(sitting),
    }


def _table(sitting: Sitting, index: int) -> Table:
    return describe(sitting.positions[index], sitting.deck, COLOUR_NAMES)


def _front_seat(sitting: Sitting) -> int:
    """The seat drawn large: the person who moved last or is moving, else the mover."""
    mover, players = sitting.positions[sitting.shown]["current"], len(sitting.seats)
    if sitting.phase == "review":
        return int(mover)
    backwards = ((mover - back) % players for back in range(players))
    return int(next((seat for seat in backwards if sitting.seats[seat] == PERSON), mover))


def _seat(seat: Seat, sitting: Sitting, front: bool) -> Json:
    plain = ("number", "name", "moving", "score", "supply", "museum_dice")
    held = ("tray", "salvage", "lifted", "storeroom", "bonus")
    return {
        **{field: getattr(seat, field) for field in plain + held},
        "player": sitting.seats[seat.number],
        "label": printable(sitting.names[seat.number]),
        "cards": [{"name": card.name, "points": card.points} for card in seat.sculptures],
        "rooms": [
            {"name": room, "empty": not columns, **_art(columns, _around(columns) if front else ())}
            for room, columns in seat.workrooms
        ],
    }


def _art(columns: Columns, spots: Iterable[Cell] = (), solid: bool = False) -> Json:
    spots = list(spots)
    spoken = (
        f"{column.cell[0]},{column.cell[1]}: "
        + " ".join([str(die.value) for die in column.dice] + ["unbuilt"] * column.unbuilt)
        for column in columns
    )
    return {
        "stack": markup(dice.stack(columns, spots, solid)),
        "plan": markup(dice.plan(columns, spots, solid)),
        "spoken": "; ".join(spoken) or "empty",
    }


def _around(columns: Columns) -> set[Cell]:
    """The floor that is drawn: the columns and a margin, except where they already fill a room."""
    cells = {column.cell for column in columns}
    for axis, (dx, dy) in enumerate(((1, 0), (0, 1))):
        if all(column.cell[axis] < SIDE - 1 for column in columns):
            cells |= {(c.cell[0] + n * dx, c.cell[1] + n * dy) for c in columns for n in (-1, 1)}
    return cells or {(0, 0)}


def _task(table: Table, position: Json) -> str:
    for artist in table.artists:
        if artist.pending:
            lifted = "value" in position["pending"]
            return (
                f"{artist.name}: {'put the die down again.' if lifted else _TASKS[artist.effect]}"
            )
    if not position["rolled"]:
        return (
            "Your supply is too low to roll. Get dice back, for example by abandoning a workroom."
        )
    return ""


def _last(sitting: Sitting) -> Json | None:
    """The move that led here, for the page to animate."""
    if not sitting.shown:
        return None
    move, outcomes = sitting.steps[sitting.shown - 1]
    placed = move.kind in ("build", "museum", "adjust") and move.cell
    return {
        "seat": sitting.positions[sitting.shown - 1]["current"],
        "move": str(move),
        "kind": move.kind,
        "words": in_words(move, _table(sitting, sitting.shown - 1)),
        "place": move.room or "museum",
        "cell": ",".join(str(max(axis, 0)) for axis in move.cell) if placed and move.cell else None,
        "rolled": any(not isinstance(outcome, str) for outcome in outcomes),
    }


def _log(sitting: Sitting) -> list[Json]:
    """The latest turns, newest first."""
    turns = groupby(reversed(range(sitting.shown)), lambda i: sitting.positions[i]["turn"])
    log = []
    for _, (_, indices) in zip(range(LOG_TURNS), turns, strict=False):
        moves = sorted(indices)
        phrases = [in_words(sitting.steps[i][0], _table(sitting, i)) for i in moves]
        log.append({"seat": sitting.positions[moves[0]]["current"], "moves": phrases})
    return log
