"""A threshold rule applied to a run's curve, allowing for missing samples and for chance."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from longreach.analysis.curve import Curve
from longreach.analysis.estimate import (
    DRAWS,
    Estimate,
    Floats,
    as_score,
    average,
    lower,
    mean,
    rounded,
    upper,
)
from longreach.analysis.grid import Mask, TaskCells
from longreach.analysis.result import BaseScore, Effective, Verdict
from longreach.analysis.rules import (
    ABOVE_CHANCE,
    BEST_NEEDS,
    EPSILON,
    WEAK_BASE,
    base_lengths,
    effective_length,
    weak_base,
)
from longreach.core.manifest import Threshold
from longreach.core.sample import MISSING

Fills = Mapping[int, int]  # by length: the score that its missing samples are taken to have


def judge(curve: Curve, rule: Threshold, chance: float) -> "FixedRule":
    """The rule, set up for a curve."""
    relative = rule["rule"] == "relative"
    return _RelativeRule(curve, rule, chance) if relative else FixedRule(curve, rule)


def _draws(estimate: Estimate, fill: int) -> Floats:
    return estimate.best() if fill else estimate.worst()


class FixedRule:
    """The rule that a length passes at a fixed score."""

    base: BaseScore | None = None
    reason: str | None = None  # why no length can pass

    def __init__(self, curve: Curve, rule: Threshold) -> None:
        self.curve, self.rule, self.threshold = curve, rule, rule.get("score")

    @cached_property
    def verdicts(self) -> dict[int, Verdict]:
        return {length: self.verdict(length) for length in self.curve.lengths}

    @property
    def effective(self) -> Effective:
        found = effective_length(self.verdicts)
        if not self.verdicts:
            found["reason"] = "This release holds no headline task."
        else:
            found["low"], found["high"] = self.interval(found["length"] or -1)
            found["reason"] = self.reason if found["bound"] == "below" else None
        return found

    def passes(self, length: int, score: Estimate, fill: int) -> bool:
        """Whether the length passes if missing samples go against it (0) or for it (1)."""
        return score.value >= self.rule["score"] / 100 - EPSILON

    def passing(self, length: int, score: Estimate, fill: int) -> Mask:
        """The same for each draw, with all else that is in doubt going the same way."""
        return _draws(score, fill) >= self.rule["score"] / 100 - EPSILON

    def score(self, length: int, fill: int) -> Estimate | None:
        if any(cell.has_any(MISSING) for cell in self.curve.cells[length]):
            return average(cell.mean(cell.filled(fill)) for cell in self.curve.cells[length])
        return self.curve.scores[length]

    def verdict(self, length: int) -> Verdict:
        if self.curve.over_window(length):
            return "over_window"
        least, most = self.score(length, 0), self.score(length, 1)
        if not (least and most):
            return "not_tried"
        if self.passes(length, least, 0):
            return "pass"
        return "undetermined" if self.passes(length, most, 1) else "fail"

    def interval(self, found: int) -> list[int | None]:
        """The effective length's interval, from the rule applied to each draw. -1 is no length."""
        ends = []
        for fill in (0, 1):
            longest, passed = np.full(DRAWS, -1.0), np.full(DRAWS, bool(fill))
            for length, verdict in self.verdicts.items():
                if verdict == "over_window":
                    passed = np.full(DRAWS, False)
                elif score := self.score(length, fill):
                    # A search that bisects takes no length to recover from a failure.
                    still = passed if fill and self.curve.bisected and length > found else True
                    passed = self.passing(length, score, fill) & still
                elif not fill and length in self.curve.assumed:
                    passed = self.passing(length, self.curve.assumed[length], fill)
                else:  # not tried: at best it is like the length before
                    passed &= bool(fill)
                longest[passed] = length
                if fill and self.curve.bisected and length == found:
                    passed = np.full(DRAWS, True)
            ends.append(int(max(upper(longest), found) if fill else min(lower(longest), found)))
        return [end if end >= 0 else None for end in ends]


class _RelativeRule(FixedRule):
    """The rule that a length passes at a share of the model's own base score."""

    def __init__(self, curve: Curve, rule: Threshold, chance: float) -> None:
        super().__init__(curve, rule)
        self.least = (chance + ABOVE_CHANCE) / 100 - EPSILON
        self.lengths = [n for n in base_lengths(rule, curve.lengths) if not curve.over_window(n)]
        self.best = rule.get("base") == "best" and len(self.lengths) > 1 and self._enough()
        estimate = self._base({})
        self.ends = [self._base(dict.fromkeys(self.lengths, fill)) for fill in (0, 1)]
        self.threshold = rounded(100 * rule["share"] * estimate.value) if estimate else None
        if not self.lengths:
            self.reason = "There is no base score: the base lengths are over the model's window."
            return
        self.base = {
            **as_score(estimate),
            "lengths": self.lengths,
            "method": "best" if self.best else "mean",
            "share": rule["share"],
            "weak": estimate is not None and estimate.value < WEAK_BASE / 100 - EPSILON,
        }
        if estimate and estimate.value < self.least:
            self.reason = weak_base(100 * estimate.value, chance)

    def passes(self, length: int, score: Estimate, fill: int) -> bool:
        gate, base = self.ends[fill], self.ends[1 - fill]
        if length in self.lengths:
            base = self._base(dict.fromkeys(self.lengths, 1 - fill) | {length: fill})
        if not (gate and base) or gate.value < self.least:
            return False
        return score.value >= self.rule["share"] * base.value - EPSILON

    def passing(self, length: int, score: Estimate, fill: int) -> Mask:
        gate, base = self.ends[fill], self.ends[1 - fill]
        if not (gate and base):
            return np.full(DRAWS, False)
        usable = _draws(gate, fill) >= self.least
        if self.lengths == [length]:
            return usable
        margin = score.less(base, self.rule["share"])
        # A perfect model's items show no scale, so theirs may not help a weaker model either.
        return usable & ((margin.best() if fill else margin.very_worst()) >= -EPSILON)

    def _base(self, fills: Fills) -> Estimate | None:
        if self.best:
            return average(self._best(row, fills) for row in self.curve.rows)
        return average(
            average(row[n].mean(row[n].filled(fills.get(n))) for n in self.lengths if n in row)
            for row in self.curve.rows
        )

    def _best(self, row: TaskCells, fills: Fills) -> Estimate | None:
        """Each pair's best mean among the base lengths, averaged over pairs."""
        cells = {length: row[length] for length in self.lengths if length in row}
        best: dict[tuple[int, str | None], float] = {}
        for length, cell in cells.items():
            scores = cell.filled(fills.get(length))
            for pair, places in cell.planned.pairs.items():
                if len(known := scores[places][~np.isnan(scores[places])]):
                    best[pair] = max(best.get(pair, 0), float(known.mean()))
        if not best:
            return None
        family = next(iter(cells.values())).family
        return mean(family, np.array([item for item, _ in best]), np.array(list(best.values())))

    def _enough(self) -> bool:
        cells = [cell for length in self.lengths for cell in self.curve.cells[length]]
        return all(
            not cell.has_any(("skipped",))
            and min(map(len, cell.planned.pairs.values())) >= BEST_NEEDS
            for cell in cells
        )
