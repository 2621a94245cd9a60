"""Cards and seats as pictures, and where they lie on the table."""

import textwrap
from collections.abc import Sequence
from functools import lru_cache

from ..checks import clip, plural, printable
from ..formats.decks import Artist, Deck, Museum, Sculpture
from . import dice, palette
from .picture import Box, Label, Mark, Picture, Sheet
from .table import Columns, Die, Faces, Seat, ShownArtist, ShownMuseum, ShownSculpture, Table

# Video encoders want both sides of a frame to be multiples of 16.
WIDTH = 1024
MARGIN, GAP = 16, 8
SCULPTURE = 216, 168
ARTIST = 160, 120
MUSEUM = 320, 296
SEAT = 492, 248


def table(table: Table) -> Sheet:
    """The whole table. Its size depends only on the number of seats."""
    top = 48
    pictures = [(MARGIN, 8, _heading(table))]
    for slot, card in enumerate(table.sculptures):
        if card:
            pictures.append((MARGIN + slot * (SCULPTURE[0] + GAP), top, _sculpture(card, slot)))
    for slot, artist in enumerate(table.artists):
        place = MARGIN + slot * (ARTIST[0] + GAP), top + SCULPTURE[1] + GAP
        pictures.append((*place, _artist(artist, slot)))
    pictures.append((WIDTH - MARGIN - MUSEUM[0], top, _museum(table.museum)))
    top += MUSEUM[1] + GAP
    for seat in table.seats:
        down, across = divmod(seat.number, 2)
        place = MARGIN + across * (SEAT[0] + GAP), top + down * (SEAT[1] + GAP)
        pictures.append((*place, _seat(seat, table.sculptures_to_end)))
    height = top + (len(table.seats) + 1) // 2 * (SEAT[1] + GAP) + MARGIN
    return Sheet(WIDTH, height, f"Cubist, round {table.round}: {table.status}", tuple(pictures))


def deck(deck: Deck) -> Sheet:
    """Every card of a deck, a kind at a time."""
    title = f"Deck {printable(deck.name)}"
    pictures = [(MARGIN, 8, Picture(900, 32, (Label(0, 22, clip(title, 70), 20, bold=True),)))]
    top = 48
    museums = sorted(deck.museums, key=lambda museum: museum.players)
    for kind in (deck.sculptures, deck.artists, museums):
        cards = [card(each) for each in kind]
        width, height = int(cards[0].width) + GAP, int(cards[0].height) + GAP
        across = (WIDTH - 2 * MARGIN + GAP) // width
        for i, picture in enumerate(cards):
            pictures.append((MARGIN + i % across * width, top + i // across * height, picture))
        top += -(-len(cards) // across) * height + MARGIN
    right = max(x + int(picture.width) for x, _, picture in pictures)
    return Sheet(right + MARGIN, top, title, tuple(pictures))


def card(card: Sculpture | Artist | Museum) -> Picture:
    """One card as it is printed."""
    if isinstance(card, Sculpture):
        return _sculpture(ShownSculpture.of(card), None)
    if isinstance(card, Artist):
        return _artist(ShownArtist.of(card), None)
    museum = ShownMuseum.of(card)
    x, y = card.cornerstone
    marks = (
        _frame(*SCULPTURE),
        _title(museum.name, None, 13),
        Label(SCULPTURE[0] - 10, 22, f"{card.players} players", 12, palette.MUTED, "end"),
        *_shape(museum.columns),
        Label(10, 156, f"cornerstone at {x},{y}", 12, palette.MUTED),
    )
    return Picture(*SCULPTURE, marks)


def _heading(table: Table) -> Picture:
    width = WIDTH - 2 * MARGIN
    piles = f"To draw: {table.sculptures_left} sculptures, {table.artists_left} artists"
    marks = (
        Label(0, 23, clip(f"Round {table.round}: {table.status}", 56), 19, bold=True),
        Label(width, 13, clip(table.task or table.options, 76), 11, palette.ACCENT, "end"),
        Label(width, 28, piles, 11, palette.MUTED, "end"),
    )
    return Picture(width, 34, marks)


@lru_cache(maxsize=64)
def _sculpture(card: ShownSculpture, slot: int | None) -> Picture:
    width, _ = SCULPTURE
    marks = [
        _frame(*SCULPTURE),
        _title(card.name, slot, 14),
        Box(width - 62, 7, 54, 22, 11, palette.INK),
        Label(width - 35, 22.5, plural(card.points, "pt"), 13, palette.CARD, "middle", True),
        *_shape(card.columns),
    ]
    if card.bonus:
        marks += _held("bonus", card.bonus, None, 10, 140, width - 20)
    return Picture(*SCULPTURE, tuple(marks))


def _shape(columns: Columns) -> tuple[Mark, Mark]:
    plan = dice.plan(columns, solid=True)
    scale = 0.56
    return (
        dice.stack(columns, solid=True).within(10, 34, 118, 100),
        plan.at(170 - plan.width * scale / 2, 84 - plan.height * scale / 2, scale),
    )


@lru_cache(maxsize=64)
def _artist(card: ShownArtist, slot: int | None) -> Picture:
    marks = [_frame(*ARTIST, palette.ACCENT if card.pending else None)]
    marks.append(_title(card.name, slot, 20, size=11))
    for i, line in enumerate(textwrap.wrap(card.text, 24)):
        marks.append(Label(10, 44 + 15 * i, line, 12))
    size = 22
    if bid := card.bid:
        marks.append(dice.row([(bid.value,)] * card.cost, bid.owner, size).at(10, 88))
        note = "ready" if bid.ready else "waiting"
    else:
        for i in range(card.cost):
            marks.append(Box(10 + i * size * 1.2, 88, size, size, 4, palette.WELL, palette.LINE))
        note = "in use" if card.pending else f"cost {card.cost}"
    marks.append(Label(ARTIST[0] - 8, 103, note, 11, palette.MUTED, "end"))
    return Picture(*ARTIST, tuple(marks))


@lru_cache(maxsize=8)
def _museum(card: ShownMuseum) -> Picture:
    width, height = MUSEUM
    left = f"{plural(card.unbuilt, 'die', 'dice')} to build" if card.unbuilt else "finished"
    marks = (
        _frame(*MUSEUM),
        _title(f"Museum: {card.name}", None, 24),
        Label(width - 10, 22, left, 12, palette.MUTED, "end"),
        dice.stack(card.columns).within(10, 36, 170, height - 50),
        dice.plan(card.columns, axes=True).within(186, 36, 124, height - 50),
    )
    return Picture(*MUSEUM, marks)


@lru_cache(maxsize=16)
def _seat(seat: Seat, to_end: int) -> Picture:
    width, _ = SEAT
    colour = palette.paint(seat.number).body
    cards = f"{len(seat.sculptures)}/{to_end}"
    facts = f"cards {cards}, museum {seat.museum_dice}, supply {seat.supply}"
    marks = [
        _frame(*SEAT, colour if seat.moving else None),
        dice.flat(Die(5, seat.number), 18).at(10, 9),
        Label(35, 23, clip(seat.name, 18), 15, bold=True),
        Label(width - 74, 22, facts, 11, palette.MUTED, "end"),
        Label(width - 10, 23, plural(seat.score, "pt"), 15, anchor="end", bold=True),
    ]
    room_width = (width - 28) / 2
    for i, (room, columns) in enumerate(seat.workrooms):
        left = 10 + i * (room_width + 8)
        marks.append(Box(left, 34, room_width, 146, 6, palette.WELL))
        marks.append(Label(left + 7, 50, room, 13, palette.MUTED, bold=True))
        if columns:
            marks.append(dice.stack(columns).within(left + 6, 42, 116, 132))
            marks.append(dice.plan(columns, axes=True).within(left + 124, 42, 104, 132))

    is_tray = seat.moving or seat.tray
    label, held = ("tray", seat.tray + seat.lifted) if is_tray else ("stored", seat.storeroom)
    marks += _held(label, [(value,) for value in held], seat.number, 10, 188, room_width)
    if seat.salvage:
        salvage = [(value,) for value in seat.salvage]
        marks += _held("salvage", salvage, seat.number, 250, 188, room_width)
    marks += _held("bonus", seat.bonus, seat.number, 10, 217, width - 20)
    return Picture(*SEAT, tuple(marks))


def _held(
    label: str, faces: Sequence[Faces], owner: int | None, x: float, y: float, width: float
) -> tuple[Mark, Mark]:
    row = dice.row(faces, owner, 22)
    scale = min(1, (width - 46) / row.width)
    return Label(x, y + 15, label, 11, palette.MUTED), row.at(x + 46, y + 11 - 11 * scale, scale)


def _frame(width: float, height: float, highlight: str | None = None) -> Mark:
    stroke, thickness = (highlight, 2.5) if highlight else (palette.LINE, 1)
    return Box(1.5, 1.5, width - 3, height - 3, 9, palette.CARD, stroke, thickness)


def _title(name: str, slot: int | None, length: int, size: float = 14) -> Mark:
    number = "" if slot is None else f"[{slot}] "
    return Label(10, 22, number + clip(name, length), size, bold=True)
