"""Reads a run's outcomes from the table `samples`, column by column.

A report reads them by the million. A column as one JSON array costs a third of its rows, and one
that holds a single value throughout need only be checked.
"""

import sqlite3
from itertools import repeat
from typing import Any, get_args

import orjson

from longreach.core.columns import UNSENT, Columns, OutcomeTable
from longreach.core.reply import Outcome
from longreach.core.sample import Position

_CHUNK = 1000  # positions: an array must stay under SQLite's gigabyte, however long the replies
# SQLite's JSON rounds real numbers, and has no bytes.
_NOT_JSON = [f for f, t in Outcome.__annotations__.items() if {float, bytes} & {t, *get_args(t)}]
_IN_CHUNK = "FROM samples WHERE run = :run AND position >= :low AND position < :high"
_BARE = {field: value for field, value in Outcome._field_defaults.items() if field != "note"}
_BARE_VALUES = {f"bare_{field}": value for field, value in _BARE.items()}
_IS_UNSENT = " AND ".join([f"status IN {UNSENT}", *(f"{each} IS :bare_{each}" for each in _BARE)])
_READ_UNSENT = (
    f"SELECT status, note, json_group_array(position - :start) {_IN_CHUNK} AND {_IS_UNSENT} "
    "GROUP BY status, note"
)


def read_outcomes(database: sqlite3.Connection, run: int, wanted: range) -> OutcomeTable:
    """The outcomes at the wanted positions, which are numbered from 0."""
    table = OutcomeTable([], {field: [] for field in Outcome._fields}, {})
    steady: dict[str, Any] = {}
    for low in wanted[::_CHUNK]:
        high = min(low + _CHUNK, wanted.stop)
        chunk = {"run": run, "start": wanted.start, "low": low, "high": high, **_BARE_VALUES}
        positions, columns = _read_chunk(database, chunk, steady)
        if len(positions) < high - low:
            for status, note, alike in database.execute(_READ_UNSENT, chunk):
                table.unsent.setdefault((status, note), []).extend(orjson.loads(alike))
        if positions:
            table.positions += positions
            for field, column in table.columns.items():
                column += columns.get(field) or repeat(steady[field], len(positions))
            steady = {field: value for field, value in steady.items() if field not in columns}
            steady |= {field: own[0] for field, own in columns.items() if _is_steady(own)}
    return table


def _is_steady(column: list[Any]) -> bool:
    return bool(column[0] == column[-1] and column.count(column[0]) == len(column))


def _read_chunk(
    database: sqlite3.Connection, chunk: dict[str, Any], steady: dict[str, Any]
) -> tuple[list[Position], Columns]:
    """The outcomes that are not unsent, less the columns that hold only their `steady` value."""
    rows = f"{_IN_CHUNK} AND NOT ({_IS_UNSENT})"
    varied = [field for field in Outcome._fields if field not in steady]
    as_json = [field for field in varied if field not in _NOT_JSON]
    arrays = ", ".join(f"json_group_array({each})" for each in ("position - :start", *as_json))
    differs = " OR ".join(f"{field} IS NOT :{field}" for field in steady) or "0"
    query = f"SELECT count(*) FILTER (WHERE {differs}), {arrays} {rows}"
    surprises, *found = database.execute(query, chunk | steady).fetchone()
    if surprises:
        return _read_chunk(database, chunk, {})
    positions, *parsed = map(orjson.loads, found)
    columns = dict(zip(as_json, parsed, strict=True))
    if positions and (exact := [field for field in varied if field in _NOT_JSON]):
        # Both queries walk the primary key, and so give the rows in one order.
        values = database.execute(f"SELECT {', '.join(exact)} {rows} ORDER BY position", chunk)
        columns.update(zip(exact, map(list, zip(*values, strict=True)), strict=True))
    return positions, columns
