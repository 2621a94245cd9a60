"""Types for the records and arrays that kernels work on.

A record is declared once, as a class that mypy, numpy and numba all read:

    class Slot(Struct):
        card: int = field("i1")
        dice: Vector[int] = field("i1", 8)

A kernel gets one from `view(array, Slot)` or `scratch(Slot)`, and Python from `Slot.dtype`.
"""

from collections.abc import Iterator
from typing import Any, Protocol, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")

Bytes: TypeAlias = NDArray[np.uint8]  # a record, or one a row
Codes: TypeAlias = NDArray[np.int8]  # observations, masks and features
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Floats32: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]


class Vector(Protocol[T]):
    """A field with one axis."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[T]: ...
    @overload
    def __getitem__(self, index: int, /) -> T: ...
    @overload
    def __getitem__(self, index: slice, /) -> "Vector[T]": ...
    def __setitem__(self, index: int, value: T, /) -> None: ...


class Matrix(Protocol[T]):
    """A field with two axes."""

    def __len__(self) -> int: ...
    @overload
    def __getitem__(self, index: int, /) -> Vector[T]: ...
    @overload
    def __getitem__(self, index: tuple[int, int], /) -> T: ...
    def __setitem__(self, index: tuple[int, int], value: T, /) -> None: ...


class StructType(type):
    """It lays out a class's fields in their order, aligned as in a C struct."""

    def __init__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> None:
        fields = [each for each in members.items() if isinstance(each[1], np.dtype)]
        cls.dtype: np.dtype[np.void] = np.dtype(fields, align=True)
        cls.size = cls.dtype.itemsize


class Struct(metaclass=StructType):
    """The base of records. None is ever an object: it is a way to read some bytes."""


def field(kind: Any, *shape: int) -> Any:
    """A field of a numpy type or of another record, with its shape if it is an array."""
    return np.dtype((kind, shape))
