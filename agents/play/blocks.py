"""A run's seeds, and the blocks of them that are played together."""

from collections.abc import Iterable, Iterator

from cubist_env.seeds import hash_seed


def game_seeds(seed: int, numbers: Iterable[int]) -> list[int]:
    """The seeds of a run's games. Runs with different `seed` have no game in common."""
    return [hash_seed("game", seed, number) for number in numbers]


def split(count: int, smallest: int = 8, largest: int = 128) -> Iterator[range]:
    """Cut `range(count)` into blocks that grow from `smallest` to `largest`.

    Short runs still spread over the workers, and long ones pay little for each block. The cuts
    do not depend on `count`, so a longer run begins with the blocks of a shorter one.
    """
    start = 0
    while start < count:
        stop = start + min(max(start // 3, smallest), largest)
        yield range(start, min(stop, count))
        start = stop
