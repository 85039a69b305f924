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
_SMALL = 8 << 20  # characters. Past that, only some blocks are kept, and each is larger
_BLOCK = 1 << 12  # characters, roughly
_KEPT_BYTES = 2 * _SMALL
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
        mean = sum(map(len, sample)) // (len(sample) or 1) + 1
        large = mean * len(texts) > _SMALL
        self._each = _BLOCK * (8 if large else 1) // mean + 1  # texts in a block
        self._until_signed = 0 if large else _FEW
        self._size = -(-len(texts) // self._each)
        self._blocks: dict[int, _Block] = {}
        self._kept = 0

    def _block(self, number: int) -> _Block:
        if (block := self._blocks.get(number)) is None:
            texts = self._texts[number * self._each : (number + 1) * self._each]
            text = squeeze("\0".join([text.replace("\0", " ") for text in texts]))
            block = _Block(text, [0, *accumulate([len(part) + 1 for part in text.split(b"\0")])])
            if self._kept < _KEPT_BYTES:
                self._blocks[number], self._kept = block, self._kept + len(text)
        return block

    @cached_property
    def _signatures(self) -> "Signatures":
        from longreach.text.signatures import Signatures  # `validate` starts without NumPy

        return Signatures((self._block(n).text for n in range(self._size)), self._size)

    def having(self, words: Sequence[str]) -> Iterator[int]:
        """The numbers of the texts that, once squeezed, hold every word, if only inside another."""
        longest, *others = wanted = sorted(map(str.encode, words), key=len, reverse=True)
        self._until_signed -= 1
        signed = self._size > 2 and self._until_signed < 0
        for number in self._signatures.possible(wanted) if signed else range(self._size):
            text, starts = self._block(number)
            at = text.find(longest)
            while at >= 0:
                after = bisect_right(starts, at)
                if not others or all(map(text[starts[after - 1] : starts[after]].count, others)):
                    yield number * self._each + after - 1
                at = text.find(longest, starts[after])
