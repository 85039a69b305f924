"""The lines that stand on a chart, so that it cannot be quoted without them."""

from longreach.analysis.result import Result
from longreach.core.lengths import format_length
from longreach.core.sample import MISSING, SCORED
from longreach.views.escape import one_line
from longreach.views.standings import Board, Standing
from longreach.views.wording import number


def board_caveats(board: Board) -> list[str]:
    """The release, and each note that holds for all of its models."""
    digests = ", ".join(sorted({row.result["release"][:19] for row in board.rows}))
    release = f"Longreach, release {board.title} ({digests})."
    return [one_line(line) for line in (release, *(n for who, n in board.notes() if not who))]


def model_caveat(row: Standing) -> str:
    """How many samples stand behind a model's figures, and how its run differs from a full one."""
    result, counts = row.result, row.result["counts"]
    scored = sum(counts.get(status, 0) for status in SCORED)
    parts = [f"{scored:,} of {sum(counts.values()):,} samples scored"]
    parts += [mark for mark in row.marks if mark != "incomplete"]
    if row.run.cut_short:
        parts.append("search ended by a cap")
    if missing := sum(counts.get(status, 0) for status in MISSING):
        parts.append(f"incomplete, {missing:,} missing")
    if (length := first_over_window(result)) is not None:
        parts.append(f"over its window from {format_length(length)}")
    if result["effective"]["reason"]:
        parts.append("no usable base score")
    elif result["base"] and result["base"]["weak"]:
        parts.append(f"weak base score of {number(result['base']['score'])}")
    return one_line(f"{row.name}: {'; '.join(parts)}.")


def first_over_window(result: Result) -> int | None:
    return next((p["length"] for p in result["lengths"] if p["verdict"] == "over_window"), None)
