"""From a deck file to its cards, collecting every fault on the way."""

import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from itertools import islice
from typing import Any

from ...checks import CubistError, one_of, quote, suggest, whole_number
from ...rules.state import EFFECTS, MAX_CARDS
from .cards import (
    FORMAT,
    MAX_POINTS,
    MAX_SCULPTURE_DICE,
    MIN_ARTISTS,
    PLAYER_COUNTS,
    SIDE,
    Artist,
    Cell,
    Heights,
    Museum,
    Piles,
    Sculpture,
    columns,
    count_dice,
    is_joined,
    sculptures_needed,
    to_heights,
)

MAX_TEXT = 80

_REQUIRED = object()
_MAX_KEYS = 16  # looked at in one table: enough for any honest mistake
# tomllib's time and memory grow with the square of a dotted key's length, and no deck has one.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){64}""")


def parse_toml(text: str, where: str) -> dict[str, Any]:
    text = text.replace("\xa0", " ")  # pasted from a web page
    if _LONG_KEY.search(text):
        raise CubistError(f"{where}: a key is nested too deeply")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        curly = re.search("[=,\\[] *[\u2018\u2019\u201c\u201d]", text)
        hint = '; use straight quotes ("), not curly ones' if curly else ""
        raise CubistError(f"{where}: not valid TOML: {error}{hint}") from None
    except ValueError:
        raise CubistError(f"{where}: a number is too long") from None
    except RecursionError:
        raise CubistError(f"{where}: nested too deeply") from None


def read_deck(data: Any, where: str) -> tuple[str, *Piles]:
    """The name and the sorted cards, or one error that lists all the faults."""
    if not isinstance(data, Mapping):
        raise CubistError(f"{where}: a deck is a table of a name and cards, not {quote(data)}")
    faults: list[str] = []
    top = _Table(data, ("format", "name", "sculptures", "artists", "museums"), "", faults)
    if (version := top.read("format", _word, default=FORMAT)) not in (FORMAT, None):
        raise CubistError(f"{where}: the format is {quote(version)}, and we read {FORMAT!r}")
    name = top.read("name", _word)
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

    def read(self, key: str, check: Callable, *limits: int, default: Any = _REQUIRED) -> Any:
        if key in self.values:
            try:
                return check(f"{self.place}{key}:", self.values[key], *limits)
            except CubistError as error:
                self.faults.append(str(error))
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
    keys = (*(field.name for field in fields(kind)), "count")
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
    count = table.read("count", _number, 1, MAX_CARDS, default=1) or 1
    if count > 1 and card.id and len(f"{card.id}-{count}") > MAX_TEXT:
        table.fault("id", f"with '-{count}' for a copy, it has over {MAX_TEXT} characters")
    ids = (card.id and f"{card.id}-{number}" for number in range(2, count + 1))
    return [card, *(replace(card, id=each, name=card.name or card.id) for each in ids)]


def _card_list(name: str, raw: Any) -> Any:
    if not _is_list(raw):
        raise CubistError(f"{name} must be a list of cards, not {quote(raw)}")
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
        id=table.read("id", _word),
        shape=table.read("shape", sculpture_shape),
        points=table.read("points", _number, 0, MAX_POINTS),
        bonus=table.read("bonus", _bonus, default=()),
        name=table.read("name", _name, default=""),
    )
    if card.shape and card.bonus and len(card.bonus) > count_dice(card.shape):
        table.fault("bonus", "has more dice than the shape")
    return card


def _artist(table: _Table) -> Artist:
    card = table.read("id", _word)
    name = table.read("name", _text, default=card)
    cost = table.read("cost", _number, 1, 4)
    effect = table.read("effect", _effect)

    def amount(key: str, owner: str, most: int) -> int:
        if effect == owner:
            return table.read(key, _number, 1, most)
        if effect is not None and table.values.get(key, 0) != 0:
            table.fault(key, f"only the effect {owner!r} has one, not {effect!r}")
        return 0

    return Artist(card, name, cost, effect, amount("value", "gain", 6), amount("step", "adjust", 5))


def _museum(table: _Table) -> Museum:
    card = Museum(
        id=table.read("id", _word),
        players=table.read("players", _number, min(PLAYER_COUNTS), max(PLAYER_COUNTS)),
        plan=table.read("plan", _plan),
        cornerstone=table.read("cornerstone", _cell),
        name=table.read("name", _name, default=""),
    )
    if card.plan and card.cornerstone and card.cornerstone not in columns(card.plan):
        table.fault("cornerstone", f"{list(card.cornerstone)} is not a column of the plan")
    return card


# The checks of single fields. `name` is the card and the field.


def _is_list(raw: Any) -> bool:
    return isinstance(raw, list | tuple)


def _text(name: str, raw: Any) -> str:
    if not isinstance(raw, str):
        raise CubistError(f"{name} must be text in quotes, not {quote(raw)}")
    clean = " ".join(raw.split())
    if not 1 <= len(clean) <= MAX_TEXT:
        raise CubistError(f"{name} must have 1 to {MAX_TEXT} characters, not {len(clean)}")
    if not re.sub("[\u200c\u200d]", "", clean).isprintable():  # emoji and Persian need joiners
        raise CubistError(f"{name} {quote(clean)} has a character that cannot be printed")
    return unicodedata.normalize("NFC", clean)


def _name(name: str, raw: Any) -> str:
    return "" if raw == "" else _text(name, raw)


def _word(name: str, raw: Any) -> str:
    """Text whose letter case means nothing."""
    return _text(name, raw.lower() if isinstance(raw, str) else raw)


def _number(name: str, raw: Any, low: int, high: int) -> int:
    value = int(raw) if isinstance(raw, str) and re.fullmatch(r"\s*\d{1,9}\s*", raw) else raw
    return whole_number(name, value, low, high)


def _effect(name: str, raw: Any) -> str:
    return one_of(f"{name} the effect", _word(name, raw), EFFECTS)


def sculpture_shape(name: str, raw: Any) -> Heights:
    heights = to_heights(_height_map(name, raw))
    if (dice := count_dice(heights)) > MAX_SCULPTURE_DICE:
        raise CubistError(
            f"{name} has {dice} dice, and a sculpture has at most {MAX_SCULPTURE_DICE}"
        )
    return heights


def _plan(name: str, raw: Any) -> Heights:
    heights = to_heights(_height_map(name, raw), shift=False)  # moves name the cells as written
    if count_dice(heights) < 2:
        raise CubistError(f"{name} has 1 die, and a museum has at least 2")
    return heights


def _cell(name: str, raw: Any) -> Cell:
    if not _is_list(raw) or len(raw) != 2:
        raise CubistError(f"{name} must be a cell such as [1, 0], not {quote(raw)}")
    return _number(name, raw[0], 0, SIDE - 1), _number(name, raw[1], 0, SIDE - 1)


def _bonus(name: str, raw: Any) -> tuple[tuple[int, ...], ...]:
    raw = [raw] if _is_any(raw) else raw
    if not _is_list(raw) or not all(_is_list(die) or _is_any(die) for die in raw):
        raise CubistError(
            f"{name} must be a list of dice, not {quote(raw)}: [[3, 6]] is one die that may show "
            '3 or 6, [[3], [6]] is two dice, and ["any"] is one that may show any face'
        )
    if len(raw) > 2:
        raise CubistError(f"{name} has {len(raw)} dice, and a card has at most 2")
    return tuple(sorted((_faces(name, die) for die in raw), key=lambda faces: (len(faces), faces)))


def _is_any(raw: Any) -> bool:
    return isinstance(raw, str) and raw.strip().lower() == "any"


def _faces(name: str, raw: Any) -> tuple[int, ...]:
    if _is_any(raw) or (len(raw) == 1 and _is_any(raw[0])):
        return tuple(range(1, 7))
    faces = sorted(_number(f"{name} a face", face, 1, 6) for face in raw[:7])
    if not faces or len(set(faces)) < len(faces):
        raise CubistError(f"{name} a die lists one to six different faces, not {quote(raw)}")
    return tuple(faces)


def _height_map(name: str, raw: Any) -> dict[Cell, int]:
    if not _is_list(raw) or not all(isinstance(row, str) or _is_list(row) for row in raw):
        raise CubistError(f'{name} must be a list of rows such as ["21", "1."], not {quote(raw)}')
    if not 1 <= len(raw) <= SIDE:
        raise CubistError(f"{name} must have 1 to {SIDE} rows, not {len(raw)}")
    rows = tuple(_row(name, row) for row in raw)
    if len(set(map(len, rows))) > 1:
        raise CubistError(f'{name} the rows of {quote(raw)} differ in length; "." is an empty cell')
    built = columns(rows)
    if not built:
        raise CubistError(f"{name} has no dice")
    if _spaces_could_be_cells(raw, built):
        raise CubistError(f'{name} the spaces in {quote(raw)} are ambiguous; "." is an empty cell')
    if not is_joined(built):
        raise CubistError(f"{name} the columns of {quote(raw)} are not all joined edge to edge")
    return built


def _row(name: str, raw: Any) -> tuple[int, ...]:
    cells = "".join(raw.split()) if isinstance(raw, str) else raw
    if len(cells) > SIDE:
        raise CubistError(f"{name} the row {quote(raw)} is longer than {SIDE} cells")
    if not isinstance(cells, str):
        return tuple(_number(name, height, 0, SIDE) for height in cells)
    if not re.fullmatch(f"[.0-{SIDE}]*", cells):
        raise CubistError(f'{name} each cell of the row {quote(raw)} must be "." or 0 to {SIDE}')
    return tuple(int(char) for char in cells.replace(".", "0"))


def _spaces_could_be_cells(raw: Any, built: dict[Cell, int]) -> bool:
    """Whether a map such as ["11 ", " 11"] is another valid shape if spaces are empty cells."""
    if not all(isinstance(row, str) and len(row) == len(raw[0]) <= SIDE for row in raw):
        return False
    spaced = columns(tuple(_row("", re.sub(r"\s", ".", row)) for row in raw))
    return is_joined(spaced) and to_heights(spaced) != to_heights(built)
