"""Where to look next for the length at which a score crosses its threshold.

It sees only numbers. At each length, each family of tasks has portions: whole contexts, taken in
a fixed order. A round takes more portions of some families.

A leaderboard proves a result's skips by replaying this search, so its choices must not change.
"""

from collections.abc import Callable, Mapping
from functools import cache
from math import inf
from statistics import fmean
from typing import NamedTuple

import numpy as np

from longreach.analysis.estimate import Floats
from longreach.analysis.falling import GRID, beliefs, likelihood
from longreach.analysis.groups import BORROWED, Variation, design_effect
from longreach.analysis.rules import ABOVE_CHANCE, EPSILON
from longreach.analysis.sequential import MOST_FAILED, TOLERANCE
from longreach.core.manifest import Threshold

# The search stops when the chance of an error beyond the tolerance is this small. Most runs stop
# well under it: benchmarks/adaptive.py measures the rate.
RISK = 0.03
_FIRST_OF_BASE = 4  # portions
_FEWEST = 2  # portions behind a verdict: one context says little of the next
_NEARLY = 1.5  # a shorter length is tested first if its risk is within this factor of the least
_SPENT = 0.8  # of the variance that even all portions leave: more samples cannot buy it back
_EXACT = 1e5  # samples, for a score that is not in doubt

Score = tuple[float, float]  # a mean from 0 to 1, and the independent samples that it is worth
Taken = dict[tuple[int, str], int]  # portions, by length and family


class Stock(NamedTuple):
    """What one family offers at one length."""

    portions: int
    cost: float  # of one, in any unit


class Tally(NamedTuple):
    """Answers by portion and task."""

    asked: Floats
    scored: Floats
    sums: Floats
    squares: Floats


class _Share(NamedTuple):
    """One family's part in a length's score. The first four are sums over its tasks."""

    means: float
    floors: float  # the same, with failed requests as wrong
    failed: float  # shares of failed requests
    smoothed: float  # the means, moved off 0 and 1
    tasks: int
    size: float  # samples in a portion
    variance: float  # of one portion's `means`, if its answers were independent
    variation: Variation


class _Look(NamedTuple):
    """One length, on the portions taken so far."""

    value: float
    floor: float
    failed: float
    samples: float  # the independent ones that it is worth
    variances: dict[str, float]  # by family: what a single portion of it would add

    def hangs_on_failures(self, mark: float) -> bool:
        return self.failed > MOST_FAILED and self.floor < mark <= self.floor + self.failed


class StalledError(Exception):
    """Too many requests have failed for the search to go on."""


class Bisection:
    """Gallops up the lengths until one fails, then samples where the crossing most likely lies."""

    def __init__(
        self,
        stocks: Mapping[int, Mapping[str, Stock]],
        read: Callable[[int, str, int], Tally],
        rule: Threshold,
        base: list[int],
        chance: float,
        whole_base: Callable[[], float] | None = None,
    ) -> None:
        """`stocks` holds the lengths that can be asked, and `read` tallies a family's first
        portions at one. `whole_base` gives a base score that needs all of its samples."""
        self.stocks, self.lengths, self.rule, self.base = stocks, sorted(stocks), rule, base
        self.least, self.whole_base = (chance + ABOVE_CHANCE) / 100, whole_base
        self._share = cache(lambda length, family, count: _share(read(length, family, count)))

    def next_round(self, taken: Taken) -> Taken:
        """The counts that the next round raises. There are none when the search has ended."""
        start = inf if self.whole_base else _FIRST_OF_BASE
        if more := {key: n for at in self.base for key, n in self._to(at, start, taken).items()}:
            return more
        looks = self._looks(taken)
        base = self._base(looks)
        if any(looks[length].hangs_on_failures(self.least) for length in self.base):
            raise StalledError
        if base and not self._surely_placed(base) and (more := self._grow(self.base, looks, taken)):
            return more
        if base and base[0] < self.least - EPSILON:
            return {}
        mark = self.rule["share"] * base[0] if base else self.rule["score"] / 100
        if any(look.hangs_on_failures(mark) for look in looks.values()):
            raise StalledError

        found = max((n for n, look in looks.items() if look.value >= mark - EPSILON), default=0)
        if found == max(looks, default=0) and found != self.lengths[-1]:
            return self._to(self._gallop(found, looks, mark), 1, taken)
        for length in self._in_doubt(found, looks, base, self._allowed_risk(taken)):
            lengths = list(dict.fromkeys([length, *self.base]))
            if more := self._to(length, 1, taken) or self._grow(lengths, looks, taken):
                return more
        ends = filter(None, (found, self._after(found)))
        return {key: n for length in ends for key, n in self._to(length, _FEWEST, taken).items()}

    def _surely_placed(self, base: Score) -> bool:
        """Whether the base is known to be high enough for a relative rule, or known not to be."""
        side = -1 if base[0] >= self.least - EPSILON else 1
        weights = likelihood(*base)
        return bool(
            weights @ (side * (GRID - self.least) > TOLERANCE / 100) <= RISK * weights.sum()
        )

    def _after(self, length: int) -> int:
        return next((longer for longer in self.lengths if longer > length), 0)

    def _allowed_risk(self, taken: Taken) -> float:
        """`RISK`, less where answers in one context prove alike.

        The worth of a length's samples is then an estimate itself, from few contexts, and a search
        tends to stop just when they happen to agree.
        """
        shares = [self._share(*key, count) for key, count in sorted(taken.items())]
        correlation = Variation.pooled(share.variation for share in shares).correlation(0)
        return RISK / design_effect(fmean(share.size for share in shares), correlation)

    def _in_doubt(
        self, found: int, looks: dict[int, _Look], base: Score | None, allowed: float
    ) -> list[int]:
        """The lengths to sample, best first, unless `found` is sure enough as the answer."""
        below, above = self._off_the_mark(base)
        evidence = {n: likelihood(look.value, look.samples) for n, look in looks.items()}
        scores = beliefs(self.lengths, evidence)
        # The chances of an error, if a length is said to pass and if it is said to fail.
        too_low = dict(zip(self.lengths, (scores @ below).tolist(), strict=True)) | {0: 0}
        too_high = dict(zip(self.lengths, (scores @ above).tolist(), strict=True)) | {0: 0}
        if len(self.base) == 1:
            too_low[self.base[0]], too_high[self.base[0]] = 0, 1
        risks = {n: too_low[n] + too_high[self._after(n)] for n in (0, *self.lengths)}
        if risks[found] <= allowed:
            return []
        low = next(n for n in risks if risks[n] <= _NEARLY * min(risks.values()))
        high = self._after(low)
        ends = [low, high] if too_low[low] >= too_high[high] else [high, low]
        # The answer follows each length's own score, so one that goes against the rest is retried.
        stray = found if found > low else low
        return [n for n in ([stray, *ends] if risks[low] <= allowed else [*ends, stray]) if n]

    def _off_the_mark(self, base: Score | None) -> tuple[Floats, Floats]:
        """For each score on `GRID`, the chances that it is over the tolerance below the threshold,
        and over the tolerance above it."""
        tolerance = TOLERANCE / 100
        if not base:
            margins = GRID - self.rule["score"] / 100
            return (margins < -tolerance).astype(float), (margins > tolerance).astype(float)
        marks, under = self.rule["share"] * (GRID + GRID[0]), likelihood(*base).cumsum()
        under /= under[-1]
        return 1 - np.interp(GRID + tolerance, marks, under), np.interp(
            GRID - tolerance, marks, under
        )

    def _gallop(self, low: int, looks: dict[int, _Look], mark: float) -> int:
        """Four times as long while a length has lost under a third of what it may, else twice."""
        longer = [length for length in self.lengths if length > low]
        if not low:
            return longer[0]
        room = looks[min(looks)].value - mark
        reach = low * (4 if looks[low].value - mark >= room * 2 / 3 else 2)
        return max((length for length in longer if length <= reach), default=longer[0])

    def _to(self, length: int, count: float, taken: Taken) -> Taken:
        """The round that brings each family at a length to `count` portions, or to all it has."""
        counts = {(length, f): int(min(count, s.portions)) for f, s in self.stocks[length].items()}
        return {key: n for key, n in counts.items() if n > taken.get(key, 0)}

    def _grow(self, lengths: list[int], looks: dict[int, _Look], taken: Taken) -> Taken:
        """A third more of the families that remove the most variance for their price."""
        options = {}
        for length in lengths:
            for family, stock in self.stocks[length].items():
                if (now := taken[length, family]) < stock.portions:
                    then = min(now + max(now // 3, 1), stock.portions)
                    gain = looks[length].variances[family] / (now * then * stock.cost)
                    options[length, family] = gain, then
        best = max((gain for gain, _ in options.values()), default=0)
        return {key: then for key, (gain, then) in options.items() if gain >= best / 2 * (1 - 1e-6)}

    def _base(self, looks: dict[int, _Look]) -> Score | None:
        if self.whole_base:
            return self.whole_base(), _EXACT
        own = [looks[length] for length in self.base]
        # The lengths have the same items, so their errors do not cancel.
        return (fmean(k.value for k in own), fmean(k.samples for k in own)) if own else None

    def _looks(self, taken: Taken) -> dict[int, _Look]:
        shares = {key: self._share(*key, count) for key, count in sorted(taken.items())}
        usual = {
            family: Variation.pooled(
                share.variation for (_, name), share in shares.items() if name == family
            ).correlation()
            for family in {family for _, family in taken}
        }
        looks = {}
        for length in sorted({length for length, _ in taken}):
            own = {family: shares[length, family] for family in self.stocks[length]}
            tasks = sum(share.tasks for share in own.values())
            sums = zip(*(share[:4] for share in own.values()), strict=True)
            value, floor, failed, smoothed = (sum(parts) / tasks for parts in sums)
            variances, variance = {}, 0.0
            for family, share in own.items():
                correlation = share.variation.correlation(usual[family], BORROWED)
                one = share.variance * design_effect(share.size, correlation) / tasks**2
                variances[family] = one
                whole = self.stocks[length][family].portions
                variance += one / taken[length, family] - _SPENT * one / whole
            samples = smoothed * (1 - smoothed) / variance
            looks[length] = _Look(value, floor, failed, samples, variances)
        return looks


def _share(tally: Tally) -> _Share:
    asked, scored, sums, squares = (np.add.reduce(part) for part in tally)
    means, smoothed = sums / np.maximum(scored, 1), (sums + 1) / (scored + 2)
    portions = len(tally.asked)
    # Each answer less its task's mean, lest a hard task pass for variation within a portion.
    centred = (tally.sums - tally.scored * means).sum(axis=1)
    return _Share(
        float(means.sum()),
        float((sums / asked).sum()),
        float((1 - scored / asked).sum()),
        float(smoothed.sum()),
        len(asked),
        float(asked.sum()) / portions,
        float((smoothed * (1 - smoothed) / asked).sum()) * portions,
        Variation.of(tally.scored.sum(axis=1), centred, float((squares - sums * means).sum())),
    )
