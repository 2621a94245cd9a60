"""Reading and writing users' files, and checking the JSON in them."""

import codecs
import json
import math
import os
import re
import secrets
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

from ..checks import CubistError, flag, quote, suggest, whole_number

MAX_DEPTH = 100  # far less than where pickling, copying or printing a value would overflow

# How the files begin that we write in others' formats.
BEGINNINGS = {
    "an export": rb"(?s).{0,30}Written by cubist export",
    "GIF": rb"GIF8",
    "HTML": rb"(?i)<!doctype html",
    "ONNX": rb"\x08",
    "PNG": rb"\x89PNG",
    "SVG": rb"<svg",
}


def read_bytes(path: str | os.PathLike[str], limit: int) -> bytes:
    """A file of at most `limit` bytes."""
    try:
        with open(os.fspath(path), "rb") as file:  # `open` would take a number for a descriptor
            data = file.read(limit + 1)
    except (OSError, TypeError, ValueError) as error:
        raise CubistError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    if len(data) > limit:
        raise CubistError(f"{path}: the file is over the limit of {limit:,} bytes")
    return data


def read_text(path: str | os.PathLike[str], limit: int) -> str:
    """A UTF-8 file of at most `limit` bytes, with no BOM and plain newlines."""
    return decode_text(read_bytes(path, limit), str(path))


def decode_text(data: bytes, where: str) -> str:
    """The text of a file's bytes, as `read_text` gives it. `where` names the file in an error."""
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CubistError(f"{where}, line {line}: not UTF-8 text; save it as UTF-8") from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def check_replaceable(path: str | os.PathLike[str], kind: str) -> None:
    """Refuse to write over a file of another kind.

    `kind` is a key of `BEGINNINGS`, or one of our JSON formats, in any of its versions.
    """
    if not os.path.isfile(path):
        return
    name = kind.partition("/")[0]
    beginning = BEGINNINGS.get(kind, rb'\{\s*"format"\s*:\s*"%b/' % name.encode())
    with open(path, "rb") as file:
        head = file.read(512).removeprefix(codecs.BOM_UTF8).lstrip()
    if head and not re.match(beginning, head):
        raise CubistError(
            f"{path}: it holds something other than {name}, and so is not replaced; "
            "choose another name, or delete it"
        )


def write_atomic(path: str | os.PathLike[str], data: str | bytes) -> None:
    """Replace a file whole or not at all, making its folder if need be. Text is UTF-8."""
    content = data.encode() if isinstance(data, str) else data
    if os.path.exists(path) and not os.path.isfile(path):
        Path(path).write_bytes(content)  # a pipe or device must be written to, not replaced
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(draft, "xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        is_held = isinstance(error, PermissionError) and target.exists()  # as Windows says it
        hint = " (is it open in another program?)" if is_held else ""
        raise OSError(error.errno, f"{error.strerror}{hint}", os.fspath(path)) from None


def parse_json(text: str, where: str) -> Any:
    """Strict JSON. `where` names the file, or the file and line, in an error."""
    try:
        value = json.loads(
            text, object_pairs_hook=_object, parse_float=_finite, parse_constant=_finite
        )
        if text.count("[") + text.count("{") > MAX_DEPTH:
            check_depth(value)
        return value
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text.rstrip() else ""
        problem = f"not valid JSON: {error.msg} ({line}column {error.colno})"
    except CubistError as error:
        problem = str(error)
    except RecursionError:
        problem = "nested too deeply"
    except ValueError:
        problem = "a number is too long"
    raise CubistError(f"{where}: {problem}")


def check_depth(value: Any) -> None:
    level: list[Any] = [[value]]
    for _ in range(MAX_DEPTH + 1):
        members = (each.values() if isinstance(each, dict) else each for each in level)
        level = [each for each in chain(*members) if isinstance(each, dict | list | tuple)]
        if not level:
            return
    raise CubistError("nested too deeply")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise CubistError(f"the key {quote(key)} appears twice")
        found[key] = value
    return found


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise CubistError(f"{quote(text)} is not a finite number")
    return number


class Node:
    """A JSON value, and its place in the file. Words are read in any case, with spaces or not."""

    def __init__(self, value: Any, source: str, path: str = "") -> None:
        self.value, self._source, self._path = value, source, path

    @property
    def name(self) -> str:
        """What a check calls the value."""
        return f"{self._source}: {self._path}:" if self._path else f"{self._source}:"

    def refuse(self, cause: str) -> NoReturn:
        raise CubistError(f"{self.name} {cause}") from None

    def _expected(self, what: str) -> NoReturn:
        self.refuse(f"expected {what}, not {quote(self.value)}")

    def entries(self, most: int) -> dict[str, "Node"]:
        if not isinstance(self.value, Mapping):
            self._expected("an object")
        if len(self.value) > most:
            self.refuse(f"there are {len(self.value)} keys, and the limit is {most}")
        found: dict[str, Node] = {}
        for key, value in self.value.items():
            name = "".join(Node(key, self._source, self._path).word().split())
            if name in found:
                self.refuse(f"the key {quote(name)} appears twice")
            step = name if name.isidentifier() and len(name) < 20 else quote(name)
            found[name] = Node(value, self._source, f"{self._path}.{step}".lstrip("."))
        return found

    def fields(self, *required: str, optional: Iterable[str] = ()) -> dict[str, "Node"]:
        found, known = self.entries(100), [*required, *optional]
        for name in found.keys() - set(known):
            self.refuse(f"unknown key {quote(name)}{suggest(name, known)}")
        for name in required:
            if name not in found:
                self.refuse(f"the key {quote(name)} is missing")
        return found

    def items(self, least: int, most: int) -> list["Node"]:
        if not isinstance(self.value, list | tuple):
            self._expected("a list")
        if not least <= len(self.value) <= most:
            span = most if least == most else f"{least} to {most}"
            self.refuse(f"expected {span} entries, not {len(self.value)}")
        return [Node(item, self._source, f"{self._path}[{i}]") for i, item in enumerate(self.value)]

    def number(self, least: int, most: int) -> int:
        return whole_number(self.name, self.value, least, most)

    def flag(self) -> bool:
        return flag(self.name, self.value, "true or false")

    def text(self) -> str:
        if not isinstance(self.value, str):
            self._expected("text")
        return self.value

    def word(self) -> str:
        return self.text().strip().lower()

    def choice(self, choices: Iterable[str], what: str) -> int:
        """The index of this word among the choices."""
        words = [choice.lower() for choice in choices]
        if self.word() not in words:
            self.refuse(f"{quote(self.value)} is not {what}{suggest(self.value, words)}")
        return words.index(self.word())

    def check_format(self, name: str, *older: str) -> None:
        """Check the `format` key first: it explains any other fault in the wrong kind of file."""
        found = self.entries(100).get("format")
        if found is None:
            self.refuse(f"the key 'format' is missing; it should be {name!r}")
        if found.word() not in (name, *older):
            newer = found.word().split("/")[0] == name.split("/")[0]
            hint = "; a newer release of Cubist may read it" if newer else ""
            found.refuse(f"expected {name!r}, not {quote(found.value)}{hint}")
