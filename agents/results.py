"""Results as JSON. A result is a dataclass, and each field is written under its own name."""

import json
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from pathlib import PurePath
from typing import Any, ClassVar

from cubist_env import Move

#: From a field's name and its value to the entries that stand for it.
Writer = Callable[[str, Any], Mapping[str, Any]]


class Result:
    FORMAT: ClassVar[str] = ""  # that of a file of its own, where it has one
    WRITERS: ClassVar[Mapping[str, Writer]] = {}  # for the fields that are written otherwise

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` writes it. Its `format` has a version."""
        found: dict[str, Any] = {"format": self.FORMAT} if self.FORMAT else {}
        for name, value in _fields(self).items():
            found |= self.WRITERS[name](name, value) if name in self.WRITERS else {name: value}
        return as_json(found)


def json_text(result: Result) -> str:
    return json.dumps(result.to_dict(), indent=2) + "\n"


def as_json(value: Any) -> Any:
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if isinstance(value, Move | PurePath):
        return str(value)
    if is_dataclass(value):
        value = _fields(value)
    if isinstance(value, Mapping):
        return {key: as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(each) for each in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value)}


def unwritten(name: str, value: Any) -> Mapping[str, Any]:
    return {}


def if_set(name: str, value: Any) -> Mapping[str, Any]:
    return {} if value is None else {name: value}


def with_interval(name: str, estimate: Any) -> Mapping[str, Any]:
    """An estimate as `NAME` and `NAME_interval`, or as `win_rate` and `interval`."""
    key = "interval" if name == "win_rate" else f"{name}_interval"
    return {} if estimate is None else {name: estimate.value, key: estimate.interval}
