"""Tables of named int8 fields. One drives an encoder, its space and its page of the manual."""

from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Field:
    name: str
    shape: tuple[int, ...]
    high: int
    meaning: str
    low: int = 0


class Fields:
    def __init__(self, *fields: Field) -> None:
        self.fields = fields
        self.record = np.dtype([(field.name, "i1", field.shape) for field in fields])
        self.size = self.record.itemsize
        sizes = [prod(field.shape) for field in fields]
        self.low = np.repeat([field.low for field in fields], sizes).astype(np.int8)
        self.high = np.repeat([field.high for field in fields], sizes).astype(np.int8)

    def split(self, encoded: NDArray[np.int8]) -> dict[str, NDArray[np.int8]]:
        """The fields by name, each in its own shape after any leading axes."""
        records = np.ascontiguousarray(encoded, np.int8).view(self.record)[..., 0]
        return {field.name: records[field.name] for field in self.fields}

    def entries(self, name: str) -> NDArray[np.int64]:
        """Where a field's numbers stand in the flat array, in the field's shape."""
        kind, offset = self.record.fields[name][:2]  # type: ignore[index]
        return np.arange(offset, offset + kind.itemsize).reshape(kind.shape)

    def markdown(self) -> str:
        lines = ["| field | starts at | shape | range | meaning |", "| --- " * 5 + "|"]
        for field in self.fields:
            start, shape = self.entries(field.name).min(), " × ".join(map(str, field.shape))
            cells = (f"`{field.name}`", start, shape, f"{field.low} to {field.high}", field.meaning)
            lines.append("".join(f"| {cell} " for cell in cells) + "|")
        return "\n".join(lines)
