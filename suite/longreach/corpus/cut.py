"""A corpus cut into units. It holds their UTF-8 and a few arrays, and no object for each unit."""

import ctypes
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from multiprocessing.sharedctypes import RawArray
from typing import Any, NamedTuple

import numpy as np

from longreach.corpus.packed import Lazy
from longreach.corpus.pool import Ints

LONG_UNIT = 1500  # characters


class RowText(NamedTuple):
    row: int  # its place in the source
    text: str
    heading: str | None
    parts: Iterable[str]  # not read if the text is a repeat


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _digest(text: bytes) -> bytes:
    return blake2b(text, digest_size=16).digest()


class CutCorpus:
    """Each part of each document is a unit, unless it repeats an earlier one."""

    def __init__(self, documents: Iterable[RowText], keep_repeats: bool) -> None:
        self.repeats = 0
        self._utf8, self._starts = bytearray(), array("q", [0])  # of all the parts
        self._documents: dict[bytes, int] = {}  # by the digest of the text
        self._first_parts, self._rows = array("q", [0]), array("q")  # of each document
        self._headings: list[str | None] = []
        digests, sizes = bytearray(), array("I")
        for row, text, heading, parts in documents:
            key = _digest(_encoded(text))
            if not keep_repeats and (known := self._documents.get(key)) is not None:
                self.repeats += self._first_parts[known + 1] - self._first_parts[known]
                continue
            for part in parts:
                self._utf8 += (encoded := _encoded(part))
                self._starts.append(len(self._utf8))
                digests += _digest(encoded)
                sizes.append(len(part))
            self._documents[key] = len(self._rows)
            self._first_parts.append(len(sizes))
            self._rows.append(row)
            self._headings.append(heading)
        self._number(np.frombuffer(digests, "S16"), keep_repeats)
        self.repeats += len(sizes) - len(self)
        kept = np.asarray(sizes)[self._parts]
        self.characters, self.in_long_units = int(kept.sum()), int(kept[kept > LONG_UNIT].sum())
        self.weights: Any = (ctypes.c_int32 * len(self))()  # for `Pool`, which fills them in

    def _number(self, digests: Any, keep_repeats: bool) -> None:
        """Sorting the digests brings each part beside its repeats, with the earliest first."""
        self._digests = digests
        self._sorted = order = np.argsort(digests, kind="stable").astype(np.uint32)
        digests.sort()
        original = np.arange(len(order), dtype=np.uint32)
        if not keep_repeats:
            again = np.flatnonzero(digests[1:] == digests[:-1]) + 1
            original[order[again]] = order[digests.searchsorted(digests[again])]
        is_unit = original == np.arange(len(order), dtype=np.uint32)
        self._parts = np.flatnonzero(is_unit).astype(np.uint32)  # of each unit
        self._units = (np.cumsum(is_unit, dtype=np.uint32) - 1)[original]  # of each part

    def __len__(self) -> int:
        return len(self._parts)

    def share_weights(self) -> None:
        """From now on, a unit that one worker process weighs is weighed for all."""
        self.weights = RawArray(ctypes.c_int32, len(self))

    @property
    def texts(self) -> Sequence[str]:
        utf8, starts, parts = self._utf8, self._starts, self._parts.data

        def text(unit: int) -> str:
            part = parts[unit]
            return utf8[starts[part] : starts[part + 1]].decode(errors="surrogatepass")

        return Lazy(len(self), text)

    @property
    def has_headings(self) -> bool:
        return any(self._headings)

    def origin(self, unit: int) -> tuple[int, str | None]:
        """A unit's row, and the heading of its document unless the unit starts with that."""
        part = self._parts.item(unit)
        document = bisect_right(self._first_parts, part) - 1
        first = part == self._first_parts[document]
        return self._rows[document], None if first else self._headings[document]

    def units_of(self, text: str) -> Ints:
        """The units that a document's text gave."""
        document = self._documents[_digest(_encoded(text))]
        first, last = self._first_parts[document : document + 2]
        return self._units[first:last].astype(np.int64)

    def find(self, text: str) -> int | None:
        """The last unit with this text, if there is one."""
        digest = _digest(_encoded(text))
        after = int(self._digests.searchsorted(digest, "right"))
        if after and self._digests[after - 1 : after].tobytes() == digest:
            return int(self._units[self._sorted[after - 1]])
        return None
