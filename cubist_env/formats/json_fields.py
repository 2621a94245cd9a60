"""Checking parsed JSON. Each value goes by its place in the file, as an argument by its name."""

from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

from ..checks import CubistError, flag, quote, suggest, whole_number


class Node:
    """A value, and the path that leads to it. Words are read in any case, with spaces or not."""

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

    def check_format(self, name: str) -> None:
        """Check the `format` key first: it explains any other fault in the wrong kind of file."""
        found = self.entries(100).get("format")
        if found is None:
            self.refuse(f"the key 'format' is missing; it should be {name!r}")
        if found.word() != name:
            newer = found.word().split("/")[0] == name.split("/")[0]
            hint = "; a newer release of Cubist may read it" if newer else ""
            found.refuse(f"expected {name!r}, not {quote(found.value)}{hint}")
