"""A threshold rule applied to a run's curve, allowing for missing samples and for chance."""

from bisect import bisect_right
from functools import cached_property

import numpy as np

from longreach.analysis.curve import Curve
from longreach.analysis.estimate import Estimate, Scores, as_score, rounded
from longreach.analysis.fitted import crossing_interval, crossings, falling_fit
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


def apply_rule(curve: Curve, rule: Threshold) -> "FixedRule":
    kinds = {"fixed": FixedRule, "relative": RelativeRule, "fitted": FittedRule}
    return kinds[rule["rule"]](curve, rule)


class FixedRule:
    """The effective length is the longest tested length that reaches a fixed score."""

    base: BaseScore | None = None
    reason: str | None = None  # why no length can pass

    def __init__(self, curve: Curve, rule: Threshold) -> None:
        self.curve, self.rule, self.threshold = curve, rule, rule.get("score")
        self.worst, self.best = (self._by_length(each) for each in curve.grid.worst_and_best)

    def _by_length(self, scores: Scores) -> dict[int, Estimate]:
        curve = self.curve
        if scores is curve.grid.scores:
            return {n: score for n, score in curve.scores.items() if not curve.obstacle(n)}
        found = {n: scores.mean(rows) for n, rows in curve.rows.items() if not curve.obstacle(n)}
        return {length: score for length, score in found.items() if score}

    @cached_property
    def verdicts(self) -> dict[int, Verdict]:
        return {length: self._verdict(length) for length in self.curve.lengths}

    def _verdict(self, length: int) -> Verdict:
        if self.curve.obstacle(length) == "window":
            return "over_window"
        if length not in self.worst:
            return "not_tried"
        if self._passes(length, at_best=False):
            return "pass"
        return "undetermined" if self._passes(length, at_best=True) else "fail"

    def _passes(self, length: int, *, at_best: bool, by_interval: bool = False) -> bool:
        """Whether it passes if missing samples, and perhaps chance, all go one way."""
        score = (self.best if at_best else self.worst)[length]
        value = score.score_interval[at_best] if by_interval else score.value
        return value >= self.rule["score"] / 100 - EPSILON

    @cached_property
    def effective(self) -> Effective:
        found = effective_length(self.verdicts)
        if not self.verdicts:
            found["reason"] = "This release holds no headline task."
            return found
        if found["limit"] in ("release", "window"):
            found["limit"] = self.curve.limit_after(found["length"])
        found["low"], found["high"] = (
            max(
                (n for n in self.worst if self._passes(n, at_best=end, by_interval=True)),
                default=None,
            )
            for end in (False, True)
        )
        found["open_ended"] = found["high"] is not None and found["high"] == max(self.worst)
        found["reason"] = self.reason if found["bound"] == "below" else None
        return found


class RelativeRule(FixedRule):
    """A length passes at a share of the model's own base score."""

    def __init__(self, curve: Curve, rule: Threshold) -> None:
        super().__init__(curve, rule)
        chances = [curve.grid.tasks[task]["chance"] for task in curve.tasks]
        chance = sum(chances) / max(len(chances), 1)
        self.least = (chance + ABOVE_CHANCE) / 100 - EPSILON
        self.lengths = [n for n in base_lengths(rule, curve.lengths) if not curve.obstacle(n)]
        self.of_best = rule.get("base") == "best" and len(self.lengths) > 1 and self._enough()
        self.bases = [self._base(scores) for scores in curve.grid.worst_and_best]
        base = self._base(curve.grid.scores)
        self.threshold = rounded(100 * rule["share"] * base.value) if base else None
        if not self.lengths:
            self.reason = "There is no score on short prompts: even those did not reach the model."
            return
        self.base = {
            **as_score(base),
            "lengths": self.lengths,
            "method": "best" if self.of_best else "mean",
            "share": rule["share"],
            "weak": base is not None and base.value < WEAK_BASE / 100 - EPSILON,
        }
        if base and base.value < self.least:
            self.reason = weak_base(100 * base.value, chance)

    def _passes(self, length: int, *, at_best: bool, by_interval: bool = False) -> bool:
        usable, base = self.bases[at_best], self.bases[not at_best]
        if not (usable and base):
            return False
        if (usable.score_interval[at_best] if by_interval else usable.value) < self.least:
            return False
        if self.lengths == [length]:
            return True
        margin = (self.best if at_best else self.worst)[length].minus(base, self.rule["share"])
        return (margin.difference_interval[at_best] if by_interval else margin.value) >= -EPSILON

    def _base(self, scores: Scores) -> Estimate | None:
        rows = self.curve.rows_at(self.lengths)
        if not self.of_best:
            return scores.mean(rows)
        # Each needle-question pair's best mean among the base lengths, on one of the pair's rows.
        table = self.curve.grid.run.samples[["task", "item", "variant", "length"]].take(rows)
        table = table.assign(score=scores.values[rows], row=rows)
        pair, options = ["task", "item", "variant"], {"dropna": False, "observed": True}
        means = table.groupby([*pair, "length"], **options).agg({"score": "mean", "row": "min"})
        pairs = means.groupby(level=pair, **options).agg({"score": "max", "row": "min"})
        values = np.full(len(scores.values), np.nan)
        values[pairs["row"]] = pairs["score"]
        return Scores(scores.clusters, values).mean(rows)

    def _enough(self) -> bool:
        table = self.curve.grid.run.samples.take(self.curve.rows_at(self.lengths))
        pairs = table.groupby(["task", "item", "variant", "length"], dropna=False, observed=True)
        return bool((table["status"] != "skipped").all() and pairs.size().min() >= BEST_NEEDS)


class FittedRule(FixedRule):
    """The effective length is where a falling curve through the scores crosses a fixed score."""

    @cached_property
    def effective(self) -> Effective:
        curve, mark = self.curve, self.rule["score"] / 100
        if not (lengths := [length for length in curve.asked if length in self.worst]):
            return super().effective
        weights = np.array([len(self.worst[length].rows) for length in lengths], float)
        worst, best = ([scores[n] for n in lengths] for scores in (self.worst, self.best))
        # Where a length has no score yet, the middle row is that of the worst case.
        seen = [curve.scores.get(length, self.worst[length]) for length in lengths]
        fits = falling_fit(
            np.array([[s.value for s in row] for row in (worst, seen, best)]), weights
        )
        least, found, most = crossings(lengths, fits, mark).tolist()
        low, high = crossing_interval(lengths, worst, mark)
        if best != worst:
            high = crossing_interval(lengths, best, mark)[1]

        def tested(crossing: float) -> int | None:
            return None if crossing < 0 else round(min(crossing, lengths[-1]))

        effective: Effective = {
            "length": tested(found),
            "bound": "exact" if found >= 0 else "below",
            "limit": "score",
            "low": tested(min(low, least)),
            "high": tested(max(high, most)),
            "open_ended": max(high, most) == np.inf,
            "dips": [
                length
                for length, score, fit in zip(lengths, best, fits[2], strict=True)
                if score.score_interval[1] < fit - EPSILON
            ],
            "reason": None,
        }
        if bisect_right(lengths, least) != bisect_right(lengths, most):
            effective["length"], effective["bound"] = tested(least), "undetermined"
            effective["limit"] = None
        elif found == np.inf:
            effective["bound"], effective["limit"] = "at_least", curve.limit_after(lengths[-1])
        return effective
