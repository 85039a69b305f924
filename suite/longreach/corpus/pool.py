"""Units of filler, each counted once.

A unit's *weight* is the number of tokens that it adds between two other units, separator included.
Where the separator holds a space or a line end, no token spans both of its sides, so weights add up
whatever the neighbours are.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longreach.core.unit import SEAM, Unit
from longreach.text.phrases import PhraseIndex

Ints = NDArray[np.int64]
Texts = NDArray[np.object_]

_AWKWARD = ["It ended.", '"Why?"', "1234", "'s", "(a)", "naïve—", "東京。", "x_", "<b>", "-", "Ω"]


class Scale:
    """Weighs units as they stand between `separator`s, inside `before` and `after`."""

    def __init__(
        self, count: Callable[[str], int], separator: str, before: str = "", after: str = ""
    ) -> None:
        self.count = count
        self._left, self._right = f"a{separator}{before}", f"{after}{separator}a"
        self._anchors = count(f"a{separator}a")
        self._glue = after + separator + before
        self._spaced = " " in separator or "\n" in separator or separator == SEAM

    def weigh(self, text: str) -> int:
        return self.count(self._left + text + self._right) - self._anchors

    def is_regular(self, text: str) -> bool:
        """False where the unit's start can merge with the end of the one before it."""
        return not (text[0].isspace() or (text[0] == "/" and self._left[-1] in "\r\n"))

    @cached_property
    def adds_up(self) -> bool:
        """Whether this tokenizer's counts add up across this separator, on awkward seams."""
        if not self._spaced:
            return False
        units = [unit for left in _AWKWARD for right in _AWKWARD for unit in (left, right)]
        return self.weigh(self._glue.join(units)) == sum(map(self.weigh, units))


def _objects(values: Iterable[Any]) -> Texts:
    return np.fromiter(values, dtype=object)


class Pool:
    """Texts that are weighed when first used. `units` are the same with their data, if needed.

    A `lazy` pool reads only the texts and units that are taken. `weights` is zeroed memory of four
    bytes a text, which other processes may fill too.
    """

    def __init__(
        self,
        texts: Sequence[str],
        scale: Scale,
        units: Sequence[Unit] | None = None,
        *,
        lazy: bool = False,
        weights: Any = None,
    ) -> None:
        self._texts, self._units = texts if lazy else list(texts), units
        self._scale, self._lazy = scale, lazy
        # 0 until a text is weighed, and negative if it is not regular.
        self._weights = np.frombuffer(weights or bytearray(4 * len(texts)), np.int32)

    def __len__(self) -> int:
        return len(self._texts)

    @cached_property
    def texts(self) -> Texts:
        return _objects(self._texts)

    @cached_property
    def units(self) -> Texts | None:
        return None if self._units is None else _objects(self._units)

    def take(self, at: Ints) -> tuple[Texts, Ints, NDArray[np.bool_], Texts | None]:
        """The texts at these places, their weights, whether those add up, and their units."""
        if self._lazy:
            texts = _objects(map(self._texts.__getitem__, at.tolist()))
            units = _objects(map(self._units.__getitem__, at.tolist())) if self._units else None
        else:
            texts, units = self.texts.take(at), None if self.units is None else self.units[at]
        signed = self._weights.take(at)
        if not signed.all():
            new = np.flatnonzero(signed == 0)
            signed[new] = self._weights[at[new]] = list(map(self._weigh, texts[new].tolist()))
        return texts, np.abs(signed, dtype=np.int64), signed > 0, units

    def _weigh(self, text: str) -> int:
        weight = self._scale.weigh(text)
        if weight < 1:
            return -1  # or filler would grow without end
        return weight if self._scale.is_regular(text) else -weight

    def weights(self, at: Ints) -> Ints:
        return self.take(at)[1]

    @cached_property
    def _index(self) -> PhraseIndex:
        return PhraseIndex(self._texts)

    def free_of(self, phrases: Iterable[str], removed: Counter[str]) -> NDArray[np.bool_]:
        """Which units hold none of the phrases, nor could form one with the next unit.

        `removed` is told how many units each phrase takes out.
        """
        free = np.ones(len(self), dtype=np.bool_)
        for phrase in phrases:
            if found := self._index.holding([phrase], or_begun=True):
                free[list(found)] = False
                removed[phrase] += len(found)
        return free
