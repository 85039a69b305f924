"""Slips that would give a task that no model can answer, or other items than were meant."""

import pytest

import longreach
from building import built, context_of, write_task
from longreach.auditing.tasks import audit
from longreach.errors import InputError
from longreach.release.reader import Release

ROWS = "First name,n,colour\nAda,12,red\nBen,3,blue\n"


@pytest.fixture
def task(tmp_path):
    (tmp_path / "rows.csv").write_text(ROWS)

    def write(where=None, **changes):
        settings = {
            "sources": {"rows": {"file": "rows.csv", "licence": "MIT"}},
            "items": {"source": "rows"} | ({"where": where} if where else {}),
            "filler": {"repeat": "Rain falls."},
            "depths": "first",
            "evidence": "{{ item['first name'] }} likes {{ item.colour }}.",
            "answers": "{{ item.colour }}",
        }
        return write_task(tmp_path, **settings | changes)

    return write


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"where": "item.colour == 'red'"}, "plain text is always true"),
        ({"where": "{{ item.n != 12 }}"}, r"compares the text '\d+' with a number. Add '\| int'"),
        ({"where": "{{ 5 < item.n }}"}, "compares the text"),
        ({"evidence": "It is {item.colour}."}, r"single braces.*Write \{\{ item.colour \}\}"),
        ({"question": "What is { key }?"}, "single braces"),
        ({"prompt": "{{ context }}"}, "never asks the 'question'"),
        ({"score": "numeric"}, "its answer is not in digits"),
        ({"score": "choice"}, "its answer is not one letter"),
        ({"evidence": "{{ item.first_name }}"}, r"in brackets: \['first name'\]"),
    ],
)
def test_a_slip_is_named(task, changes, message):
    with pytest.raises(InputError, match=message):
        built(task(**changes))


def test_what_was_meant_still_builds(task):
    evidence = "{{ item.colour }} {{ '{key}' }} {other}"
    asked = {"question": "Which colour?", "prompt": "{{ context }} Which colour?"}
    (record,) = built(task("{{ item.n | int != 12 }}", evidence=evidence, **asked))
    assert context_of(record).startswith("blue {key} {other}")


@pytest.mark.parametrize(("column", "warned"), [("n", True), ("colour", False)])
def test_audit_warns_if_no_evidence_holds_its_answer(task, tmp_path, caplog, column, warned):
    longreach.build(task(evidence=f"It is {{{{ item.{column} }}}}."), tmp_path / "release")
    audit(Release(tmp_path / "release"))
    assert ("no item's evidence holds its answer" in caplog.text) == warned


def test_build_says_that_the_manifest_holds_rows_that_were_left_out(task, tmp_path, cli):
    done = cli("build", task("{{ item.colour == 'red' }}"), "-o", tmp_path / "release")
    assert "Source 'rows' goes whole into the manifest" in done.stderr


def test_validate_names_a_missing_source_file(task, tmp_path, cli):
    path = task()
    (tmp_path / "rows.csv").unlink()
    done = cli("validate", path)
    assert done.returncode == 2
    assert "there is no file or folder rows.csv" in done.stderr


@pytest.mark.parametrize(
    "lines",
    [
        "samples:\xa03\n\n# a comment\nanswers: x",
        "samples\xa0: 3",
        "samples: \xa03",
        "filler:\n  repeat:\xa0Rain falls.",
        "filler:\n\xa0\xa0repeat: Rain falls.",
        "answers:\n  - x\n  -\xa0y",
    ],
)
def test_a_no_break_space_in_place_of_a_space_is_named_at_its_line(tmp_path, lines):
    text = f"prompt: |\n  Question:\xa0{{{{ context }}}}\n{lines}\n"
    (tmp_path / "task.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError) as error:
        longreach.validate(tmp_path / "task.yaml")
    named = [each.line for each in error.value.problems if "no-break space (U+00A0)" in each.cause]
    assert named == [text[: text.rindex("\xa0")].count("\n") + 1]


def test_a_no_break_space_in_a_sound_file_stays_text(task):
    path = task()
    child = path.with_name("child.yaml")
    child.write_text(f"extends: {path.name}\nquestion: Question:\xa0why?\n", encoding="utf-8")
    assert all("Question:\xa0why?" in record["messages"][-1]["content"] for record in built(child))
