"""What the terminal and Markdown reports say of several runs together."""

from collections.abc import Iterator, Sequence

from longreach.analysis.result import (
    Comparison,
    Entrant,
    Flip,
    Gate,
    Rank,
    Report,
    Result,
    TaskGain,
    TrendStep,
)
from longreach.core.lengths import format_length
from longreach.views.blocks import Block, Heading, Lines, Table
from longreach.views.results import tables_of
from longreach.views.wording import (
    dollars,
    effective_cell,
    entrant,
    is_judged,
    length_range,
    marks,
    mean_text,
    points,
    rank_range,
    release_name,
    score_text,
    shared_means,
    shortened,
    tokenizer_note,
    with_span,
)

_MOST_FLIPS = 5  # shown of each run


def together(report: Report) -> Iterator[Block]:
    """Each design's runs in rank order, their differences, and the trend."""
    for table in tables_of(result for result in report["results"] if result["lengths"]):
        if len(table) > 1:
            own = _Table(table)
            yield from own.ranking(report)
            yield from own.differences(report["comparisons"])
            yield from own.trend(report)


def gate_line(gate: Gate) -> str:
    verdict, flag = "passes" if gate["passed"] else "fails", gate["gate"].replace("_", "-")
    return f"{entrant(gate)} {verdict} --{flag}: {gate['reason']}."


class _Table:
    """The results of one design at one kind of length."""

    def __init__(self, results: list[Result]) -> None:
        self.results = {(r["release"], entrant(r)): r for r in results}
        self.first = results[0]
        self.mixed = len({result["release"] for result in results}) > 1
        self.lengths = [point["length"] for point in self.first["lengths"]]

    def find(self, row: Rank | Comparison | TrendStep, who: Entrant) -> Result | None:
        """The result that a row of the report is about, if it is in this table."""
        alike = (row["measure"], row["unit"]) == (self.first["measure"], self.first["unit"])
        return self.results.get((row["release"], entrant(who))) if alike else None

    def name(self, result: Result) -> str:
        return entrant(result) + f" ({result['tokenizer']})" * self.mixed

    def ranking(self, report: Report) -> Iterator[Block]:
        ranked = [(rank, own) for rank in report["ranks"] if (own := self.find(rank, rank))]
        results = [result for _, result in ranked]
        shared, means = shared_means(results) or ("", [None] * len(results))
        rows = [
            [
                self.name(result),
                rank_range(rank["rank_best"], rank["rank_worst"]),
                effective_cell(result) if is_judged(result) else "",
                mean_text(result),
                with_span(mean) if mean else "",
                dollars(result["price"]) if any(r["price"] for r in results) else "",
                ", ".join(
                    marks(result)
                    + ([f"behind {entrant(ahead)}"] if (ahead := rank["behind"]) else [])
                ),
            ]
            for (rank, result), mean in zip(ranked, means, strict=True)
        ]
        yield Heading(f"All runs on {release_name(self.first)}")
        header = ["Model", "Rank", "Effective", "Mean over lengths", shared, "Per 1M tokens", ""]
        yield Table(header, rows, (0, 6))
        if len(self.lengths) > 1:
            found = [point for result in results for point in result["lengths"]]
            shown = sorted({point["length"] for point in found if point["score"] is not None})
            rows = [
                [self.name(r), *(score_text(p, r) for p in r["lengths"] if p["length"] in shown)]
                for r in results
            ]
            yield Table(["Model", *map(format_length, shown)], rows)
        yield Lines([tokenizer_note(results)] * self.mixed, "yellow")

    def differences(self, comparisons: Sequence[Comparison]) -> Iterator[Block]:
        own = [
            (f"{self.name(first)} less {self.name(second)}", found)
            for found in comparisons
            if (first := self.find(found, found["first"]))
            and (second := self.results[found["second_release"], entrant(found["second"])])
        ]
        yield Lines([f"{who}: {self._difference(found)}" for who, found in own])
        for who, found in own:
            if found["tasks"] is not None:
                yield Heading(who)
                yield from _by_task(found)
                yield from _flips(found["flips"] or [], entrant(found["second"]))

    def _difference(self, comparison: Comparison) -> str:
        if not (found := comparison["within"]):
            return "no length that both could be asked"
        whole = (found["short"], found["long"]) == (self.lengths[0], self.lengths[-1])
        where = "" if whole else f" at {length_range(found)}"
        doubt = "" if found["distinct"] else ", no clear difference"
        return f"{points(found, signed=True)} points{where}{doubt}"

    def trend(self, report: Report) -> Iterator[Block]:
        rows = [
            [
                self.name(result),
                effective_cell(result) if is_judged(result) else "",
                mean_text(result),
                self._difference(step["change"]) if step["change"] else "",
                ", ".join(marks(result)),
            ]
            for step in report["trend"]
            if (result := self.find(step, step))
        ]
        if rows:
            yield Heading(f"Trend on {release_name(self.first)}")
            header = ["Model", "Effective", "Mean over lengths", "Less the one before", ""]
            yield Table(header, rows, (0, 3, 4))


def _by_task(found: Comparison) -> Iterator[Block]:
    tasks = found["tasks"] or []
    gains: list[tuple[str, TaskGain | Comparison]] = [(own["task"], own) for own in tasks]
    gains += [("All headline tasks", found)] * (len(tasks) > 1)
    lengths = sorted({at["length"] for _, gain in gains for at in gain["lengths"]})

    def row(name: str, gain: TaskGain | Comparison) -> list[str]:
        cells = {at["length"]: points(at, signed=True) for at in gain["lengths"]}
        within = gain["within"]
        mean = f"{points(within, signed=True)}, {length_range(within)}" if within else ""
        return [name, *(cells.get(length, "") for length in lengths), mean]

    yield Table(["Task", *map(format_length, lengths), "Mean"], [row(*each) for each in gains])


def _flips(flips: list[Flip], baseline: str) -> Iterator[Block]:
    worse = [flip for flip in flips if flip["score"] < flip["against"]]
    more = f" The longest {_MOST_FLIPS} follow, and JSON has all." * (len(worse) > _MOST_FLIPS)
    yield Lines(
        [f"Samples that flipped: {len(flips) - len(worse):,} better, {len(worse):,} worse.{more}"]
    )
    for flip in sorted(worse, key=lambda flip: -flip["length"])[:_MOST_FLIPS]:
        replies = (("Reply", flip["reply"]), (f"Reply of {baseline}", flip["against_reply"]))
        yield Lines(
            [
                f"Sample {flip['id']}: {flip['against']:g} to {flip['score']:g}",
                *(
                    f"{who}: {shortened((text or '').strip() or '(empty)')}"
                    for who, text in replies
                ),
            ]
        )
