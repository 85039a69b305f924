"""A quick yes or no on whether data follows a schema in `schemas/`.

Importing `jsonschema` takes a fifth of a short command's time, so it is left to explain a no.
"""

import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from longreach.paths import SCHEMAS

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}
# Notes for readers, and keywords that are checked together with another.
_PASSED_OVER = {"$schema", "$defs", "title", "description", "examples", "then", "else"}


@cache
def load_schema(name: str) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads((SCHEMAS / f"{name}.schema.json").read_bytes())
    return schema


def conforms(data: Any, name: str) -> bool:
    """Raises `KeyError` for a keyword that is not known here, which no schema may then use."""
    return _follows(data, load_schema(name), name)


def _follows(value: Any, schema: Any, name: str) -> bool:
    if isinstance(schema, bool):
        return schema
    for keyword, rule in schema.items():
        if keyword not in _PASSED_OVER:
            kind, holds = _KEYWORDS[keyword]
            if _is(value, kind) and not holds(value, rule, schema, name):
                return False
    return True


def _is(value: Any, kind: str | None) -> bool:
    if kind is None:
        return True
    if isinstance(value, bool):
        return kind == "boolean"
    whole = kind == "integer" and isinstance(value, float) and value.is_integer()
    return whole or isinstance(value, _TYPES[kind])


def _same(first: Any, second: Any) -> bool:
    return bool(first == second) and isinstance(first, bool) == isinstance(second, bool)


def _distinct(values: list[Any]) -> bool:
    """It may say no to sound data, as for 1 and true, which `jsonschema` then decides."""
    plain = {each for each in values if not isinstance(each, list | dict)}
    return len(plain) == len(values)


@cache
def _referred(reference: str, name: str) -> tuple[Any, str]:
    file, _, pointer = reference.partition("#")
    schema = load_schema(name := file.removesuffix(".schema.json") or name)
    for key in pointer.split("/")[1:]:
        schema = schema[key]
    return schema, name


def _other_keys(value: dict[str, Any], rule: Any, schema: Any, name: str) -> bool:
    others = value.keys() - schema.get("properties", {}).keys()
    return all(_follows(value[key], rule, name) for key in others)


def _later_items(value: list[Any], rule: Any, schema: Any, name: str) -> bool:
    return all(_follows(each, rule, name) for each in value[len(schema.get("prefixItems", ())) :])


def _branch(value: Any, rule: Any, schema: Any, name: str) -> bool:
    taken = "then" if _follows(value, rule, name) else "else"
    return _follows(value, schema.get(taken, True), name)


# Each keyword's kind of value, and its test of the value, the rule, the schema and its file's name.
_KEYWORDS: dict[str, tuple[str | None, Callable[[Any, Any, Any, str], bool]]] = {
    "type": (None, lambda v, r, *_: _is(v, r) if isinstance(r, str) else any(_is(v, k) for k in r)),
    "enum": (None, lambda v, r, *_: any(_same(v, each) for each in r)),
    "const": (None, lambda v, r, *_: _same(v, r)),
    "$ref": (None, lambda v, r, _, name: _follows(v, *_referred(r, name))),
    "anyOf": (None, lambda v, r, _, name: any(_follows(v, each, name) for each in r)),
    "not": (None, lambda v, r, _, name: not _follows(v, r, name)),
    "if": (None, _branch),
    "minimum": ("number", lambda v, r, *_: v >= r),
    "maximum": ("number", lambda v, r, *_: v <= r),
    "pattern": ("string", lambda v, r, *_: bool(re.search(r, v))),
    "minLength": ("string", lambda v, r, *_: len(v) >= r),
    "maxLength": ("string", lambda v, r, *_: len(v) <= r),
    "minItems": ("array", lambda v, r, *_: len(v) >= r),
    "maxItems": ("array", lambda v, r, *_: len(v) <= r),
    "uniqueItems": ("array", lambda v, r, *_: not r or _distinct(v)),
    "items": ("array", _later_items),
    "prefixItems": (
        "array",
        lambda v, r, _, name: all(_follows(*pair, name) for pair in zip(v, r, strict=False)),
    ),
    "minProperties": ("object", lambda v, r, *_: len(v) >= r),
    "required": ("object", lambda v, r, *_: all(key in v for key in r)),
    "propertyNames": ("object", lambda v, r, _, name: all(_follows(key, r, name) for key in v)),
    "additionalProperties": ("object", _other_keys),
    "properties": (
        "object",
        lambda v, r, _, name: all(_follows(v[key], r[key], name) for key in v if key in r),
    ),
}
