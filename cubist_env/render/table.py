"""What lies on the table: the one description that text, SVG, pixels and the browser draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..checks import plural, printable, whole_number
from ..formats.decks import Artist, Deck, Heights, Museum, Sculpture, cards
from ..formats.decks.cards import WORDING, Cell
from ..formats.packing import as_set, variants_of
from ..formats.positions import Position
from ..packed import ONLY_ROW, Packed
from ..rules.invariants import work_out_the_rest
from ..rules.options import OPTIONS, Rules, as_rules, changed_options
from ..rules.shapes import cell_at
from ..rules.state import NONE, SEATS, STATE

Faces = tuple[int, ...]

COLOUR_NAMES = ("Blue", "Red", "Yellow", "Black")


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
_Built = Mapping[Cell, tuple[Die, ...]]


@dataclass(frozen=True)
class ShownSculpture:
    name: str
    points: int
    bonus: tuple[Faces, ...]
    columns: Columns

    @classmethod
    def of(cls, card: Sculpture) -> Self:
        return cls(printable(card.name or card.id), card.points, card.bonus, _plan(card.shape, {}))


@dataclass(frozen=True)
class Bid:
    owner: int
    value: int
    ready: bool


@dataclass(frozen=True)
class ShownArtist:
    name: str
    cost: int
    effect: str
    step: int
    text: str
    bid: Bid | None
    pending: bool

    @classmethod
    def of(cls, card: Artist, bid: Bid | None = None, pending: bool = False) -> Self:
        text = WORDING[card.effect].card.format(value=card.value, step=card.step)
        return cls(printable(card.name), card.cost, card.effect, card.step, text, bid, pending)


@dataclass(frozen=True)
class ShownMuseum:
    name: str
    columns: Columns

    @classmethod
    def of(cls, card: Museum, built: _Built | None = None) -> Self:
        return cls(printable(card.name or card.id), _plan(card.plan, built or {}))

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
    sculptures: tuple[ShownSculpture, ...]
    museum_dice: int
    supply: int
    score: int


@dataclass(frozen=True)
class Table:
    round: int
    status: str  # whose move it is, or who won
    task: str  # what the mover has to do first, if anything, with the notation of the move
    prompt: str  # the same for a person who points, and needs no notation
    options: str  # the rule options that are not at their defaults
    seats: tuple[Seat, ...]
    sculptures: tuple[ShownSculpture | None, ...]
    artists: tuple[ShownArtist, ...]
    museum: ShownMuseum
    sculptures_to_end: int
    sculptures_left: int
    artists_left: int
    artists_discarded: int


def describe_table(position: Position, deck: Deck, names: Sequence[str] | None = None) -> Table:
    """The table of a position, as `Game.to_dict()` gives it. Users' text comes out printable."""
    sculptures = {card.id: card for card in deck.sculptures}
    artists = {card.id: card for card in deck.artists}
    museums = {card.id: card for card in deck.museums}
    pending = position["pending"] or {}
    rules = as_rules(position["rules"])
    counted = _counted(position, deck, rules)
    players = counted.fields["seats"][0, : counted.seats]

    built = {
        _cell(cell): tuple(Die(column["value"], owner) for owner in column["owners"])
        for cell, column in position["museum"]["columns"].items()
    }
    hired = tuple(
        ShownArtist.of(
            artists[slot["card"]],
            (bid := slot["bid"]) and Bid(bid["player"], bid["value"], bid["ready"]),
            pending.get("slot") == number,
        )
        for number, slot in enumerate(position["artists"]["display"])
    )
    seats = tuple(
        _seat(number, position, sculptures, each, names) for number, each in enumerate(players)
    )
    winners = [seats[number] for number in np.flatnonzero(counted.shares(ONLY_ROW))]
    mover = seats[position["current"]]
    must_complete = rules.complete == "at-once" and 0 in players["rooms"]["missing"][mover.number]
    task, prompt = _task(position, hired, must_complete)
    return Table(
        round=position["turn"] // len(seats) + 1,
        status=_result(winners) if position["over"] else f"{mover.name} to move",
        task=task,
        prompt=prompt,
        options=_options(rules),
        seats=seats,
        sculptures=tuple(
            None if card is None else ShownSculpture.of(sculptures[card])
            for card in position["sculptures"]["display"]
        ),
        artists=hired,
        museum=ShownMuseum.of(museums[position["museum"]["card"]], built),
        sculptures_to_end=rules.sculptures_to_end,
        sculptures_left=len(position["sculptures"]["deck"]),
        artists_left=len(position["artists"]["deck"]),
        artists_discarded=len(position["artists"]["discard"]),
    )


def _counted(position: Position, deck: Deck, rules: Rules) -> Packed:
    """A state from which the engine works out scores, supplies, matches and winners.

    The position reader takes several times as long, and refuses a position that is not sound, which
    can still be drawn. So this holds only how many dice lie where, and the cards.
    """
    players = whole_number("the number of players", len(position["players"]), 2, SEATS)
    table = Packed(np.zeros((1, STATE.itemsize), np.uint8), variants_of((deck, rules)), players)
    state, seats = table.fields[0], table.fields["seats"][0, :players]
    state["players"], state["current"] = players, position["current"]
    state["tray"][1], state["salvage"][1] = len(position["tray"]), len(position["salvage"])
    state["lifted"] = (position["pending"] or {}).get("value", 0)

    artists = {card.id: number for number, card in enumerate(deck.artists)}
    for slot, shown in enumerate(position["artists"]["display"]):
        bidder = shown["bid"]["player"] if shown["bid"] else NONE
        state["artists"][slot] = artists[shown["card"]], bidder, 0, 0

    sculptures = {card.id: number for number, card in enumerate(deck.sculptures)}
    state["sculptures"] = [sculptures.get(card, NONE) for card in position["sculptures"]["display"]]
    layers, levels = seats["rooms"]["layers"], seats["museum_levels"]
    for seat, player in enumerate(position["players"]):
        seats["won"][seat] = as_set(sculptures[card] for card in player["sculptures"])
        seats["storeroom"][seat, 1] = len(player["storeroom"])
        seats["bonus_dice"][seat] = len(player["bonus"])
        for room, columns in enumerate(player["workrooms"].values()):
            for cell, dice in columns.items():
                layers[seat, room, : len(dice)] |= 1 << cell_at(*_cell(cell))
                seats["rooms"]["dice"][seat, room] += len(dice)
    for square, column in enumerate(position["museum"]["columns"].values()):
        for level, owner in enumerate(column["owners"]):
            if owner is not None:
                levels[owner, square] |= 1 << level

    work_out_the_rest(table.states, table.variants.cards)
    return table


def _seat(
    number: int,
    position: Position,
    sculptures: Mapping[str, Sculpture],
    counted: np.void,
    names: Sequence[str] | None,
) -> Seat:
    player = position["players"][number]
    current = position["current"] == number
    pending = position["pending"] or {}
    return Seat(
        number=number,
        name=printable(names[number]) if names else f"Seat {number}",
        moving=current and not position["over"],
        workrooms=tuple((room, _workroom(player["workrooms"][room], number)) for room in "AB"),
        tray=tuple(position["tray"]) if current else (),
        salvage=tuple(position["salvage"]) if current else (),
        lifted=(pending["value"],) if current and "value" in pending else (),
        storeroom=tuple(player["storeroom"]),
        bonus=tuple(map(tuple, player["bonus"])),
        sculptures=tuple(ShownSculpture.of(sculptures[card]) for card in player["sculptures"]),
        museum_dice=int(counted["museum_dice"]),
        supply=int(counted["supply"]),
        score=int(counted["points"]),
    )


def _plan(heights: Heights, built: _Built) -> Columns:
    return tuple(
        Column(cell, built.get(cell, ()), height - len(built.get(cell, ())))
        for cell, height in cards.columns(heights).items()
    )


def _workroom(columns: Mapping[str, Sequence[int]], owner: int) -> Columns:
    by_cell = sorted((_cell(cell), values) for cell, values in columns.items())
    return tuple(Column(cell, tuple(Die(v, owner) for v in values)) for cell, values in by_cell)


def _result(winners: Sequence[Seat]) -> str:
    names = " and ".join(seat.name for seat in winners)
    return f"{names} {'draw' if winners[1:] else 'wins'} with {plural(winners[0].score, 'point')}"


def _task(
    position: Position, artists: Sequence[ShownArtist], must_complete: bool
) -> tuple[str, str]:
    """A table's `task` and `prompt`."""
    if pending := position["pending"]:
        name, wording = artists[pending["slot"]].name, WORDING[artists[pending["slot"]].effect]
        if "value" in pending:  # the second step of `move`, once its die is in the hand
            task = "Place the {value} lifted from {room} {cell}: build {value} R X,Y"
            return task.format(**pending), f"{name}: put the die down again."
        return f"{name} is pending: {wording.notation}", f"{name}: {wording.prompt}"
    if not position["rolled"] and not position["over"]:
        return (
            "Recover dice: the roll comes when the supply has two",
            "Your supply is too low to roll. Get dice back, for example by abandoning a workroom.",
        )
    if must_complete and not position["over"]:
        return (
            "A workroom has a card's shape: complete it",
            "A workroom has a card's shape. In this game you must claim the card at once.",
        )
    return "", ""


def _options(rules: Rules) -> str:
    changed = ((OPTIONS[name], value) for name, value in changed_options(rules).items())
    return ", ".join(option.effect.format(option.spell(value)) for option, value in changed)


def _cell(text: str) -> Cell:
    x, y = text.split(",")
    return int(x), int(y)
