"""A record as JSON Lines: a header with the first position, and then a line for each move."""

import json
from collections.abc import Iterable
from typing import Any, TypeAlias

from ..checks import CubistError, quote
from .decks import SHIPPED, Deck
from .files import Node, parse_json
from .notation import Move, Outcome
from .positions import Position

FORMAT = "cubist-record/1"
MAX_BYTES = 8_000_000
MAX_MOVES = 100_000

# Each move's line that has been read, with its move and luck. Most lines of records repeat.
KnownLines: TypeAlias = dict[str, tuple[Move, list[Any]]]
_Names: TypeAlias = tuple[str, ...] | None
_Played: TypeAlias = tuple[Move, tuple[Outcome, ...]]


def write_record(
    start: Position, deck: Deck, moves: Iterable[_Played], names: _Names, notes: dict[str, Any]
) -> str:
    header: dict[str, Any] = {"format": FORMAT, "names": names, "notes": notes}
    if deck.label not in SHIPPED:
        header["deck"] = deck.to_dict()
    lines = [header | {"start": start}]
    lines += [{"move": str(move)} | ({"luck": luck} if luck else {}) for move, luck in moves]
    return "".join(json.dumps(line, allow_nan=False) + "\n" for line in lines)


def record_lines(text: str, source: str) -> list[tuple[str, str]]:
    """Those that are not blank, each with its place."""
    if not isinstance(text, str):
        raise CubistError(f"{source}: expected text, not {quote(text)}; for a file use Record.load")
    if len(text) > MAX_BYTES:
        raise CubistError(f"{source}: a record is at most {MAX_BYTES:,} bytes")
    numbered = enumerate(text.lstrip("\ufeff").split("\n"), 1)
    lines = [(line, f"{source}, line {number}") for number, line in numbered if line.strip()]
    if not lines:
        raise CubistError(f"{source}: the record is empty")
    if len(lines) > MAX_MOVES + 1:
        raise CubistError(f"{source}: a record has at most {MAX_MOVES:,} moves")
    return lines


def read_header(line: str, where: str) -> tuple[Node, Deck | None, Node, dict[str, Any]]:
    """The start, the deck, the names and the notes. The first and third are still to be read."""
    node = Node(parse_json(line, where), where)
    node.check_format(FORMAT)
    given = node.fields("format", "start", optional=("deck", "names", "notes"))
    deck, names, notes = (given.get(key, Node(None, where)) for key in ("deck", "names", "notes"))
    if not isinstance(notes.value, dict | None):
        notes.refuse("expected an object")
    cards = None if deck.value is None else Deck.from_dict(deck.value, f"{where}: deck")
    return given["start"], cards, names, notes.value or {}


def seat_names(node: Node, players: int) -> _Names:
    if node.value is None:
        return None
    return tuple(name.text() for name in node.items(players, players))


def read_move(line: str, where: str) -> tuple[Move, list[Any]]:
    given = Node(parse_json(line, where), where).fields("move", optional=["luck"])
    luck = [outcome.value for outcome in given["luck"].items(0, 5)] if "luck" in given else []
    return Move.parse(given["move"].text()), luck
