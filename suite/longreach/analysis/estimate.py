"""Means with their uncertainty, by resampling items and groups. See docs/statistics.md.

Every estimate of a family uses the same seeded weights, so an item's lengths, depths and
variants move together, and the difference of two estimates is paired.
"""

import hashlib
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from longreach.analysis.groups import BORROWED, design_effect, worth
from longreach.analysis.result import Interval, Score

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

DRAWS = 1000
_TAIL = DRAWS // 40
_MOST_WEIGHTS = 1000  # further items share weights: the same variance, in bounded memory
_BLOCK = 256  # rows of weights; for more, BLAS wakes threads that cost more than they save
_BEYOND = 1.5  # a difference's added item lies this many times as far out as any real one
_COARSEST = 1 / 4.5  # fewer than five items show no scale
_LOG_RANKS = np.log((np.arange(DRAWS) + 0.5) / DRAWS)


class Family(NamedTuple):
    """The items that some tasks share."""

    name: str
    items: int
    groups: bytes = b""  # for each item, the number of its group, packed; empty without groups
    correlation: float = 0  # of answers within a group, over a whole run


@lru_cache(maxsize=32)
def _weights(name: str, count: int) -> Floats:
    """Exponential weights, items by draws, from the one stream that NumPy promises to keep."""
    stream = np.random.PCG64(int.from_bytes(hashlib.sha256(name.encode()).digest()))
    weights = np.empty((count, DRAWS))
    for row in weights:
        row[:] = -np.log(((stream.random_raw(DRAWS) >> np.uint64(12)) + 0.5) / 2.0**52)
    return weights


@lru_cache(maxsize=256)
def _kept(grain: float) -> Floats:
    """The share that the real items keep in each draw, beside one added item: a beta variable."""
    return np.asarray(np.exp(_LOG_RANKS * grain))


class _Stakes:
    """By family, the share of an estimate that rests on each item.

    Runs with the same samples have the very same object, so what follows from it is cached.
    """

    def __init__(self, shares: dict[str, Floats]) -> None:
        self.shares = shares
        self.grain = max(float(each[each.argmax()]) for each in shares.values())


@lru_cache(maxsize=256)
def _larger(first: _Stakes, second: _Stakes) -> _Stakes:
    if first is second:
        return first
    shares = dict(first.shares)
    for family, theirs in second.shares.items():
        shares[family] = np.maximum(shares[family], theirs) if family in shares else theirs
    return _Stakes(shares)


@lru_cache(maxsize=256)
def _mixed(parts: tuple[_Stakes, ...], weights: tuple[float, ...]) -> _Stakes:
    alike: dict[_Stakes, float] = {}
    for part, weight in zip(parts, weights, strict=True):
        alike[part] = alike.get(part, 0) + weight
    if len(alike) == 1:
        return parts[0]
    return _Stakes(_summed((weight, part.shares) for part, weight in alike.items()))


def _summed(parts: Iterable[tuple[float, dict[str, Floats]]]) -> dict[str, Floats]:
    sums: dict[str, Floats] = {}
    for weight, own in parts:
        for family, each in own.items():
            sums[family] = sums[family] + weight * each if family in sums else weight * each
    return sums


class _Pulls:
    """By family, how far each item pulls an estimate. Only a difference needs to know, so this is
    worked out when it is first asked for."""

    def __init__(self, work_out: Callable[[], dict[str, Floats]]) -> None:
        self._work_out = work_out
        self._found: dict[str, Floats] | None = None

    @classmethod
    def of(cls, weights: Sequence[float], parts: Sequence["_Pulls"]) -> "_Pulls":
        return cls(lambda: _summed(zip(weights, map(cls.by_family, parts), strict=True)))

    def by_family(self) -> dict[str, Floats]:
        self._found = self._found or self._work_out()
        return self._found


@dataclass(eq=False, slots=True)
class Estimate:
    """A score from 0 to 1, or a difference of scores."""

    value: float
    errors: Floats  # each draw's value, less `value`
    stakes: _Stakes
    pulls: _Pulls
    floor: float = 0  # below 0 for a difference
    _points: tuple[float, float, float] | None = None

    @property
    def grain(self) -> float:
        """The largest share that rests on one item."""
        return self.stakes.grain

    def less(self, other: "Estimate", share: float = 1) -> "Estimate":
        return Estimate(
            self.value - share * other.value,
            self.errors - share * other.errors,
            _larger(self.stakes, other.stakes),
            _Pulls.of((1, -share), (self.pulls, other.pulls)),
            -share,
        )

    def worst(self) -> Floats:
        """The draws, with one more item that goes against the estimate."""
        return self._with_item(max(self.value - self._reach(), self.floor))

    def very_worst(self) -> Floats:
        """The same, with that item at the extreme, whatever the real items show."""
        return self._with_item(self.floor)

    def best(self) -> Floats:
        return self._with_item(min(self.value + self._reach(), 1))

    def _with_item(self, score: float) -> Floats:
        return score + (self._draws() - score) * _kept(self.grain)

    def _reach(self) -> float:
        """How far from the value the added item may lie.

        Any item can be all wrong or all right. But one that is all wrong on one side of a
        difference and all right on the other would hide every loss in a few dozen items, however
        many samples each has. There the real items set the scale, if they show one.
        """
        if self.floor == 0 or self.grain > _COARSEST:
            return math.inf
        pulls = np.concatenate(list(self.pulls.by_family().values()))
        farthest = float(abs(pulls).max()) / self.grain
        return _BEYOND * farthest if farthest > 1e-9 else math.inf

    def _draws(self) -> Floats:
        draws = self.value + self.errors
        return np.minimum(np.maximum(draws, self.floor, out=draws), 1.0, out=draws)

    @property
    def points(self) -> tuple[float, float, float]:
        """The value and the ends of its 95% interval, out of 100."""
        if self._points is None:
            value, reach, kept = self.value, self._reach(), _kept(self.stakes.grain)
            # The ends of `worst` and `best`, without their copies: reports need thousands.
            worst, best = max(value - reach, self.floor), min(value + reach, 1.0)
            draws = self._draws()
            below = (draws - worst if worst else draws) * kept
            above = np.multiply(np.subtract(draws, best, out=draws), kept, out=draws)
            below.partition(_TAIL - 1)
            above.partition(DRAWS - _TAIL)
            low = min(worst + below.item(_TAIL - 1), value)
            high = max(best + above.item(DRAWS - _TAIL), value)
            self._points = rounded(100 * value), rounded(100 * low), rounded(100 * high)
        return self._points


def lower(draws: Floats) -> float:
    return float(np.partition(draws, _TAIL - 1)[_TAIL - 1])


def upper(draws: Floats) -> float:
    return float(np.partition(draws, -_TAIL)[-_TAIL])


class _Design(NamedTuple):
    """What a mean needs to know of its samples' items. Every model of a release shares it."""

    slots: Ints  # for each sample, the row of its item's weights
    counts: Ints  # of samples, by row
    totals: Floats  # the weight of all the samples, by draw
    stakes: _Stakes


@lru_cache(maxsize=1024)
def _design(family: Family, packed_items: bytes) -> _Design:
    items, size = np.frombuffer(packed_items, np.int64), min(family.items, _MOST_WEIGHTS)
    counts = np.bincount(items % size, minlength=size)
    stakes = _Stakes({family.name: np.bincount(items, minlength=family.items) / len(items)})
    return _Design(items % size, counts, _weighted(family, counts.astype(float)), stakes)


def _weighted(family: Family, sums: Floats) -> Floats:
    weights, (rows,) = _weights(family.name, len(sums)), sums.nonzero()
    if len(rows) <= len(sums) / 3:
        return sums.take(rows) @ weights.take(rows, axis=0)
    blocks = (slice(start, start + _BLOCK) for start in range(0, len(sums), _BLOCK))
    return reduce(np.add, (sums[block] @ weights[block] for block in blocks))


def mean(family: Family, items: Ints, values: Floats, floor: int = 0) -> Estimate | None:
    """The mean of the values that are not NaN; `items` numbers their items within the family."""
    if math.isnan(total := float(values.sum())):
        known = ~np.isnan(values)
        return mean(family, items[known], values[known], floor)
    if not len(items):
        return None
    if family.groups:
        return _grouped_mean(family, items, values, floor)
    value, design = total / len(items), _design(family, items.tobytes())
    usual = round(value)  # most scores are this, and their weights need not be read
    sums = np.asarray(np.bincount(design.slots, values - usual, len(design.counts)), dtype=float)
    errors, count = _weighted(family, sums), len(items)
    errors /= design.totals
    errors += usual - value
    pulls = _Pulls(lambda: {family.name: (sums + (usual - value) * design.counts) / count})
    return Estimate(value, errors, design.stakes, pulls, floor)


def _grouped_mean(family: Family, items: Ints, values: Floats, floor: int) -> Estimate | None:
    """Resamples groups. A few groups show little of how groups vary, so their draws are mixed
    with those of the items, widened by the correlation that the whole run shows."""
    numbers = np.frombuffer(family.groups, np.int64)
    by_item = mean(Family(family.name, family.items), items, values, floor)
    by_group = mean(Family(f"{family.name} groups", numbers.max() + 1), numbers[items], values)
    if not (by_item and by_group):
        return None
    count, groups = 1 / by_item.grain, 1 / by_group.grain
    size, own = count / groups, (groups - 1) / (groups - 1 + BORROWED)
    effect = design_effect(size, family.correlation)
    errors = by_item.errors * math.sqrt((1 - own) * effect * (count + 1) / max(count - effect, 1))
    errors += by_group.errors * math.sqrt((groups + 1) / (groups - 1 + BORROWED))
    errors *= 1 + 1.3 / (groups - 1 + BORROWED)  # about Student's t over the normal, at 95%
    heavier = size / worth(size, family.correlation)  # the added item stands for so many
    stakes = _Stakes(_summed([(min(heavier, count), by_item.stakes.shares)]))
    return Estimate(by_item.value, errors, stakes, _Pulls.of([heavier], [by_item.pulls]), floor)


def blend(parts: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """The weighted mean of estimates, such as those at several lengths."""
    total = sum(weights)
    shares = tuple([weight / total for weight in weights])
    return _blend(parts, shares, _mixed(tuple([part.stakes for part in parts]), shares), shares)


def _blend(
    parts: Sequence[Estimate], shares: Sequence[float], stakes: _Stakes, scales: Sequence[float]
) -> Estimate:
    """`shares` weigh the values, and `scales` the errors."""
    value = math.fsum([share * part.value for share, part in zip(shares, parts, strict=True)])
    errors = np.dot(scales, np.array([part.errors for part in parts]))
    pulls = _Pulls.of(shares, [part.pulls for part in parts])
    return Estimate(value, errors, stakes, pulls, parts[0].floor)


def average(estimates: Iterable[Estimate | None]) -> Estimate | None:
    """The plain mean of the estimates that exist. They may rest on different items.

    Resampling n items gives only (n-1)/(n+1) of a mean's variance. The added item makes up for
    that in one set of items, but not in the mean of many sets, whose errors so are scaled up.
    """
    parts = [part for part in estimates if part]
    if len(parts) < 2:
        return parts[0] if parts else None
    share, grains = 1 / len(parts), [part.stakes.grain for part in parts]
    shares = (share,) * len(parts)
    stakes = _mixed(tuple([part.stakes for part in parts]), shares)
    if math.isclose(stakes.grain, share * sum(grains)):
        return _blend(parts, shares, stakes, shares)
    scales = [0 if math.isclose(g, 1) else share * math.sqrt((1 + g) / (1 - g)) for g in grains]
    found = _blend(parts, shares, stakes, scales)
    for part, scale in zip(parts, scales, strict=True):
        if not scale:
            found.errors += share * _toss(part)
    return found


def of_all(estimates: Iterable[Estimate | None]) -> Estimate | None:
    """Their average, if none is lacking."""
    parts = list(estimates)
    return average(parts) if all(parts) else None


def _toss(part: Estimate) -> Floats:
    """Errors for a mean of one item, which shows no variance: those of a coin."""
    toss = np.sign(_weights(next(iter(part.stakes.shares)), 1)[0] - np.log(2))
    return np.asarray(toss * (1 - part.floor) / 2)


def difference(first: Estimate | None, second: Estimate | None) -> Estimate | None:
    return first.less(second) if first and second else None


def rounded(number: float) -> float:
    """To four places. The first rounding removes what differs between machines."""
    return round(round(number, 9), 4) + 0.0


def as_interval(estimate: Estimate) -> Interval:
    value, low, high = estimate.points
    return {"value": value, "low": low, "high": high}


def interval_if(estimate: Estimate | None) -> Interval | None:
    return as_interval(estimate) if estimate else None


def as_score(estimate: Estimate | None) -> Score:
    if estimate is None:
        return {"score": None, "low": None, "high": None}
    score, low, high = estimate.points
    return {"score": score, "low": low, "high": high}
