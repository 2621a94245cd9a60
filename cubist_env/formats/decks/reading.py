"""From a deck file to its cards, collecting every fault on the way."""

import re
import tomllib
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import fields as dataclass_fields
from dataclasses import replace
from itertools import islice
from typing import Any

from ...checks import CubistError, quote, suggest
from ...rules.state import MAX_CARDS
from ..files import MAX_DEPTH, check_depth
from . import fields
from .cards import (
    FORMAT,
    MAX_POINTS,
    MIN_ARTISTS,
    PLAYER_COUNTS,
    Artist,
    Museum,
    Sculpture,
    columns,
    count_dice,
    sculptures_needed,
)

Contents = tuple[str, tuple[Sculpture, ...], tuple[Artist, ...], tuple[Museum, ...]]

_REQUIRED = object()
_MAX_KEYS = 16  # looked at in one table: enough for any honest mistake
_STRING_OR_COMMENT = re.compile(
    r'''"""(?:[^"\\]|\\.|"(?!""))*+"{0,5}|"(?:[^"\\\n]|\\.)*+"?|#[^\n]*'''
    r"""|'''(?:[^']|'(?!''))*+'{0,5}|'[^'\n]*+'?""",
    re.DOTALL,
)


def parse_toml(text: str, where: str) -> dict[str, Any]:
    text = text.replace("\xa0", " ")  # pasted from a web page
    skeleton = _STRING_OR_COMMENT.sub("", text)
    check_depth(skeleton, where)
    if any(key.count(".") > MAX_DEPTH for key in re.split(r"[\n,=]", skeleton)):
        raise CubistError(f"{where}: a key is nested more than {MAX_DEPTH} deep")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        curly = re.search("[\u2018\u2019\u201c\u201d]", skeleton)
        hint = '; use straight quotes ("), not curly ones' if curly else ""
        raise CubistError(f"{where}: not valid TOML: {error}{hint}") from None
    except ValueError:
        raise CubistError(f"{where}: a number is too long") from None
    except RecursionError:
        raise CubistError(f"{where}: nested more than {MAX_DEPTH} deep") from None


def read_deck(data: Any, where: str) -> Contents:
    """The name and the sorted cards, or one error that lists all the faults."""
    if not isinstance(data, Mapping):
        raise CubistError(f"{where}: a deck is a table of a name and cards, not {quote(data)}")
    faults: list[str] = []
    top = _Table(data, ("format", "name", "sculptures", "artists", "museums"), "", faults)
    if (version := top.read("format", fields.word, default=FORMAT)) not in (FORMAT, None):
        raise CubistError(f"{where}: the format is {quote(version)}, and we read {FORMAT!r}")
    name = top.read("name", fields.word)
    sculptures = _cards(top, Sculpture, sculptures_needed(min(PLAYER_COUNTS)), _sculpture)
    artists = _cards(top, Artist, MIN_ARTISTS, _artist)
    museums = _cards(top, Museum, 1, _museum)

    for card, count in Counter(card.id for card in sculptures + artists + museums).items():
        if card is not None and count > 1:
            faults.append(f"card {quote(card)}, id: {count} cards have it, and ids are unique")
    fewest = min((museum.players or min(PLAYER_COUNTS) for museum in museums), default=0)
    if sculptures_needed(min(PLAYER_COUNTS)) <= len(sculptures) < sculptures_needed(fewest):
        faults.append(
            f"sculptures: the museums are for {fewest} players or more, who need "
            f"{sculptures_needed(fewest)} sculptures, not {len(sculptures)}"
        )
    if len(faults) == 1:
        raise CubistError(f"{where}: {faults[0]}")
    if faults:
        raise CubistError("\n  ".join([f"{where}: {len(faults)} faults", *faults]))
    return name, _by_id(sculptures), _by_id(artists), _by_id(museums)


class _Table:
    """One table of the file. A field with a fault is noted and read as None."""

    def __init__(self, raw: Mapping, keys: tuple[str, ...], place: str, faults: list[str]):
        self.place, self.faults = place, faults
        self.values: dict[str, Any] = {}
        self.misspelt: set[str] = set()
        for written, value in islice(raw.items(), _MAX_KEYS):
            key = str(written).strip().lower()
            if key in self.values:
                self.fault(key, "is given twice")
            elif key in keys:
                self.values[key] = value
            else:
                hint = suggest(key, keys)
                self.misspelt.update(known for known in keys if repr(known) in hint)
                self.fault(quote(written), f"unknown key{hint or '; use ' + ', '.join(keys)}")

    def fault(self, key: str, cause: str) -> None:
        self.faults.append(f"{self.place}{key}: {cause}")

    def read(self, key: str, reader: Callable, *limits: int, default: Any = _REQUIRED) -> Any:
        if key in self.values:
            try:
                return reader(self.values[key], *limits)
            except CubistError as error:
                self.fault(key, str(error))
        elif default is not _REQUIRED:
            return default
        elif key not in self.misspelt:
            self.fault(key, "is missing")
        return None


def _cards(top: _Table, kind: type, fewest: int, read_card: Callable[[_Table], Any]) -> list[Any]:
    noun = kind.__name__.lower()
    entries = top.read(f"{noun}s", _card_list)
    if entries is None:
        return []
    keys = (*(field.name for field in dataclass_fields(kind)), "count")
    cards, total = [], len(entries)
    for number, entry in enumerate(entries[: 2 * MAX_CARDS], 1):
        if isinstance(entry, Mapping):
            table = _Table(entry, keys, f"{noun} {_card_name(entry, number)}, ", top.faults)
            cards += (copies := _with_copies(read_card(table), table))
            total += len(copies) - 1
        else:
            top.fault(f"{noun} number {number}", f"must be a table, not {quote(entry)}")
    if not fewest <= total <= MAX_CARDS:
        top.fault(f"{noun}s", f"a deck has {fewest} to {MAX_CARDS}, not {total}")
    return cards


def _with_copies(card: Any, table: _Table) -> list[Any]:
    """`count = 3` makes gate, gate-2 and gate-3, which the table shows under one name."""
    count = table.read("count", fields.number, 1, MAX_CARDS, default=1) or 1
    if count > 1 and card.id and len(f"{card.id}-{count}") > fields.MAX_TEXT:
        table.fault("id", f"with '-{count}' for a copy, it has over {fields.MAX_TEXT} characters")
    ids = (card.id and f"{card.id}-{number}" for number in range(2, count + 1))
    return [card, *(replace(card, id=each, name=card.name or card.id) for each in ids)]


def _card_list(raw: Any) -> Any:
    if not fields.is_list(raw):
        raise CubistError(f"must be a list of cards, not {quote(raw)}")
    return raw


def _card_name(entry: Mapping, number: int) -> str:
    for key, value in entry.items():
        if str(key).strip().lower() == "id" and isinstance(value, str) and value.strip():
            return quote(value.strip())
    return f"number {number}"


def _by_id(cards: list[Any]) -> tuple[Any, ...]:
    return tuple(sorted(cards, key=lambda card: card.id))


def _sculpture(table: _Table) -> Sculpture:
    card = Sculpture(
        id=table.read("id", fields.word),
        shape=table.read("shape", fields.shape),
        points=table.read("points", fields.number, 0, MAX_POINTS),
        bonus=table.read("bonus", fields.bonus, default=()),
        name=table.read("name", fields.name, default=""),
    )
    if card.shape and card.bonus and len(card.bonus) > count_dice(card.shape):
        table.fault("bonus", "has more dice than the shape")
    return card


def _artist(table: _Table) -> Artist:
    card = table.read("id", fields.word)
    name = table.read("name", fields.text, default=card)
    cost = table.read("cost", fields.number, 1, 4)
    effect = table.read("effect", fields.effect)

    def amount(key: str, owner: str, most: int) -> int:
        if effect == owner:
            return table.read(key, fields.number, 1, most)
        if effect is not None and table.values.get(key, 0) != 0:
            table.fault(key, f"only the effect {owner!r} has one, not {effect!r}")
        return 0

    return Artist(card, name, cost, effect, amount("value", "gain", 6), amount("step", "adjust", 5))


def _museum(table: _Table) -> Museum:
    card = Museum(
        id=table.read("id", fields.word),
        players=table.read("players", fields.number, min(PLAYER_COUNTS), max(PLAYER_COUNTS)),
        plan=table.read("plan", fields.plan),
        cornerstone=table.read("cornerstone", fields.cell),
        name=table.read("name", fields.name, default=""),
    )
    if card.plan and card.cornerstone and card.cornerstone not in columns(card.plan):
        table.fault("cornerstone", f"{list(card.cornerstone)} is not a column of the plan")
    return card
