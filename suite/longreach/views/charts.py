"""The charts, as Vega-Lite specifications without their data.

The page fills them in a browser (`web/figures.js`), and `figure.py` for a file. Names reach
a chart only as data or as the values of its parameters, never as part of an expression.
"""

from typing import Any

Spec = dict[str, Any]

# After Okabe and Ito, evened out in lightness so that each shows on white and on black.
# A model also has its own shape, so colour never carries a meaning alone.
COLOURS = ["#1f7fc4", "#d55e00", "#009e73", "#cc79a7", "#d69a00", "#56b4e9"]
_SHAPES = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross"]
_GREY = "#737b85"  # of equal contrast with white and with a dark page
_PARAMETERS = {
    "names": [],  # by slot
    "slots": [],  # those in use
    "columns": 1,  # of the legend
    "room": 600,  # for one name in it
    "lengths": [],
    "labels": [],  # of the lengths
    "axis": "",
    "metric": "Score",
    "numbered": True,  # whether a heat map's cells have room for their scores
}

_SLOTS = list(range(len(COLOURS)))
_LEGEND = {
    "title": None,
    "values": {"expr": "slots"},
    "labelExpr": "names[datum.value]",
    "columns": {"expr": "columns"},
    "labelLimit": {"expr": "room"},
}
_COLOUR = {"field": "slot", "type": "nominal", "scale": {"domain": _SLOTS, "range": COLOURS}}
_MODEL = {
    "color": {**_COLOUR, "legend": _LEGEND},
    "shape": {**_COLOUR, "scale": {"domain": _SLOTS, "range": _SHAPES}, "legend": _LEGEND},
}
_TIP = {"tooltip": {"field": "tip"}, "description": {"field": "tip"}}
_LENGTH_LABELS = {"title": {"expr": "axis"}, "labelExpr": "labels[indexof(lengths, datum.value)]"}
_SCORE = {
    "field": "score",
    "type": "quantitative",
    "scale": {"domain": [0, 100]},
    "axis": {"title": {"expr": "metric"}, "values": [0, 20, 40, 60, 80, 100], "domain": False},
}
_CHOSEN = "isValid(datum.slot)"


def theme(ink: str, faint: str, background: str) -> Spec:
    text = {"labelColor": ink, "titleColor": ink, "labelFontSize": 12, "titleFontSize": 13}
    lines = {"domainColor": _GREY, "tickColor": _GREY, "gridColor": _GREY, "gridOpacity": 0.18}
    small = {"subtitleColor": ink, "subtitleFontSize": 11, "subtitleLineHeight": 15}
    return {
        "background": background,
        "font": "Helvetica, Arial, sans-serif",
        "view": {"stroke": None},
        "axis": {**text, **lines, "titleFontWeight": "normal", "titlePadding": 10},
        "axisX": {
            "labelAngle": 0,
            "labelOverlap": "greedy",
            "labelFlush": False,
            "labelSeparation": 6,
        },
        "legend": {**text, "orient": "bottom", "titleFontWeight": "normal", "columnPadding": 18},
        "text": {"color": ink, "fontSize": 12},
        "title": {"color": ink, "fontSize": 13, "anchor": "start", "offset": 12, **small},
        "rule": {"color": ink},
        "line": {"color": faint},
    }


THEMES = {
    "light": theme("#2b3038", "#d2d6db", "#ffffff"),
    "page": theme("currentColor", "#737b8547", "transparent"),  # light, dark and printed alike
    "any": theme(_GREY, "#737b8547", "transparent"),
}


def _chart(*layers: Spec) -> Spec:
    return {
        "autosize": {"type": "fit-x", "contains": "padding"},
        "padding": 8,
        "params": [{"name": name, "value": value} for name, value in _PARAMETERS.items()],
        "layer": list(layers),
    }


def _layer(where: str, mark: str, style: Spec, **encoding: Any) -> Spec:
    return {"transform": [{"filter": where}], "mark": {"type": mark, **style}, "encoding": encoding}


def _lines(x: Spec) -> list[Spec]:
    """The chosen models in colour with their bands, over the others in grey."""
    band = {"x": x, "y": {**_SCORE, "field": "low"}, "y2": {"field": "high"}}
    wash = {"fillOpacity": {"expr": "min(0.16, 0.42 / length(slots))"}, "aria": False}
    others = {"x": x, "y": _SCORE, "detail": {"field": "row"}, "tooltip": {"field": "name"}}
    dots = {"filled": True, "size": 64, "opacity": 1, "cursor": "pointer"}
    return [
        _layer("false", "point", dots, **_MODEL),  # the legend looks like the first such layer
        _layer(f"!{_CHOSEN}", "line", {"strokeWidth": 1, "aria": False}, **others),
        _layer(_CHOSEN, "area", wash, **band, color=_COLOUR),
        _layer(f"{_CHOSEN} && datum.alone", "rule", {"aria": False}, **band, color=_COLOUR),
        _layer(_CHOSEN, "line", {"strokeWidth": 2, "aria": False}, x=x, y=_SCORE, color=_COLOUR),
        _layer(_CHOSEN, "point", dots, x=x, y=_SCORE, **_MODEL, **_TIP),
    ]


def _length_axis() -> Spec:
    return {
        "field": "length",
        "type": "quantitative",
        # Logarithmic, but with room for a length of 0.
        "scale": {
            "type": "symlog",
            "constant": {"expr": "lengths[0] ? 1e-6 : lengths[1] || 1"},
            "domain": {"expr": "[lengths[0], peek(lengths)]"},
            "range": [16, {"expr": "width - 16"}],
            "nice": False,
        },
        "axis": {**_LENGTH_LABELS, "values": {"expr": "lengths"}, "grid": False},
    }


def curves() -> Spec:
    x = _length_axis()
    mark, dashed = {**_SCORE, "field": "threshold"}, {"strokeDash": [5, 4], "aria": False}
    shared = "isValid(datum.threshold) && datum.fixed && datum.row == 0"
    label = {"align": "left", "baseline": "top", "x": 4, "dy": 5, "aria": False}
    caption = {"value": {"expr": "'Threshold ' + datum.threshold"}}
    ring = {"size": 330, "strokeWidth": 1.5, "opacity": 1, "aria": False}
    wall = {"orient": "vertical", "thickness": 2.5, "size": 26, "xOffset": 13, "aria": False}
    at = {"x": x, "y": _SCORE, "color": _COLOUR}
    *lines, dots = _lines(x)
    return _chart(
        *lines,
        _layer(shared, "rule", dashed, y=mark),
        _layer(f"{_CHOSEN} && !datum.fixed", "rule", dashed, y=mark, color=_COLOUR),
        _layer(shared, "text", label, y=mark, text=caption),
        _layer(f"{_CHOSEN} && datum.effective", "point", ring, **at),
        _layer(f"{_CHOSEN} && datum.window", "tick", wall, **at),
        _remarks(at),
        dots,
    )


def _remarks(at: Spec) -> Spec:
    """A word above a point. Close points that have the same word share the topmost one."""
    above = {"dy": -21, "fontSize": 11, "aria": False}
    layer = _layer(f"{_CHOSEN} && datum.remark", "text", above, **at, text={"field": "remark"})
    layer["transform"] += [
        {
            "window": [{"op": "lag", "field": "score", "as": "higher"}],
            "groupby": ["length", "remark"],
            "sort": [{"field": "score", "order": "descending"}],
        },
        {"filter": "!isValid(datum.higher) || datum.higher - datum.score > 4"},
    ]
    return layer


def positions() -> Spec:
    x = {
        "field": "depth",
        "type": "quantitative",
        "scale": {"domain": [0, 1], "range": [12, {"expr": "width - 12"}]},
        "axis": {
            "title": "Depth of the evidence",
            "format": "%",
            "values": [0, 0.25, 0.5, 0.75, 1],
            "grid": False,
        },
    }
    return _chart(*_lines(x))


def losses() -> Spec:
    x = {
        "field": "value",
        "type": "quantitative",
        "axis": {"title": "Points lost", "tickCount": 6},
        "scale": {"padding": 10, "range": [0, {"expr": "width - 36"}]},
    }
    rows: Spec = {
        "y": {"field": "loss", "sort": None, "axis": {"title": None, "domain": False}},
        "yOffset": {"field": "row", "type": "ordinal"},
    }
    rows["y"]["scale"] = {"paddingInner": 0.35, "paddingOuter": 0.2}
    bar = {"x": {**x, "field": "low"}, "x2": {"field": "high"}, "color": _COLOUR}
    dots = {"filled": True, "size": 64, "opacity": 1}
    words = {"align": "right", "x": {"expr": "width"}, "aria": False}
    return _chart(
        {"data": {"values": [{}]}, "mark": {"type": "rule"}, "encoding": {"x": {"datum": 0}}},
        _layer("true", "rule", {"strokeWidth": 2, "aria": False}, **bar, **rows),
        _layer("true", "point", dots, x=x, **rows, **_MODEL, **_TIP),
        _layer("true", "text", words, **rows, text={"field": "text"}),
    )


def differences() -> Spec:
    """One model's score less another's, by length."""
    x = _length_axis()
    axis = {"title": "Difference in points", "domain": False, "tickCount": 6}
    y = {"field": "value", "type": "quantitative", "axis": axis, "scale": {"padding": 10}}
    bar = {"strokeWidth": 2, "aria": False, "color": COLOURS[0]}
    dots = {"filled": True, "size": 64, "opacity": 1, "color": COLOURS[0]}
    return _chart(
        {"data": {"values": [{}]}, "mark": {"type": "rule"}, "encoding": {"y": {"datum": 0}}},
        _layer("true", "rule", bar, x=x, y={**y, "field": "low"}, y2={"field": "high"}),
        _layer("true", "point", dots, x=x, y=y, **_TIP),
    )


def trend() -> Spec:
    """The mean over lengths of each checkpoint in a series, under its effective length."""
    axis = {"title": None, "labelExpr": "names[datum.value]", "labelAngle": -30, "labelLimit": 260}
    x = {"field": "row", "type": "ordinal", "axis": axis}
    colour: Spec = {"color": COLOURS[0]}
    words = {"y": -30, "lineBreak": "\n", "aria": False}
    return _chart(
        _layer("true", "rule", colour, x=x, y={**_SCORE, "field": "low"}, y2={"field": "high"}),
        _layer("true", "line", {**colour, "strokeWidth": 2}, x=x, y=_SCORE),
        _layer("true", "point", {**colour, "filled": True, "size": 64}, x=x, y=_SCORE, **_TIP),
        _layer("true", "text", words, x=x, text={"field": "text"}),
    )


def heat_map() -> Spec:
    bare = {"domain": False, "ticks": False, "labelPadding": 6}
    depth = {**bare, "title": "Depth of the evidence", "format": ".0%", "labelOverlap": True}
    place = {
        "x": {"field": "length", "type": "ordinal", "axis": {**_LENGTH_LABELS, **bare}},
        "y": {"field": "depth", "type": "ordinal", "axis": depth},
        **_TIP,
    }
    colour = {
        "field": "score",
        "type": "quantitative",
        "scale": {"domain": [0, 100], "scheme": {"name": "viridis", "extent": [0, 0.96]}},
        "legend": {"title": "Score", "orient": "right", "gradientThickness": 10},
    }
    ink = {"condition": {"test": "datum.score > 52", "value": "#000"}, "value": "#fff"}
    cell = {"cursor": "pointer", "width": {"band": 0.985}, "height": {"band": 0.95}}
    words = {"cursor": "pointer", "aria": False}
    scored, text = "isValid(datum.score)", {"field": "text"}
    whole = f"{scored} && !datum.partial"
    pale = {**cell, "fillOpacity": 0.25, "stroke": _GREY, "strokeDash": [3, 3]}
    return _chart(
        _layer(f"!{scored}", "rect", {**cell, "color": _GREY, "opacity": 0.15}, **place),
        _layer(whole, "rect", cell, **place, color=colour),
        _layer(f"{scored} && datum.partial", "rect", pale, **place, color=colour),
        _layer(f"numbered && {whole}", "text", words, **place, text=text, color=ink),
        _layer(f"numbered && !({whole})", "text", words, **place, text=text),
    )


def specs() -> dict[str, Spec]:
    charts = (curves, positions, losses, heat_map, differences, trend)
    return {chart.__name__: chart() for chart in charts}


def filled(spec: Spec, values: list[Spec], parameters: Spec) -> Spec:
    """A chart with its data, and with these of its parameters set."""
    params = [{"name": name, "value": value} for name, value in (_PARAMETERS | parameters).items()]
    return spec | {"data": {"values": values}, "params": params}
