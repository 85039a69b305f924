"""The order and the ranks of results whose windows may differ."""

from collections.abc import Callable, Sequence
from itertools import combinations, takewhile
from typing import NamedTuple

import numpy as np

from longreach.analysis.estimate import Floats
from longreach.analysis.grid import Mask
from longreach.analysis.result import Result, own_mean

_WIDER = 2  # means whose intervals stay apart at this many times their width need no comparison


class Place(NamedTuple):
    """Where one result stands. An incomplete result, or one without a mean, has no ranks."""

    result: int  # its index
    rank: int | None = None  # shared along a whole chain of results that cannot be told apart
    best: int | None = None  # the range of ranks that the comparisons leave open to it
    worst: int | None = None
    behind: int | None = None  # the nearest of its own `rank` that clearly beats it


def places(results: Sequence[Result], side: Callable[[int, int], int]) -> list[Place]:
    """Best first. `side` is 1 if a paired comparison puts the first of two results clearly above
    the second, -1 if clearly below, and 0 if it cannot tell them apart.

    A new `rank` begins only where every result above beats every one below. Two results that
    cannot be told apart so never differ in it, and their ranges always meet.
    """
    rankable = [n for n, result in enumerate(results) if result["complete"] and result["within"]]
    losses = dict(zip(rankable, _losses([results[n] for n in rankable]), strict=True))

    def order(n: int) -> tuple[int, float, int, str, str]:
        result, own = results[n], own_mean(results[n])["score"] or 0
        length = result["effective"]["length"] or 0
        return losses.get(n, len(results)), -own, -length, result["model"], result["strategy"] or ""

    ordered = sorted(range(len(results)), key=order)
    ranked, count = ordered[: len(rankable)], len(rankable)
    beats = _far_ahead([results[n] for n in ranked])
    for upper, lower in combinations(range(count), 2):
        if not (beats[upper, lower] or beats[lower, upper]):
            found = side(ranked[upper], ranked[lower])
            beats[upper, lower], beats[lower, upper] = found > 0, found < 0

    standing, first = [], 0
    for place, (n, (best, worst)) in enumerate(zip(ranked, _ranges(beats), strict=True)):
        if beats[:place, place:].all():
            first = place
        ahead = np.flatnonzero(beats[first:place, place])
        behind = ranked[first + ahead[-1]] if len(ahead) else None
        standing.append(Place(n, first + 1, best, worst, behind))
    return standing + [Place(n) for n in ordered[count:]]


def _ranges(beats: Mask) -> list[tuple[int, int]]:
    """Each result's best rank, after all that beat it, and its worst, before all that it beats.

    Comparisons need not be transitive, so a range is stretched to meet those of its ties.
    """
    best, worst = 1 + beats.sum(axis=0), len(beats) - beats.sum(axis=1)
    return [
        (int(min(best[n], worst[tied].min())), int(max(worst[n], best[tied].max())))
        for n, tied in enumerate(~(beats | beats.T))
    ]


def _losses(results: Sequence[Result]) -> list[int]:
    """For each result, how many have a higher mean over the lengths that both could be asked."""
    if not results:
        return []
    askable, reached, totals = map(np.array, zip(*map(_totals, results), strict=True))
    counts = np.minimum(np.minimum.outer(askable, askable), np.maximum.outer(reached, reached))
    own = np.take_along_axis(totals, counts - 1, axis=1)
    return list(((own.T - own).round(6) > 0).sum(axis=1).tolist())


def _totals(result: Result) -> tuple[int, int, Floats]:
    """How many lengths it could be asked, how many have a mean, and its running sum of scores.

    Past the length at which its search stopped, a run is taken to keep its last score.
    """
    points = result["lengths"]
    askable = list(takewhile(lambda point: point["verdict"] != "over_window", points))
    means = [point["mean"]["score"] or 0 for point in askable if point["mean"]]
    sums = np.array(means) * np.arange(1, len(means) + 1)
    further = (points[len(means) - 1]["score"] or 0) * np.arange(1, len(points) - len(means) + 1)
    return len(askable), len(means), np.concatenate([sums, sums[-1] + further])


def _far_ahead(results: Sequence[Result]) -> Mask:
    """For each pair, whether the first's mean lies so far above the second's, with scores at the
    same lengths and at no others, that a comparison could only agree."""
    ends = []
    for result in results:
        mean, points = own_mean(result), result["lengths"]
        score, low, high = mean["score"] or 0, mean["low"] or 0, mean["high"] or 0
        last = max(point["length"] for point in points if point["mean"])
        beyond = any(p["score"] is not None and p["length"] > last for p in points)
        wide = score + _WIDER * (low - score), score + _WIDER * (high - score)
        ends.append((*wide, np.nan if beyond else last))
    lows, highs, lasts = np.array(ends).reshape(-1, 3).T
    return np.asarray(np.greater.outer(lows, highs) & np.equal.outer(lasts, lasts))
