"""The quick check of a schema must agree with `jsonschema`."""

import json
from copy import deepcopy
from pathlib import Path
from random import Random

import pytest

from longreach.formats import conformance
from longreach.formats.conformance import conforms, load_schema
from longreach.formats.document import load_document
from longreach.formats.schema import validator
from longreach.paths import RUNNERS, SCHEMAS, TASKS

STORED = Path(__file__).parent / "format_1"
VALUES = [None, True, False, 0, 1, -1, 2.0, 0.5, 10**9, "", "x", "a b", "4K", "x" * 300]
VALUES += [[], [1], ["x", "x"], [1, 2, 3], [[]], {}, {"x": 1}, {"a b": "c"}]


def examples(name):
    if name == "record":
        return [json.loads(path.read_text().split("\n")[0]) for path in STORED.rglob("128.jsonl")]
    if name == "manifest":
        return [json.loads((STORED / "release/manifest.json").read_text())]
    if name == "result":
        results = (json.loads(path.read_text()) for path in STORED.rglob("results/*.json"))
        return [each | {"samples": each["samples"][:2]} for each in results]
    patterns = {"task": "[fr]*/[!s]*.yaml", "suite": "**/s[uo]*[es].yaml", "runner": "*.yaml"}
    folder = RUNNERS if name == "runner" else TASKS
    return [load_document(path).data for path in sorted(folder.glob(patterns[name]))]


def places(value):
    """Each container in a value, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("name", [path.name.split(".")[0] for path in sorted(SCHEMAS.iterdir())])
def test_it_agrees_with_jsonschema_on_real_files_with_one_change(name):
    random, originals, verdicts = Random(name), examples(name), set()
    for _ in range(60 if name == "manifest" else 300):
        data = deepcopy(random.choice(originals))
        holder, key = random.choice(list(places(data)))
        change, value = random.random(), deepcopy(random.choice(VALUES))
        if change < 0.15:
            del holder[key]
        elif change < 0.4 and isinstance(holder, dict):
            holder[random.choice([*load_schema(name)["properties"], "no such"])] = value
        else:
            holder[key] = value
        verdicts.add(verdict := validator(name).is_valid(data))
        assert conforms(data, name) == verdict, data
    assert verdicts == {True, False}


def keywords(schema):
    for keyword, rule in schema.items() if isinstance(schema, dict) else ():
        yield keyword
        if keyword in ("properties", "$defs"):
            rule = list(rule.values())
        for inner in rule if isinstance(rule, list) else [rule]:
            yield from () if keyword == "examples" else keywords(inner)


def test_it_knows_every_keyword_of_the_schemas():
    used = {word for path in SCHEMAS.iterdir() for word in keywords(json.loads(path.read_text()))}
    assert used <= conformance._KEYWORDS.keys() | conformance._PASSED_OVER
