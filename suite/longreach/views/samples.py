"""One row for each planned sample: as dictionaries, a table, JSON lines, CSV or Parquet."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, cast

import orjson

from longreach.analysis.result import Entrant
from longreach.core.columns import STATUSES, SampleTable
from longreach.core.lengths import format_length, parse_length
from longreach.core.sample import Run, Sample
from longreach.errors import InputError, suggest
from longreach.scoring.streaming import streamed_runs
from longreach.store.replies import FILE
from longreach.views.blocks import Block, Lines, Table
from longreach.views.escape import csv_table, one_line
from longreach.views.output import choose_format, send
from longreach.views.wording import entrant, number

_FORMATS = ("table", "jsonl", "csv", "parquet")
_TABLE_ROWS = 200
_SHOWN = 60  # characters of a reply in the table
_BATCH = 250  # rows: so few are freed before the garbage collector has to walk them
_ROW_GROUP = 10_000  # rows of Parquet
# Each column, with its Parquet type.
COLUMNS = {
    **dict.fromkeys(("model", "strategy", "id", "task", "item", "variant", "group"), "string"),
    "length": "int64",
    "depth": "float64",
    "status": "string",
    **dict.fromkeys(("score", "strict"), "float64"),
    **dict.fromkeys(("question", "answers", "reply", "note"), "string"),
    **dict.fromkeys(("seconds", "cost"), "float64"),
    **dict.fromkeys(("tokens", "prompt_tokens", "completion_tokens", "cached_tokens"), "int64"),
    "release": "string",
}
SampleRow = dict[str, Any]
Choice = str | int | Iterable[str | int] | None


def sample_rows(
    runs: str | Path | Iterable[str | Path],
    *,
    models: Choice,
    tasks: Choice,
    lengths: Choice,
    statuses: Choice,
    min_score: float | None,
    max_score: float | None,
) -> Iterator[SampleRow]:
    """Checks the filters, then reads one task of one run at a time."""
    found = streamed_runs([runs] if isinstance(runs, str | Path) else runs)
    infos = [info for run in found for info in run.manifest["tasks"].items()]
    names = _chosen(
        "--model", [models] if isinstance(models, str) else models, {r.name for r in found}
    )
    wanted = _chosen("--tasks", tasks, {name for name, _ in infos})
    states = _chosen("--status", statuses, set(STATUSES))
    offered = {format_length(length) for _, info in infos for length in info["lengths"]}
    asked = [format_length(parse_length(length)) for length in _words(lengths)]
    sizes = set(map(parse_length, _chosen("--lengths", asked, offered)))
    for flag, score in (("--min-score", min_score), ("--max-score", max_score)):
        if score is not None and not 0 <= score <= 100:
            raise InputError(f"{flag} is a score from 0 to 100, not {score:g}.")

    def keeps(row: SampleRow) -> bool:
        if row["score"] is None:
            return min_score is None and max_score is None
        return bool((min_score or 0) <= row["score"] <= (100 if max_score is None else max_score))

    kept = [status for status in STATUSES if status in states]
    rows = (
        _row(part, sample)
        for run in found
        if run.name in names
        for part in run.tasks(wanted)
        for sample in SampleTable.of(part.samples).where(kept)
        if sample.case.length in sizes
    )
    return filter(keeps, rows)


def _words(given: Choice) -> list[str | int]:
    if isinstance(given, str):
        return [*given.replace(",", " ").split()]
    return [given] if isinstance(given, int) else list(given or ())


def _chosen(flag: str, given: Choice, known: set[str]) -> set[str]:
    chosen = set(map(str, _words(given)))
    for name in sorted(chosen - known):
        raise InputError(f"{flag}: these runs have no '{name}'. {suggest(name, known)}")
    return chosen or known


def _row(run: Run, sample: Sample) -> SampleRow:
    case = sample.case
    return {
        "model": run.model,
        "strategy": run.strategy,
        "id": case.id,
        "task": case.task,
        "item": case.item,
        "variant": case.variant,
        "group": case.group,
        "length": case.length,
        "depth": case.depth,
        "status": sample.status,
        "score": None if sample.score is None else round(100.0 * sample.score, 4),
        "strict": None if sample.strict is None else round(100.0 * sample.strict, 4),
        "question": case.question,
        "answers": list(case.answers),
        "reply": sample.reply,
        "note": sample.note,
        "seconds": sample.seconds,
        "cost": sample.cost,
        "tokens": case.tokens,
        "prompt_tokens": sample.prompt_tokens,
        "completion_tokens": sample.completion_tokens,
        "cached_tokens": sample.cached_tokens,
        "release": run.manifest["digest"],
    }


def write_samples(rows: Iterator[SampleRow], format: str | None, output: Path | None) -> None:
    chosen = choose_format(format, output, _FORMATS)
    if output and output.name.startswith(FILE):
        raise InputError(f"-o {output} would overwrite stored replies. Choose another file.")
    if chosen == "table":
        send(_table(rows), output)
        return
    if chosen == "parquet" and not output and sys.stdout.isatty():
        raise InputError("Parquet is not text. Name a file with -o.")
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
    size = _ROW_GROUP if chosen == "parquet" else _BATCH
    batches = iter(lambda: list(islice(rows, size)), [])
    with output.open("wb") if output else nullcontext(sys.stdout.buffer) as stream:
        {"jsonl": _jsonl, "csv": _csv, "parquet": _parquet}[chosen](batches, stream)


def _jsonl(batches: Iterable[list[SampleRow]], stream: BinaryIO) -> None:
    for batch in batches:
        stream.write(b"".join(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in batch))


def _csv(batches: Iterable[list[SampleRow]], stream: BinaryIO) -> None:
    header = csv_table(list(COLUMNS), [])
    stream.write(header.encode())
    for batch in batches:
        cells = (
            [*(row | {"answers": orjson.dumps(row["answers"]).decode()}).values()] for row in batch
        )
        stream.write(csv_table(list(COLUMNS), cells).removeprefix(header).encode())


def _parquet(batches: Iterable[list[SampleRow]], stream: BinaryIO) -> None:
    import pyarrow.parquet

    schema = pyarrow.schema(COLUMNS | {"answers": pyarrow.list_(pyarrow.string())})
    with pyarrow.parquet.ParquetWriter(stream, schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_table(pyarrow.Table.from_pylist(batch, schema))


def _table(rows: Iterator[SampleRow]) -> list[Block]:
    def cells(row: SampleRow) -> list[str]:
        said = one_line(row["reply"] or row["note"] or "")
        seconds = "" if row["seconds"] is None else f"{row['seconds']:.2f}"
        cost = "" if row["cost"] is None else f"{row['cost']:.4f}"
        shown = said if len(said) <= _SHOWN else said[: _SHOWN - 3] + "..."
        return [
            row["id"],
            entrant(cast(Entrant, row)),
            row["status"],
            number(row["score"]),
            seconds,
            cost,
            shown,
        ]

    # An adaptive run skips nearly all of its samples, so those come last.
    others: list[SampleRow] = []
    skipped: list[SampleRow] = []
    count = 0
    for row in rows:
        count += 1
        if len(own := skipped if row["status"] == "skipped" else others) < _TABLE_ROWS:
            own.append(row)
    shown = [cells(row) for row in (others + skipped)[:_TABLE_ROWS]]
    if not shown:
        return [Lines(["No sample matches."])]
    header = ["Sample", "Model", "Status", "Score", "Seconds", "Cost", "Reply"]
    more = count - len(shown)
    rest = [f"{more:,} more. Filter them, or write them all with --format jsonl, csv or parquet."]
    lone = len(models := {row[1] for row in shown}) == 1  # then it is a title, not a column
    kept = [n for n in range(len(header)) if any(row[n] for row in shown) and not (lone and n == 1)]
    texts = tuple(place for place, n in enumerate(kept) if n in (0, 1, 2, 6))
    table = Table([header[n] for n in kept], [[row[n] for n in kept] for row in shown], texts)
    return [Lines([*models] * lone), table, Lines(rest if more else [])]
