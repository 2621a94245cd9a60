"""The table as text, with the slots and coordinates that moves name."""

import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest

from rich.cells import cell_len

from ..checks import clip, plural, printable
from ..formats.decks import Deck, Museum
from ..formats.positions import Position
from .table import (
    Column,
    Columns,
    Faces,
    Seat,
    ShownArtist,
    ShownMuseum,
    ShownSculpture,
    Table,
    describe_table,
)

__all__ = ["draw", "draw_deck"]

WIDTH = 80
_Block = list[str]

_BOLD, _DIM = "1", "2"
# The fourth seat's black dice would vanish on a dark terminal, so they are grey.
_SEAT_STYLES = ("1;97;48;5;26", "1;97;48;5;166", "1;30;48;5;220", "1;97;48;5;240")
_ESCAPE = re.compile("\x1b\\[[0-9;]*m")


def draw(position: Position, deck: Deck, color: bool = False) -> str:
    """Draw `Game.to_dict()` as text to play from, with the slots and coordinates that moves name.

    `color` adds terminal colours, and changes nothing else.
    """
    table = describe_table(position, deck)
    cards = [
        [f"[{slot}] empty"] if card is None else _sculpture(card, f"[{slot}] ")
        for slot, card in enumerate(table.sculptures)
    ]
    piles = f"{table.artists_left} to draw, {table.artists_discarded} discarded"
    return _finish(
        [
            _heading(table),
            [_paint(f"Sculptures ({table.sculptures_left} to draw)", _BOLD), *_beside(cards)],
            [_paint(f"Artists ({piles})", _BOLD), *_artists(table.artists, slots=True)],
            _museum(table.museum),
            *map(_seat, table.seats),
            [_paint("A column reads bottom to top, _ is a die to come, cards show heights.", _DIM)],
        ],
        color,
    )


def draw_deck(deck: Deck, color: bool = False) -> str:
    """Draw the sculptures, the artists and the museums as text. `color` is as for `draw`."""
    sculptures = [_sculpture(ShownSculpture.of(card)) for card in deck.sculptures]
    museums = [_plan(card) for card in sorted(deck.museums, key=lambda m: m.players)]
    artists = _artists([ShownArtist.of(card) for card in deck.artists], slots=False)
    return _finish(
        [
            [_paint(f"Deck {printable(deck.name)}", _BOLD)],
            [_paint(plural(len(sculptures), "sculpture"), _BOLD), *_beside(sculptures)],
            [_paint(plural(len(deck.artists), "artist"), _BOLD), *artists],
            [_paint(plural(len(museums), "museum"), _BOLD), *_beside(museums)],
            [_paint("Maps show heights, and * marks the cornerstone.", _DIM)],
        ],
        color,
    )


def _heading(table: Table) -> _Block:
    options = f"Rules: {table.options}" if table.options else ""
    lines = [_paint(f"Round {table.round}: {table.status}", _BOLD), table.task, options]
    return [line for line in lines if line]


def _sculpture(card: ShownSculpture, slot: str = "") -> _Block:
    shape = _grid(card.columns, lambda column: str(column.height), axes=False)
    facts = [plural(card.points, "point"), *(f"bonus {_faces(faces)}" for faces in card.bonus)]
    return [slot + clip(card.name, 20), *_indent(shape), *_indent(facts)]


def _artists(cards: Sequence[ShownArtist], slots: bool) -> _Block:
    names = [clip(card.name, 20) for card in cards]
    width = max(map(_length, names))
    lines = []
    for slot, (card, name) in enumerate(zip(cards, names, strict=True)):
        label = f"[{slot}] " if slots else ""
        lines.append(f"  {label}{_pad(name, width)}  cost {card.cost}  {card.text}")
        if bid := card.bid:
            dice = _dice([bid.value] * card.cost, bid.owner)
            state = "ready to use" if bid.ready else "ready next turn"
            lines.append(f"      seat {bid.owner} bid {dice}, {state}")
    return lines


def _museum(card: ShownMuseum) -> _Block:
    title = f"Museum {clip(card.name, 30)} ({plural(card.unbuilt, 'die', 'dice')} to build)"
    return [_paint(title, _BOLD), *_indent(_grid(card.columns, _column))]


def _plan(card: Museum) -> _Block:
    def height(column: Column) -> str:
        return f"{column.height}{'*' * (column.cell == card.cornerstone)}"

    shown = ShownMuseum.of(card)
    plan = _grid(shown.columns, height, axes=False)
    return [clip(shown.name, 20), *_indent(plan), f"  {card.players} players"]


def _seat(seat: Seat) -> _Block:
    facts = f"{plural(seat.score, 'point')}, {seat.museum_dice} in the museum, supply {seat.supply}"
    title = f"{_paint(seat.name, _SEAT_STYLES[seat.number])}: {facts}"
    held = {
        "tray": _dice(seat.tray, seat.number) or ("empty" if seat.moving else ""),
        "lifted": _dice(seat.lifted, seat.number),
        "salvage": _dice(seat.salvage, seat.number),
        "storeroom": _dice(seat.storeroom, seat.number),
        "bonus": "  ".join(f"[{i}] {_faces(faces)}" for i, faces in enumerate(seat.bonus)),
        "cards": ", ".join(f"{clip(card.name, 20)} ({card.points})" for card in seat.sculptures),
    }
    lines = [title + ("  <- to move" if seat.moving else "")]
    for label, text in held.items():
        rows = [text] if _length(text) <= WIDTH - 12 else textwrap.wrap(text, WIDTH - 12)
        lines += [f"  {'' if i else label:<10}{row}" for i, row in enumerate(rows) if row]
    rooms = [
        [f"Workroom {room}", *(_grid(columns, _column) if columns else ["empty"])]
        for room, columns in seat.workrooms
    ]
    return lines + _beside(rooms, least=26)


def _column(column: Column) -> str:
    dice = "".join(_dice([die.value], die.owner) for die in column.dice)
    return dice + "_" * column.unbuilt


def _grid(columns: Columns, show: Callable[[Column], str], axes: bool = True) -> _Block:
    shown = {column.cell: show(column) for column in columns}
    xs, ys = (range(max(cell[axis] for cell in shown) + 1) for axis in (0, 1))
    rows = [[shown.get((x, y), _paint(".", _DIM)) for x in xs] for y in ys]
    if axes:
        rows = [[_paint(f"y{y}", _DIM), *row] for y, row in enumerate(rows)]
        rows.insert(0, ["", *(_paint(f"x{x}", _DIM) for x in xs)])
    widths = [max(map(_length, cells)) for cells in zip(*rows, strict=True)]
    return [" ".join(map(_pad, row, widths)) for row in rows]


def _beside(blocks: Sequence[_Block], least: int = 18) -> _Block:
    """Blocks side by side, in as many rows as the width needs."""
    width = max(least, *(_length(line) + 2 for block in blocks for line in block))
    across = max(1, WIDTH // width)
    lines: _Block = []
    for first in range(0, len(blocks), across):
        rows = zip_longest(*blocks[first : first + across], fillvalue="")
        lines += ["", *("".join(_pad(cell, width) for cell in row) for row in rows)]
    return _indent(lines[1:])


def _dice(values: Iterable[int], owner: int | None) -> str:
    style = _BOLD if owner is None else _SEAT_STYLES[owner]
    return " ".join(_paint(str(value), style) for value in values)


def _faces(faces: Faces) -> str:
    return "any" if len(faces) == 6 else "/".join(map(str, faces))


def _finish(blocks: Iterable[_Block], color: bool) -> str:
    text = "\n\n".join("\n".join(line.rstrip() for line in block) for block in blocks)
    return text if color else _ESCAPE.sub("", text)


def _paint(text: str, style: str) -> str:
    return f"\x1b[{style}m{text}\x1b[0m"


def _length(text: str) -> int:
    return cell_len(_ESCAPE.sub("", text))


def _pad(text: str, width: int) -> str:
    return text + " " * (width - _length(text))


def _indent(lines: Iterable[str]) -> _Block:
    return ["  " + line for line in lines]
