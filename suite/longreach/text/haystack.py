"""Finds which of many texts hold some words, without reading most of them.

The texts lie in blocks. A table has a bit for each block and each hash of four bytes, which is set
if the block has four such bytes in a row. A block that lacks a bit of a word cannot hold the word,
so only the others are searched.
"""

import string
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_PUNCTUATION = string.punctuation.encode()
_BLOCK = 1 << 15  # characters, roughly
_KEPT_BLOCKS = 512


def squeeze(text: str) -> bytes:
    """The text in lower case, without ASCII punctuation."""
    return text.lower().encode().translate(None, _PUNCTUATION)


def _hashes(text: bytes) -> NDArray[np.uint32]:
    """A 16-bit hash of every four bytes in a row."""
    fours = np.ndarray(max(len(text) - 3, 0), np.uint32, text, strides=(1,))
    return fours * np.uint32(0x9E3779B1) >> np.uint32(16)


class _Block(NamedTuple):
    text: bytes  # squeezed
    starts: list[int]  # of each text, and then the end


class Haystack:
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        sample = texts[:: len(texts) // 64 + 1]
        self._each = _BLOCK * len(sample) // (sum(map(len, sample)) + 1) + 1  # texts in a block
        self._size = -(-len(texts) // self._each)
        self._blocks: dict[int, _Block] = {}

    def _block(self, number: int) -> _Block:
        if number not in self._blocks:
            if len(self._blocks) >= _KEPT_BLOCKS:
                self._blocks.popitem()
            texts = self._texts[number * self._each : (number + 1) * self._each]
            text = squeeze("\0".join([text.replace("\0", " ") for text in texts]))
            sizes = [len(part) + 1 for part in text.split(b"\0")]
            self._blocks[number] = _Block(text, [0, *accumulate(sizes)])
        return self._blocks[number]

    @cached_property
    def _table(self) -> NDArray[np.uint8]:
        """A row holds the bits of eight blocks."""
        table = np.zeros((-(-self._size // 8), 1 << 16), np.uint8)
        for number in range(self._size):
            bits = np.zeros(1 << 16, np.uint8)
            bits.put(_hashes(self._block(number).text), 128 >> number % 8)
            table[number // 8] |= bits
        return table

    def _possible(self, words: list[bytes]) -> Sequence[int]:
        """The blocks that may hold all the words."""
        if self._size <= 4 or not (long := [_hashes(word) for word in words if len(word) > 3]):
            return range(self._size)
        bits = np.bitwise_and.reduce(self._table.take(np.concatenate(long), axis=1), axis=1)
        numbers: list[int] = np.unpackbits(bits).nonzero()[0].tolist()
        return numbers

    def having(self, words: Sequence[str]) -> Iterator[int]:
        """The numbers of the texts that, once squeezed, hold every word, if only inside another."""
        longest, *others = wanted = sorted(map(str.encode, words), key=len, reverse=True)
        for number in self._possible(wanted):
            text, starts = self._block(number)
            at = text.find(longest)
            while at >= 0:
                after = bisect_right(starts, at)
                if all(text.find(word, starts[after - 1], starts[after]) >= 0 for word in others):
                    yield number * self._each + after - 1
                at = text.find(longest, starts[after])
