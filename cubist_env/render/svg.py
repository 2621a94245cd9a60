"""Pictures as SVG, with no script, style sheet or link in them."""

import re
from html import escape

from ..formats.decks import Artist, Deck, Museum, Sculpture
from ..formats.positions import Position
from . import layout, palette
from .picture import Box, Disc, Group, Label, Mark, Picture, Polygon, Sheet
from .table import describe_table

__all__ = ["draw", "draw_card", "draw_deck"]

_FONT = "Helvetica, Arial, sans-serif"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def draw(position: Position, deck: Deck) -> str:
    """Draw the whole table as an SVG document, from `Game.to_dict()` and the game's deck."""
    return _sheet(layout.table(describe_table(position, deck)))


def draw_deck(deck: Deck) -> str:
    """Draw the sculptures, the artists and the museums as an SVG document."""
    return _sheet(layout.deck(deck))


def draw_card(card: Sculpture | Artist | Museum) -> str:
    """Draw one of a deck's `sculptures`, `artists` or `museums` as an SVG document."""
    return markup(layout.card(card), card.id)


def markup(picture: Picture, title: str = "") -> str:
    width, height = _number(picture.width), _number(picture.height)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" font-family="{_FONT}" stroke-linejoin="round">'
        + (f"<title>{_text(title)}</title>" if title else "")
        + "".join(map(_mark, picture.marks))
        + "</svg>"
    )


def _sheet(sheet: Sheet) -> str:
    ground = Box(0, 0, sheet.width, sheet.height, 0, palette.TABLE)
    marks: tuple[Mark, ...] = (ground, *(picture.at(x, y) for x, y, picture in sheet.pictures))
    return markup(Picture(sheet.width, sheet.height, marks), sheet.title)


def _mark(mark: Mark) -> str:
    match mark:
        case Polygon(points, fill, stroke, opacity):
            glass = f' fill-opacity="{opacity}"' if opacity < 1 else ""
            corners = _numbers(*(value for point in points for value in point))
            return f'<polygon points="{corners}"{_paint(fill, stroke)}{glass}/>'
        case Box(x, y, width, height, radius, fill, stroke, thickness):
            sizes = {"x": x, "y": y, "width": width, "height": height, "rx": radius}
            if thickness != 1:
                sizes["stroke-width"] = thickness
            attributes = "".join(f' {name}="{_number(size)}"' for name, size in sizes.items())
            return f"<rect{attributes}{_paint(fill, stroke)}/>"
        case Disc(centre, across, down, fill):
            matrix = _numbers(*across, *down, *centre)
            return f'<circle r="1" transform="matrix({matrix})" fill="{fill}"/>'
        case Label(x, y, text, size, fill, anchor, bold):
            weight = ' font-weight="bold"' if bold else ""
            return (
                f'<text x="{_number(x)}" y="{_number(y)}" font-size="{_number(size)}"'
                f' fill="{fill}" text-anchor="{anchor}"{weight}>{_text(text)}</text>'
            )
        case Group(marks, x, y, scale, tags):
            attributes = "".join(f' data-{name}="{_text(value)}"' for name, value in tags)
            if (x, y, scale) != (0, 0, 1):
                attributes += f' transform="translate({_numbers(x, y)}) scale({scale:.4g})"'
            return f"<g{attributes}>{''.join(map(_mark, marks))}</g>"


def _paint(fill: str | None, stroke: str | None) -> str:
    return f' fill="{fill or "none"}"' + (f' stroke="{stroke}"' if stroke else "")


def _text(text: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", text))


def _number(value: float) -> str:
    return f"{round(value, 2):g}"


def _numbers(*values: float) -> str:
    return " ".join(map(_number, values))
