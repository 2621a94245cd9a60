"""A position or a deck as text, SVG or pixels, all drawn from one description of the table."""

from . import pixels, svg, text

__all__ = ["pixels", "svg", "text"]
