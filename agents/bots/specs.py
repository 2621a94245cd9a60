"""The name of a Python bot: `file.py:Class` or `module:Class`, and then any options."""

from __future__ import annotations

import ast
import re
import warnings
from typing import Any, NamedTuple

from cubist_env import CubistError
from cubist_env.checks import quote

_SPEC = re.compile(r"(.+?\.py|[\w.]+):([\w.]+)\s*(,.*)?", re.IGNORECASE | re.DOTALL)
# Up to the next comma, unless the value is in quotes or brackets.
_OPTION = re.compile(r""",([^=,]*=\s*(?:"[^"]*"|'[^']*'|\[[^\]]*\])\s*(?=,|$)|[^,]*)""")
_WORDS = {"true": True, "false": False, "none": None}


class ClassSpec(NamedTuple):
    home: str  # a file or a module
    name: str
    tail: str  # the options as they were written, each after its comma

    @staticmethod
    def read(text: str) -> ClassSpec | None:
        found = _SPEC.fullmatch(text.strip())
        return None if found is None else ClassSpec(*found.groups(""))

    @staticmethod
    def of(text: str) -> ClassSpec:
        if (spec := ClassSpec.read(text)) is None:
            raise CubistError(f"{quote(text)} is not module:Class, file.py:Class or cmd:PROGRAM")
        return spec

    def __str__(self) -> str:
        return f"{self.home}:{self.name}{self.tail}"

    @property
    def is_file(self) -> bool:
        return self.home.lower().endswith(".py")

    def options(self) -> dict[str, Any]:
        """The keyword arguments for the class."""
        found: dict[str, Any] = {}
        for option in _OPTION.findall(self.tail):
            key, equals, value = (part.strip() for part in option.partition("="))
            if not equals or not key.isidentifier():
                raise CubistError(
                    f"{self}: {quote(option)} is no option; write NAME=VALUE, as in depth=3, "
                    "and put a value that has a comma in quotes"
                )
            if key in found:
                raise CubistError(f"{self}: the option {quote(key)} is given twice")
            found[key] = _value(value)
        return found


def _value(text: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # of text such as 1if, which is no literal
            return ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return _WORDS.get(text.lower(), text)
