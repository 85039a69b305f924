"""Finds which of many texts hold some words, without reading most of them."""

import string
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from longreach.text.signatures import Signatures

_PUNCTUATION = string.punctuation.encode()
_BLOCK = 1 << 12  # characters, roughly. Past `_KEPT_BLOCKS` of them, each is eight times as large
_KEPT_BLOCKS = 2048
_FEW = 4  # searches, which are quicker than making signatures


def squeeze(text: str) -> bytes:
    """The text in lower case, without ASCII punctuation."""
    return text.lower().encode().translate(None, _PUNCTUATION)


class _Block(NamedTuple):
    text: bytes  # squeezed
    starts: list[int]  # of each text, and then the end


class Haystack:
    """The texts lie in blocks, of which only those that may hold the words are searched."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        sample = texts[:: len(texts) // 64 + 1]
        self._each = _BLOCK * len(sample) // (sum(map(len, sample)) + 1) + 1  # texts in a block
        self._searches, self._kept = 0, _KEPT_BLOCKS
        if len(texts) > self._each * _KEPT_BLOCKS:
            self._each = 8 * _BLOCK * len(sample) // (sum(map(len, sample)) + 1) + 1
            self._searches, self._kept = _FEW, _KEPT_BLOCKS // 8 + 1
        self._size = -(-len(texts) // self._each)
        self._blocks: dict[int, _Block] = {}

    def _block(self, number: int) -> _Block:
        if number not in self._blocks:
            if len(self._blocks) >= self._kept:
                self._blocks.popitem()
            texts = self._texts[number * self._each : (number + 1) * self._each]
            text = squeeze("\0".join([text.replace("\0", " ") for text in texts]))
            sizes = [len(part) + 1 for part in text.split(b"\0")]
            self._blocks[number] = _Block(text, [0, *accumulate(sizes)])
        return self._blocks[number]

    @cached_property
    def _signatures(self) -> "Signatures":
        from longreach.text.signatures import Signatures  # `validate` starts without NumPy

        return Signatures((self._block(n).text for n in range(self._size)), self._size)

    def having(self, words: Sequence[str]) -> Iterator[int]:
        """The numbers of the texts that, once squeezed, hold every word, if only inside another."""
        longest, *others = wanted = sorted(map(str.encode, words), key=len, reverse=True)
        self._searches += 1
        signed = self._size > 2 and self._searches > _FEW
        for number in self._signatures.possible(wanted) if signed else range(self._size):
            text, starts = self._block(number)
            at = text.find(longest)
            while at >= 0:
                after = bisect_right(starts, at)
                if not others or all(map(text[starts[after - 1] : starts[after]].count, others)):
                    yield number * self._each + after - 1
                at = text.find(longest, starts[after])
