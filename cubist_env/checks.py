"""The errors that bad input causes, and the checks that raise them.

A check takes a value's name, the value and any limits. It gives the value in its plain type, or
says what to pass. The name is an argument's, a flag's, or a place in a file.
"""

import difflib
import math
from collections.abc import Collection, Iterable
from numbers import Real
from typing import Any

import numpy as np


class CubistError(ValueError):
    """The error for any bad input. Its message names the file, the place and the cause."""


class IllegalMove(CubistError):
    """The error for a move that breaks a rule or cannot be read. The game is unchanged."""


def printable(text: str) -> str:
    """`text` on one line, with whatever could steer a terminal written as an escape."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def plural(number: int, one: str, many: str = "") -> str:
    """`1 die`, `2 dice`."""
    return f"{number} {one if number == 1 else many or one + 's'}"


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def quote(value: object) -> str:
    """A user's value, short enough for a message."""
    try:
        return clip(printable(repr(value)), 60)
    except (ValueError, RecursionError):
        return "a huge value"


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of an error message that offers the nearest choice, or "" if none is near."""
    by_lower = {choice.lower(): choice for choice in choices}
    near = difflib.get_close_matches(str(word)[:100].lower(), by_lower, n=1)
    return f"; did you mean {quote(by_lower[near[0]])}?" if near else ""


def as_whole(value: Any) -> int | None:
    """The one whole number that a value holds, as 2, 2.0, `np.array([2])` and a `Move` do."""
    if type(value) is int:
        return value
    if hasattr(value, "item") and math.prod(getattr(value, "shape", ())) == 1:
        value = value.item()
    if isinstance(value, float):
        return int(value) if value.is_integer() else None
    is_index = hasattr(value, "__index__") and not hasattr(value, "shape")
    return value.__index__() if is_index and not isinstance(value, bool) else None


def whole_number(name: str, value: Any, least: int, most: int | None = None) -> int:
    number = as_whole(value)
    if number is None or number < least or (most is not None and number > most):
        span = f"of {least} or more" if most is None else f"from {least:,} to {most:,}"
        raise CubistError(f"{name} must be a whole number {span}, not {quote(value)}")
    return number


def whole_numbers(name: str, values: Any, count: int | None = None) -> np.ndarray[Any, Any]:
    """A new int64 array with one axis, from a list, an array, a tensor or a column."""
    is_tensor = not isinstance(values, np.ndarray) and hasattr(values, "tolist")
    try:
        given = np.asarray(values.tolist() if is_tensor else values)
    except (TypeError, ValueError):  # ragged
        given = np.array(None)
    flat = given[:, 0] if given.shape[1:] == (1,) else given
    if flat.ndim == 1 and count in (None, len(flat)):
        if flat.dtype.kind == "i":
            return flat.astype(np.int64)
        numbers = [as_whole(each) for each in flat.tolist()]
        if all(number is not None and abs(number) < 1 << 63 for number in numbers):
            return np.array(numbers, np.int64)
    found = f"{given.dtype} of shape {given.shape}" if given.ndim else quote(values)
    wanted = "" if count is None else f"{count} "
    wanted = f"{wanted}whole-number {name}" if count != 1 else f"a list of {name} with one in it"
    raise CubistError(f"expected {wanted}, not {found}")


def real_number(name: str, value: Any, least: float, most: float = math.inf) -> float:
    """A finite number from `least` to `most`."""
    is_real = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_real and abs(value) < math.inf and least <= value <= most):
        span = f"of {least:g} or more" if most == math.inf else f"from {least:g} to {most:,g}"
        raise CubistError(f"{name} must be a number {span}, not {quote(value)}")
    return float(value)


def positive_number(name: str, value: Any, below: float = math.inf) -> float:
    """A number above 0 and under `below`."""
    is_real = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_real and 0 < value < below):
        span = "" if below == math.inf else f" and below {below:,.5g}"
        raise CubistError(f"{name} must be a number above 0{span}, not {quote(value)}")
    return float(value)


def flag(name: str, value: Any, spelt: str = "True or False") -> bool:
    if not isinstance(value, bool | np.bool_):
        raise CubistError(f"{name} must be {spelt}, not {quote(value)}")
    return bool(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        listed, hint = " or ".join(map(repr, choices)), suggest(str(value), choices)
        raise CubistError(f"{name} must be {listed}, not {quote(value)}{hint}")
    return str(value)
