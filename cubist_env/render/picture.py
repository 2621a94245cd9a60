"""The few marks that every picture is made of, whether it ends as SVG or as pixels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from .palette import INK

XY = tuple[float, float]


@dataclass(frozen=True)
class Polygon:
    points: tuple[XY, ...]
    fill: str | None
    stroke: str | None = None
    opacity: float = 1  # of the fill


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    radius: float
    fill: str | None
    stroke: str | None = None
    thickness: float = 1


@dataclass(frozen=True)
class Disc:
    """A unit circle, stretched along two axes so that it can lie on any face of a cube."""

    centre: XY
    across: XY
    down: XY
    fill: str


@dataclass(frozen=True)
class Label:
    x: float
    y: float  # of the baseline
    text: str
    size: float = 12
    fill: str = INK
    anchor: str = "start"  # or "middle" or "end"
    bold: bool = False


@dataclass(frozen=True)
class Group:
    """Marks that are moved and scaled together. In SVG, `tags` become `data-` attributes."""

    marks: tuple[Mark, ...]
    x: float = 0
    y: float = 0
    scale: float = 1
    tags: tuple[tuple[str, str], ...] = ()


Mark = Polygon | Box | Disc | Label | Group


@dataclass(frozen=True)
class Picture:
    width: float
    height: float
    marks: tuple[Mark, ...]

    def at(self, x: float, y: float, scale: float = 1) -> Group:
        return Group(self.marks, x, y, scale)

    def within(self, x: float, y: float, width: float, height: float) -> Group:
        """Centred in a box, and shrunk if it would not fit."""
        scale = min(1, width / self.width, height / self.height)
        left, top = (width - self.width * scale) / 2, (height - self.height * scale) / 2
        return self.at(x + left, y + top, scale)


@dataclass(frozen=True)
class Sheet:
    """Pictures laid out on the table without overlapping."""

    width: int
    height: int
    title: str
    pictures: tuple[tuple[int, int, Picture], ...]


def corners(marks: tuple[Mark, ...]) -> Iterator[XY]:
    """The corners of the polygons among some marks, whose groups are neither moved nor scaled."""
    for mark in marks:
        if isinstance(mark, Group):
            yield from corners(mark.marks)
        elif isinstance(mark, Polygon):
            yield from mark.points
