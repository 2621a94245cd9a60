"""Tables of named int8 fields. One drives an encoder, its space and its page of the manual.

A table is declared as a class, so that mypy knows the fields of the rows that an encoder writes:

    class Purse:
        coins = feature((4,), 20, "by seat")

    PURSE = Fields(Purse)
"""

import re
from dataclasses import asdict, dataclass, replace
from math import prod
from typing import Any, Generic, TypeVar, cast, overload

import numpy as np
from numpy.typing import NDArray

from ..kernels.structs import Codes, Ints, Matrix, StructType, Vector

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
        struct = StructType(row.__name__, (), {f.name: np.dtype(("i1", f.shape)) for f in fields})
        self.record, self.size, self._dtype = cast(type[T], struct), struct.size, struct.dtype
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
        kind, offset = self._dtype.fields[name][:2]  # type: ignore[index]
        return np.arange(offset, offset + kind.itemsize).reshape(kind.shape)

    def described(self) -> list[dict[str, Any]]:
        """The fields in plain types, each with a meaning that needs no other text."""
        return [asdict(field) | {"meaning": _spelled_out(field.meaning)} for field in self.fields]


# The words that meanings rest on. A meaning sets each between asterisks.
TERMS = {
    "action number": (
        "Moves are numbered from 0 in this order, with the last part in each bracket changing "
        "fastest: build (workroom, value, Y from -1 to 3, X from -1 to 3), museum (value, Y, X), "
        "adjust (workroom, up then down, Y, X), adjust bonus (up then down, value), fix (bonus "
        "die 0 to 7, value), remove (workroom, Y, X), lift (workroom, Y, X), end, end V (value), "
        "end V W (V, W from V up), bid (slot 0 to 3, value), copy (1 to 3 seats on, value), "
        "complete (workroom, slot 0 to 2), gain (value), use (slot 0 to 3), abandon (workroom). "
        "Workrooms are A and B, values are 1 to 6, and any other Y or X is 0 to 3."
    ),
    "then": (
        "In the position that the move leaves, before any roll or draw, and for the seat that "
        "made the move. The slot of a completed sculpture or a discarded artist is empty there. "
        "After `end` the turn is the next seat's, and every bid is ready."
    ),
    "held": "The dice in a seat's tray during its own turn, and otherwise in its storeroom.",
    "supply": (
        "20, less a seat's dice in its tray, salvage, storeroom and workrooms, its bonus dice, "
        "its dice on artists and in the museum, and any die that it has lifted."
    ),
    "score": "The points on a seat's sculpture cards, and 2 for each of its dice in the museum.",
    "lead": "A seat's *score* less the highest of its opponents'.",
    "museum value": (
        "A value that the rules would let a bonus die take somewhere in the museum: on a column "
        "of that value that is lower than the plan, or on an empty cell of the plan that it "
        "*suits*. With `neighbours` at `all`, no two columns may afterwards differ in value by "
        "more than the steps of the shortest walk between them on the plan."
    ),
    "suit": (
        "A value suits an empty cell that shares an edge with a column, if it is one more or one "
        "less than the bottom die of every such column, or of any one with `neighbours` at `any`."
    ),
    "pay for": (
        "Some dice can pay for an artist on display, a pending one included, if the seat has no "
        "bid on it and at least its cost of them show one value, no lower than any bid on it."
    ),
    "pose": (
        "A card's height map as written, and after each of three quarter turns anticlockwise. "
        "With `mirrors`, the same four follow for the map with its rows in reverse order."
    ),
    "fit": (
        "A workroom fits a card if it can be slid to a place within some *pose* where none of its "
        "columns is taller than the card's. Values play no part. An empty one fits every card."
    ),
    "take": (
        "A workroom can take a value toward a card if it still *fits* the card with one more die "
        "of that value, either on a column whose top die is equal or on a cell that the value "
        "*suits*. An empty workroom can take all six."
    ),
    "open value": (
        "A value that a workroom of the seat's, not empty, can *take* toward a card on display."
    ),
    "recipe": (
        "A count for each value of the dice that would finish a card from a workroom. To list "
        "them, try each *pose* in order, and in it each place where the workroom *fits*, row by "
        "row. An empty workroom tries only the first pose. Fill up each column that is begun with "
        "the value of its top die. Then add whole columns of one value each: always the first "
        "missing column, row by row, that shares an edge with those so far (the very first need "
        "not), trying depth first each value from 1 to 6 that *suits* it (any, for the very "
        "first). Skip counts that are already listed, and stop at 144."
    ),
    "hand": (
        "A seat's *held* dice, any die that it has lifted, and the die of each `gain` artist that "
        "holds its bid, ready or not. Salvage and bonus dice are no part of it."
    ),
    "shortfall": (
        "The dice of a *recipe* that are still lacking after the *hand* is used, and then the "
        "bonus dice in the best way, each as one of its faces. Each `choose` artist that holds "
        "the seat's bid, ready or not, or is pending for it, counts as a bonus die with six faces."
    ),
    "short": "The least *shortfall* of any *recipe* for a workroom and a card.",
    "helpful": "A value is helpful if one more die of it in the *hand* would lower *short*.",
    "way": "A *recipe* whose *shortfall* equals *short*.",
    "unaided": "The fewest dice that the *hand* alone lacks for any one *recipe*, up to 9.",
    "odds": (
        "36 if *short* is 0. If it is 1, 36 - (6 - F)². If it is 2, the lesser of F² and twice "
        "the number of *ways*. Otherwise 0. F is the number of *helpful* values."
    ),
    "promise": (
        "1 + W × E × (6 × 0.6^*short*), in 64-bit floats, kept from 1 to 127 and rounded down. W "
        "is the card's points + 2 + its number of bonus dice - 0.9 × (*unaided* - *short*) - 0.1 "
        "× the dice that the card has more than the workroom. E is 1 if *short* is 0, and "
        "otherwise 0.7 + 0.06 × the number of *helpful* values."
    ),
    "project": (
        "A workroom of the seat's and a card on display that it *fits*, with *short* under 9. The "
        "best of several has the highest *promise*, and a tie goes to workroom A and then to the "
        "lowest slot. Where a seat lacks one of its ranked projects, the fields `unaided`, "
        "`short` and `rival` of that rank are 9, and its others are 0."
    ),
    "finish": (
        "A seat could finish a card, a second one, or the museum, if its dice cover a *recipe* for "
        "each in turn. It has a card's bonus dice once that is finished, may clear a workroom, and "
        "counts the die of its `gain`, `choose` and `copy` artists. An `adjust` artist widens its "
        "first bonus die. Dice are matched greedily, so a rare way is missed."
    ),
    "finishing roll": (
        "One of the 36 rolls with which a seat could *finish* something in its next turn, if the "
        "table stayed as it is. For a seat that has rolled, it is this turn, and all 36 are alike."
    ),
    "first project": "A seat's best *project*.",
    "main workroom": "The workroom of the *first project*, or A if there is none.",
    "second project": (
        "The best *project* outside the *main workroom*, for a card other than the "
        "*first project*'s."
    ),
    "third project": "The best *project* in the *main workroom* apart from the *first project*.",
    "fourth project": (
        "The best *project* outside the *main workroom* apart from the *second project*."
    ),
    "by project": (
        "For the *first project*, *second project*, *third project* and *fourth project* in turn."
    ),
    "by workroom": "For the *main workroom*, and then for the other.",
    "by effect": "For the artists' effects gain, choose, remove, move, adjust and copy.",
}

_MARKED = re.compile(r"\*([a-z ]+)\*")


def _spelled_out(meaning: str) -> str:
    """A meaning that stands alone: a line follows it for each term that it rests on."""
    lines, defined = [meaning], set()
    for line in lines:
        for word in _MARKED.findall(line):
            if (term := word if word in TERMS else word.removesuffix("s")) not in defined:
                defined.add(term)
                lines.append(f"*{term}*: {TERMS[term]}")
    return "\n".join(lines)
