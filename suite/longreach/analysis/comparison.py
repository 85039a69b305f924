"""One run set against another on the same items."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from longreach.analysis.contrasts import as_gain, by_length
from longreach.analysis.curve import Curve
from longreach.analysis.estimate import (
    Estimate,
    Floats,
    average,
    difference,
    interval_if,
    lower,
    mean,
    of_all,
    rounded,
)
from longreach.analysis.grid import CellScores, Grid
from longreach.analysis.result import Flip, Gain, Interval, RangeGap
from longreach.analysis.rules import EPSILON

_SURE_TIE = 0.6  # of the way from a difference to an end of its interval: there, 0 is well inside


class RunGap(NamedTuple):
    whole: Gain  # over all lengths, where a sample over the window is 0
    within: RangeGap | None  # over the lengths that both could be asked


def between_runs(ours: Curve, theirs: Curve) -> RunGap | None:
    """One run's scores less another's, on the samples that both have."""
    gaps = {length: _gap_at(ours, theirs, length, _scores) for length in ours.lengths}
    shared = min(ours.askable, theirs.askable, key=len)
    if ours.bisected or theirs.bisected:
        if not (within := _after_search(ours, theirs, shared)):
            return None
        value, low, high = within["value"], within["low"], within["high"]
        return RunGap(
            {"value": value, "low": low, "high": high, "lengths": by_length(gaps)}, within
        )
    fitting = _fitting(ours, theirs, shared)
    whole = fitting if shared == ours.lengths else _whole(ours, theirs)
    within = _range_gap(*fitting.points, [n for n in shared if gaps[n]]) if fitting else None
    return RunGap(gain, within) if (gain := as_gain(gaps, whole)) else None


def side_of(ours: Curve, theirs: Curve) -> int:
    """1 if `between_runs` would put the first clearly above, -1 if clearly below, and else 0.

    Ranks ask this of every pair of runs, so it works out no more than it needs.
    """
    shared = min(ours.askable, theirs.askable, key=len)
    if ours.bisected or theirs.bisected:
        return _side(_after_search(ours, theirs, shared))
    if min(ours.plain, theirs.plain) < len(shared) <= min(ours.scored, theirs.scored):
        # With groups, the difference of the means has nearly the interval of the comparison.
        rough = difference(ours.mean_of_first(len(shared)), theirs.mean_of_first(len(shared)))
        value, low, high = rough.points if rough else (0, 0, 0)
        if _SURE_TIE * (value - high) < value < _SURE_TIE * (value - low):
            return 0
    side = _side(interval_if(_fitting(ours, theirs, shared)))
    agrees = not side or shared == ours.lengths or _side(interval_if(_whole(ours, theirs)))
    return side if agrees else 0


def _side(gap: Interval | None) -> int:
    return (gap["low"] > 0) - (gap["high"] < 0) if gap else 0


def _fitting(ours: Curve, theirs: Curve, shared: list[int]) -> Estimate | None:
    """The mean difference at the lengths that both could be asked."""
    if len(shared) <= min(ours.plain, theirs.plain):
        return difference(ours.mean_of_first(len(shared)), theirs.mean_of_first(len(shared)))
    return average(_gap_at(ours, theirs, length, _scores) for length in shared)


def _whole(ours: Curve, theirs: Curve) -> Estimate | None:
    return average(_gap_at(ours, theirs, length, CellScores.usable) for length in ours.lengths)


def _scores(cell: CellScores) -> Floats:
    return cell.scores


def _gap_at(
    ours: Curve, theirs: Curve, length: int, values: Callable[[CellScores], Floats]
) -> Estimate | None:
    def paired(first: CellScores, second: CellScores) -> Estimate | None:
        if first.all_scored and second.all_scored:
            return difference(first.score, second.score)
        family = max(first.family, second.family, key=lambda family: family.correlation)
        return mean(family, first.items, values(first) - values(second), floor=-1)

    return of_all(map(paired, ours.cells[length], theirs.cells[length]))


def _range_gap(value: float, low: float, high: float, lengths: list[int]) -> RangeGap:
    ends: Interval = {"value": value, "low": low, "high": high}
    return {**ends, "short": lengths[0], "long": lengths[-1], "distinct": is_distinct(ends)}


def is_distinct(gap: Interval) -> bool:
    return bool(_side(gap))


def _after_search(ours: Curve, theirs: Curve, shared: list[int]) -> RangeGap | None:
    """The difference of two means, if either run stepped over lengths or stopped at a failure.

    Past its last length, a run is taken to keep its last score. That flatters it, so on its side
    the interval reaches to a score of 0.
    """
    known = [[n for n in shared if n in curve.known] for curve in (ours, theirs)]
    if not all(known):
        return None
    lengths = [n for n in shared if n <= max(known[0][-1], known[1][-1])]
    means, unknown = [], []
    for curve, own in zip((ours, theirs), known, strict=True):
        if own != lengths[: len(own)]:
            return None
        means.append(curve.continued(len(own), len(lengths)))
        unknown.append(curve.known[own[-1]].value * (len(lengths) - len(own)) / len(lengths))
    # The lengths rest on very different numbers of items, which so show no common scale.
    gap, reverse = means[0].less(means[1]), means[1].less(means[0])
    low = max(min(lower(gap.very_worst()), gap.value) - unknown[0], -1)
    high = min(max(-lower(reverse.very_worst()), gap.value) + unknown[1], 1)
    return _range_gap(rounded(100 * gap.value), rounded(100 * low), rounded(100 * high), lengths)


def flips(first: Grid, second: Grid, tasks: Sequence[str]) -> Iterator[Flip]:
    """The samples that both runs have a score for, and not the same one."""
    for task in tasks:
        for length, ours in first[task].items():
            theirs = second[task][length]
            own, other = ours.samples, theirs.samples
            for place in np.flatnonzero(abs(ours.scores - theirs.scores) > EPSILON).tolist():
                yield {
                    "id": own[place].case.id,
                    "task": task,
                    "length": length,
                    "score": rounded(100 * float(ours.scores[place])),
                    "against": rounded(100 * float(theirs.scores[place])),
                    "reply": own[place].reply,
                    "against_reply": other[place].reply,
                }
