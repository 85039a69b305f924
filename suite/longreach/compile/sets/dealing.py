"""Deals the sets of one kind: each line's fields, wording and depth, by array arithmetic.

A set depends on its number alone, never on how many are dealt, and all are drawn in the same way.
So a longer context holds the sets of a shorter one, and the first set looks like any other.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from longreach.compile.order import permutation, smallest, sort_keys
from longreach.compile.sets.decks import Deck
from longreach.core import limits
from longreach.core.task import SetSpec
from longreach.corpus.files import Row
from longreach.corpus.pool import Ints, Texts
from longreach.spec.draws import Random
from longreach.spec.templates import plain_parts

Purpose = tuple[str | int, ...]  # the seed, the context's number and the kind's name


class Dealt(NamedTuple):
    """Each array has a row for each set, and a column for each of its lines."""

    texts: Texts
    depths: NDArray[np.float64]
    fields: dict[str, Ints]  # places in the fields' decks


class Dealer:
    """Deals sets of one kind."""

    def __init__(self, spec: SetSpec, sources: Mapping[str, Sequence[Row]]) -> None:
        self.spec = spec
        self._decks = {f.name: Deck(f, sources) for f in (*spec.keys, *spec.values) if not f.among}
        self._decks |= {f.name: self._decks[f.among] for f in spec.values if f.among}
        self._shape = [key.take for key in spec.keys]
        self.lines = math.prod(self._shape)
        self._hands = [len(self._decks[key.name].hands(Random())) for key in spec.keys]
        self.most = math.prod(self._hands)  # sets in one context
        if self.most > limits.SET_VALUES:
            raise spec.declared.fault(
                f"has keys for {self.most:,} sets, past the limit of {limits.SET_VALUES:,}."
            )

    def deal(self, sets: int, purpose: Purpose) -> Dealt:
        fields = self._keys(sets, purpose)
        for field in self.spec.values:
            own = (*purpose, "value", field.name)
            if field.among:
                fields[field.name] = self._ring(fields[field.among], field.among, Random(*own))
            else:
                fields[field.name] = self._decks[field.name].deal(sets, self.lines, own)
        wordings = self._draws(sets, Random(*purpose, "wording")) >> np.uint64(1)
        texts = self._texts({name: at.ravel() for name, at in fields.items()}, wordings.ravel())
        # Each line of a set has a stretch of the context to itself, and lies anywhere in that.
        stretch = self._draws(sets, Random(*purpose, "stretch")).argsort(axis=1)
        within = self._draws(sets, Random(*purpose, "depth")) >> np.uint64(32)
        depths = (stretch + within / 2**32) / self.lines
        return Dealt(texts.reshape(sets, self.lines), depths, fields)

    def first_set(self, purpose: Purpose) -> list[dict[str, Any]]:
        """Its lines as templates see them, in the order in which they are printed."""
        dealt = self.deal(1, purpose)
        order = dealt.depths[0].argsort(kind="stable")
        columns = {
            name: self._decks[name].values(at[0][order]) for name, at in dealt.fields.items()
        }
        columns["text"] = list(dealt.texts[0][order])
        columns["depth"] = list(map(float, dealt.depths[0][order]))
        columns["number"] = list(range(1, self.lines + 1))
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _draws(self, sets: int, random: Random) -> NDArray[np.uint64]:
        return sort_keys(sets * self.lines, random).reshape(sets, self.lines)

    def _keys(self, sets: int, purpose: Purpose) -> dict[str, Ints]:
        """Each set has a hand of every key, and a line for each combination of their values."""
        keys = self.spec.keys
        slow = [n for n, key in enumerate(keys) if key.slow]
        axes = slow + [n for n in range(len(keys)) if n not in slow]
        turns = math.prod(self._hands[n] for n in slow)
        each = self.most // turns
        cells = [
            turn * each
            + smallest(
                sort_keys(each, Random(*purpose, "sets", number)), min(each, sets - number * each)
            )
            for number, turn in enumerate(
                permutation(turns, Random(*purpose, "turns"))[: math.ceil(sets / each)].tolist()
            )
        ]
        hands = np.unravel_index(np.concatenate(cells), [self._hands[n] for n in axes])
        places = np.unravel_index(np.arange(self.lines), self._shape)
        fields = {}
        for n, key in enumerate(keys):
            cut = self._decks[key.name].hands(Random(*purpose, "key", key.name))
            fields[key.name] = cut[hands[axes.index(n)]][:, places[n]]
        return fields

    def _ring(self, own: Ints, key: str, random: Random) -> Ints:
        """The next value of a key, round a ring that each combination of the other keys has."""
        sets, axis = len(own), 1 + [each.name for each in self.spec.keys].index(key)
        values = own.reshape(sets, *self._shape)
        order = self._draws(sets, random).reshape(values.shape).argsort(axis=axis)
        ring, following = np.take_along_axis(values, order, axis), np.empty_like(values)
        np.put_along_axis(following, order, np.roll(ring, -1, axis), axis)
        return following.reshape(sets, self.lines)

    def _texts(self, fields: dict[str, Ints], draws: NDArray[np.uint64]) -> Texts:
        """Each line gets one of the wordings, all being equally likely."""
        chosen = draws.astype(np.int64) % len(self.spec.wordings)
        texts = np.empty(len(draws), dtype=object)
        for number, wording in enumerate(self.spec.wordings):
            at = np.flatnonzero(chosen == number)
            printed = np.full(len(at), "", dtype=object)
            for part in plain_parts(wording.source.strip()) or ():
                if isinstance(part, str):
                    printed += part
                else:
                    printed += self._decks[part[0]].texts(fields[part[0]][at], *part[1:])
            texts[at] = printed
        return texts
