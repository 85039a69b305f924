"""An item's filler, cut to a budget of tokens or units."""

import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from longreach.compile.order import permutation
from longreach.compile.wrap import Wrap
from longreach.corpus.pool import Ints, Pool, Texts
from longreach.spec.draws import Random
from longreach.text.phrases import PhraseIndex


class Batch(NamedTuple):
    """Some units: their texts, their weights in tokens, and whether those weights add up."""

    texts: Texts
    weights: Ints
    regular: NDArray[np.bool_]
    units: Texts | None = None  # each `Unit`, where the task needs more than its text

    @classmethod
    def of(cls, pool: Pool, at: Ints) -> "Batch":
        return cls(*pool.take(at))

    @classmethod
    def join(cls, batches: Iterable["Batch"]) -> "Batch":
        filled = [batch for batch in batches if len(batch.texts)]
        if len(filled) < 2:
            return filled[0] if filled else _NONE
        columns = zip(*filled, strict=True)
        joined: list[Any] = [None if c[0] is None else np.concatenate(c) for c in columns]
        return cls(*joined)

    def take(self, at: Ints | slice) -> "Batch":
        units = None if self.units is None else self.units[at]
        return Batch(self.texts[at], self.weights[at], self.regular[at], units)


_NONE = Batch(np.empty(0, dtype=object), np.empty(0, dtype=np.int64), np.empty(0, dtype=np.bool_))


@dataclass(frozen=True)
class Cut:
    """Filler units in the order in which they are printed."""

    texts: Texts
    weights: Ints
    regular: bool
    used: int  # of the budget
    grows_at: int | None  # no smaller budget gives more; None if the filler has run out
    units: Texts | None = None
    shortened: bool = False  # one unit is only a part of itself
    places: list[int] | None = None  # for evidence in place: the units before each piece


NO_FILLER = Cut(_NONE.texts, _NONE.weights, True, 0, None)


@dataclass
class Filler:
    """Draws as many batches as a budget needs, and gives their first units as a `Cut`."""

    batches: Iterator[Batch]
    wrap: Wrap
    exclude: list[str]
    backwards: bool = False  # units join at the start, so that the context ends alike at any length
    whole: bool = True  # otherwise the last unit to join is cut to fit
    least: int = 0  # units that every context needs
    step: int = 1  # further units join this many at a time
    shuffle: Callable[[], Random] | None = None

    def __post_init__(self) -> None:
        self._have = _NONE
        self._sums: Ints = np.zeros(1, dtype=np.int64)
        self._cuts: dict[int, Cut] = {}
        self._shuffled = np.zeros(0, dtype=np.int64)

    def _grow(self, units: int, budget: int) -> None:
        have, weight, more = len(self._have.texts), int(self._sums[-1]), []
        while (have < units or weight <= budget) and (batch := next(self.batches, None)):
            more.append(batch)
            have, weight = have + len(batch.texts), weight + int(batch.weights.sum())
        if more:
            self._have = Batch.join([self._have, *more])
            self._sums = np.concatenate([[0], np.cumsum(self._have.weights)])

    def of_units(self, units: int) -> Cut:
        """That many whole units, or as many as there are."""
        self._grow(units, -1)
        return self._cut(min(units, len(self._have.texts)), None, 0, None)

    def of_tokens(self, budget: int) -> Cut:
        """As much as the budget holds, and never less than `least` units."""
        if budget not in self._cuts:
            self._cuts[budget] = self._of_tokens(budget)
        return self._cuts[budget]

    def _of_tokens(self, budget: int) -> Cut:
        self._grow(self.least, budget)
        reach = max(int(self._sums.searchsorted(budget, "right")), self.least) + self.step
        self._grow(reach, -1)
        reach = min(reach, len(self._have.texts))
        sums = self._sums[: reach + 1] + self.wrap.extra_sums(reach)
        units = max(int(sums.searchsorted(budget, "right")) - 1, min(self.least, reach))
        units -= max(units - self.least, 0) % self.step
        used = int(sums[units])
        if units + self.step > reach:
            return self._cut(units, None, used, None)
        grows_at = int(sums[units + self.step])
        if self.whole or budget < used:
            return self._cut(units, None, used, grows_at)
        label = grows_at - used - int(self._have.weights[units])
        part = self._part(self._have.texts[units], budget - used - label)
        return self._cut(units, part, used + (part[1] + label if part else 0), budget + 1)

    def _part(self, text: str, room: int) -> tuple[str, int] | None:
        """The most of a unit that fits, with its weight. It ends at a word where that does too."""
        weigh, backwards = self.wrap.scale.weigh, self.backwards

        def piece(size: int) -> str:
            return (text[len(text) - size :] if backwards else text[:size]).strip()

        sizes = range(1, min(len(text), 16 * room + 16))
        part = piece(bisect_right(sizes, room, key=lambda size: weigh(piece(size))))
        while part and unicodedata.combining(part[0]):
            part = part[1:]
        if not part:
            return None
        weight = weigh(part)
        beside = text[-len(part) - 1] if backwards else text[len(part)]
        if not beside.isspace():
            words = (part.partition(" ")[2] if backwards else part.rpartition(" ")[0]).strip()
            # Half a word can be an answer: "no" from "piano".
            if (words and weigh(words) == weight) or self._leaks(part):
                part, weight = words, weigh(words)
        if not part or not 0 < weight <= room or (not backwards and self._leaks(part)):
            return None
        return part, weight

    def _leaks(self, text: str) -> bool:
        return bool(self.exclude and PhraseIndex([text]).holding(self.exclude, or_begun=True))

    def _cut(
        self, units: int, part: tuple[str, int] | None, used: int, grows_at: int | None
    ) -> Cut:
        taken = self._have.take(slice(units))
        if part:
            regular = self.wrap.scale.is_regular(part[0])
            source = self._have.take(slice(units, units + 1))
            last = np.array([part[0]], dtype=object), np.array([part[1]]), np.array([regular])
            taken = Batch.join([taken, Batch(*last, source.units)])
        taken = self._headed(self._ordered(taken))
        regular = bool(taken.regular.all())
        return Cut(taken.texts, taken.weights, regular, used, grows_at, taken.units, bool(part))

    def _ordered(self, taken: Batch) -> Batch:
        """From the order of joining to that of printing."""
        if self.shuffle:
            return taken.take(self._shuffle(len(taken.texts)))
        return taken.take(slice(None, None, -1)) if self.backwards else taken

    def _shuffle(self, size: int) -> Ints:
        """Units keep their order as more join them, so one shuffle serves all the smaller cuts."""
        if self.shuffle and size > len(self._shuffled):
            self._shuffled = permutation(size + 64, self.shuffle())
        return self._shuffled[self._shuffled < size]

    def _headed(self, taken: Batch) -> Batch:
        """A context that starts inside a document still names it."""
        if taken.units is None or not len(taken.units) or not taken.units[0].heading:
            return taken
        texts, weights = taken.texts.copy(), taken.weights.copy()
        texts[0] = f"{taken.units[0].heading}\n{texts[0]}"
        weights[0] = self.wrap.scale.weigh(texts[0])
        return taken._replace(texts=texts, weights=weights)
