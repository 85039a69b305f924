"""Means and differences with cluster-robust variances. docs/statistics.md gives the method."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import sqrt
from typing import NamedTuple

import numpy as np

from longreach.analysis.clusters import Clusters, Correlations, Floats, Ints
from longreach.analysis.intervals import Z, bonett_price, modified_wilson, student_t, wilson_bound
from longreach.analysis.result import Interval, Score
from longreach.analysis.weights import Weights, weights_of_mean, weights_of_sum

_NO_VARIANCE = 1e-15  # anything under this is rounding


class Scores:
    """For each row of a sample table: a score from 0 to 1, a paired difference, or NaN."""

    def __init__(self, clusters: Clusters, values: Floats) -> None:
        self.clusters, self.values, self.known = clusters, values, ~np.isnan(values)
        self._all_known = bool(self.known.all())

    @cached_property
    def correlations(self) -> Correlations | None:
        return self.clusters.correlations(self.values) if self.clusters.grouped else None

    def mean(self, rows: Ints) -> "Estimate | None":
        """The mean of those rows that have a value. Lengths weigh alike, as do a length's tasks."""
        if not len(rows := rows if self._all_known else rows[self.known[rows]]):
            return None
        own, values = weights_of_mean(self.clusters, rows.tobytes()), self.values[rows]
        means = np.bincount(own.cell, values, len(own.counts)) / own.counts
        residuals = (values - means[own.cell]) * own.residual_weights
        return Estimate(self, own, float(own.shares @ means), residuals)


class _Precision(NamedTuple):
    variance: float
    quantile: float  # of Student's t
    questions: float  # how many independent ones stand behind it, whatever their answers were


class Estimate:
    """A weighted sum of samples' values. `residuals` has each row's share of its error."""

    def __init__(self, scores: Scores, weights: Weights, value: float, residuals: Floats) -> None:
        self.scores, self.weights, self.rows = scores, weights, weights.rows
        self.value, self.residuals = value, residuals

    def minus(self, other: "Estimate", share: float = 1) -> "Estimate":
        return weighted_sum([self, other], [1, -share])

    @cached_property
    def precision(self) -> _Precision:
        """The sandwich variance over items, plus the covariance of items that share a context."""
        weights, pooled = self.weights, self.scores.correlations
        by_item = np.bincount(weights.item, self.residuals)
        variance = float(by_item @ by_item) + weights.unseen_variance
        if not pooled:
            questions = min([side.questions for side in weights.sides])
            return _Precision(variance, student_t(weights.freedom), questions)
        # In a contrast some covariances cancel, but few contexts show too little to count on that.
        shared = float(pooled.by_kind @ weights.pairs.by_kind(pooled.spread).clip(0))
        freedom = min(weights.freedom, pooled.freedom)
        if shared > _NO_VARIANCE:  # Satterthwaite's degrees of freedom for the two parts
            inverse = variance**2 / weights.freedom + shared**2 / (pooled.groups - 1)
            freedom = min(freedom, (variance + shared) ** 2 / inverse)
        questions = min(
            1
            / (1 / side.questions + pooled.by_kind @ side.pairs.by_kind() / side.weights.sum() ** 2)
            for side in weights.sides
        )
        return _Precision(variance + shared, student_t(freedom), float(questions))

    @property
    def effective_size(self) -> float:
        """How many independent right-or-wrong answers a score is worth (Korn and Graubard)."""
        variance, quantile, questions = self.precision
        binomial, samples = self.value * (1 - self.value), self.weights.samples
        if binomial < _NO_VARIANCE or samples < 2:
            return questions
        size = binomial / max(variance, _NO_VARIANCE) * samples / (samples - 1)
        return size * (student_t(samples - 1) / quantile) ** 2

    @property
    def score_interval(self) -> tuple[float, float]:
        """Wilson's interval. It leaves room for a kind of item too rare to have been drawn."""
        share = min(max(self.value, 0.0), 1.0)
        low, high = modified_wilson(share, self.effective_size)
        rare = wilson_bound(0.0, self.precision.questions, Z)
        return min(low, share * (1 - rare)), max(high, share + (1 - share) * rare)

    @property
    def difference_interval(self) -> tuple[float, float]:
        """Bonett and Price's interval. It is never narrower than if all items had agreed."""
        value, weights, (variance, quantile, questions) = self.value, self.weights, self.precision
        if variance < _NO_VARIANCE:
            pairs, quantile = questions, Z  # no variance was estimated
        elif len(weights.sides) > 1:
            # The variance if all samples were independent. There is none if both sides are perfect.
            own = float(self.residuals @ self.residuals) + weights.unseen_variance
            pairs = weights.samples / max(variance / own, 1) if own > _NO_VARIANCE else questions
        else:
            discordant = float(weights.weights @ abs(self.scores.values[self.rows]))
            pairs = max((discordant - value**2) / variance, 1)
        low, high = bonett_price(value, variance, pairs, quantile)
        least = Z * sqrt(2) / (questions + 2)
        return max(min(low, value - least), -1.0), min(max(high, value + least), 1.0)


def weighted_sum(parts: Sequence[Estimate], factors: Sequence[float]) -> Estimate:
    pairs = list(zip(parts, factors, strict=True))
    return Estimate(
        parts[0].scores,
        weights_of_sum(tuple([part.weights for part in parts]), tuple(factors)),
        sum([factor * part.value for part, factor in pairs]),
        np.concatenate([factor * part.residuals for part, factor in pairs]),
    )


def average(estimates: Iterable[Estimate | None]) -> Estimate | None:
    """The plain mean of those that exist."""
    parts = [part for part in estimates if part]
    if len(parts) < 2:
        return parts[0] if parts else None
    return weighted_sum(parts, [1 / len(parts)] * len(parts))


def difference(first: Estimate | None, second: Estimate | None) -> Estimate | None:
    return first.minus(second) if first and second else None


def rounded(number: float) -> float:
    """To four places. The first rounding removes what differs between machines."""
    return round(round(float(number) * 1e9) / 1e5) / 1e4


def as_score(estimate: Estimate | None) -> Score:
    if estimate is None:
        return {"score": None, "low": None, "high": None}
    low, high = estimate.score_interval
    return {
        "score": rounded(100 * estimate.value),
        "low": rounded(100 * low),
        "high": rounded(100 * high),
    }


def as_interval(estimate: Estimate) -> Interval:
    ends = estimate.difference_interval
    value, low, high = (rounded(100 * each) for each in (estimate.value, *ends))
    return {"value": value, "low": low, "high": high}


def interval_if(estimate: Estimate | None) -> Interval | None:
    return as_interval(estimate) if estimate else None
