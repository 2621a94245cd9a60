"""Options that are declared once. Their checks, flags, help and reference follow from that.

A set of options is a `TypedDict` whose fields are `Annotated` with an `Option`, or a dataclass
whose fields are each an `Option(...).field()`.
A function takes them as `**given: Unpack[Kind]`, and `settle` checks them and adds the defaults.
"""

import dataclasses
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, get_type_hints

from .checks import (
    CubistError,
    flag,
    one_of,
    positive_number,
    quote,
    real_number,
    suggest,
    whole_number,
)


@dataclass(frozen=True)
class Check:
    """How a value is read: `read(name, value)` gives it in its plain type, or raises."""

    read: Callable[[str, Any], Any]
    kind: type = str  # what a flag's text becomes first; `list` is a flag that may be repeated
    span: str = ""  # the values that pass, in a few words
    choices: tuple[str, ...] = ()
    parse: Callable[[Any], Any] = lambda typed: typed  # from a flag's value to the option's

    def or_none(self) -> "Check":
        return replace(self, read=lambda name, v: None if v is None else self.read(name, v))


def whole(least: int, most: int | None = None) -> Check:
    span = f"{least:,} or more" if most is None else f"{least:,} to {most:,}"
    return Check(lambda name, value: whole_number(name, value, least, most), int, span)


def real(least: float, most: float = math.inf) -> Check:
    span = f"{least:g} or more" if most == math.inf else f"{least:g} to {most:,g}"
    return Check(lambda name, value: real_number(name, value, least, most), float, span)


def positive(below: float = math.inf) -> Check:
    span = "above 0" if below == math.inf else f"above 0 and below {below:,g}"
    return Check(lambda name, value: positive_number(name, value, below), float, span)


def choice(*choices: str) -> Check:
    return Check(lambda name, value: one_of(name, value, choices), str, ", ".join(choices), choices)


FLAG = Check(flag, bool)
CHECKED_IN_USE = Check(lambda _, value: value)


@dataclass(frozen=True)
class Option:
    default: Any
    check: Check
    help: str  # a sentence or two. `--help` cuts this and `shown` short at the words "in Python"
    group: str = ""  # its heading in `--help`
    metavar: str | None = None
    shown: str | None = None  # the default in words, where its value says little
    flag: str | None = None  # where it is not the option's name; "" for no flag

    def flag_of(self, name: str) -> str:
        return "--" + name.replace("_", "-") if self.flag is None else self.flag

    def field(self) -> Any:
        return dataclasses.field(default=self.default, metadata={"option": self})


@cache
def options_of(kind: type) -> dict[str, Option]:
    """The options of a `TypedDict` or a dataclass, those of its bases included."""
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    if fields and all("option" in each.metadata for each in fields):
        return {each.name: each.metadata["option"] for each in fields}
    hints = get_type_hints(kind, include_extras=True).items()
    notes = ((name, note) for name, hint in hints for note in getattr(hint, "__metadata__", ()))
    return {name: note for name, note in notes if isinstance(note, Option)}


def settle(kind: type, given: Mapping[str, Any]) -> Any:
    """Each option's checked value by name: as given, or as declared."""
    options = options_of(kind)
    refuse_unknown(given, options)
    values = {name: option.default for name, option in options.items()} | dict(given)
    return {name: option.check.read(name, values[name]) for name, option in options.items()}


def refuse_unknown(given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise CubistError(f"there is no option {quote(name)}{suggest(name, known)}")


def part(kind: type, values: Mapping[str, Any]) -> Any:
    """Those of the values that are options of this kind, to pass on."""
    return {name: value for name, value in values.items() if name in options_of(kind)}
