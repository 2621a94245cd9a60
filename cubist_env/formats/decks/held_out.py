"""The shapes that are set aside from training, so that a test on them is a test on new shapes."""

from collections.abc import Iterable
from zlib import crc32

from .cards import Heights, Sculpture, map_rows


def canonical(shape: Heights) -> Heights:
    """The same for a shape however it is turned or mirrored."""
    views = []
    for _ in range(4):
        shape = tuple(zip(*shape[::-1], strict=True))
        views += [shape, shape[::-1]]
    return min(views)


class HeldOut:
    """A third of all shapes, chosen by a hash, less those of some cards that are trained on."""

    def __init__(self, trained_on: Iterable[Sculpture]) -> None:
        self._trained_on = {canonical(card.shape) for card in trained_on}

    def __contains__(self, shape: Heights) -> bool:
        shape = canonical(shape)
        return crc32("/".join(map_rows(shape)).encode()) % 3 == 0 and shape not in self._trained_on
