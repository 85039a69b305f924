"""Where a falling curve through the scores crosses a mark: isotonic regression, on log length."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from longreach.analysis.clusters import Floats
from longreach.analysis.estimate import Estimate, weighted_sum
from longreach.analysis.rules import EPSILON

_WAYS = np.linspace(0, 1, 33)[1:]  # the points at which a line between two lengths is tested


def falling_fit(scores: Floats, weights: Floats) -> Floats:
    """The closest sequence that never rises, for each row of `scores`, by the min-max formula."""
    fit = np.full(scores.shape, np.inf)
    for start in range(len(weights)):
        totals = np.cumsum(scores[..., start:] * weights[start:], axis=-1)
        means = totals / np.cumsum(weights[start:])
        best_from_here = np.maximum.accumulate(means[..., ::-1], axis=-1)[..., ::-1]
        np.minimum(fit[..., start:], best_from_here, out=fit[..., start:])
    return fit


def crossings(lengths: Sequence[float], fits: Floats, mark: float) -> Floats:
    """For each row of `fits`, the length at which it falls under the mark.

    That is minus infinity if it starts under the mark, and infinity if it never falls under it.
    """
    passing = (fits >= mark - EPSILON).sum(axis=1)
    last, rows = (passing - 1).clip(0), np.arange(len(fits))
    following = passing.clip(max=len(lengths) - 1)
    above, below = fits[rows, last], fits[rows, following]
    way = ((above - mark) / np.maximum(above - below, EPSILON)).clip(0, 1)
    between = _between(np.array(lengths)[last], np.array(lengths)[following], way)
    return np.select([passing == 0, passing == len(lengths)], [-np.inf, np.inf], between)


def crossing_interval(
    lengths: Sequence[int], scores: Sequence[Estimate], mark: float
) -> tuple[float, float]:
    """From the longest length that is clearly above the mark to the shortest clearly under it.

    After a dip these come in the other order, and the interval spans the dip. A bootstrap of the
    fit would cover too little, since the fit reads low at the end of a level stretch.
    """
    points, bands = [float(lengths[0])], [np.array(scores[0].score_interval)[:, None]]
    for (short, long), pair in zip(pairwise(lengths), pairwise(scores), strict=True):
        points += _between(short, long, _WAYS).tolist()
        bands.append(_band(*pair))
    low, high = np.hstack(bands)
    falling = np.array([np.maximum.accumulate(low[::-1])[::-1], np.minimum.accumulate(high)])
    ends = crossings(points, falling, mark)
    return float(ends.min()), float(ends.max())


def _between(short: Floats | int, long: Floats | int, way: Floats) -> Floats:
    # A length of 0, as in a test without padding, has no logarithm.
    return np.where(short > 0, short * (long / np.maximum(short, 1)) ** way, long * way)


def _band(first: Estimate, second: Estimate) -> Floats:
    """The intervals' two ends along the line between two scores, by the MOVER method."""
    a, b = (
        np.outer(np.subtract(score.score_interval, score.value), share)
        for score, share in ((first, 1 - _WAYS), (second, _WAYS))
    )
    margins = np.sqrt((a**2 + b**2 + 2 * _correlation(first, second) * a * b).clip(0))
    return np.asarray(first.value + (second.value - first.value) * _WAYS + margins * [[-1], [1]])


def _correlation(first: Estimate, second: Estimate) -> float:
    """The same items stand at every length, so the scores err together."""
    a, b = first.precision.variance, second.precision.variance
    if a * b <= EPSILON**2:
        return 0.0
    both = weighted_sum([first, second], [1, 1]).precision.variance
    return float(np.clip((both - a - b) / (2 * (a * b) ** 0.5), -1, 1))
