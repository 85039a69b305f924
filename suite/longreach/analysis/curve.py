"""The mean of some tasks by length: its scores, its means, its drop and its dilution."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise, takewhile
from math import log
from statistics import fmean
from typing import cast

import numpy as np

from longreach.analysis.estimate import (
    Estimate,
    Floats,
    as_interval,
    as_score,
    average,
    blend,
    lower,
    of_all,
    rounded,
    upper,
)
from longreach.analysis.grid import CellScores, TaskCells, count_statuses, gap
from longreach.analysis.result import Drop, Interval, LengthScore, Means, Score
from longreach.analysis.rules import mean_weights


class Curve:
    """Some tasks' mean score by length. Each task weighs the same, however many samples it has."""

    def __init__(self, rows: Sequence[TaskCells]) -> None:
        self.rows = rows
        self.lengths = sorted({length for row in rows for length in row})
        self.cells = {n: [row[n] for row in rows if n in row] for n in self.lengths}
        cells = [cell for row in rows for cell in row.values()]
        # Whether the run searched for the crossing, which takes the score to fall with length.
        self.bisected = any(cell.planned.bisected and cell.has_any(("skipped",)) for cell in cells)
        self.assumed = self._stepped_over() if self.bisected else {}
        self.askable = list(takewhile(lambda length: not self.over_window(length), self.lengths))
        self._means: dict[int, Estimate | None] = {}
        self._continued: dict[tuple[int, int], Estimate] = {}

    @cached_property
    def scores(self) -> dict[int, Estimate | None]:
        return {n: average(cell.score for cell in self.cells[n]) for n in self.lengths}

    @cached_property
    def whole(self) -> list[int]:
        """The lengths that compare like with like: each has a score of every task that has any."""
        begun = [row for row in self.rows if any(cell.score for cell in row.values())]
        return [
            n
            for n in self.lengths
            if self.scores[n] and all(row[n].score for row in begun if n in row)
        ]

    @cached_property
    def known(self) -> dict[int, Estimate]:
        """The score at each length where every task has one, or where one is assumed."""
        found = {n: score for n, score in self.scores.items() if score}
        return {
            n: s for n, s in found.items() if all(c.score for c in self.cells[n])
        } | self.assumed

    @cached_property
    def scored(self) -> int:
        """How many of its first lengths have every score, of several items in each task."""
        return self._leading(lambda cell: cell.all_scored and bool(np.ptp(cell.items)))

    @cached_property
    def plain(self) -> int:
        """How many of those have no groups either.

        There the mean of two runs' differences is the difference of their means, in every draw.
        """
        return min(self.scored, self._leading(lambda cell: not cell.family.groups))

    def _leading(self, holds: Callable[[CellScores], bool]) -> int:
        return len(list(takewhile(lambda n: all(map(holds, self.cells[n])), self.lengths)))

    def mean_of_first(self, count: int) -> Estimate | None:
        if count not in self._means:
            self._means[count] = average(self.scores[length] for length in self.lengths[:count])
        return self._means[count]

    def continued(self, known: int, count: int) -> Estimate:
        """The mean of the first `count` lengths, if the last of the first `known` scores holds."""
        if (known, count) not in self._continued:
            scores = [self.known[self.lengths[min(n, known - 1)]] for n in range(count)]
            self._continued[known, count] = blend(scores, [1] * count)
        return self._continued[known, count]

    def running_means(self) -> dict[int, Score]:
        """The mean up to each length that the model could be asked and, in a search, was asked.

        There are none if such a length has no score.
        """
        lengths = list(takewhile(self.known.__contains__, self.askable))
        rest = self.askable[len(lengths) :]
        if rest and not (self.bisected and all(c.skipped for n in rest for c in self.cells[n])):
            return {}
        scores = [self.known[length] for length in lengths]
        return {n: as_score(blend(scores[:k], [1] * k)) for k, n in enumerate(lengths, 1)}

    def _stepped_over(self) -> dict[int, Estimate]:
        """Scores for skipped lengths, on the line over log length between the nearest scores."""
        found = {}
        known = [(length, score) for length in self.whole if (score := self.scores[length])]
        for (short, first), (long, second) in pairwise(known):
            for length in self.lengths:
                if short < length < long and all(cell.skipped for cell in self.cells[length]):
                    found[length] = blend(
                        [first, second], [log(long / length), log(length / short)]
                    )
        return found

    def over_window(self, length: int) -> bool:
        return any(cell.over_window for cell in self.cells[length])

    def point(self, length: int, also: Sequence[Sequence[int]]) -> LengthScore:
        """The scores at a length. `also` gives each further scorer's place in each task's list."""
        further = [
            average(
                row[length].mean(row[length].also(place))
                for row, place in zip(self.rows, places, strict=True)
                if length in row
            )
            for places in also
        ]
        return {
            "length": length,
            **as_score(self.scores[length]),
            "counts": count_statuses(self.cells[length]),
            "strict": as_score(average(cell.strict for cell in self.cells[length])),
            "also": [as_score(estimate) for estimate in further],
        }

    def means(self) -> Means | None:
        found = (
            self.assumed.get(length)
            or of_all(
                cell.mean(cell.usable()) if cell.over_window else cell.score
                for cell in self.cells[length]
            )
            for length in self.lengths
        )
        parts = [part for part in found if part]
        if not parts or len(parts) < len(self.lengths):
            return None
        means = {name: as_score(blend(parts, w)) for name, w in mean_weights(len(parts)).items()}
        return cast(Means, means)

    def drop(self, *, same_depths: bool = False, past: int | None = None) -> Drop | None:
        """From the shortest length to the longest, or to the first that is longer than `past`."""
        if len(self.whole) < 2:
            return None
        short = self.whole[0]
        long = next((length for length in self.whole if past and length > past), self.whole[-1])
        estimate = average(
            gap(row[short], row[long], same_depths=same_depths)
            for row in self.rows
            if short in row and long in row
        )
        return {**as_interval(estimate), "short": short, "long": long} if estimate else None

    def dilution(self) -> Interval | None:
        """k in score = c * (evidence / context)^k, by least squares on the logarithms."""
        scores = [score for length in self.whole if (score := self.scores[length])]
        tokens = [fmean(cell.planned.context_tokens for cell in self.cells[n]) for n in self.whole]
        if len(set(tokens)) < 2 or not all(tokens) or not all(score.value for score in scores):
            return None
        # An item's evidence is the same at every length, so it only changes c.
        centred = np.log(tokens) - np.log(tokens).mean()
        pulls = -centred / (centred @ centred)

        def draws(side: int) -> Floats:
            ends = [
                score.best() if pull * side > 0 else score.worst()
                for score, pull in zip(scores, pulls, strict=True)
            ]
            return np.asarray(pulls @ np.log(np.maximum(ends, 1e-6)))

        value = float(pulls @ np.log([score.value for score in scores]))
        return {
            "value": rounded(value),
            "low": rounded(min(lower(draws(-1)), value)),
            "high": rounded(max(upper(draws(1)), value)),
        }
