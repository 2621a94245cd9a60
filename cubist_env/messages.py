"""Users' text and values, made fit for a message."""

import difflib
from collections.abc import Iterable


def printable(text: str) -> str:
    """`text` on one line, with whatever could steer a terminal written as an escape."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quote(value: object) -> str:
    """A user's value, short enough for a message."""
    try:
        text = printable(repr(value))
    except (ValueError, RecursionError):
        return "a huge value"
    return text if len(text) <= 60 else text[:57] + "..."


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of an error message that offers the nearest choice, or "" if none is near."""
    by_lower = {choice.lower(): choice for choice in choices}
    near = difflib.get_close_matches(str(word)[:100].lower(), by_lower, n=1)
    return f"; did you mean {quote(by_lower[near[0]])}?" if near else ""
