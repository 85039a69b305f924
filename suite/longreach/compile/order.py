"""Random orders that no NumPy version can change: SplitMix64, in plain integer arithmetic."""

import numpy as np
from numpy.typing import NDArray

from longreach.corpus.pool import Ints
from longreach.spec.draws import Random


def sort_keys(size: int, random: Random) -> NDArray[np.uint64]:
    """Distinct keys, so every sort gives one order. A longer run starts with a shorter one."""
    keys = np.arange(size, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    keys += np.uint64(random.integer(0, 2**64 - 1))
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys ^= keys >> np.uint64(shift)
        keys *= np.uint64(factor)
    keys ^= keys >> np.uint64(31)
    return keys


def permutation(size: int, random: Random) -> Ints:
    return _argsort(sort_keys(size, random))


def smallest(keys: NDArray[np.uint64], count: int) -> Ints:
    """The first `count` of the keys' order. They are spread evenly, so few need to be sorted."""
    if 4 * (count + 32) < len(keys):
        low = np.flatnonzero(keys < np.uint64(((count + 32) << 65) // len(keys)))
        if len(low) >= count:
            return low[_argsort(keys[low])[:count]]
    return _argsort(keys)[:count]


def _argsort(keys: NDArray[np.uint64]) -> Ints:
    """`np.argsort`, but quicker: a radix sort by the first 16 bits leaves little to be sorted."""
    nearly = (keys >> np.uint64(48)).astype(np.uint16).argsort(kind="stable")
    return nearly.take(keys.take(nearly).argsort(kind="stable")).astype(np.int64, copy=False)
