"""`Rules`: the rulings that a game may change.

An option is declared here alone. The flags, the stored files, the table's pages and the manual's
table follow from it, and kernels find its value in a field of `Cards`.
"""

import random
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np

from ..checks import CubistError, flag, one_of, quote, suggest, whole_number
from .state import SEATS


class RuleOption(NamedTuple):
    name: str
    default: Any  # a tuple if each seat has a value of its own
    values: tuple[Any, ...]
    help: str
    effect: str  # what a value other than the default does, in a few words, with {} for the value
    kernel_field: str = ""  # its field in `Cards`, where that has another name

    @property
    def is_by_seat(self) -> bool:
        return isinstance(self.default, tuple)

    def checked(self, name: str, value: Any) -> Any:
        if not self.is_by_seat:
            return self._checked_one(name, value)
        seats = value.tolist() if isinstance(value, np.ndarray) else value
        if not isinstance(seats, list | tuple) or not 1 <= len(seats) <= SEATS:
            raise CubistError(
                f"{name} must list 1 to {SEATS} seats, like (1, 2), not {quote(value)}"
            )
        given = (self._checked_one(f"{name} for seat {s}", v) for s, v in enumerate(seats))
        return (*given, *self.default[len(seats) :])

    def _checked_one(self, name: str, value: Any) -> Any:
        if isinstance(self.values[0], bool):
            return flag(name, value)
        if isinstance(self.values[0], int):
            return whole_number(name, value, self.values[0], self.values[-1])
        return one_of(name, value, self.values)

    def parse(self, text: str) -> Any:
        """A value as it is typed. Seats are set apart by commas or by slashes."""
        spelt = {str(value).lower(): value for value in self.values}
        if not self.is_by_seat:
            return spelt[one_of(self.name, text, spelt)]
        seats = re.split(r"\s*[,/]\s*", text.strip(" ()[],"))
        return self.checked(self.name, [spelt[one_of(self.name, seat, spelt)] for seat in seats])

    def spell(self, value: Any) -> str:
        """As `parse` takes it, without the later seats that are at their default."""
        if not self.is_by_seat:
            return str(value).lower()
        last = max(seat for seat in range(SEATS) if seat < 2 or value[seat] != self.default[seat])
        return ",".join(map(str, value[: last + 1]))

    def other_than_default(self, dice: random.Random) -> Any:
        while True:
            drawn = tuple(dice.choices(self.values, k=SEATS))
            if (value := drawn if self.is_by_seat else drawn[0]) != self.default:
                return value

    def for_kernels(self, value: Any) -> Any:
        return self.values.index(value) if isinstance(value, str) else value


def _option(default: Any, values: Iterable[Any], **words: str) -> Any:
    return field(default=default, metadata={"values": tuple(values), **words})


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The rule options of a game. `Rules()` is the published game. It is frozen and hashable."""

    neighbours: str = _option(
        "all",
        ("all", "any"),
        help="Must a die on the table suit all the columns that it touches, or any one?",
        effect="one suitable neighbour is enough",
        kernel_field="any_neighbour",
    )
    mirrors: bool = _option(
        False,
        (False, True),
        help="Does a mirror image count as a card's shape?",
        effect="mirror images count",
    )
    first_roll: tuple[int, ...] = _option(
        (2,) * SEATS,
        range(1, 4),
        help="How many dice does each seat roll in its first turn?",
        effect="first rolls of {} dice",
    )
    complete: str = _option(
        "optional",
        ("optional", "at-once"),
        help="May a player wait when a workroom matches a card, or is it completed at once?",
        effect="a match must be completed at once",
        kernel_field="complete_at_once",
    )
    sculptures_to_end: int = _option(
        5,
        range(1, 6),
        help="How many sculptures of one player end the game?",
        effect="sculptures to end: {}",
    )
    museum_points: int = _option(
        2,
        range(6),
        help="How many points does a die in the museum score?",
        effect="a museum die scores {}",
    )

    def __post_init__(self) -> None:
        vars(self).update({key: OPTIONS[key].checked(key, v) for key, v in vars(self).items()})

    def to_dict(self) -> dict[str, Any]:
        """The options by name, as files hold them. `Rules(**options)` reads them back."""
        options = {name: vars(self)[name] for name in ALWAYS_WRITTEN} | changed_options(self)
        return {name: list(v) if isinstance(v, tuple) else v for name, v in options.items()}


OPTIONS = {
    each.name: RuleOption(each.name, each.default, **each.metadata) for each in fields(Rules)
}
# Later options are written only where they are changed, so that stored games keep their text.
ALWAYS_WRITTEN = ("neighbours", "mirrors")
PUBLISHED = Rules()


def changed_options(rules: Rules) -> dict[str, Any]:
    return {name: value for name, value in vars(rules).items() if value != OPTIONS[name].default}


def as_rules(rules: Any) -> Rules:
    """From `Rules`, a mapping of options, or None for the published game."""
    if isinstance(rules, Mapping):
        rules = Rules(**{one_of("a rule option", name, OPTIONS): rules[name] for name in rules})
    if not isinstance(rules, Rules | None):
        raise CubistError(f"rules must be like Rules(mirrors=True), not {quote(rules)}")
    return rules or PUBLISHED


def parse_options(texts: Iterable[str]) -> dict[str, Any]:
    """Options as they are typed: `mirrors=true`."""
    found = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.lower().partition("="))
        if not equals:
            raise CubistError(f"a rule is NAME=VALUE, not {quote(text)}{suggest(name, OPTIONS)}")
        found[name] = OPTIONS[one_of("a rule option", name, OPTIONS)].parse(value)
    return found


def name_options(rules: Rules) -> list[str]:
    """The changed options, for a heading: `neighbours any`, `mirrors`."""
    return [
        name if value is True else f"{name} {OPTIONS[name].spell(value)}"
        for name, value in changed_options(rules).items()
    ]
