"""Seeds, and the two ways to make one from another. Seeded games hang on their exact results."""

import hashlib
import secrets
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .checks import CubistError, whole_number

Seeds: TypeAlias = int | Sequence[int] | NDArray[np.integer[Any]] | None

SEEDS = 1 << 63


def as_seed(seed: Any) -> int:
    """A seed that fits the engine. None gives one that nobody can guess."""
    return secrets.randbelow(SEEDS) if seed is None else whole_number("seed", seed, 0) % SEEDS


def row_seeds(seed: Seeds, count: int) -> NDArray[np.int64]:
    """A seed for each row: those given, or the one given and others that are derived from it."""
    if isinstance(seed, np.ndarray) and seed.shape == (count,) and seed.dtype == np.int64:
        whole_number("seed", seed.min(initial=0), 0)
        return seed.astype(np.int64)
    if isinstance(seed, Sequence | np.ndarray) and np.ndim(seed):
        if len(seed) != count:
            raise CubistError(f"give one seed or {count}, not {len(seed)}")
        return np.array([as_seed(each) for each in seed], np.int64)
    seeds = derive_seeds(first := as_seed(seed), np.arange(count))
    seeds[:1] = first
    return seeds


def derive_seeds(seeds: Any, salt: Any) -> NDArray[np.int64]:
    """Unrelated seeds from seeds and salts, by SplitMix64's finaliser. It can be undone."""
    salts = (np.atleast_1d(salt).astype(np.uint64) + np.uint64(1)) * np.uint64(0xD1B54A32D192ED03)
    x = np.atleast_1d(seeds).astype(np.uint64) ^ salts
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        x = (x ^ x >> np.uint64(shift)) * np.uint64(factor)
    return (x >> np.uint64(1)).astype(np.int64)


def hash_seed(*parts: object, order: Literal["big", "little"] = "big") -> int:
    """A seed that depends on every part, and does not lead back to any of them."""
    digest = hashlib.blake2b(" ".join(map(str, parts)).encode(), digest_size=8).digest()
    number = int.from_bytes(digest, order)
    return number >> 1 if order == "big" else number % SEEDS
