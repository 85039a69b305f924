"""Results as CSV: one row for each length of each curve and task."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import get_args

from longreach.analysis.result import LengthScore, Rank, Result, TaskResult, Usage, picked
from longreach.core.sample import Status
from longreach.views.escape import csv_table
from longreach.views.wording import scorer_name

_USAGE = [field for field in Usage.__annotations__ if field != "samples"]
_RANKS = ("rank", "rank_best", "rank_worst")
_name = itemgetter("release", "model", "strategy", "measure", "unit")


def results_csv(results: Sequence[Result], ranks: Sequence[Rank]) -> str:
    ranked = {_name(rank): picked(rank, *_RANKS) for rank in ranks}
    rows = [
        row | ranked[_name(result)] if row["role"] == "curve" else row
        for result in results
        for row in _rows(result)
    ]
    header = [*dict.fromkeys(key for row in rows for key in row if key not in _RANKS), *_RANKS]
    return csv_table(header, ([row.get(key) for key in header] for row in rows))


def _rows(result: Result) -> Iterator[dict[str, object]]:
    summary = {
        "threshold": result["threshold"],
        "effective": result["effective"]["length"],
        "bound": result["effective"]["bound"],
        **picked(result["effective"], "low", "high", prefix="effective_"),
    }

    def row(
        task: TaskResult | None, point: LengthScore, usage: Usage | None = None
    ) -> dict[str, object]:
        also = zip((task or result)["also"], point["also"], strict=True)
        return {
            **picked(result, "model", "strategy", "suite"),
            **(picked(task, "task", "role") if task else {"task": None, "role": "curve"}),
            **picked(point, "length", "score", "low", "high"),
            "strict": point["strict"]["score"],
            **{status: point["counts"].get(status, 0) for status in get_args(Status)},
            **picked(result, "complete", "partial", "adaptive", "measure", "unit", "release"),
            **(dict.fromkeys(summary) if task else summary),
            "verdict": point.get("verdict"),
            "limit": None if task else result["effective"]["limit"],
            **dict.fromkeys(_USAGE),
            **(picked(usage, *_USAGE) if usage else {}),
            **{scorer_name(scorer): found["score"] for scorer, found in also},
        }

    yield from (row(None, point, point["usage"]) for point in result["lengths"])
    yield from (row(task, point) for task in result["tasks"] for point in task["lengths"])
