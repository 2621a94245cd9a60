"""A whole deck, its identity, and the TOML that it is saved as."""

import hashlib
import json
import os
from dataclasses import dataclass, is_dataclass
from functools import cache, cached_property
from pathlib import Path
from random import Random
from typing import Any, TypeAlias

from ...checks import CubistError, one_of, quote, suggest
from ..files import read_text, write_atomic
from .cards import (
    FORMAT,
    PLAYER_COUNTS,
    WORDING,
    Artist,
    Museum,
    Sculpture,
    map_rows,
    sculptures_needed,
)
from .generating import canonical, is_held_out, plausible_cards, wild_cards
from .reading import parse_toml, read_deck

MAX_BYTES = 1_000_000
SHIPPED = tuple(sorted(path.stem for path in Path(__file__).parent.glob("*.toml")))


@dataclass(frozen=True, eq=False, repr=False)
class Deck:
    """The cards of a game. A deck cannot be changed, and is checked however it is made.

    `dataclasses.replace` gives an edited copy.

    Attributes:
        name: What the deck is called.
        sculptures: The `Sculpture` cards, sorted by id.
        artists: The `Artist` cards, sorted by id.
        museums: The `Museum` cards, sorted by id.
    """

    name: str
    sculptures: tuple[Sculpture, ...]
    artists: tuple[Artist, ...]
    museums: tuple[Museum, ...]

    def __post_init__(self) -> None:
        given = {field: _plain(value) for field, value in vars(self).items()}
        vars(self).update(zip(given, read_deck(given, f"deck {quote(self.name)}"), strict=True))

    @staticmethod
    def load(source: str | os.PathLike[str]) -> "Deck":
        """Read a deck, or raise a `CubistError` that lists its faults by card and field.

        Args:
            source: A TOML file, or a shipped deck's name: `"standard"` or `"balanced"`. If a file
                here has that name too, write `"builtin:standard"` or `"./standard"`.
        """
        if not isinstance(source, str | os.PathLike):
            raise CubistError(f"a deck is loaded from a path or a name, not {quote(source)}")
        if isinstance(source, str):
            word = source.strip().lower()
            if word in SHIPPED and os.path.isfile(file := source.strip()):
                raise CubistError(
                    f"{file} is both a shipped deck and a file in this folder: "
                    f"write builtin:{word} for the shipped one, or ./{file} for the file"
                )
            if (name := word.removeprefix("builtin:").strip()) in SHIPPED:
                return _shipped(name)
        if not os.path.exists(source):
            shipped, hint = ", ".join(SHIPPED), suggest(os.fspath(source), SHIPPED)
            raise CubistError(f"{source}: no such file, nor a shipped deck ({shipped}){hint}")
        return Deck.from_dict(parse_toml(read_text(source, MAX_BYTES), str(source)), str(source))

    @staticmethod
    def standard() -> "Deck":
        """Give the default deck."""
        return _shipped("standard")

    @staticmethod
    def generate(seed: int, wild: bool = False, shapes: str | None = None) -> "Deck":
        """Make a random deck for 2, 3 and 4 players.

        Args:
            seed: The same seed gives the same deck.
            wild: False for a deck that a designer might have made, to train on. True for any
                deck that the checks allow, to test with.
            shapes: `"training"`, which is the default, `"held-out"` or `"all"`. The first two share
                no shape, however it is turned or mirrored, and the shipped decks have only
                training shapes. A wild deck draws on all.
        """
        if shapes is None:
            shapes = "all" if wild else "training"
        if (shapes := one_of("shapes", shapes, ("all", "training", "held-out"))) == "all":
            name = f"{'wild' if wild else 'generated'}-{seed}"
            return Deck(name, *(wild_cards if wild else plausible_cards)(Random(name)))
        if wild:
            raise CubistError("a wild deck may have any shape, so it takes no `shapes`")
        name, wanted = f"{shapes}-{seed}", shapes == "held-out"
        cards = plausible_cards(Random(name), lambda s: is_held_out(s, _trained_on()) == wanted)
        return Deck(name, *cards)

    @staticmethod
    def from_dict(data: Any, where: str = "deck") -> "Deck":
        """Make a deck from what `to_dict` returns, perhaps edited. Errors call the data `where`."""
        return Deck(*read_deck(data, where))

    def to_dict(self) -> dict[str, Any]:
        """Give the contents of the deck's file, in plain JSON types."""
        return {
            "format": FORMAT,
            "name": self.name,
            "sculptures": [
                _named(card) | {"shape": map_rows(card.shape), "bonus": list(map(list, card.bonus))}
                for card in self.sculptures
            ],
            "artists": [
                {field: value for field, value in vars(card).items() if value}
                for card in self.artists
            ],
            "museums": [
                _named(card) | {"plan": map_rows(card.plan), "cornerstone": list(card.cornerstone)}
                for card in self.museums
            ],
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the deck as a TOML file with comments."""
        write_atomic(path, _toml(self.to_dict()))

    @cached_property
    def label(self) -> str:
        """What a position calls this deck: a shipped name, or else `name@hash` of the cards."""
        if self.name in SHIPPED and self == _shipped(self.name):
            return self.name
        return f"{self.name}@{self._digest[:8]}"

    @cached_property
    def player_counts(self) -> tuple[int, ...]:
        """The table sizes that this deck has the cards for."""
        return tuple(players for players in PLAYER_COUNTS if not self._lacks(players))

    def check_players(self, players: int) -> None:
        """Raise a `CubistError` that says what is missing, unless the deck can seat so many."""
        if players not in PLAYER_COUNTS:
            raise CubistError(f"Cubist is for 2, 3 or 4 players, not {quote(players)}")
        if players not in self.player_counts:
            lacks = " and ".join(self._lacks(players))
            raise CubistError(f"for {players} players, the deck {quote(self.name)} needs {lacks}")

    def _lacks(self, players: int) -> list[str]:
        lacks = []
        if len(self.sculptures) < sculptures_needed(players):
            lacks.append(f"{sculptures_needed(players)} sculptures (it has {len(self.sculptures)})")
        if all(museum.players != players for museum in self.museums):
            lacks.append(f"a museum with players = {players}")
        return lacks

    @cached_property
    def _digest(self) -> str:
        data = self.to_dict()
        cards = json.dumps(
            [data["sculptures"], data["artists"], data["museums"]], ensure_ascii=False
        )
        return hashlib.sha256(cards.casefold().encode()).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Deck) and (self.name, self._digest) == (other.name, other._digest)

    def __hash__(self) -> int:
        return hash(self._digest)

    def __repr__(self) -> str:
        return f"<Deck {self.label}>"


@cache
def _shipped(name: str) -> Deck:
    return Deck.load(Path(__file__).with_name(f"{name}.toml"))


@cache
def _trained_on() -> set[tuple[tuple[int, ...], ...]]:
    cards = (card for name in ("standard", "balanced") for card in _shipped(name).sculptures)
    return {canonical(card.shape) for card in cards}


def _named(card: Sculpture | Museum) -> dict[str, Any]:
    """A name that was not given is left out, since the label is a hash of what is written."""
    return {field: value for field, value in vars(card).items() if value != ""}


def _plain(value: Any) -> Any:
    """Cards as the tables of a file, so that one reader checks decks of every origin."""
    if isinstance(value, list | tuple):
        return [vars(card) if is_dataclass(card) else card for card in value]
    return value


DeckLike: TypeAlias = Deck | str | os.PathLike[str] | None


def as_deck(deck: DeckLike) -> Deck:
    if isinstance(deck, Deck):
        return deck
    return Deck.standard() if deck is None else Deck.load(deck)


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


def _toml(deck: dict[str, Any]) -> str:
    """The text of a deck file, with comments that teach the format."""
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
