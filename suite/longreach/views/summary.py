"""What the terminal and Markdown reports say."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import cast

from longreach.analysis.result import (
    CurvePoint,
    Drop,
    Failure,
    LengthScore,
    Loss,
    Position,
    RecitedScore,
    Report,
    Result,
    TaskResult,
)
from longreach.core.lengths import format_length
from longreach.core.sample import SCORED
from longreach.views.blocks import Block, Heading, Lines, Table
from longreach.views.side_by_side import gate_line, together
from longreach.views.wording import (
    dollars,
    effective_span,
    effective_text,
    entrant,
    is_judged,
    length_list,
    length_range,
    number,
    points,
    release_name,
    scorer_name,
    shortened,
    span,
    with_span,
)

_MOST_DEPTHS = 11  # columns
_MOST_EMPTY = 2  # rows in turn without a score; more become one
_LIMITS = {"score": "its score", "window": "its window", "release": "the release"}
_LOSSES = {
    "Position": "ends less middle",
    "Length": "short less long, same depths",
    "Semantic": "fewest hops less most",
}


def report_blocks(report: Report) -> Iterator[Block]:
    """Each result, each release's runs side by side, each model's losses, and failed samples."""
    for result in report["results"]:
        yield from _result(result)
    yield from together(report)
    yield from _losses_over_releases(report["results"])
    yield from _failures(report["failures"])
    if report["gates"]:
        yield Heading("Gates")
        yield Lines(list(map(gate_line, report["gates"])))


def _lengths(result: Result) -> list[int]:
    return [point["length"] for point in result["lengths"]]


def _result(result: Result) -> Iterator[Block]:
    yield Heading(f"{entrant(result)} on {release_name(result)}")
    if result["lengths"]:
        yield _curve(result)
    if is_judged(result):
        yield Lines([effective_line(result)], "bold")
        yield Lines(list(_figures(result)))
    yield Lines(result["notes"], "yellow")
    tasks = [task for task in result["tasks"] if any(map(_scored, task["lengths"]))]
    yield from _headline([task for task in tasks if not task["control"]], result)
    yield from _variants(tasks)
    if result["position"]:
        yield from _position(result["position"], counted=result["measure"] == "units")
    yield from _controls([task for task in tasks if task["control"]], _lengths(result))
    yield from _losses(result)
    yield from _usage(result)


def _scored(point: LengthScore) -> int:
    return sum(point["counts"].get(status, 0) for status in SCORED)


def _curve(result: Result) -> Table:
    def row(point: CurvePoint) -> list[str]:
        planned = sum(point["counts"].values())
        verdict = point["verdict"].replace("_", " ") + ", under half of base" * point["under_half"]
        if not is_judged(result) or result["effective"]["reason"]:
            verdict = verdict if point["verdict"] in ("over_window", "not_tried") else ""
        return [
            format_length(point["length"]),
            number(point["score"], result["threshold"]),
            span(point),
            *(number(other["score"]) for other in (point["strict"], *point["also"])),
            f"{_scored(point):,}" + (f"/{planned:,}" if _scored(point) < planned else ""),
            verdict,
        ]

    also = map(scorer_name, result["also"])
    header = [result["unit"].capitalize(), "Score", "95% interval", "Strict", *also, "Samples"]
    rows = []
    for verdict, alike in groupby(result["lengths"], lambda point: point["verdict"]):
        own = list(map(row, alike))
        unscored = all(cells[1] == number(None) for cells in own)
        if verdict in ("over_window", "not_tried") and len(own) > _MOST_EMPTY and unscored:
            own = [[f"{own[0][0]} to {own[-1][0]}", *own[0][1:-2], "", own[0][-1]]]
        rows += own
    return Table([*header, "Verdict"], rows, (0, len(header)))


def effective_line(result: Result) -> str:
    effective, lengths = result["effective"], _lengths(result)
    text = f"Effective length: {effective_text(effective, lengths)}"
    if effective["reason"]:
        return text
    unit = "" if effective["bound"] == "undetermined" else f" {result['unit']}"
    text += f"{unit}, 95% interval {effective_span(effective, lengths)}"
    if effective["limit"]:
        text += f", limited by {_LIMITS[effective['limit']]}"
    if (base := result["base"]) and base["weak"]:
        text += f", from a weak base of {number(base['score'])}"
    return text


def _figures(result: Result) -> Iterator[str]:
    if (base := result["base"]) and not result["effective"]["reason"]:
        how = "each pair's best of" if base["method"] == "best" else "at"
        yield (
            f"Threshold: {number(result['threshold'])}, which is {100 * base['share']:g}% of the "
            f"base score {with_span(base)} ({how} {length_list(base['lengths'])})"
        )
    elif result["rule"] == "fixed":
        yield f"Threshold: {result['threshold']:g}"
    if (within := result["within"]) and len(result["lengths"]) > 1:
        text = f"Mean over lengths, {length_range(within)}: {with_span(within)}"
        if (means := result["means"]) and within["long"] == _lengths(result)[-1]:
            long, short = (number(means[key]["score"]) for key in ("increasing", "decreasing"))
            text += f"; weighted to long {long}, to short {short}"
        yield text
    if drop := result["drop"]:
        ends = f"{format_length(drop['short'])} to {format_length(drop['long'])}"
        yield f"Drop from {ends}: {points(drop)} points"
    if k := _dilution(result, result):
        yield f"Dilution exponent: {k}"


def _dilution(of: Result | TaskResult, result: Result) -> str:
    """The dilution exponent with its interval. Empty unless the lengths are those of contexts."""
    if result["measure"] != "context" or not (k := of["dilution"]):
        return ""
    value, low, high = (f"{round(x, 2) + 0.0:.2f}" for x in (k["value"], k["low"], k["high"]))
    return f"{value} [{low}, {high}]"


def _by_length(scores: Sequence[LengthScore | RecitedScore], lengths: Sequence[int]) -> list[str]:
    found = {point["length"]: number(point["score"]) for point in scores}
    return [found.get(length, "") for length in lengths]


def _all_lengths(tasks: list[TaskResult]) -> list[int]:
    """Those at which any has a score."""
    return sorted({at["length"] for task in tasks for at in task["lengths"] if _scored(at)})


def _headline(tasks: list[TaskResult], result: Result) -> Iterator[Block]:
    lengths = _all_lengths(tasks)
    usual = length_range(result["drop"]) if result["drop"] else "short to long"

    def drop(found: Drop) -> str:
        return points(found) + f", {length_range(found)}" * (length_range(found) != usual)

    header = ["Task", *map(format_length, lengths), f"Drop, {usual}", "Dilution", "95% interval"]
    rows = [
        [
            task["task"],
            *_by_length(task["lengths"], lengths),
            drop(task["drop"]) if task["drop"] else "",
            _dilution(task, result),
            span(next(filter(_scored, task["lengths"]))) if len(lengths) == 1 else "",
        ]
        for task in tasks
    ]
    if len(rows) > 1:  # one task is the curve
        yield Table(header, rows)


def _controls(tasks: list[TaskResult], curve: list[int]) -> Iterator[Block]:
    """Controls and remedies, in a table for each task that they are compared with."""
    for baseline in dict.fromkeys(task["baseline"] for task in tasks):
        own = [task for task in tasks if task["baseline"] == baseline]
        # One with a length of its own, such as closed book, is set against every length.
        apart = [t for t in own if len(t["lengths"]) == 1 and _all_lengths([t])[0] not in curve]
        apart = own if len(curve) == 1 == max(len(task["lengths"]) for task in own) else apart
        lengths = _all_lengths([task for task in own if task not in apart])
        rows = []
        for task in own:
            gain = points(task["gain"], signed=True) if task["gain"] else ""
            alone = with_span(task["lengths"][0]) if task in apart else ""
            scores = _by_length([] if alone else task["lengths"], lengths)
            rows.append([task["task"], *scores, alone, gain])
            if recited := task["when_recited"]:
                rows.append([f"{baseline} where recited", *_by_length(recited, lengths), "", ""])
        title = f"Beside {baseline}" if baseline else "Not in the score"
        yield Table([title, *map(format_length, lengths), "Score", "Gain in points"], rows)


def _variants(tasks: list[TaskResult]) -> Iterator[Block]:
    found = {t["task"]: t["variants"] for t in tasks if t["variants"] and t["role"] != "control"}
    if not found:
        return
    yield Table(
        ["Task", "Micro (over variants)", "Macro (right in all)"],
        [[name, with_span(own["micro"]), with_span(own["macro"])] for name, own in found.items()],
    )
    columns = {
        task["task"]: {at["variant"]: number(at["score"]) for at in task["variants"]["scores"]}
        for task in tasks
        if task["variants"] and not task["control"]
    }
    if names := dict.fromkeys(name for column in columns.values() for name in column):
        rows = [[name, *(column.get(name, "") for column in columns.values())] for name in names]
        yield Table(["Variant", *columns], rows)


def _position(position: Position, *, counted: bool) -> Iterator[Block]:
    """The table by depth. If lengths are `counted` in units, it may be by place in the list."""
    curves = [c for c in position["lengths"] if any(at["samples"] for at in c["depths"])]
    title, label = "By depth", "{:.0%}"
    scores = [{at["depth"]: at["score"] for at in curve["depths"]} for curve in curves]
    places: list[dict[float, float | None]] = [
        {round(depth * (curve["length"] - 1)) + 1: score for depth, score in found.items()}
        for curve, found in zip(curves, scores, strict=True)
    ]
    exact = list(map(len, places)) == list(map(len, scores))
    if counted and exact and len(set().union(*places)) < len(set().union(*scores)):
        title, label, scores = "By place", "#{}", places
    columns = sorted(set().union(*scores))
    names = list(map(label.format, columns))
    if len(columns) > _MOST_DEPTHS:
        columns, names = [0, 1, 2], ["Start", "Middle", "End"]
        thirds = ((c["start"], c["middle"], c["end"]) for c in curves)
        scores = [{n: at["score"] for n, at in enumerate(each)} for each in thirds]
    rows = [
        [
            format_length(curve["length"]),
            *(_whole(found[column]) if column in found else "" for column in columns),
            number(curve["loss"]["value"]) if curve["loss"] else "",
        ]
        for curve, found in zip(curves, scores, strict=True)
    ]
    if rows:
        yield Table([title, *names, "Loss"], rows)
    lines = [
        f"At {format_length(curve['length'])}, the middle less closed book: "
        f"{points(gap, signed=True)}" + (", below closed book" if gap["high"] < 0 else "")
        for curve in curves
        if (gap := curve["over_closed_book"])
    ]
    if (tilt := position["tilt"]) and (tilt["low"] > 0 or tilt["high"] < 0):
        lines.append(f"The start less the end: {points(tilt, signed=True)} points")
    yield Lines(lines)


def _whole(score: float | None) -> str:
    return "-" if score is None else f"{score:.0f}"


def _loss_rows(result: Result) -> list[list[str]]:
    return [
        [
            name.title(),
            points(loss),
            length_range(loss),
            "found" if loss["found"] else "no clear loss",
        ]
        for name, loss in cast(dict[str, Loss | None], result["losses"]).items()
        if loss
    ]


def _losses(result: Result) -> Iterator[Block]:
    if hops := result["hops"]:
        rows = [
            [str(h["hops"]), with_span(h), points(h["loss"]) if h["loss"] else ""] for h in hops
        ]
        yield Table(["Hops", "Score", "Lost in this step"], rows)
    # Alone, the loss of length is the drop.
    if result["losses"]["position"] or result["losses"]["semantic"]:
        rows = _loss_rows(result)
        yield Table(["Loss", "Points", "Lengths", ""], rows, (0, 3))
        yield Lines([" ".join(f"{name}: {_LOSSES[name]}." for name, *_ in rows)], "dim")


def _usage(result: Result) -> Iterator[Block]:
    def shown(value: float | None, form: str) -> str:
        return "" if value is None else form.format(value)

    rows = [
        [
            format_length(point["length"]),
            shown(own["prompt_tokens"], "{:,.0f}") + shown(own["token_ratio"], " (x{:.2f})"),
            shown(own["cached_share"] or None, "{:.0%}"),
            shown(own["completion_tokens"], "{:,.0f}"),
            shown(own["seconds"], "{:.2f}"),
            shown(own["seconds_p95"], "{:.2f}"),
            dollars(own["cost"]) if own["cost"] else "",
        ]
        for point in result["lengths"]
        if (own := point["usage"])
    ]
    if rows:
        header = ["Usage", "Model's tokens", "Cached", "Reply tokens", "Seconds", "95th", "Cost"]
        yield Table(header, rows)


def _losses_over_releases(results: list[Result]) -> Iterator[Block]:
    models: dict[str, list[Result]] = {}
    for result in results:
        if _loss_rows(result):
            models.setdefault(entrant(result), []).append(result)
    for model, own in models.items():
        if len({result["release"] for result in own}) > 1:
            rows = [
                [name, release_name(r, short=True), *rest]
                for r in own
                for name, *rest in _loss_rows(r)
            ]
            rows.sort(key=lambda row: list(_LOSSES).index(row[0]))
            yield Heading(f"All losses of {model}")
            yield Table(["Loss", "Release", "Points", "Lengths", ""], rows, (0, 1, 4))


def _failures(failures: list[Failure]) -> Iterator[Block]:
    heading = None
    for failure in failures:
        if heading != (heading := Heading(f"Failed samples of {entrant(failure)}")):
            yield heading
        outcome = "" if failure["score"] is None else f", score {number(failure['score'])}"
        fields = {
            "Question": failure["question"],
            "Expected": " | ".join(failure["answers"]) or "(an empty list)",
            "Reply": None if failure["reply"] is None else failure["reply"].strip() or "(empty)",
            "Note" if failure["status"] == "ok" else "Cause": failure["note"],
        }
        lines = [f"{name}: {shortened(text)}" for name, text in fields.items() if text]
        yield Lines([f"Sample {failure['id']}: {failure['status']}{outcome}", *lines])
