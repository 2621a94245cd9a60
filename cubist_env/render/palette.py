"""The colours of every picture."""

from typing import NamedTuple


class Paint(NamedTuple):
    body: str
    pips: str


# Far apart in lightness as well as in hue, so that any kind of colour vision tells them apart.
SEATS = (
    Paint("#2477d4", "#ffffff"),
    Paint("#d9531e", "#ffffff"),
    Paint("#f6cd3c", "#33290a"),
    Paint("#35343c", "#ffffff"),
)
NEUTRAL = Paint("#fbf8f0", "#2b2722")  # the cornerstone, and dice printed on cards
STONE = "#d8c7a5"  # the cubes of a card's shape
GLASS, GLASS_EDGE = "#e6f1f5", "#8fa3aa"  # what the museum still lacks

TABLE = "#ece5d6"
CARD = "#fffdf8"
WELL = "#f5f0e4"
FLOOR = "#e8e1d1"
LINE = "#cfc4ae"
INK = "#2b2722"
MUTED = "#6f6655"
ACCENT = "#0b7a62"


def paint(owner: int | None) -> Paint:
    return NEUTRAL if owner is None else SEATS[owner]


def blend(colour: str, other: str, share: float) -> str:
    """`colour` with a share of `other` mixed in."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()


def shade(colour: str, share: float) -> str:
    return blend(colour, "#000000", share)
