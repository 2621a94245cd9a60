"""Tables of named int8 fields. One drives an encoder, its space and its page of the manual.

A table is declared as a class, so that mypy knows the fields of the rows that an encoder writes:

    class Purse:
        coins = feature((4,), 20, "by seat")

    PURSE = Fields(Purse)
"""

from dataclasses import asdict, dataclass, replace
from math import prod
from typing import Any, Generic, TypeVar, cast, overload

import numpy as np
from numpy.typing import NDArray

from ..kernels.structs import Codes, Ints, Layout, Matrix, Vector
from .terms import spelled_out

T = TypeVar("T")


@dataclass(frozen=True)
class Field:
    name: str
    shape: tuple[int, ...]
    high: int
    meaning: str
    low: int = 0


@overload
def feature(shape: tuple[()], high: int, meaning: str, low: int = 0) -> int: ...
@overload
def feature(shape: tuple[int], high: int, meaning: str, low: int = 0) -> Vector[int]: ...
@overload
def feature(shape: tuple[int, int], high: int, meaning: str, low: int = 0) -> Matrix[int]: ...
@overload
def feature(
    shape: tuple[int, int, int, *tuple[int, ...]], high: int, meaning: str, low: int = 0
) -> Codes: ...
def feature(shape: tuple[int, ...], high: int, meaning: str, low: int = 0) -> Any:
    """A field, to be named after its attribute. Its type is that of its value in a row."""
    return Field("", shape, high, meaning, low)


class Fields(Generic[T]):
    """The features that a class declares, in its order, and then any further fields."""

    def __init__(self, row: type[T], *further: Field) -> None:
        named = [replace(f, name=name) for name, f in vars(row).items() if isinstance(f, Field)]
        self.fields = fields = (*named, *further)
        self.record = cast("Layout[T]", np.dtype([(f.name, "i1", f.shape) for f in fields]))
        self.size = self.record.itemsize
        sizes = [prod(field.shape) for field in fields]
        self.low = np.repeat([field.low for field in fields], sizes).astype(np.int8)
        self.high = np.repeat([field.high for field in fields], sizes).astype(np.int8)

    def scaled(self, codes: Codes) -> NDArray[np.float32]:
        """Each number divided by its field's upper bound, so that zero stays zero."""
        return np.divide(codes, self.high.astype(np.float32), dtype=np.float32)

    def split(self, encoded: Any) -> dict[str, NDArray[Any]]:
        """The fields by name, each in its own shape after any leading axes. The type is kept."""
        encoded, parts, start = np.asarray(encoded), {}, 0
        for field in self.fields:
            part = encoded[..., start : (start := start + prod(field.shape))]
            parts[field.name] = part.reshape(encoded.shape[:-1] + field.shape)
        return parts

    def entries(self, name: str) -> Ints:
        """Where a field's numbers stand in the flat array, in the field's shape."""
        kind, offset = self.record.fields[name][:2]  # type: ignore[index]
        return np.arange(offset, offset + kind.itemsize).reshape(kind.shape)

    def described(self) -> list[dict[str, Any]]:
        """The fields in plain types, each with a meaning that needs no other text."""
        return [asdict(field) | {"meaning": spelled_out(field.meaning)} for field in self.fields]
