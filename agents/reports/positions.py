"""A position as pictures for a page."""

from cubist_env import Game
from cubist_env.render import layout, palette, svg
from cubist_env.render.picture import Box, Label, Mark, Picture
from cubist_env.render.table import describe_table

from . import svg_url


def position_pictures(game: Game) -> tuple[str, str]:
    """The whole table, and the same cards and seats in a column one seat wide, for a phone."""
    position = game.to_dict()
    table = describe_table(position, game.deck)
    sheet, width = layout.table(table), layout.SEAT[0]
    lines = filter(None, (sheet.title, table.task or table.options))
    marks: list[Mark] = [Label(4, 20 + 22 * row, line, 14) for row, line in enumerate(lines)]
    x = top = 0.0
    bottom = 8.0 + 22 * len(marks)
    # The heading is as wide as the table, so the lines above stand in for it.
    for picture in (picture for *_, picture in sheet.pictures if picture.width <= width):
        if not x or x + picture.width > width:
            x, top = 0, bottom
        marks.append(picture.at(x, top))
        x, bottom = x + picture.width + 4, max(bottom, top + picture.height + 4)
    column = Picture(width, bottom, (Box(0, 0, width, bottom, 0, palette.TABLE), *marks))
    return svg_url(svg.draw(position, game.deck).encode()), svg_url(svg.markup(column).encode())
