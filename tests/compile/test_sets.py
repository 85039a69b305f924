"""Filler of sets: what is dealt, what is refused, and what tasks share."""

import re
from collections import Counter
from copy import deepcopy

import pytest

import longreach
from building import built, context_of, evidence_of, write_task
from longreach.core.case import Case
from longreach.errors import InputError
from longreach.release.recipe import from_suite
from longreach.release.workers import FileBuilder
from longreach.spec.load import load_suite

TASK = {
    "sources": {
        "pets": {
            "licence": "MIT",
            "rows": [{"name": f"{kind}{n}", "kind": kind} for kind in "abc" for n in range(5)],
        }
    },
    "vars": None,
    "filler": {
        "sets": {
            "codes": {
                "keys": {
                    "colour": {"take": 2, "words": "red blue green grey"},
                    "row": {"take": 3, "numbers": [100, 999]},
                },
                "values": {"code": {"numbers": [1000, 1099]}, "next": {"among": "row"}},
                "wordings": [
                    "{{ colour }} {{ row }} has {{ code }}, then {{ next }}.",
                    "{{ colour }} {{ row }}: {{ code }} ({{ next }})",
                ],
            },
            "pets": {
                "keys": {
                    "pet": {"take": 4, "source": "pets", "alike": "kind", "run": 2},
                    "day": {"slow": True, "numbers": [10, 99]},
                },
                "values": {"who": {"words": ["Ann Bo Cy", "Xu Young"]}},
                "wordings": ["On day {{ day }}, {{ who }} fed {{ pet.name }}."],
            },
        }
    },
    "items": {"set": "codes"},
    "group": 4,
    "samples": 10,
    "lengths": [300, 2000],
    "evidence": "{{ item.text }}",
    "question": "What has {{ item.colour }} {{ item.row }}?",
    "answers": "{{ item.code }}",
}
CODES, PETS = "filler.sets.codes", "filler.sets.pets"


def task(folder, changes=(), name="task"):
    """`changes` has dotted paths. None removes a key."""
    spec = deepcopy(TASK)
    for path, value in dict(changes).items():
        *outer, key = path.split(".")
        holder = spec
        for step in outer:
            holder = holder[step]
        holder[key] = value
        if value is None and outer:
            del holder[key]
    return write_task(folder, name, **spec)


def test_keys_never_recur_and_each_field_follows_its_rule(tmp_path):
    records = built(task(tmp_path))
    assert len(records) == 20
    for record in records:
        [line] = evidence_of(record)
        assert record["answers"][0] in line and line in context_of(record).strip().split("\n")
    text = context_of(records[-1])
    codes = re.findall(r"(\w+) (\d{3})(?: has|:) \d{4}\D+(\d{3})", text)
    assert len({(colour, row) for colour, row, _ in codes}) == len(codes) > 60
    assert 0.3 < text.count(" has ") / len(codes) < 0.7
    assert all(row != following for _, row, following in codes)
    pets = re.findall(r"On day (\d+), \w+ \w+ fed (\w)(\d)", text)
    assert len(set(pets)) == len(pets)
    assert sorted(Counter(day for day, _, _ in pets).values())[1] == 12  # all days but one are full
    short = re.findall(r"fed (\w)", context_of(records[0]))
    assert all(count % 2 == 0 for count in Counter(short).values())


@pytest.mark.parametrize("measure", ["prompt", "context"])
@pytest.mark.parametrize("separator", ["\n", " ", "|"])
def test_lengths_are_exact_and_a_release_rebuilds(tmp_path, measure, separator):
    path = task(tmp_path / "t", {"separator": separator})
    longreach.build(path, tmp_path / "release", measure=measure, lengths=[301, 777, 1500])
    assert longreach.verify(tmp_path / "release", deep=True, rebuild=True)


def test_tasks_share_contexts_which_can_be_built_alone_or_only_listed(tmp_path):
    task(tmp_path, name="codes")
    pets = {"items.set": "pets", "question": "Who fed {{ item.pet.name }}?"}
    task(tmp_path, pets | {"answers": "{{ item.who }}"}, name="pets")
    whole = built(tmp_path, lengths=[2000])
    assert len({(record["group"], context_of(record)) for record in whole}) == 3
    options = {"lengths": None, "samples": None, "measure": None, "sources": {}}
    recipe = from_suite(load_suite(tmp_path), seed=0, tokenizer="o200k_base", **options)
    selection = FileBuilder(recipe, None, compress=False).selection("pets")
    asked = selection.group(2), "prompt", 2000
    alone = list(selection.compiler.records(*asked))
    assert [record.messages for record in alone] == [record["messages"] for record in whole[-2:]]
    assert list(selection.compiler.cases(*asked)) == list(map(Case.of, alone))
    assert context_of(built(tmp_path, lengths=[2000], seed=1)[0]) != context_of(whole[0])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"items": None}, "name the kind of set"),
        ({"items.set": "code"}, "Did you mean 'codes'"),
        ({"items.source": "pets"}, "'set' and 'source' cannot"),
        ({"filler": {"repeat": "Hm."}}, "'set' needs 'sets'"),
        ({"group": None}, "needs a 'group'"),
        ({"group": 7}, "gives 6 items for context 0"),
        ({"items.pick": "{{ line }}"}, "'line' is not defined"),
        ({"items.pick": "{{ [1, 2, 3, 4] }}"}, "must give a list of lines"),
        ({"evidence": "{{ item.code }}"}, "must give lines that the set has once"),
        ({"answers": "{{ units | length }}"}, "'sets' and 'units' cannot"),
        ({"distractors": "Hm."}, "'sets' and 'distractors' cannot"),
        ({"depths": "last"}, "cannot be last"),
        ({"lengths": [100]}, "shortest possible length is"),
        ({"lengths": ["64K"]}, "Give the keys of 'pets' more values"),
        ({f"{CODES}.keys.colour.words": "red blue red"}, "'red' twice"),
        ({f"{CODES}.keys.colour.take": 5}, "too few values for a set to take 5"),
        ({f"{CODES}.keys.colour.numbers": [1, 9]}, "exactly one of words, numbers, source."),
        ({f"{CODES}.keys.colour.alike": "kind"}, "needs a 'source'"),
        ({f"{CODES}.keys.row.numbers": [9, 1]}, "has 0 values"),
        ({f"{CODES}.keys.row.numbers": [1, 10**9]}, "may have 1 to 2,000,000"),
        ({f"{CODES}.keys.row.take": 5000}, "past the limit of 2,000"),
        ({f"{CODES}.values.code.numbers": [1, 5]}, "fewer values than the 6 lines"),
        ({f"{CODES}.values.next.among": "rows"}, "Did you mean 'row'"),
        ({f"{CODES}.values.text": {"numbers": [1, 9]}}, "has a 'text' already"),
        ({f"{CODES}.wordings": ["{{ code | upper }}"]}, "no filter or statement"),
        ({f"{CODES}.wordings": ["{{ cod }}"]}, "Did you mean 'code'"),
        ({f"{CODES}.wordings": ["{{ code }"]}, "not valid"),
        ({f"{CODES}.keys": ["colour"]}, "must be a mapping"),
        ({f"{PETS}.wordings": ["{{ pet }}"]}, "Name one of its columns"),
        ({f"{PETS}.wordings": ["{{ pet.nam }}"]}, "has no 'nam' in row 1"),
        ({f"{PETS}.keys.pet.source": "pet"}, "there is no source 'pet'"),
        ({f"{PETS}.keys.pet.run": 3}, "must divide 'take'"),
    ],
)
def test_a_faulty_task_is_refused_with_its_cause(tmp_path, changes, message):
    with pytest.raises(InputError, match=re.escape(message)):
        built(task(tmp_path, changes))
