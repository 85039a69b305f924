"""Takes scored runs to results and comparisons. `analysis/result.py` describes the fields."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from longreach.analysis.comparison import RunGap, between_runs, flips, is_distinct, side_of
from longreach.analysis.curve import Curve
from longreach.analysis.gates import baseline_of
from longreach.analysis.grid import Grid, make_grid
from longreach.analysis.ranks import Place, places
from longreach.analysis.result import Comparison, Entrant, Rank, Result
from longreach.analysis.rules import LengthKind, length_kinds, override
from longreach.analysis.scope import design_of
from longreach.analysis.summary import summarize_kind
from longreach.core.columns import SampleTable
from longreach.core.sample import Run
from longreach.errors import InputError, suggest
from longreach.views.notes import notes

RunKey = tuple[str, str, str | None]  # the release, model and strategy


class Lineup:
    """The runs of one report: it scores each, and compares and ranks those of one design."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = {(run.manifest["digest"], run.model, run.strategy): run for run in runs}
        self._grids: dict[RunKey, Grid] = {}
        self._curves: dict[tuple[object, ...], Curve] = {}
        self._places: dict[tuple[object, ...], list[Place]] = {}

    def results(self, threshold: float | None = None, share: float | None = None) -> list[Result]:
        """One for each run and kind of length. `threshold` or `share` replaces the suite's rule."""
        return [
            result
            for key, run in self.runs.items()
            for result in _results(run, self._grid(key), threshold, share)
        ]

    def run_of(self, result: Result) -> Run:
        return self.runs[_key(result)]

    def ranked(self, table: Sequence[Result]) -> list[Place]:
        keys = list(map(_key, table))
        if (name := (*keys, table[0]["measure"], table[0]["unit"])) not in self._places:
            curves = [self._curve(key, self._kind(table[0]).headline) for key in keys]

            def side(a: int, b: int) -> int:
                return side_of(curves[a], curves[b]) if self._paired(keys[a], keys[b]) else 0

            self._places[name] = places(table, side)
        return self._places[name]

    def ranks(self, results: Sequence[Result]) -> list[Rank]:
        return [
            {
                **_entrant(own := table[place.result]),
                "release": own["release"],
                "measure": own["measure"],
                "unit": own["unit"],
                "rank": place.rank,
                "rank_best": place.best,
                "rank_worst": place.worst,
                "behind": None if place.behind is None else _entrant(table[place.behind]),
            }
            for table in tables_of(results)
            for place in self.ranked(table)
        ]

    def comparisons(self, results: Sequence[Result], baseline: str | None) -> list[Comparison]:
        """Each strategy against its model's plain run, and each run against the next in order or,
        by task and sample too, against the `baseline` model."""
        found: list[Comparison] = []
        for table in tables_of(results):
            ordered = [table[place.result] for place in self.ranked(table)]
            plain = {(r["release"], r["model"]): r for r in ordered if not r["strategy"]}
            pairs = [(r, plain.get((r["release"], r["model"]))) for r in ordered if r["strategy"]]
            if baseline is None:
                pairs += pairwise(ordered)
            else:
                pairs += [(result, baseline_of(result, ordered, baseline)) for result in ordered]
            once: dict[frozenset[RunKey], Comparison | None] = {}
            for first, second in pairs:
                if second and second is not first:
                    pair = frozenset((_key(first), _key(second)))
                    if pair not in once:
                        once[pair] = self.compare(first, second, fully=second["model"] == baseline)
            found += filter(None, once.values())
        return found

    def compare(self, first: Result, second: Result, *, fully: bool = False) -> Comparison | None:
        """`first` less `second`. None if they have no scores on the same items."""
        return self.between(_key(first), _key(second), self._kind(first), fully=fully)

    def between(
        self, first: RunKey, second: RunKey, kind: LengthKind, *, fully: bool = False
    ) -> Comparison | None:
        def gap_on(tasks: Sequence[str]) -> RunGap | None:
            return between_runs(self._curve(first, tasks), self._curve(second, tasks))

        if not (self._paired(first, second) and (gap := gap_on(kind.headline))):
            return None
        found: Comparison = {
            "first": {"model": first[1], "strategy": first[2]},
            "second": {"model": second[1], "strategy": second[2]},
            "release": first[0],
            "second_release": second[0],
            "measure": kind.measure,
            "unit": kind.unit,
            "distinct": is_distinct(gap.whole),
            **gap.whole,
            "within": gap.within,
            "tasks": None,
            "flips": None,
        }
        if fully:
            gaps = {task: gap_on([task]) for task in kind.tasks}
            found["tasks"] = [
                {"task": task, **own.whole, "within": own.within}
                for task, own in gaps.items()
                if own
            ]
            found["flips"] = list(flips(self._grid(first), self._grid(second), kind.tasks))
        return found

    def grid_of(self, result: Result) -> Grid:
        return self._grid(_key(result))

    def _kind(self, result: Result) -> LengthKind:
        kinds, unit = (
            length_kinds(self.run_of(result).manifest),
            (result["measure"], result["unit"]),
        )
        return next(kind for kind in kinds if (kind.measure, kind.unit) == unit)

    def _paired(self, first: RunKey, second: RunKey) -> bool:
        """Whether two runs have the same samples."""
        return first[0] == second[0] or self._ids[first[0]] == self._ids[second[0]]

    @cached_property
    def _ids(self) -> dict[str, int]:
        """By release, a number that those with the same samples share."""
        one_each = {release: run for (release, *_), run in self.runs.items()}
        numbers: dict[tuple[str, ...], int] = {}
        ids = (tuple(c.id for c in SampleTable.of(run.samples).cases) for run in one_each.values())
        return dict(
            zip(one_each, (numbers.setdefault(own, len(numbers)) for own in ids), strict=True)
        )

    def _curve(self, key: RunKey, tasks: Sequence[str]) -> Curve:
        if (name := (key, *tasks)) not in self._curves:
            self._curves[name] = Curve([self._grid(key)[task] for task in tasks])
        return self._curves[name]

    def _grid(self, key: RunKey) -> Grid:
        if key not in self._grids:
            like = next((grid for other, grid in self._grids.items() if other[0] == key[0]), None)
            self._grids[key] = make_grid(self.runs[key], like)
        return self._grids[key]


def tables_of(results: Iterable[Result]) -> list[list[Result]]:
    """The results that can stand in one table: those of one design and one kind of length."""
    tables: dict[tuple[str, str, str], list[Result]] = {}
    for result in results:
        tables.setdefault((result["design"], result["measure"], result["unit"]), []).append(result)
    return list(tables.values())


def summarize(
    run: Run,
    *,
    threshold: float | None = None,
    share: float | None = None,
    like: Grid | None = None,
) -> list[Result]:
    """One result for each kind of length. `threshold` or `share` replaces the suite's rule.

    `like` is the grid of any run on the same release, which saves time.
    """
    return list(_results(run, make_grid(run, like), threshold, share))


def compare(first: Run, second: Run) -> list[Comparison]:
    """`first` less `second`, for each kind of length at which both have scores."""
    if design_of(first.manifest) != design_of(second.manifest):
        raise InputError(f"{first.model} and {second.model} ran different releases.")
    # The two may have one name.
    lineup = Lineup([replace(first, model="first"), replace(second, model="second")])
    ours, theirs = lineup.runs
    return [
        found
        | {
            "first": {"model": first.model, "strategy": first.strategy},
            "second": {"model": second.model, "strategy": second.strategy},
        }
        for kind in length_kinds(first.manifest)
        if (found := lineup.between(ours, theirs, kind))
    ]


def of_models(runs: Sequence[Run], models: Sequence[str], flag: str = "--model") -> list[Run]:
    """The runs of the named models, or all if none is named."""
    known = {run.model for run in runs}
    for model in models:
        if model not in known:
            raise InputError(f"{flag}: no run is of '{model}'. {suggest(model, known)}")
    return [run for run in runs if not models or run.model in models]


def _key(result: Result) -> RunKey:
    return result["release"], result["model"], result["strategy"]


def _entrant(result: Result) -> Entrant:
    return {"model": result["model"], "strategy": result["strategy"]}


def _results(run: Run, grid: Grid, score: float | None, share: float | None) -> Iterator[Result]:
    suite = run.manifest["suite"]
    rule = override(suite["threshold"], score, share)
    for kind in length_kinds(run.manifest):
        result = summarize_kind(run, grid, kind, own := kind.with_base(rule))
        result["notes"] = list(notes(result, suite, own, overridden=rule != suite["threshold"]))
        result["notes"] += run.caveats
        if run.cut_short:
            result["cut_short"] = True
        yield result
