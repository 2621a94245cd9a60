"""Readers for one field of a card. Each returns the clean value or raises with the cause."""

import re
import unicodedata
from typing import Any

from ...checks import CubistError, one_of, quote, whole_number
from ...rules.state import EFFECTS
from .cards import (
    MAX_SCULPTURE_DICE,
    SIDE,
    Cell,
    Heights,
    columns,
    count_dice,
    is_connected,
    to_heights,
)

MAX_TEXT = 80


def is_list(raw: Any) -> bool:
    return isinstance(raw, list | tuple)


def text(raw: Any) -> str:
    if not isinstance(raw, str):
        raise CubistError(f"must be text in quotes, not {quote(raw)}")
    clean = " ".join(raw.split())
    if not 1 <= len(clean) <= MAX_TEXT:
        raise CubistError(f"must have 1 to {MAX_TEXT} characters, not {len(clean)}")
    if not re.sub("[\u200c\u200d]", "", clean).isprintable():  # emoji and Persian need joiners
        raise CubistError(f"{quote(clean)} has a character that cannot be printed")
    return unicodedata.normalize("NFC", clean)


def name(raw: Any) -> str:
    return "" if raw == "" else text(raw)


def word(raw: Any) -> str:
    """Text whose letter case means nothing."""
    return text(raw.lower() if isinstance(raw, str) else raw)


def number(raw: Any, low: int, high: int) -> int:
    value = int(raw) if isinstance(raw, str) and re.fullmatch(r"\s*\d{1,9}\s*", raw) else raw
    return whole_number("", value, low, high)


def effect(raw: Any) -> str:
    return one_of("the effect", word(raw), EFFECTS)


def shape(raw: Any) -> Heights:
    heights = to_heights(_height_map(raw))
    if (dice := count_dice(heights)) > MAX_SCULPTURE_DICE:
        raise CubistError(f"has {dice} dice, and a sculpture has at most {MAX_SCULPTURE_DICE}")
    return heights


def plan(raw: Any) -> Heights:
    heights = to_heights(_height_map(raw), shift=False)  # moves name the cells as written
    if count_dice(heights) < 2:
        raise CubistError("has 1 die, and a museum has at least 2")
    return heights


def cell(raw: Any) -> Cell:
    if not is_list(raw) or len(raw) != 2:
        raise CubistError(f"must be a cell such as [1, 0], not {quote(raw)}")
    return number(raw[0], 0, SIDE - 1), number(raw[1], 0, SIDE - 1)


def bonus(raw: Any) -> tuple[tuple[int, ...], ...]:
    raw = [raw] if _is_any(raw) else raw
    if not is_list(raw) or not all(is_list(die) or _is_any(die) for die in raw):
        raise CubistError(
            f"must be a list of dice, not {quote(raw)}: [[3, 6]] is one die that may show "
            '3 or 6, [[3], [6]] is two dice, and ["any"] is one that may show any face'
        )
    if len(raw) > 2:
        raise CubistError(f"has {len(raw)} dice, and a card has at most 2")
    return tuple(sorted(map(_faces, raw), key=lambda faces: (len(faces), faces)))


def _is_any(raw: Any) -> bool:
    return isinstance(raw, str) and raw.strip().lower() == "any"


def _faces(raw: Any) -> tuple[int, ...]:
    if _is_any(raw) or (len(raw) == 1 and _is_any(raw[0])):
        return tuple(range(1, 7))
    try:
        faces = sorted(number(face, 1, 6) for face in raw[:7])
    except CubistError as error:
        raise CubistError(f"a face {error}") from None
    if not faces or len(set(faces)) < len(faces):
        raise CubistError(f"a die lists one to six different faces, not {quote(raw)}")
    return tuple(faces)


def _height_map(raw: Any) -> dict[Cell, int]:
    if not is_list(raw) or not all(isinstance(row, str) or is_list(row) for row in raw):
        raise CubistError(f'must be a list of rows such as ["21", "1."], not {quote(raw)}')
    if not 1 <= len(raw) <= SIDE:
        raise CubistError(f"must have 1 to {SIDE} rows, not {len(raw)}")
    rows = tuple(_row(row) for row in raw)
    if len(set(map(len, rows))) > 1:
        raise CubistError(f'the rows of {quote(raw)} differ in length; "." is an empty cell')
    built = columns(rows)
    if not built:
        raise CubistError("has no dice")
    if _spaces_could_be_cells(raw, built):
        raise CubistError(f'the spaces in {quote(raw)} are ambiguous; "." is an empty cell')
    if not is_connected(built):
        raise CubistError(f"the columns of {quote(raw)} are not all joined edge to edge")
    return built


def _row(raw: Any) -> tuple[int, ...]:
    cells = "".join(raw.split()) if isinstance(raw, str) else raw
    if len(cells) > SIDE:
        raise CubistError(f"the row {quote(raw)} is longer than {SIDE} cells")
    if not isinstance(cells, str):
        return tuple(number(height, 0, SIDE) for height in cells)
    if not re.fullmatch(f"[.0-{SIDE}]*", cells):
        raise CubistError(f'each cell of the row {quote(raw)} must be "." or 0 to {SIDE}')
    return tuple(int(char) for char in cells.replace(".", "0"))


def _spaces_could_be_cells(raw: Any, built: dict[Cell, int]) -> bool:
    """Whether a map such as ["11 ", " 11"] is another valid shape if spaces are empty cells."""
    if not all(isinstance(row, str) and len(row) == len(raw[0]) <= SIDE for row in raw):
        return False
    spaced = columns(tuple(_row(re.sub(r"\s", ".", row)) for row in raw))
    return is_connected(spaced) and to_heights(spaced) != to_heights(built)
