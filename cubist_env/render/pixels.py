"""Pictures as arrays of pixels, and games as GIFs."""

import io
import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from os import PathLike

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ..checks import CubistError
from ..formats.decks import Deck
from ..formats.files import write_atomic
from ..formats.positions import Position
from . import layout, palette
from .picture import XY, Box, Disc, Group, Label, Mark, Picture, Polygon, Sheet
from .table import describe_table

__all__ = ["draw", "save_gif"]

_FINE = 3  # Pillow does not smooth edges, so we draw this much larger and then shrink
_CIRCLE = tuple((math.cos(i * math.tau / 16), math.sin(i * math.tau / 16)) for i in range(16))
_ANCHORS = {"start": "ls", "middle": "ms", "end": "rs"}
_MOVE_MS, _LAST_MS = 600, 3000
_font = lru_cache(maxsize=64)(ImageFont.load_default)


def draw(position: Position, deck: Deck) -> NDArray[np.uint8]:
    """Draw `Game.to_dict()` as (height, width, 3) RGB. All positions of a game have one size."""
    return np.array(_image(layout.table(describe_table(position, deck))))


def save_gif(
    positions: Iterable[Position],
    deck: Deck,
    path: str | PathLike[str],
    names: Sequence[str] | None = None,
) -> None:
    """Write a looping GIF with a frame for each position of one game.

    `names` labels the seats. By default they are "Seat 0", "Seat 1" and so on.
    """
    sheets = [layout.table(describe_table(position, deck, names)) for position in positions]
    if not sheets:
        raise CubistError(f"{path}: a GIF needs at least one position")
    # With one palette for all frames, each stores only what changed.
    samples = [np.asarray(_image(sheets[index])) for index in (0, len(sheets) // 2, -1)]
    colours = Image.fromarray(np.concatenate(samples)).quantize(256, Image.Quantize.FASTOCTREE)
    frames = (_image(sheet).quantize(palette=colours, dither=Image.Dither.NONE) for sheet in sheets)
    durations = [_MOVE_MS] * (len(sheets) - 1) + [_LAST_MS]
    data = io.BytesIO()
    next(frames).save(
        data, "GIF", save_all=True, append_images=frames, duration=durations, loop=0, optimize=False
    )
    write_atomic(path, data.getvalue())


def _image(sheet: Sheet) -> Image.Image:
    image = Image.new("RGB", (sheet.width, sheet.height), palette.TABLE)
    for x, y, picture in sheet.pictures:
        image.paste(_raster(picture), (x, y))
    return image


@lru_cache(maxsize=32)  # a move changes few of the table's pictures
def _raster(picture: Picture) -> Image.Image:
    size = int(picture.width) * _FINE, int(picture.height) * _FINE
    image = Image.new("RGB", size, palette.TABLE)
    canvas = ImageDraw.Draw(image, "RGBA")
    for mark in picture.marks:
        _paint(canvas, mark, (0, 0), _FINE)
    return image.reduce(_FINE)


def _paint(canvas: ImageDraw.ImageDraw, mark: Mark, origin: XY, zoom: float) -> None:
    def place(x: float, y: float) -> XY:
        return origin[0] + x * zoom, origin[1] + y * zoom

    match mark:
        case Polygon(points, fill, stroke, opacity):
            corners = [place(*point) for point in points]
            if fill:
                canvas.polygon(corners, f"{fill}{round(opacity * 255):02x}")
            if stroke:
                canvas.line([*corners, corners[0]], stroke, max(1, round(zoom)))
        case Box(x, y, width, height, radius, fill, stroke, thickness):
            box = place(x, y), place(x + width, y + height)
            line = max(1, round(thickness * zoom))
            canvas.rounded_rectangle(box, radius * zoom, fill, stroke, line)
        case Disc((x, y), (ax, ay), (bx, by), fill):
            rim = [place(x + u * ax + v * bx, y + u * ay + v * by) for u, v in _CIRCLE]
            canvas.polygon(rim, fill)
        case Label(x, y, text, size, fill, anchor, bold):
            font = _font(max(1, round(size * zoom)))
            weight = size * zoom / 45 if bold else 0
            canvas.text(place(x, y), text, fill, font, _ANCHORS[anchor], stroke_width=weight)
        case Group(marks, x, y, scale):
            for inner in marks:
                _paint(canvas, inner, place(x, y), zoom * scale)
