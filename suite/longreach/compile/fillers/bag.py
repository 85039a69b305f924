"""A bag of words with given counts. It grows without ever changing which words lead."""

import itertools
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple, cast

import numpy as np

from longreach.compile.filler import Batch, Filler
from longreach.compile.fillers.generated import TemplateSupply
from longreach.compile.items import Item
from longreach.compile.supply import Supply, Workshop
from longreach.core.task import BagFiller, Template, TemplateFiller
from longreach.core.unit import Unit
from longreach.corpus.pool import Ints, Texts
from longreach.spec.templates import render

_TICK = 1000  # times are whole numbers, so that every system sorts them alike


class Entries(NamedTuple):
    """A bag's entries in the order of joining, each as its word's place among all the words."""

    batches: Iterator[Ints]
    least: int  # entries that every context needs
    step: int  # further entries join this many at a time


class _Words:
    """The given words, and then as many others as have been asked for."""

    def __init__(self, given: Batch, others: Iterator[Batch]) -> None:
        self.known, self._others = given, others

    def __len__(self) -> int:
        return len(self.known.texts)

    def grow(self) -> bool:
        if (more := next(self._others, None)) is not None:
            self.known = Batch.join([self.known, more])
        return more is not None

    def numbered(self, at: Ints) -> Batch:
        return Batch(cast(Texts, at), self.known.weights.take(at), self.known.regular.take(at))


class _Bag(Filler):
    """Is cut and shuffled with numbers in place of texts, which are far quicker to move."""

    words: _Words

    def _ordered(self, taken: Batch) -> Batch:
        at = taken.texts[self._shuffle(len(taken.texts))]
        return self.words.known.take(at.astype(np.int64, copy=False))


class BagSupply(Supply[BagFiller]):
    def __init__(self, spec: BagFiller, shop: Workshop) -> None:
        super().__init__(spec, shop)
        self._others = TemplateSupply(TemplateFiller(spec.template), shop)

    def filler(self, item: Item, length: int) -> Filler:
        given = self.maker.texts(self.spec.words, item.id, item.scope)
        self._others.left_out = self.left_out
        first = Batch.of(self.pool([Unit(word) for word in given]), np.arange(len(given)))
        words = _Words(first, self._others.batches(item))
        if self.spec.zipf:
            entries = zipf_entries(words, self.spec.zipf)
            self._others.usual = int(2 * self.usual ** (1 / self.spec.zipf))
        else:
            counts = (_count(each, length) for each in (self.spec.times, self.spec.others))
            entries = counted_entries(words, *counts)
            self._others.usual = self.usual // entries.step
        bag = _Bag(map(words.numbered, entries.batches), self.wrap, item.exclude)
        bag.least, bag.step, bag.words = entries.least, entries.step, words
        bag.shuffle = partial(self.maker.random, "bag", item.id)
        return bag


def _count(template: Template | None, length: int) -> int:
    count: int = render(template, {"length": length}, int) if template else 1
    if template and not 1 <= count <= 100_000:
        raise template.fault(f"must be from 1 to 100,000, not {count}.")
    return count


def counted_entries(words: _Words, times: int, other_times: int) -> Entries:
    def batches() -> Iterator[Ints]:
        yield np.arange(done := len(words)).repeat(times)
        while words.grow():
            yield np.arange(done, done := len(words)).repeat(other_times)

    return Entries(batches(), len(words) * times, other_times)


def zipf_entries(words: _Words, alpha: float) -> Entries:
    """The word of rank r joins once in every r^alpha ticks."""
    last = len(words)
    # By then, the last of the given words is at least two ahead of the next.
    start = int(3 * _TICK / (last**-alpha - (last + 1) ** -alpha)) if last else _TICK

    def batches() -> Iterator[Ints]:
        for step in itertools.count():
            ranks = _ranks(alpha, start << step - 1 if step else 0, start << step)
            while len(words) <= ranks.max():
                if not words.grow():
                    return
            yield ranks

    return Entries(batches(), len(_ranks(alpha, 0, start)), 1)


@lru_cache(maxsize=64)
def _ranks(alpha: float, after: int, until: int) -> Ints:
    """The ranks, from 0, of the entries that join in that time, in order."""
    periods = itertools.takewhile(
        lambda period: period <= until, (round(rank**alpha * _TICK) for rank in itertools.count(1))
    )
    times = [np.arange(after // p + 1, until // p + 1, dtype=np.int64) * p for p in periods]
    ranks = np.repeat(np.arange(len(times), dtype=np.int64), [len(each) for each in times])
    return ranks[np.argsort(np.concatenate(times), kind="stable")]
