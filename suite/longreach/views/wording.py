"""How numbers and findings are worded, in every view."""

from collections.abc import Iterable, Mapping, Sequence

from longreach.analysis.result import (
    CurvePoint,
    Drop,
    Effective,
    Entrant,
    Interval,
    RangeMean,
    Result,
    Score,
)
from longreach.core.lengths import format_length
from longreach.core.manifest import Scorer
from longreach.core.sample import Status

_SHOWN = 400  # characters of a question or a reply


def entrant(who: Entrant) -> str:
    return f"{who['model']} + {who['strategy']}" if who["strategy"] else who["model"]


def marks(result: Result) -> list[str]:
    return ["adaptive"] * result["adaptive"] + ["incomplete"] * (not result["complete"])


def release_name(result: Result, *, short: bool = False) -> str:
    digest = result["release"].removeprefix("sha256:")[:8]
    if short:
        unit = "" if result["unit"] == "tokens" else f", {result['unit']}"
        return f"{result['release_name']} ({digest}){unit}"
    partial = ", partial" if result["partial"] else ""
    unit = "" if result["unit"] == "tokens" or not is_judged(result) else f", by {result['unit']}"
    return f"{result['release_name']} {result['release_version']} ({digest}{partial}){unit}"


def is_judged(result: Result) -> bool:
    """Whether a result has an effective length to show. A lone length that is its base has none."""
    return len(result["lengths"]) > (result["rule"] == "relative")


def scorer_name(scorer: Scorer) -> str:
    """The metric, with each step that is not at its default: `ndcg (last line, k=5)`."""
    steps = [] if scorer["part"] == "whole" else [scorer["part"].replace("_", " ")]
    steps += [f"extract /{scorer['extract']}/"] if "extract" in scorer else []
    steps += ["all matches"] if scorer.get("matches") == "all" else []
    steps += [scorer["normalize"]] if "normalize" in scorer else []
    steps += (f"{name}={value}" for name, value in sorted(scorer.get("options", {}).items()))
    return f"{scorer['metric']} ({', '.join(steps)})" if steps else scorer["metric"]


def length_list(lengths: Iterable[int]) -> str:
    return ", ".join(map(format_length, lengths))


def length_range(of: Drop | RangeMean) -> str:
    return " to ".join(map(format_length, dict.fromkeys((of["short"], of["long"]))))


def tokenizer_note(results: Iterable[Result]) -> str:
    names = ", ".join(dict.fromkeys(result["tokenizer"] for result in results))
    return (
        f"These releases have one design, with lengths counted by different tokenizers ({names}). "
        "The items are the same, but a length holds more filler under one than under another."
    )


def dip_note(dips: Iterable[int]) -> str:
    return f"A dip at {length_list(dips)}: a longer length passes, and the rule takes that."


def count_list(counts: Mapping[Status, int]) -> str:
    return ", ".join(f"{count:,} {status.replace('_', ' ')}" for status, count in counts.items())


def number(value: float | None, threshold: float | None = None) -> str:
    """One decimal, or more where a score would seem to be on the wrong side of the threshold."""
    if value is None:
        return "-"
    places = 1
    while threshold and value < threshold and round(value, places) >= round(threshold, places):
        places += 1
    return f"{round(value, places) + 0.0:.{places}f}"


def score_text(point: CurvePoint, result: Result) -> str:
    over = point["verdict"] == "over_window"
    return "over" if over else number(point["score"], result["threshold"])


def span(found: Score | Interval) -> str:
    return "" if found["low"] is None else f"[{number(found['low'])}, {number(found['high'])}]"


def with_span(found: Score) -> str:
    return f"{number(found['score'])} {span(found)}".strip()


def points(found: Interval, *, signed: bool = False) -> str:
    sign = "+" if signed and round(found["value"], 1) > 0 else ""
    return f"{sign}{number(found['value'])} {span(found)}"


def effective_text(effective: Effective, lengths: Sequence[int]) -> str:
    """8K, >=128K, <4K, or undetermined with what is certain. `lengths` are the tested ones."""
    length = None if effective["length"] is None else format_length(effective["length"])
    if effective["bound"] == "undetermined":
        return f"undetermined (>={length})" if length else "undetermined"
    if length is None:
        return "none" if effective["reason"] else f"<{format_length(lengths[0])}"
    return f">={length}" if effective["bound"] == "at_least" else length


def effective_caveats(result: Result) -> list[str]:
    """What must stand beside an effective length, lest it be misread."""
    base, effective = result["base"], result["effective"]
    weak = base and base["weak"] and not effective["reason"]
    return ["window"] * (effective["limit"] == "window") + (
        [f"weak base {base['score']:.0f}"] if base and weak else []
    )


def effective_cell(result: Result) -> str:
    """The effective length for a table: `8K`, `4K (window)` or `>=32K (weak base 40)`."""
    text = effective_text(result["effective"], [point["length"] for point in result["lengths"]])
    return f"{text} ({', '.join(caveats)})" if (caveats := effective_caveats(result)) else text


def mean_text(result: Result) -> str:
    within = result["within"]
    return f"{with_span(within)}, {length_range(within)}" if within else "-"


def shared_means(results: Sequence[Result]) -> tuple[str, list[Score | None]] | None:
    """If the results' means cover different lengths: a heading, and their means over those that
    all of them have."""
    ends = {result["within"]["long"] for result in results if result["within"]}
    if len(ends) < 2:
        return None
    means = [next(p["mean"] for p in r["lengths"] if p["length"] == min(ends)) for r in results]
    return f"Mean to {format_length(min(ends))}", means


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return "<$0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"


def shortened(text: str) -> str:
    """A text on one line, less its middle if it is long."""
    text = text.replace("\n", "\\n")
    return text if len(text) <= _SHOWN else f"{text[: _SHOWN // 2]} ... {text[-_SHOWN // 2 :]}"


def effective_span(effective: Effective, lengths: Sequence[int]) -> str:
    low, high = (
        f"<{format_length(lengths[0])}" if end is None else format_length(end)
        for end in (effective["low"], effective["high"])
    )
    return f"[{low}, {'>=' if effective['high'] == lengths[-1] else ''}{high}]"


def merged_notes(models: Sequence[tuple[str, list[str]]]) -> list[tuple[str, str]]:
    """Each note once, after the names of the models that have it, or after "" if all do."""
    about: dict[str, list[str]] = {}
    for name, notes in models:
        for note in notes:
            about.setdefault(note, []).append(name)
    return [(", ".join(who) if len(who) < len(models) else "", note) for note, who in about.items()]


def rank_range(best: int | None, worst: int | None) -> str:
    return "-" if best is None else str(best) if best == worst else f"{best}–{worst}"
