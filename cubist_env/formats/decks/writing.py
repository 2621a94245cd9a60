"""A deck as TOML, with comments that teach the format."""

import json
from typing import Any

from .cards import WORDING

_EFFECTS = "\n".join(
    f"#     {effect:<8}{wording.card.format(value='`value`', step='`step`')}"
    for effect, wording in WORDING.items()
)
_COMMENTS = {
    "sculptures": """\
# Sculptures: at most 64, and at least 11, 15 or 19 for 2, 3 or 4 players.
#   shape   a height map of 1 to 12 dice, joined edge to edge, at most 4 x 4 and 4 high.
#           One string a row; a digit is the height of a column and "." or "0" an empty cell.
#   points  0 to 50.
#   bonus   up to two dice, each a list of the faces that it may show:
#           [[3, 6]] is one die that may be a 3 or a 6, and [[3], [6]] is two dice.
#           ["any"] is one die that may show any face.""",
    "artists": f"""\
# Artists: 4 to 64.
#   cost    1 to 4 equal dice.
#   effect  one of these. `gain` also needs a `value` (1 to 6), and `adjust` a `step` (1 to 5).
{_EFFECTS}""",
    "museums": """\
# Museums: at most 64, and at least one for each number of players (2, 3 or 4) that will play.
#   plan         a height map of at least 2 dice.
#   cornerstone  the cell [X, Y] of the first die: X along a row, Y down the rows, both from 0.""",
}


def to_toml(deck: dict[str, Any]) -> str:
    """The text of a deck file, from `Deck.to_dict()`."""
    lines = [
        "# A Cubist deck. Every card has an id of its own.",
        '# Any card may also have a name to show, and a count of copies: name = "Arch", count = 2.',
        "# `cubist deck check FILE` lists its faults, and `cubist deck show FILE` draws it.",
        "",
        _pair("format", deck["format"]),
        _pair("name", deck["name"]),
    ]
    for kind, comment in _COMMENTS.items():
        lines += ["", comment, f"{kind} = [", *_aligned(deck[kind]), "]"]
    return "\n".join(lines) + "\n"


def _pair(key: str, value: Any) -> str:
    # For printable text, numbers and lists of them, JSON is TOML.
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"


def _aligned(cards: list[dict[str, Any]]) -> list[str]:
    rows = [[_pair(key, value) + "," for key, value in card.items()] for card in cards]
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    padded = ([*map(str.ljust, row, widths), *row[3:]] for row in rows)
    return ["  { " + " ".join(row).rstrip(",") + " }," for row in padded]
