"""Filler of a few texts, repeated in turn."""

from collections.abc import Iterator

import numpy as np

from longreach.compile.filler import Batch
from longreach.compile.items import Item
from longreach.compile.supply import Supply, Workshop
from longreach.core.task import RepeatFiller
from longreach.core.unit import Unit
from longreach.corpus.pool import Pool


class RepeatSupply(Supply[RepeatFiller]):
    def __init__(self, spec: RepeatFiller, shop: Workshop) -> None:
        super().__init__(spec, shop)
        self.backwards = self.cuttable = bool("".join(spec.repeat).strip())

    def batches(self, item: Item) -> Iterator[Batch]:
        """Backwards, as prose is."""
        texts = self.spec.repeat
        key = repr((texts, self.maker.stages.reads_units, self.setting))
        if key not in self.pools:
            self.pools[key] = self.pool([Unit(text, {}, n) for n, text in enumerate(texts, 1)])
        pool: Pool = self.pools[key]
        once = Batch.of(pool, np.flatnonzero(self.free(pool, item)))
        if size := len(once.texts):
            offset = self.maker.random("filler", item.id).integer(0, size - 1)
            for start, stop in self.ranges(1 << 40):
                turn = once.take((offset - start - np.arange(size)) % size)
                yield turn.repeated(stop - start)
