"""Tasks, variants and runs set against each other on the same items."""

from collections.abc import Collection, Mapping
from itertools import pairwise

import numpy as np

from longreach.analysis.estimate import (
    Estimate,
    as_interval,
    as_score,
    average,
    interval_if,
    mean,
)
from longreach.analysis.grid import CellScores, Grid, TaskCells, gap
from longreach.analysis.result import Drop, Gain, HopScore, LengthGain, RecitedScore, Variants
from longreach.analysis.rules import EPSILON
from longreach.core.manifest import TaskInfo

_SOLVED = 1 - EPSILON


def as_gain(gaps: Mapping[int, Estimate | None], overall: Estimate | None) -> Gain | None:
    if overall is None:
        return None
    return {**as_interval(overall), "lengths": by_length(gaps)}


def by_length(gaps: Mapping[int, Estimate | None]) -> list[LengthGain]:
    return [{"length": length, **as_interval(found)} for length, found in gaps.items() if found]


def over(loss: Estimate | None, lengths: Collection[int]) -> Drop | None:
    """A loss with the range of the lengths that it was measured at."""
    return {**as_interval(loss), "short": min(lengths), "long": max(lengths)} if loss else None


def gain(
    row: TaskCells, info: TaskInfo, baseline: TaskCells, baseline_info: TaskInfo
) -> Gain | None:
    """A control or remedy less its baseline. One of a single length meets every length."""
    alike = (info["measure"], info["unit"]) == (baseline_info["measure"], baseline_info["unit"])
    cells = {length: row[length] for length in baseline if alike and length in row}
    if len(row) == 1 and (not cells or info["probe"] in ("closed_book", "oracle", "clean")):
        cells = dict.fromkeys(baseline, *row.values())
    gaps = {n: gap(cell, baseline[n], same_depths=True) for n, cell in cells.items()}
    return as_gain(gaps, average(gaps.values()))


def when_recited(probe: TaskCells, baseline: TaskCells) -> list[RecitedScore]:
    """The baseline's score on the prompts whose evidence the model can repeat."""
    scores: list[RecitedScore] = []
    for length in (length for length in probe if length in baseline):
        recited = {
            (case.item, case.variant, case.depth)
            for case, score in zip(probe[length].planned.cases, probe[length].scores, strict=True)
            if score >= _SOLVED
        }
        cases = baseline[length].planned.cases
        mask = np.array([(case.item, case.variant, case.depth) in recited for case in cases])
        scores.append({"length": length, **as_score(baseline[length].score_where(mask))})
    return scores


def variants(row: TaskCells) -> Variants | None:
    names = dict.fromkeys(name for cell in row.values() for name in cell.planned.variants)
    if len(names) < 2:
        return None

    def score(name: str) -> Estimate | None:
        masks = ((cell, cell.planned.variants.get(name)) for cell in row.values())
        return average(cell.score_where(mask) for cell, mask in masks if mask is not None)

    return {
        "micro": as_score(average(cell.score for cell in row.values())),
        "macro": as_score(average(map(_macro, row.values()))),
        "scores": [{"variant": name, **as_score(score(name))} for name in names],
    }


def _macro(cell: CellScores) -> Estimate | None:
    """The share of items that are right in every variant, among those scored in every variant."""
    problems: dict[tuple[int, float | None], list[float]] = {}
    for item, case, score in zip(cell.items.tolist(), cell.planned.cases, cell.scores, strict=True):
        problems.setdefault((item, case.depth), []).append(score)
    worst = np.array([np.min(scores) for scores in problems.values()])
    solved = np.where(np.isnan(worst), np.nan, worst >= _SOLVED)
    return mean(cell.family, np.array([item for item, _ in problems]), solved)


def by_hops(grid: Grid, infos: Mapping[str, TaskInfo]) -> tuple[list[HopScore], Drop | None]:
    """Scores by semantic distance, and the loss from the fewest hops to the most."""
    families: dict[str, dict[int, list[TaskCells]]] = {}
    for task, info in infos.items():
        begun = any(cell.score for cell in grid[task].values())
        if info["hops"] is not None and info["role"] != "remedy" and begun:
            families.setdefault(info["family"], {}).setdefault(info["hops"], []).append(grid[task])
    levels = max((sorted(found) for found in families.values()), key=len, default=[])
    if len(levels) < 2:
        return [], None
    ladders, used = [], set()
    for found in (found for found in families.values() if sorted(found) == levels):
        rows = [row for level in found.values() for row in level]
        lengths = [n for n in rows[0] if all(n in row and row[n].score for row in rows)]
        used.update(lengths)
        ladders.append({h: [[row[n] for n in lengths] for row in found[h]] for h in levels})

    def score(hops: int) -> Estimate | None:
        return average(
            average(cell.score for cells in ladder[hops] for cell in cells) for ladder in ladders
        )

    def loss(near: int, far: int) -> Estimate | None:
        return average(
            average(
                gap(*cells, same_depths=True)
                for first in ladder[near]
                for second in ladder[far]
                for cells in zip(first, second, strict=True)
            )
            for ladder in ladders
        )

    steps = [None, *(loss(near, far) for near, far in pairwise(levels))]
    scores: list[HopScore] = [
        {"hops": hops, **as_score(score(hops)), "loss": interval_if(step)}
        for hops, step in zip(levels, steps, strict=True)
    ]
    return scores, over(loss(levels[0], levels[-1]), used)
