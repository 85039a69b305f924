"""Evidence in place: the context is the stretch of a document round words that it holds."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import accumulate, islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from longreach.compile.depths import Piece
from longreach.compile.filler import Batch, Cut, Filler
from longreach.compile.items import Item
from longreach.compile.supply import Supply
from longreach.compile.wrap import Wrap
from longreach.core.unit import Unit
from longreach.corpus.pool import Ints, Pool


class Found(NamedTuple):
    """Where an item's evidence is in its document."""

    pool: Pool
    runs: list[tuple[int, int]]  # [first, last) of the units of each piece
    pieces: list[Piece]


class Locator:
    """Finds evidence by its words, however they are spaced or wrapped."""

    def __init__(self, supply: Supply[Any]) -> None:
        self._supply, self._separator = supply, supply.wrap.separator
        self._joined: tuple[Pool, str, list[int]] | None = None
        self._last: tuple[tuple[str, str | None], Found | str] | None = None

    def find(self, item: Item) -> Found | str:
        """The evidence's place, or why it has none. An item asks again at each depth."""
        if not self._last or self._last[0] != (item.id, item.variant):
            self._last = (item.id, item.variant), self._search(item)
        return self._last[1]

    def _search(self, item: Item) -> Found | str:
        pool = self._supply.document(item)
        if not self._joined or self._joined[0] is not pool:
            sizes = (len(text) + len(self._separator) for text in pool.texts)
            self._joined = pool, self._separator.join(pool.texts), [0, *accumulate(sizes)]
        _, text, starts = self._joined
        spans = []
        for unit in item.evidence:
            pattern = r"\s+".join(map(re.escape, unit.text.split()))
            matches = [match.span() for match in islice(re.finditer(pattern, text), 2)]
            if len(matches) != 1:
                return f"its evidence is {'more than once' if matches else 'not'} in the text"
            spans += matches
        runs: list[tuple[int, int]] = []
        for start, end in sorted(spans):
            first, last = bisect_right(starts, start) - 1, bisect_left(starts, end)
            if runs and first < runs[-1][1]:
                first, last = runs[-1][0], max(last, runs.pop()[1])
            runs.append((first, last))
        pieces = []
        for first, last in runs:
            start, end = starts[first], starts[last] - len(self._separator)
            inner = [(a - start, b - start) for a, b in sorted(spans) if start <= a < end]
            unit = Unit("") if pool.units is None else pool.units[first]
            pieces.append(Piece(0, unit._replace(text=text[start:end]), "evidence", 0, inner))
        return Found(pool, runs, pieces)


class Window(Filler):
    """Grows outward from the evidence, on each side in the proportion that a depth asks for."""

    def __init__(self, found: Found, wrap: Wrap, depth: float, length: int, by_units: bool) -> None:
        pool, runs = found.pool, found.runs
        between = [n for (_, end), (start, _) in pairwise(runs) for n in range(end, start)]
        sides = np.arange(runs[0][0])[::-1], np.arange(runs[-1][1], len(pool))
        near = [_reach(pool, side, length, by_units) for side in sides]
        keys = [
            sums / max(share, 1e-9)
            for (_, sums), share in zip(near, (depth, 1 - depth), strict=True)
        ]
        # The unit before the evidence brings the heading of its document.
        headed = bool(len(sides[0]) and found.pieces[0].unit.heading)
        keys[0][:headed] = -1
        outward = np.concatenate([side for side, _ in near])
        outward = outward[np.argsort(np.concatenate(keys), kind="stable")]
        self._order = np.concatenate([np.array(between, dtype=np.int64), outward])
        self._firsts = [first for first, _ in runs]
        super().__init__(iter([Batch.of(pool, self._order)]), wrap, [], least=len(between) + headed)

    def _ordered(self, taken: Batch) -> Batch:
        return taken.take(np.argsort(self._order[: len(taken.texts)]))

    def _cut(
        self, units: int, part: tuple[str, int] | None, used: int, grows_at: int | None
    ) -> Cut:
        places = np.searchsorted(np.sort(self._order[:units]), self._firsts).tolist()
        return replace(super()._cut(units, part, used, grows_at), places=places)


def _reach(pool: Pool, side: Ints, length: int, by_units: bool) -> tuple[Ints, Any]:
    """Enough units of one side to fill the length alone, and the distance to each one's middle."""
    size = 64
    while True:
        weights = np.ones(len(side[:size]), np.int64) if by_units else pool.weights(side[:size])
        if size >= len(side) or weights.sum() > 2 * length:
            return side[:size], np.cumsum(weights) - weights / 2
        size *= 2
