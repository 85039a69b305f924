"""What a task with `sets` must satisfy beyond its schema."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from longreach.core import limits
from longreach.core.task import Keys
from longreach.errors import suggest
from longreach.formats.sets import word_lists
from longreach.spec.stages import names_in
from longreach.spec.templates import plain_parts

Faults = Iterator[tuple[Keys, str]]
_DECKS = ("words", "numbers", "source", "among")
_OF_A_LINE = ("text", "depth", "number")


def set_faults(spec: dict[str, Any]) -> Faults:
    filler, items = spec.get("filler"), spec.get("items", {})
    if not (isinstance(filler, dict) and "sets" in filler):
        for key in items.keys() & {"set", "pick"}:
            yield ("items", key), f"'{key}' needs 'sets' under 'filler'."
        return
    for name, kind in filler["sets"].items():
        yield from _kind(("filler", "sets", name), kind)
    if "set" not in items:
        yield ("filler", "sets"), "name the kind of set to ask about, as in 'items: {set: NAME}'."
    elif (asked := items["set"]) not in filler["sets"]:
        yield ("items", "set"), f"there is no set '{asked}'. {suggest(asked, filler['sets'])}"
    for key in items.keys() & {"source", "where"}:
        yield ("items", key), f"'set' and '{key}' cannot be used together. Use 'pick'."
    if "group" not in spec:
        yield ("filler", "sets"), "'sets' needs a 'group': how many questions a context has."
    elif isinstance(spec["group"], dict) and "apart" in spec["group"]:
        yield ("group", "apart"), "'sets' and 'apart' cannot be used together. Use 'pick'."
    if spec.get("depths") in ("first", "last", "spaced") or spec.get("measure") == "units":
        key = "measure" if spec.get("measure") == "units" else "depths"
        yield (key,), f"sets spread their lines over tokens, so '{key}' cannot be {spec[key]}."
    if "units" not in spec.get("vars", {}):
        for key in ("vars", "question", "answers", "answer_prefix", "prompt", "reference", "gains"):
            if "units" in names_in(spec.get(key)):
                yield (key,), "'sets' and 'units' cannot be used together. Read 'lines' in 'pick'."


def _kind(at: Keys, kind: dict[str, Any]) -> Faults:
    keys, values = kind["keys"], kind.get("values", {})
    for name, field in keys.items():
        yield from _field((*at, "keys", name), field)
    for name, field in values.items():
        yield from _field((*at, "values", name), field)
        if name in keys:
            yield (*at, "values", name), f"'{name}' is also a key. Rename one."
        if (among := field.get("among")) and among not in keys:
            yield (*at, "values", name), f"there is no key '{among}'. {suggest(among, keys)}"
        elif among and keys[among].get("take", 1) < 2:
            yield (*at, "values", name), f"'among' needs a set to take two or more of '{among}'."
    if (lines := math.prod(key.get("take", 1) for key in keys.values())) > limits.SET_LINES:
        yield (*at, "keys"), f"a set has {lines:,} lines, past the limit of {limits.SET_LINES:,}."
    decks = keys | {name: keys.get(field.get("among"), field) for name, field in values.items()}
    for n, wording in enumerate(kind["wordings"]):
        yield from (((*at, "wordings", n), cause) for cause in _wording(wording, decks))


def _field(at: Keys, field: dict[str, Any]) -> Faults:
    name = at[-1]
    if name in _OF_A_LINE:
        yield at, f"every line has a '{name}' already. Give the field another name."
    if len(field.keys() & _DECKS) != 1:
        usable = _DECKS if at[-2] == "values" else _DECKS[:-1]
        yield at, f"'{name}' needs exactly one of {', '.join(usable)}."
    if "alike" in field and "source" not in field:
        yield (*at, "alike"), "'alike' names a column, so it needs a 'source'."
    if "run" in field and ("alike" not in field or field.get("take", 1) % field["run"]):
        yield (*at, "run"), "'run' needs 'alike', and must divide 'take'."
    lists = [words.split() for words in word_lists(field)]
    size = math.prod(map(len, lists))
    if "numbers" in field:
        size = field["numbers"][1] - field["numbers"][0] + 1
    if not 0 < size <= limits.SET_VALUES:
        yield at, f"'{name}' has {max(size, 0):,} values, and may have 1 to {limits.SET_VALUES:,}."
    for word in (word for words in lists for word, n in Counter(words).items() if n > 1):
        yield (*at, "words"), f"'{name}' has the word '{word}' twice. Keep one."


def _wording(wording: str, decks: dict[str, Any]) -> Iterator[str]:
    parts = plain_parts(wording.strip())
    if not parts:
        yield "a wording is text with fields in it, as {{ name }}, and no filter or statement."
    for name, *columns in (part for part in parts or () if isinstance(part, tuple)):
        if name not in decks:
            continue  # reported with the other templates' names
        if "source" in decks[name] and len(columns) != 1:
            yield f"'{name}' is a row. Name one of its columns, as in {{{{ {name}.text }}}}."
        elif "source" not in decks[name] and columns:
            yield f"'{name}' is a text, and has no '{columns[0]}'."
