"""All that is known of one run at the lengths of one kind."""

from longreach.analysis import contrasts
from longreach.analysis.curve import Curve
from longreach.analysis.effective import judge
from longreach.analysis.estimate import Estimate
from longreach.analysis.grid import Grid, count_statuses, without_glances
from longreach.analysis.position import Profiles, position, position_loss, profiles
from longreach.analysis.result import CurvePoint, Drop, Loss, Result, TaskResult
from longreach.analysis.rules import LengthKind
from longreach.analysis.scope import design_of
from longreach.analysis.usage import price, usage
from longreach.core.manifest import TaskInfo, Threshold
from longreach.core.sample import MISSING, Run

LEAST_LOSS = 1  # points; it keeps false alarms rare when three losses are tested at once


def summarize_kind(run: Run, grid: Grid, kind: LengthKind, rule: Threshold) -> Result:
    """A run's result at one kind of length. `views.notes` adds its notes."""
    manifest, infos = run.manifest, run.manifest["tasks"]
    by_depth, tasks = {}, []
    for task in kind.tasks:  # first and one by one, while each one's weights are in the CPU's cache
        by_depth[task] = profiles(grid[task], _closed_book(grid, infos, task))
        tasks.append(_task(grid, infos, task, by_depth[task]))
    curve = Curve([grid[task] for task in kind.headline])
    judged = judge(curve, rule, kind.chance)
    lists = [infos[task]["also"] for task in kind.headline]
    also = [scorer for scorer in next(iter(lists), []) if all(scorer in own for own in lists)]
    places = [[own.index(scorer) for own in lists] for scorer in also]
    half = (judged.base["score"] or 0) / 2 if judged.base else 0
    means = curve.running_means()
    points: list[CurvePoint] = [
        {
            **(point := curve.point(length, places)),
            "mean": means.get(length),
            "usage": usage(curve.cells[length]),
            "verdict": judged.verdicts[length],
            "under_half": point["score"] is not None and point["score"] < half,
        }
        for length in curve.lengths
    ]

    headline = {task: by_depth[task] for task in kind.headline}
    ample = {task: without_glances(grid[task]) for task in kind.tasks}
    depths = {t: {n: at for n, at in by_depth[t].items() if n in ample[t]} for t in kind.tasks}
    by_position = position_loss([depths[task] for task in kind.headline])
    by_position = by_position or position_loss(list(depths.values()))
    hops, by_distance = contrasts.by_hops(ample, {task: infos[task] for task in kind.tasks})
    counts = count_statuses(cell for task in kind.tasks for cell in grid[task].values())
    paired = kind.measure != "natural"  # the same items stand at every length
    effective = judged.effective
    # Past the first length that fails, a search that bisects takes too few samples for a loss.
    by_length = curve.drop(same_depths=True, past=effective["length"] if curve.bisected else None)
    missing_tasks = [task for task in manifest["suite"]["headline"] if task not in infos]
    return {
        "model": run.model,
        "strategy": run.strategy,
        "release": manifest["digest"],
        "release_name": manifest["name"],
        "release_version": manifest["version"],
        "design": design_of(manifest),
        "tokenizer": manifest["tokenizer"]["name"],
        "suite": manifest["suite"]["name"],
        "measure": kind.measure,
        "unit": kind.unit,
        "complete": not any(status in counts for status in MISSING),
        "adaptive": run.adaptive,
        "partial": bool(missing_tasks),
        "missing_tasks": missing_tasks,
        "window": run.window,
        "cost": run.cost,
        "price": price(run.cost, [cell for row in grid.values() for cell in row.values()]),
        "counts": counts,
        "rule": rule["rule"],
        "base": judged.base,
        "threshold": judged.threshold,
        "effective": effective,
        "assumed": list(curve.assumed) if curve.bisected else None,
        "also": also,
        "lengths": points,
        "means": curve.means(),
        "within": {**means[max(means)], "short": min(means), "long": max(means)} if means else None,
        "drop": curve.drop(),
        "dilution": curve.dilution() if paired else None,
        "position": position(headline),
        "hops": hops,
        "losses": {
            "position": _loss(by_position),
            "length": _loss(by_length) if paired else None,
            "semantic": _loss(by_distance),
        },
        "tasks": tasks,
        "notes": [],
    }


def _loss(found: Drop | None) -> Loss | None:
    return {**found, "found": found["low"] > LEAST_LOSS} if found else None


def _closed_book(grid: Grid, infos: dict[str, TaskInfo], task: str) -> Estimate | None:
    for name, info in infos.items():
        if info["probe"] == "closed_book" and info["baseline"] == task:
            return next((cell.score for cell in grid[name].values()), None)
    return None


def _task(grid: Grid, infos: dict[str, TaskInfo], task: str, by_depth: Profiles) -> TaskResult:
    info, row, curve = infos[task], grid[task], Curve([grid[task]])
    places = [[place] for place in range(len(info["also"]))]
    gain = recited = None
    if (baseline := info["baseline"]) and baseline in infos and info["role"] != "headline":
        gain = contrasts.gain(row, info, grid[baseline], infos[baseline])
        if info["probe"] == "recitation":
            recited = contrasts.when_recited(row, grid[baseline])
    return {
        "task": task,
        "control": info["role"] != "headline",
        "role": info["role"],
        "scorer": info["score"],
        "also": info["also"],
        "lengths": [curve.point(length, places) for length in row],
        "drop": curve.drop(),
        "dilution": None if info["measure"] == "natural" else curve.dilution(),
        "position": position({task: by_depth}),
        "variants": contrasts.variants(row),
        "baseline": baseline,
        "gain": gain,
        "when_recited": recited,
    }
