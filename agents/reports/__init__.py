"""CSV files and self-contained HTML pages, in which users' text stays text."""

from __future__ import annotations

import base64
import csv
import io
import textwrap
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from cubist_env import Game
from cubist_env.checks import printable
from cubist_env.render import layout, palette, svg
from cubist_env.render.picture import Box, Label, Mark, Picture
from cubist_env.render.table import describe_table

from ..stats import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK = "#2b5c8a"
LABEL_LENGTH = 40
PAGE_PLOT = 4.2  # inches across. Text in a plot this wide is still legible on a phone.


def csv_text(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """A CSV file in which no text cell runs as a spreadsheet formula. None is an empty cell."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(_csv_cell, header))
    writer.writerows(map(_csv_cell, row) for row in rows)
    return out.getvalue()


def _csv_cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def page(template: str, /, **values: Any) -> str:
    """A page from the folder of templates. It loads nothing from elsewhere and runs no script."""
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    # JSON and file names can hold half a surrogate pair, which no file can.
    return (
        templates.get_template(template).render(values).encode(errors="backslashreplace").decode()
    )


def new_plot(width: float = 8, height: float = 4) -> Axes:
    """Empty axes, with a size in inches, that need no display. `plot` puts them in a page."""
    from matplotlib.figure import Figure

    axes = Figure(figsize=(width, height), layout="constrained").add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def label(text: str, width: int = LABEL_LENGTH) -> str:
    """A user's text as a plot's label: short, wrapped at `width`, and never read as a formula."""
    text = printable(text)
    if len(text) > LABEL_LENGTH:
        text = "…" + text[1 - LABEL_LENGTH :]
    return textwrap.fill(text, width).replace("$", r"\$")


def plot(axes: Axes) -> str:
    """The figure of these axes as an SVG in a data URL. The same plot gives the same bytes."""
    import matplotlib

    out = io.BytesIO()
    settings = matplotlib.rc_context({"svg.hashsalt": "cubist", "svg.fonttype": "none"})
    with settings, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        axes.figure.figure.savefig(out, format="svg", metadata={"Date": None, "Creator": None})
    return _svg_url(out.getvalue())


def _svg_url(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def interval_plot(
    names: Sequence[str],
    estimates: Sequence[Estimate],
    measure: str,
    *,
    reference: float | None = None,
    percent: bool = False,
) -> str:
    """A dot and its interval for each name, top to bottom, with a line at `reference`."""
    from matplotlib.ticker import PercentFormatter

    labels = [label(name, 20) for name in names]
    lines = 1 + max(text.count("\n") for text in labels)
    axes = new_plot(PAGE_PLOT, 0.8 + (0.1 + 0.16 * lines) * len(names))
    rows = range(len(names))
    if reference is not None:
        axes.axvline(reference, color="#888", linewidth=1, linestyle="--")
    axes.hlines(rows, [e.low for e in estimates], [e.high for e in estimates], color=INK)
    axes.plot([e.value for e in estimates], rows, "o", color=INK, markersize=5)
    axes.set_yticks(rows, labels)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_xlabel(measure, parse_math=False)
    axes.grid(axis="x", color="#e5e8eb")
    axes.locator_params(axis="x", nbins=4)
    if percent:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return plot(axes)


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
    return _svg_url(svg.draw(position, game.deck).encode()), _svg_url(svg.markup(column).encode())
