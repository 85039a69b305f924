"""A run's samples as arrays, in one cell for each task and length."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from longreach.analysis.estimate import Estimate, Family, Floats, Ints, difference, mean
from longreach.analysis.groups import WARY, Variation, companions
from longreach.analysis.rules import length_kinds
from longreach.core.case import Case
from longreach.core.columns import STATUSES, SampleTable
from longreach.core.manifest import Manifest
from longreach.core.sample import MISSING, OVER_WINDOW, SCORED, Run, Status

Mask = NDArray[np.bool_]

_MOST_DEPTHS = 26  # more are shown in tenths


@cache
def _among(statuses: tuple[Status, ...]) -> Mask:
    return np.array([status in statuses for status in STATUSES])


@dataclass(frozen=True)
class CellCases:
    """The cases of one task at one length. It is the same for every run of a release."""

    family: Family
    places: Ints  # among the run's samples
    cases: list[Case]
    items: Ints
    bisected: bool  # an adaptive run on it searches for the crossing, and steps over lengths

    @cached_property
    def depths(self) -> Floats:
        return np.array([case.depth for case in self.cases], dtype=float)

    @cached_property
    def by_depth(self) -> dict[float, Mask]:
        known = ~np.isnan(self.depths)
        many = len(set(self.depths[known].tolist())) > _MOST_DEPTHS
        shown = np.round(self.depths, 1) if many else self.depths
        return {depth: shown == depth for depth in sorted(set(shown[known].tolist()))}

    @cached_property
    def pairs(self) -> dict[tuple[int, str | None], list[int]]:
        """The places in the cell of the samples of each item and variant."""
        places: dict[tuple[int, str | None], list[int]] = {}
        for place, (item, case) in enumerate(zip(self.items.tolist(), self.cases, strict=True)):
            places.setdefault((item, case.variant), []).append(place)
        return places

    @cached_property
    def variants(self) -> dict[str, Mask]:
        names = np.array([case.variant or "" for case in self.cases])
        return {name: names == name for name in dict.fromkeys(names.tolist())}

    @cached_property
    def tokens(self) -> Floats:
        return np.array([case.tokens for case in self.cases], dtype=float)

    @cached_property
    def context_tokens(self) -> float:
        return sum(case.context_tokens for case in self.cases) / len(self.cases)


class CellScores:
    """A run's scores for one task at one length, as arrays with NaN where a sample has none."""

    def __init__(self, planned: CellCases, table: SampleTable, window: int | None) -> None:
        """`window` is that of an adaptive run, which asks nothing beyond it."""
        self.planned, self.family, self.items = planned, planned.family, planned.items
        self._table, self._window, self.codes = table, window, table.codes[planned.places]
        self.counts = np.bincount(self.codes, minlength=len(STATUSES))
        self._statuses = frozenset(compress(STATUSES, self.counts.tolist()))
        self.all_scored = self._statuses.issubset(SCORED)
        self.skipped = self._statuses == {"skipped"}

    @property
    def samples(self) -> SampleTable:
        return self._table.take(self.planned.places)

    def column(self, field: str) -> Floats:
        """A numeric field of the samples, with NaN for None."""
        return self._table.numbers(field, self.planned.places)

    def has(self, statuses: tuple[Status, ...]) -> Mask:
        return _among(statuses).take(self.codes)

    def has_any(self, statuses: tuple[Status, ...]) -> bool:
        return not self._statuses.isdisjoint(statuses)

    @cached_property
    def over_window(self) -> bool:
        return self.has_any(OVER_WINDOW) or self._unasked

    @cached_property
    def _unasked(self) -> bool:
        """Whether the search on a release with groups left the cell out for the model's window."""
        if not (self._window and self.planned.bisected and self.skipped):
            return False
        return bool(self.planned.tokens.max() >= self._window)

    @property
    def groups(self) -> Ints:
        """The number of each sample's group, in a family that has groups."""
        return np.frombuffer(self.family.groups, np.int64)[self.items]

    def variation(self, without: int | None = None) -> Variation:
        """How its items' mean scores vary within and between groups, one of them left out."""
        if not self.has_any(SCORED):
            return Variation()
        known = ~np.isnan(self.scores) & (self.groups != without)
        counts = np.bincount(self.items[known], minlength=self.family.items)
        sums = np.bincount(self.items[known], self.scores[known], self.family.items)
        means = sums[counts > 0] / counts[counts > 0]
        groups = np.frombuffer(self.family.groups, np.int64)[counts > 0]
        sizes, totals = np.bincount(groups).astype(float), np.bincount(groups, means).astype(float)
        return Variation.of(sizes, totals, float(means @ means))

    @cached_property
    def scores(self) -> Floats:
        if not self.has_any(SCORED):
            return np.broadcast_to(np.nan, len(self.items))
        return self._scored(self.column("score"))

    @cached_property
    def strict(self) -> Estimate | None:
        values = self._scored(self.column("strict"))
        return self.score if values.tobytes() == self.scores.tobytes() else self.mean(values)

    def also(self, index: int) -> Floats:
        found = self.samples.values("also")
        return self._scored(np.array([also[index] if also else np.nan for also in found]))

    def _scored(self, values: Floats) -> Floats:
        return values if self.all_scored else np.where(self.has(SCORED), values, np.nan)

    def filled(self, score: int | None) -> Floats:
        """The scores, if every missing sample had this one."""
        return self.scores if score is None else np.where(self.has(MISSING), score, self.scores)

    def usable(self) -> Floats:
        """The scores, with 0 for each sample over the window."""
        return np.where(self.has(OVER_WINDOW) | self._unasked, 0, self.scores)

    @cached_property
    def score(self) -> Estimate | None:
        return self.mean(self.scores)

    def mean(self, values: Floats) -> Estimate | None:
        return mean(self.family, self.items, values)

    def score_where(self, mask: Mask) -> Estimate | None:
        if not self.has_any(SCORED):
            return None
        items = self.items[mask]
        return (
            self.score if len(items) == len(mask) else mean(self.family, items, self.scores[mask])
        )


TaskCells = dict[int, CellScores]  # one task's cells, by ascending length
Grid = dict[str, TaskCells]


def make_grid(run: Run, like: Grid | None = None) -> Grid:
    """A run's cells. `like`, another run's grid for the same release, saves sorting the cases."""
    table, window = SampleTable.of(run.samples), run.window if run.adaptive else None
    planned = (
        {task: {n: cell.planned for n, cell in row.items()} for task, row in like.items()}
        if like
        else _sort_cases(run.manifest, table.cases)
    )
    grid = {
        t: {n: CellScores(own, table, window) for n, own in row.items()}
        for t, row in planned.items()
    }
    for cells in grouped_families(grid).values():
        correlation = Variation.pooled(cell.variation() for cell in cells).correlation(weight=WARY)
        for cell in cells:
            cell.family = cell.family._replace(correlation=correlation)
    return grid


def grouped_families(grid: Grid) -> dict[str, list[CellScores]]:
    """The cells of each family that has groups."""
    families: dict[str, list[CellScores]] = {}
    for cell in (cell for row in grid.values() for cell in row.values() if cell.family.groups):
        families.setdefault(cell.family.name, []).append(cell)
    return families


def _sort_cases(manifest: Manifest, cases: list[Case]) -> dict[str, dict[int, CellCases]]:
    infos = manifest["tasks"]
    places: dict[tuple[str, int], list[int]] = {}
    members: dict[str, list[Case]] = {info["family"]: [] for info in infos.values()}
    for place, case in enumerate(cases):
        places.setdefault((case.task, case.length), []).append(place)
        members[infos[case.task]["family"]].append(case)
    families = {name: _family(name, own) for name, own in members.items()}
    grouped = {case.task for case in cases if case.group}
    kinds = [kind for kind in length_kinds(manifest) if grouped.intersection(kind.headline)]

    planned: dict[str, dict[int, CellCases]] = {task: {} for task in infos}
    for (task, length), own in sorted(places.items()):
        (family, numbers), found = families[infos[task]["family"]], [cases[at] for at in own]
        items = np.array([numbers[case.item] for case in found], dtype=np.int64)
        bisected = any(task in kind.tasks for kind in kinds)
        planned[task][length] = CellCases(family, np.array(own), found, items, bisected)
    return planned


def _family(name: str, cases: list[Case]) -> tuple[Family, dict[str, int]]:
    """The family of these cases, and the number of each of its items."""
    leaders = companions(cases)
    numbers = {item: number for number, item in enumerate(sorted(leaders))}
    _, groups = np.unique([numbers[leaders[item]] for item in numbers], return_inverse=True)
    shared = len(set(leaders.values())) < len(numbers)
    return Family(name, len(numbers), groups.astype(np.int64).tobytes() if shared else b""), numbers


def without_glances(row: TaskCells) -> TaskCells:
    """A task's cells, less those that a search gave under a quarter of the samples of its fullest.

    A mean over lengths weighs all alike, so these few samples would drown the others.
    """
    if not any(cell.planned.bisected and cell.has_any(("skipped",)) for cell in row.values()):
        return row
    counts = {length: int(cell.has(SCORED).sum()) for length, cell in row.items()}
    return {length: row[length] for length, n in counts.items() if 4 * n >= max(counts.values())}


def count_statuses(cells: Iterable[CellScores]) -> dict[Status, int]:
    counts = sum((cell.counts for cell in cells), np.zeros(len(STATUSES), dtype=np.int64))
    return {status: n for status, n in zip(STATUSES, counts.tolist(), strict=True) if n}


def gap(first: CellScores, second: CellScores, *, same_depths: bool = False) -> Estimate | None:
    """One cell's score less another's, leaving out the items that either has no score for.

    With `same_depths`, only the depths that both have count, if there are any: otherwise a
    loss of position would pass for something else.
    """
    cells = (first, second)
    masks = [np.ones(len(cell.items), dtype=bool) for cell in cells]
    shared = np.intersect1d(first.planned.depths, second.planned.depths)
    if same_depths and len(shared):
        masks = [np.isin(cell.planned.depths, shared) for cell in cells]
    if first.family == second.family and not all(cell.all_scored for cell in cells):
        unscored = [
            np.setdiff1d(cell.items[mask], cell.items[mask & cell.has(SCORED)])
            for cell, mask in zip(cells, masks, strict=True)
        ]
        masks = [
            mask & ~np.isin(cell.items, np.concatenate(unscored))
            for cell, mask in zip(cells, masks, strict=True)
        ]
    return difference(first.score_where(masks[0]), second.score_where(masks[1]))
