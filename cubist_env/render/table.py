"""What lies on the table: the one description that text, SVG, pixels and the browser draw."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..formats.decks import Artist, Deck, Museum, Sculpture
from ..messages import printable
from ..rules.state import DICE, MUSEUM_POINTS

Cell = tuple[int, int]
Faces = tuple[int, ...]
Position = Mapping[str, Any]

COLOUR_NAMES = ("Blue", "Red", "Yellow", "Black")

# For each effect: what it does, and the move that finishes it.
EFFECTS = {
    "gain": ("Take a {value} from your supply.", ""),
    "choose": ("Take a die of any value from your supply.", "gain V"),
    "remove": ("Return a top die of yours to your supply.", "remove R X,Y"),
    "move": ("Move a top die of yours to another place.", "lift R X,Y"),
    "adjust": (
        "Change a top or bonus die of yours by {step}.",
        "adjust R X,Y up|down, or adjust bonus V up|down",
    ),
    "copy": ("Take a die from a rival's storeroom.", "copy V +N"),
}


@dataclass(frozen=True)
class Die:
    value: int
    owner: int | None  # None for the cornerstone


@dataclass(frozen=True)
class Column:
    cell: Cell
    dice: tuple[Die, ...] = ()  # from the bottom up
    unbuilt: int = 0  # dice that a card's shape or the museum's plan still asks for

    @property
    def height(self) -> int:
        return len(self.dice) + self.unbuilt


Columns = tuple[Column, ...]


@dataclass(frozen=True)
class SculptureCard:
    name: str
    points: int
    bonus: tuple[Faces, ...]
    columns: Columns


@dataclass(frozen=True)
class Bid:
    owner: int
    value: int
    ready: bool


@dataclass(frozen=True)
class ArtistCard:
    name: str
    cost: int
    effect: str
    step: int
    text: str
    bid: Bid | None = None
    pending: bool = False


@dataclass(frozen=True)
class MuseumCard:
    name: str
    players: int
    cornerstone: Cell
    columns: Columns

    @property
    def unbuilt(self) -> int:
        return sum(column.unbuilt for column in self.columns)


@dataclass(frozen=True)
class Seat:
    number: int
    name: str
    moving: bool
    workrooms: tuple[tuple[str, Columns], ...]
    tray: Faces
    salvage: Faces
    lifted: Faces
    storeroom: Faces
    bonus: tuple[Faces, ...]
    sculptures: tuple[SculptureCard, ...]
    museum_dice: int
    supply: int
    score: int


@dataclass(frozen=True)
class Table:
    round: int
    status: str  # whose move it is, or who won
    task: str  # what the mover has to do first, if anything
    options: str  # the rule options that are not at their defaults
    seats: tuple[Seat, ...]
    sculptures: tuple[SculptureCard | None, ...]
    artists: tuple[ArtistCard, ...]
    museum: MuseumCard
    sculptures_left: int
    artists_left: int
    artists_discarded: int


def describe(position: Position, deck: Deck, names: Sequence[str] | None = None) -> Table:
    """The table of a position, as `Game.to_dict()` gives it. Users' text comes out printable."""
    sculptures = {card.id: card for card in deck.sculptures}
    artists = {card.id: card for card in deck.artists}
    museums = {card.id: card for card in deck.museums}
    pending = position["pending"] or {}

    museum = museum_card(museums[position["museum"]["card"]], position["museum"]["columns"])
    hired = tuple(
        artist_card(artists[slot["card"]], slot["bid"], pending.get("slot") == number)
        for number, slot in enumerate(position["artists"]["display"])
    )
    seats = tuple(
        _seat(number, position, sculptures, hired, museum, names)
        for number in range(len(position["players"]))
    )
    return Table(
        round=position["turn"] // len(seats) + 1,
        status=_result(seats) if position["over"] else f"{seats[position['current']].name} to move",
        task=_task(position, hired),
        options=_options(position["rules"]),
        seats=seats,
        sculptures=tuple(
            None if card is None else sculpture_card(sculptures[card])
            for card in position["sculptures"]["display"]
        ),
        artists=hired,
        museum=museum,
        sculptures_left=len(position["sculptures"]["deck"]),
        artists_left=len(position["artists"]["deck"]),
        artists_discarded=len(position["artists"]["discard"]),
    )


def sculpture_card(card: Sculpture) -> SculptureCard:
    columns = tuple(Column(cell, unbuilt=height) for cell, height in _heights(card.shape))
    return SculptureCard(printable(card.id), card.points, card.bonus, columns)


def artist_card(
    card: Artist, bid: Mapping[str, Any] | None = None, pending: bool = False
) -> ArtistCard:
    text = EFFECTS[card.effect][0].format(value=card.value, step=card.step)
    placed = Bid(bid["player"], bid["value"], bid["ready"]) if bid else None
    return ArtistCard(
        printable(card.name), card.cost, card.effect, card.step, text, placed, pending
    )


def museum_card(card: Museum, built: Mapping[str, Any] | None = None) -> MuseumCard:
    standing = {
        _cell(cell): tuple(Die(column["value"], owner) for owner in column["owners"])
        for cell, column in (built or {}).items()
    }
    columns = tuple(
        Column(cell, standing.get(cell, ()), height - len(standing.get(cell, ())))
        for cell, height in _heights(card.plan)
    )
    return MuseumCard(printable(card.id), card.players, card.cornerstone, columns)


def count(number: int, one: str, many: str = "") -> str:
    """`1 die`, `2 dice`."""
    return f"{number} {one if number == 1 else many or one + 's'}"


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def _seat(
    number: int,
    position: Position,
    sculptures: Mapping[str, Sculpture],
    artists: Iterable[ArtistCard],
    museum: MuseumCard,
    names: Sequence[str] | None,
) -> Seat:
    player = position["players"][number]
    current = position["current"] == number
    pending = position["pending"] or {}
    workrooms = tuple((room, _workroom(player["workrooms"][room], number)) for room in "AB")
    tray = tuple(position["tray"]) if current else ()
    salvage = tuple(position["salvage"]) if current else ()
    lifted = (pending["value"],) if current and "value" in pending else ()
    cards = tuple(sculpture_card(sculptures[card]) for card in player["sculptures"])
    museum_dice = sum(die.owner == number for column in museum.columns for die in column.dice)
    in_play = (
        sum(map(len, (tray, salvage, lifted, player["storeroom"], player["bonus"])))
        + sum(column.height for _, columns in workrooms for column in columns)
        + sum(card.cost for card in artists if card.bid and card.bid.owner == number)
        + museum_dice
    )
    return Seat(
        number=number,
        name=printable(names[number]) if names else f"Seat {number}",
        moving=current and not position["over"],
        workrooms=workrooms,
        tray=tray,
        salvage=salvage,
        lifted=lifted,
        storeroom=tuple(player["storeroom"]),
        bonus=tuple(map(tuple, player["bonus"])),
        sculptures=cards,
        museum_dice=museum_dice,
        supply=DICE - in_play,
        score=sum(card.points for card in cards) + MUSEUM_POINTS * museum_dice,
    )


def _workroom(columns: Mapping[str, Sequence[int]], owner: int) -> Columns:
    by_cell = sorted((_cell(cell), values) for cell, values in columns.items())
    return tuple(Column(cell, tuple(Die(v, owner) for v in values)) for cell, values in by_cell)


def _result(seats: Sequence[Seat]) -> str:
    best = max((seat.score, seat.museum_dice) for seat in seats)
    winners = [seat.name for seat in seats if (seat.score, seat.museum_dice) == best]
    verb = "wins" if len(winners) == 1 else "draw"
    return f"{' and '.join(winners)} {verb} with {count(best[0], 'point')}"


def _task(position: Position, artists: Sequence[ArtistCard]) -> str:
    pending = position["pending"]
    if pending and "value" in pending:
        origin = f"{pending['room']} {pending['cell']}"
        return f"Place the {pending['value']} lifted from {origin}: build {pending['value']} R X,Y"
    if pending:
        artist = artists[pending["slot"]]
        return f"{artist.name} is pending: {EFFECTS[artist.effect][1]}"
    if not position["rolled"] and not position["over"]:
        return "Recover dice: the roll comes when the supply has two"
    return ""


def _options(rules: Mapping[str, Any]) -> str:
    changed = (
        ("one suitable neighbour is enough", rules["neighbours"] == "any"),
        ("mirror images count", rules["mirrors"]),
    )
    return ", ".join(text for text, applies in changed if applies)


def _cell(text: str) -> Cell:
    x, y = text.split(",")
    return int(x), int(y)


def _heights(rows: Sequence[Sequence[int]]) -> list[tuple[Cell, int]]:
    return [((x, y), n) for y, row in enumerate(rows) for x, n in enumerate(row) if n]
