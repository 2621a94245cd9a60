"""Types for the records and arrays that kernels work on.

A record is declared as a class, which mypy reads, and `layout` makes numpy's type from it:

    class Slot:
        card: int = field("i1")
        dice: Vector[int] = field("i1", 8)

    SLOT = layout(Slot)
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeAlias, TypeVar, overload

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


if TYPE_CHECKING:

    class Layout(np.dtype[np.void], Generic[T]):  # type: ignore[misc]
        """numpy's type for the records that a class declares."""

else:
    Layout = np.dtype


def field(kind: Any, *shape: int) -> Any:
    """A field of a numpy type or another record's layout, with its shape if it is an array."""
    return np.dtype((kind, shape))


def layout(record: type[T]) -> "Layout[T]":
    """The fields in their order, aligned as in a C struct."""
    fields = [(name, getattr(record, name)) for name in record.__annotations__]
    return np.dtype(fields, align=True)  # type: ignore[return-value]
