"""The few marks that every picture is made of, whether it ends as SVG or as pixels."""

from typing import NamedTuple

from .palette import INK

XY = tuple[float, float]


class Polygon(NamedTuple):
    points: tuple[XY, ...]
    fill: str | None
    stroke: str | None = None
    opacity: float = 1  # of the fill


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    radius: float
    fill: str | None
    stroke: str | None = None
    thickness: float = 1


class Disc(NamedTuple):
    """A unit circle, stretched along two axes so that it can lie on any face of a cube."""

    centre: XY
    across: XY
    down: XY
    fill: str


class Label(NamedTuple):
    x: float
    y: float  # of the baseline
    text: str
    size: float = 12
    fill: str = INK
    anchor: str = "start"  # or "middle" or "end"
    bold: bool = False


class Group(NamedTuple):
    """Marks that are moved and scaled together. In SVG, `tags` become `data-` attributes."""

    marks: tuple["Mark", ...]
    x: float = 0
    y: float = 0
    scale: float = 1
    tags: tuple[tuple[str, str], ...] = ()


Mark = Polygon | Box | Disc | Label | Group


class Picture(NamedTuple):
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


class Sheet(NamedTuple):
    """Pictures laid out on the table without overlapping."""

    width: int
    height: int
    title: str
    pictures: tuple[tuple[int, int, Picture], ...]
