"""The parts of every action, as arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..kernels.structs import Ints
from ..rules.shapes import cell_at
from .notation import MOVES


@dataclass(frozen=True, eq=False)
class ActionMap:
    """Arrays with an entry for each of the 672 actions, which say what its `Move` says.

    Attributes:
        kind: The first word of the notation, such as `"build"`.
        value: The die's value, or -1. For `end` it is the first die stored.
        room: 0 for workroom A, 1 for B, or -1.
        cell: The place in a flattened plane, which is 5 × (Y + 1) + X + 1, or -1. A cell with no
            workroom is the museum's.
        slot: The card's place in its display, or -1.
    """

    kind: NDArray[np.str_]
    value: Ints
    room: Ints
    cell: Ints
    slot: Ints


def action_map() -> ActionMap:
    """Each action's kind, value, workroom, cell and slot, to line a network's outputs up with."""
    return ActionMap(
        np.array([move.kind for move in MOVES]),
        np.array([move.value or -1 for move in MOVES]),
        np.array(["AB".index(move.room) if move.room else -1 for move in MOVES]),
        np.array([cell_at(*move.cell) if move.cell else -1 for move in MOVES]),
        np.array([-1 if move.slot is None else move.slot for move in MOVES]),
    )
