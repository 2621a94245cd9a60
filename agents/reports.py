"""CSV files and self-contained HTML pages, in which users' text stays text."""

from __future__ import annotations

import base64
import csv
import html
import io
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from cubist_env.messages import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .arena.statistics import Estimate

INK = "#2b5c8a"
LABEL_LENGTH = 40

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1d232a; background: #fff;
       max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem }
img { max-width: 100% }
pre { background: #f4f5f7; padding: .75rem; overflow-x: auto; font-size: 13px }
.wide { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 15px }
th, td { padding: .3rem .8rem; border-bottom: 1px solid #d9dde2; text-align: right }
th:first-child, td:first-child { text-align: left }
thead th { border-bottom: 2px solid #1d232a; vertical-align: bottom }
"""


class Html(str):
    """Markup that is already safe. Every other string is escaped on its way into a page."""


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


def tag(name: str, *content: object) -> Html:
    """An element, such as `tag("h2", "Ratings")` or `tag("pre", text)`."""
    return Html(f"<{name}>{''.join(map(_escape, content))}</{name}>")


def _escape(content: object) -> str:
    if isinstance(content, Html):
        return content
    # JSON and file names can hold half a surrogate pair, which no file can.
    return html.escape(str(content).encode(errors="backslashreplace").decode())


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Html:
    head = tag("thead", tag("tr", *(tag("th", name) for name in header)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return Html(f'<div class="wide">{tag("table", head, body)}</div>')


def page(title: str, *parts: object) -> str:
    """A whole page that loads nothing from elsewhere and runs no script."""
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            '<meta http-equiv="Content-Security-Policy"'
            " content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">",
            tag("title", title),
            tag("style", Html(STYLE)),
            tag("h1", title),
            *map(_escape, parts),
            "</html>\n",
        ]
    )


def new_plot(width: float = 8, height: float = 4) -> Axes:
    """Empty axes, with a size in inches, that need no display. `plot` puts them in a page."""
    from matplotlib.figure import Figure

    axes = Figure(figsize=(width, height), layout="constrained").add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def label(text: str) -> str:
    """A user's text as a plot's label: short, and never read as a formula."""
    text = printable(text)
    if len(text) > LABEL_LENGTH:
        text = "…" + text[1 - LABEL_LENGTH :]
    return text.replace("$", r"\$")


def plot(axes: Axes, description: str) -> Html:
    """The figure of these axes as an embedded image. The same plot gives the same bytes."""
    import matplotlib

    out = io.BytesIO()
    settings = matplotlib.rc_context({"svg.hashsalt": "cubist", "svg.fonttype": "none"})
    with settings, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        axes.figure.figure.savefig(out, format="svg", metadata={"Date": None, "Creator": None})
    return image(out.getvalue().decode(), description)


def image(svg: str, description: str) -> Html:
    data = base64.b64encode(svg.encode()).decode()
    return Html(f'<img alt="{_escape(description)}" src="data:image/svg+xml;base64,{data}">')


def interval_plot(
    names: Sequence[str],
    estimates: Sequence[Estimate],
    measure: str,
    *,
    reference: float | None = None,
    percent: bool = False,
) -> Html:
    """A dot and its interval for each name, top to bottom, with a line at `reference`."""
    from matplotlib.ticker import PercentFormatter

    axes = new_plot(height=1 + 0.3 * len(names))
    rows = range(len(names))
    if reference is not None:
        axes.axvline(reference, color="#888", linewidth=1, linestyle="--")
    axes.hlines(rows, [e.low for e in estimates], [e.high for e in estimates], color=INK)
    axes.plot([e.value for e in estimates], rows, "o", color=INK, markersize=5)
    axes.set_yticks(rows, [label(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_xlabel(measure, parse_math=False)
    axes.grid(axis="x", color="#e5e8eb")
    if percent:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return plot(axes, measure)
