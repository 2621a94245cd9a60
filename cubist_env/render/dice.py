"""Dice: flat, as isometric cubes, and as a plan seen from above.

A tall column can hide a short one in any view from the side, so a stack is always drawn
beside its plan, which gives each column's values and height.
"""

from collections.abc import Iterable, Iterator, Sequence

from ..formats.decks.cards import Cell
from . import palette
from .picture import XY, Box, Disc, Group, Label, Mark, Picture, Polygon
from .table import Column, Columns, Die, Faces

EDGE = 30  # of a cube
SQUARE = 32  # of a cell in a plan

_Vector = tuple[float, float, float]

_CORNERS = ((-1, -1), (1, 1), (1, -1), (-1, 1))
_PIPS: dict[int, tuple[tuple[int, int], ...]] = {
    1: ((0, 0),),
    2: _CORNERS[2:],
    3: (*_CORNERS[2:], (0, 0)),
    4: _CORNERS,
    5: (*_CORNERS, (0, 0)),
    6: (*_CORNERS, (-1, 0), (1, 0)),
}
# The visible faces of a unit cube: a corner, two edges from it, and how deep in shadow it lies.
_FACES: tuple[tuple[_Vector, _Vector, _Vector, float], ...] = (
    ((0, 1, 1), (1, 0, 0), (0, 0, -1), 0.14),
    ((1, 1, 1), (0, -1, 0), (0, 0, -1), 0.28),
    ((0, 0, 1), (1, 0, 0), (0, 1, 0), 0),
)


def flat(die: Die, size: float = 24) -> Picture:
    """One face of a die."""
    body, pips = palette.paint(die.owner)
    face = Box(0.5, 0.5, size - 1, size - 1, size * 0.2, body, palette.shade(body, 0.35))
    return Picture(size, size, (face, *_pips(die.value, (0, 0), (size, 0), (0, size), pips)))


def row(faces: Sequence[Faces], owner: int | None, size: float = 24) -> Picture:
    """Dice in a line. The faces that one bonus die may show are joined on a strip."""
    marks: list[Mark] = []
    x = 0.0
    for choices in faces:
        if len(choices) == 1:
            marks.append(flat(Die(choices[0], owner), size).at(x, 0))
            x += size * 1.2
            continue
        small, margin = size * 0.8, size * 0.1
        width = size * 1.5 if len(choices) == 6 else len(choices) * small + 2 * margin
        marks.append(Box(x, 0, width, size, size * 0.22, palette.LINE))
        if len(choices) == 6:
            marks.append(Label(x + width / 2, size * 0.69, "any", size * 0.62, anchor="middle"))
        else:
            for i, value in enumerate(choices):
                marks.append(flat(Die(value, owner), small).at(x + margin + i * small, margin))
        x += width + size * 0.2
    return Picture(max(x - size * 0.2, 1), size, tuple(marks))


def stack(columns: Columns, spots: Iterable[Cell] = (), solid: bool = False) -> Picture:
    """Columns as isometric cubes. Unbuilt dice are glass, or stone if `solid`.

    Each of the `spots` gets a marker where the next die would rest, for a page to light up.
    """
    standing = {column.cell: column for column in columns}
    open_spots = set(spots)
    floor: list[Mark] = []
    cubes: list[Mark] = []
    for cell in sorted({*standing, *open_spots} or {(0, 0)}, key=lambda cell: (sum(cell), cell)):
        column = standing.get(cell, Column(cell))
        floor.append(_tile(cell, 0, palette.FLOOR, palette.CARD))
        marks = [_cube(cell, level, die) for level, die in enumerate(column.dice)]
        marks += [_blank(cell, level, solid) for level in range(len(column.dice), column.height)]
        cubes.append(Group(tuple(marks), tags=_tags("column", cell)))
        if cell in open_spots:
            cubes.append(Group((_tile(cell, len(column.dice)),), tags=_tags("spot", cell)))
    xs, ys = zip(*_corners(floor + cubes), strict=True)
    whole = Group((*floor, *cubes), 2 - min(xs), 2 - min(ys))
    return Picture(max(xs) - min(xs) + 4, max(ys) - min(ys) + 4, (whole,))


def _corners(marks: Iterable[Mark]) -> Iterator[XY]:
    for mark in marks:
        if isinstance(mark, Group):
            yield from _corners(mark.marks)
        elif isinstance(mark, Polygon):
            yield from mark.points


def plan(
    columns: Columns, spots: Iterable[Cell] = (), solid: bool = False, axes: bool = False
) -> Picture:
    """Columns from above. A cell shows its top die, over a strip that lists the whole column."""
    standing = {column.cell: column for column in columns}
    open_spots = set(spots)
    cells = sorted({*standing, *open_spots} or {(0, 0)}, key=lambda cell: cell[::-1])
    xs, ys = (range(min(values), max(values) + 1) for values in zip(*cells, strict=True))
    margin = 14 if axes else 1
    marks: list[Mark] = []
    if axes:
        places = [(margin + (i + 0.5) * SQUARE, 11.0, x) for i, x in enumerate(xs)]
        places += [(6, margin + (i + 0.63) * SQUARE, y) for i, y in enumerate(ys)]
        marks += (Label(x, y, str(number), 12, palette.MUTED, "middle") for x, y, number in places)
    for cell in cells:
        left, top = margin + xs.index(cell[0]) * SQUARE, margin + ys.index(cell[1]) * SQUARE
        square = _square(standing.get(cell, Column(cell)), solid)
        marks.append(Group(square, left, top, tags=_tags("column", cell)))
        if cell in open_spots:
            spot = Box(1, 1, SQUARE - 2, SQUARE - 2, 6, None)
            marks.append(Group((spot,), left, top, tags=_tags("spot", cell)))
    return Picture(margin + len(xs) * SQUARE + 1, margin + len(ys) * SQUARE + 1, tuple(marks))


def _square(column: Column, solid: bool) -> tuple[Mark, ...]:
    inner, middle = SQUARE - 2, SQUARE / 2
    if not column.height:
        return (Box(1, 1, inner, inner, 6, palette.FLOOR),)
    if solid:
        height = Label(middle, middle + 7, str(column.height), 20, anchor="middle", bold=True)
        return Box(1, 1, inner, inner, 2, palette.STONE, palette.shade(palette.STONE, 0.2)), height
    if not column.dice:
        glass = Box(1.5, 1.5, inner - 1, inner - 1, 6, palette.GLASS, palette.GLASS_EDGE)
        height = Label(middle, middle + 4.5, f"x{column.height}", 13, palette.MUTED, "middle")
        return (glass, height) if column.height > 1 else (glass,)
    if column.height == 1:
        return (flat(column.dice[0], inner).at(1, 1),)

    strip, step = 11, (inner - 1) / column.height
    body, ink = palette.paint(column.dice[-1].owner)
    marks: list[Mark] = [Box(1.5, 1.5, inner - 1, inner - 1, 4, body, palette.shade(body, 0.35))]
    marks += _pips(column.dice[-1].value, (5, 0), (22, 0), (0, 22), ink)
    for level in range(column.height):
        left, top = 1.5 + level * step, inner + 0.5 - strip
        if level >= len(column.dice):
            marks.append(Box(left, top, step, strip, 1, palette.GLASS, palette.GLASS_EDGE))
            continue
        die = column.dice[level]
        body, ink = palette.paint(die.owner)
        marks.append(Box(left, top, step, strip, 1, palette.shade(body, 0.14), _edge(body), 0.7))
        marks.append(Label(left + step / 2, top + 9.3, str(die.value), 10.5, ink, "middle", True))
    return tuple(marks)


def _edge(body: str) -> str:
    return palette.blend(body, "#ffffff" if body == palette.SEATS[3].body else "#000000", 0.45)


def _cube(cell: Cell, level: int, die: Die) -> Group:
    """Every face shows the die's value, so a die under another can be read from the side."""
    body, pips = palette.paint(die.owner)
    marks: list[Mark] = []
    for corner, across, down, shadow in _faces(cell, level):
        fill = palette.shade(body, shadow)
        marks.append(Polygon(_outline(corner, across, down), fill, _edge(body)))
        marks += _pips(die.value, corner, across, down, palette.blend(pips, fill, shadow * 1.5))
    return Group(tuple(marks), tags=(("level", str(level)),))


def _blank(cell: Cell, level: int, solid: bool) -> Group:
    body = palette.STONE if solid else palette.GLASS
    edge = palette.shade(palette.STONE, 0.45) if solid else palette.GLASS_EDGE
    faces = (
        Polygon(_outline(*face), palette.shade(body, shadow), edge, 1 if solid else 0.15)
        for *face, shadow in _faces(cell, level)
    )
    return Group(tuple(faces), tags=(("unbuilt", str(level)),))


def _tile(cell: Cell, level: int, fill: str | None = None, stroke: str | None = None) -> Polygon:
    corner, across, down, _ = _faces(cell, level - 1)[-1]
    return Polygon(_outline(corner, across, down), fill, stroke)


def _faces(cell: Cell, level: int) -> list[tuple[XY, XY, XY, float]]:
    return [
        (_project((cell[0] + x, cell[1] + y, level + z)), _project(across), _project(down), shadow)
        for (x, y, z), across, down, shadow in _FACES
    ]


def _project(vector: _Vector) -> XY:
    x, y, z = vector
    return (x - y) * EDGE * 3**0.5 / 2, ((x + y) / 2 - z) * EDGE


def _on_face(corner: XY, across: XY, down: XY, u: float, v: float) -> XY:
    return corner[0] + u * across[0] + v * down[0], corner[1] + u * across[1] + v * down[1]


def _outline(corner: XY, across: XY, down: XY) -> tuple[XY, ...]:
    return tuple(_on_face(corner, across, down, *at) for at in ((0, 0), (1, 0), (1, 1), (0, 1)))


def _pips(value: int, corner: XY, across: XY, down: XY, fill: str) -> list[Disc]:
    radius = 0.13 if value == 1 else 0.095
    axes = [(axis[0] * radius, axis[1] * radius) for axis in (across, down)]
    return [
        Disc(_on_face(corner, across, down, 0.5 + u / 4, 0.5 + v / 4), axes[0], axes[1], fill)
        for u, v in _PIPS[value]
    ]


def _tags(kind: str, cell: Cell) -> tuple[tuple[str, str], ...]:
    return ((kind, f"{cell[0]},{cell[1]}"),)
