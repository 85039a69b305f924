"""A report as a figure in a file: scores by length or a trend, with their caveats beneath."""

import hashlib
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

import orjson

from longreach.analysis.result import NO_SCORE, Result
from longreach.core.lengths import format_length
from longreach.core.sample import MISSING, Run
from longreach.errors import InputError
from longreach.views import charts
from longreach.views.caveats import board_caveats, first_over_window, model_caveat
from longreach.views.charts import COLOURS, THEMES, Spec
from longreach.views.escape import one_line
from longreach.views.output import send
from longreach.views.standings import Board, Standing, boards_of, shown_score
from longreach.views.wording import effective_cell, is_judged, length_range, shared_means

FIGURES = ("svg", "png", "pdf")

_WIDTH, _LINE = 720, 125  # in pixels, and in characters of a caveat
_KEY = "Bands: 95% intervals. Dashes: threshold. Rings: effective length."


def write_figure(
    runs: Sequence[Run],
    results: Sequence[Result],
    file: Path | None,
    format: str,
    trend: Sequence[str] = (),
) -> None:
    """One panel for each board, one under another. `trend` names a series of models in order."""
    import vl_convert

    if format != "svg" and not file:
        raise InputError(f"A {format.upper()} figure needs a file. Add -o chart.{format}.")
    boards = [board for board in boards_of(runs, results) if board.lengths]
    panels = [_trend(board, trend) if trend else _curves(board) for board in boards]
    if not panels:
        raise InputError("These runs are of controls only, so there is no curve to draw.")
    svg = _stacked([vl_convert.vegalite_to_svg(p | {"config": THEMES["light"]}) for p in panels])
    if format == "svg" or not file:
        send(svg, file)
        return
    content = vl_convert.svg_to_png(svg, scale=3) if format == "png" else vl_convert.svg_to_pdf(svg)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)


def render_svg(board: Board) -> str:
    """The board's curves on a clear ground, readable on light and dark pages alike."""
    import vl_convert

    spec = _curves(board) | {"config": THEMES["any"]}
    return f"{vl_convert.vegalite_to_svg(spec)}\n{stamp(board)}\n"


def stamp(board: Board) -> str:
    """A comment that ties a chart to its results, since its bytes vary with the machine's fonts."""
    shown = [_curves(board)[key] for key in ("data", "params", "title")]
    return f"<!-- data {hashlib.sha256(orjson.dumps(shown)).hexdigest()[:16]} -->"


def _stacked(panels: Sequence[str]) -> str:
    width, height, placed = 0.0, 0.0, []
    for panel in panels:
        size = ElementTree.fromstring(panel).attrib
        placed.append(f'<g transform="translate(0,{height:g})">{panel}</g>')
        width, height = max(width, float(size["width"])), height + float(size["height"])
    box = f'width="{width:g}" height="{height:g}" viewBox="0 0 {width:g} {height:g}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {box}>{"".join(placed)}</svg>\n'


def _captioned(spec: Spec, heading: str, lines: Sequence[str]) -> Spec:
    wrapped = [part for line in lines for part in textwrap.wrap(line, _LINE)]
    title = {"text": heading, "subtitle": wrapped, "orient": "bottom", "limit": _WIDTH - 24}
    return spec | {"width": _WIDTH, "padding": 12, "height": 320, "title": title}


def _curves(board: Board) -> Spec:
    shown = board.rows[: len(COLOURS)]
    names = [one_line(row.name) + "".join(f" ({m})" for m in row.marks) for row in shown]
    values = [point for index, row in enumerate(board.rows) for point in _points(index, row)]
    # Lengths that no model reached would squeeze the rest into a corner.
    last = max((value["length"] for value in values if value["score"] is not None), default=0)
    lengths = board.lengths[: sum(length <= last for length in board.lengths) + 1]
    parameters = {
        "names": names,
        "slots": list(range(len(names))),
        "columns": max(1, 660 // (7 * max(map(len, names)) + 30)),
        "lengths": lengths,
        "labels": list(map(format_length, lengths)),
        "axis": one_line(board.axis),
    }
    others = len(board.rows) - len(shown)
    key = _KEY + (f" Grey: the other models ({others})." if others else "")
    key += " ?: samples are missing." * any("?" in value["remark"] for value in values)
    spec = charts.filled(charts.curves(), [v for v in values if v["length"] in lengths], parameters)
    lines = [key, *board_caveats(board), *map(model_caveat, shown)]
    return _captioned(spec, f"Score by length on {one_line(board.title)}", lines)


def _points(index: int, row: Standing) -> Iterator[Spec]:
    """A model's curve. It runs through the lengths that an adaptive run did not try."""
    result, over = row.result, first_over_window(row.result)
    points = [point for point in result["lengths"] if set(point["counts"]) != {"skipped"}]
    scores = [None, *map(shown_score, points), None]
    fitting = max(
        (p["length"] for p in result["lengths"] if over and p["length"] < over), default=None
    )
    for place, point in enumerate(points):
        before, score, after = scores[place : place + 3]
        window = point["length"] == fitting and score is not None
        missing = score is not None and any(status in point["counts"] for status in MISSING)
        yield {
            "row": index,
            "slot": index if index < len(COLOURS) else None,
            "length": point["length"],
            "score": score,
            "low": None if score is None else point["low"],
            "high": None if score is None else point["high"],
            "alone": before is None and after is None,
            "threshold": None if place or result["effective"]["reason"] else result["threshold"],
            "fixed": result["rule"] == "fixed",
            "effective": point["length"] == result["effective"]["length"],
            "window": window,
            "remark": "window" * window + "?" * missing,
            "tip": f"{one_line(row.name)} at {format_length(point['length'])}: {score}",
        }


def _trend(board: Board, series: Sequence[str]) -> Spec:
    rows = [row for name in series for row in board.rows if row.result["model"] == name]
    results = [row.result for row in rows]
    # A checkpoint with a longer window must not seem worse for being asked longer prompts.
    ranges = [length_range(result["within"]) for result in results if result["within"]]
    own = " at ".join(["Mean", *ranges[:1]]), [row.mean for row in rows]
    metric, means = shared_means(results) or own
    values = [
        {
            "row": place,
            **(mean := means[place] or NO_SCORE),
            "text": effective_cell(row.result).replace(">=", "≥").replace(" (", "\n(")
            * is_judged(row.result),
            "tip": f"{one_line(row.name)}: {mean['score']}",
        }
        for place, row in enumerate(rows)
    ]
    parameters = {
        "names": [one_line(row.name) for row in rows],
        "metric": one_line(f"{metric} {board.rows[0].result['unit']}") if ranges else metric,
    }
    key = "Bars: 95% intervals. Above each checkpoint: its effective length."
    lines = [key, *board_caveats(board), *map(model_caveat, rows)]
    spec = charts.filled(charts.trend(), values, parameters)
    return _captioned(spec, f"Trend on {one_line(board.title)}", lines)
