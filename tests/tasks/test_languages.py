"""The tasks of `languages`, solved from their prompts, and replies as people would word them."""

import re
import shutil

import pytest

import longreach
from building import built, context_of, text_of
from longreach.paths import TASKS
from longreach.release.trial import trial_problems
from longreach.spec.load import load_suite

QUOTED = r"[„“«](\w+)[“”»]"
# N is the number that is asked for, and M another.
FOUND = {
    "de": ["N", "Die Zahl lautet N.", "**N**", "Sie lautet N. Antwort: N", "Antwort:\nN\n"],
    "es": ["El número secreto es N.", "«N»"],
    "zh": ["秘密数字是N。", "答案：N"],
}
NOT_FOUND = {
    "de": ["„Keine“.", "Der Text nennt keine Geheimzahl dafür.", "Sie wird nicht erwähnt."],
    "es": ["Ninguno.", "El texto no da ningún número para esa palabra.", "No aparece."],
    "zh": ["无。", "答案：“无”", "文中没有提到这个词语。"],
}
HEDGES = {
    "de": ["N oder M", "keine oder N", "Vielleicht N", "Nicht N", "Ich habe keine Ahnung."],
    "es": ["N o M", "N o ninguno", "Quizá N", "No tengo ninguna idea.", "No es N."],
    "zh": ["N或M", "可能是N", "无法确定。", "不是N", "N，无", "也许没有。"],
}
every_language = pytest.mark.parametrize("language", FOUND)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    out = tmp_path_factory.mktemp("languages") / "release"
    longreach.build("languages", out, lengths="1K,3K", samples=5)
    return out


def solve(text):
    body, _, ending = text.rpartition("\n\n")
    needles = dict(re.findall(QUOTED + r"\D{1,12}(\d{7})", body))
    assert len(needles) == 4
    key, nothing = re.findall(QUOTED, ending)
    assert body.count(key) == (key in needles)
    return needles.get(key, nothing)


@every_language
@pytest.mark.parametrize("kind", ["needle", "absent"])
def test_a_solver_reaches_the_recorded_answer(records, scores, kind, language):
    assert len(records[f"{kind}_{language}"]) == 10
    for record in records[f"{kind}_{language}"]:
        answer = solve(text_of(record))
        assert answer == record["answers"][0] == record["reference"]
        assert answer.isdigit() == (kind == "needle")
        assert scores(record, answer) == (1, 1)


@every_language
def test_sentences_score_and_hedges_do_not(records, scores, language):
    needle, absent = records[f"needle_{language}"][0], records[f"absent_{language}"][0]
    number = needle["answers"][0]

    def worded(reply):
        return re.sub("(?<![a-zA-Z])N(?![a-z])", number, re.sub("M$", "1000001", reply))

    wide = number.translate({ord("0") + n: ord("０") + n for n in range(10)})
    for reply in [*map(worded, FOUND[language]), wide, f"{int(number):,}".replace(",", ".")]:
        assert (scores(needle, reply), scores(absent, reply)) == ((1, 1), (0, 0)), reply
    for reply in NOT_FOUND[language]:
        assert (scores(needle, reply), scores(absent, reply)) == ((0, 0), (1, 1)), reply
    for reply in [*map(worded, HEDGES[language]), "I cannot tell.", "", f"{number}0"]:
        assert scores(needle, reply) == scores(absent, reply) == (0, 0), reply


def test_no_echo_of_the_end_scores(records, scores):
    for each in records.values():
        assert not any(scores(each[0], text_of(each[0])[-size:])[0] for size in range(1, 400))


def test_a_longer_context_holds_the_shorter(records):
    for each in records.values():
        for short, long in zip(each[:5], each[5:], strict=True):
            few, many = (set(re.findall(r"\w[^.。]+", context_of(r))) for r in (short, long))
            assert few < many


def test_chinese_has_no_spaces(records):
    for record in records["needle_zh"] + records["absent_zh"]:
        assert not re.search(r"\s", context_of(record))


def test_another_language_is_one_file(tmp_path):
    folder = shutil.copytree(TASKS / "languages", tmp_path / "languages")
    (folder / "ko.yaml").write_text(
        """
        extends: {each: [_needle.yaml, _absent.yaml]}
        vars:
          keys: "{{ random.shuffle(['여우', '바다', '구름', '나무', '사자']) }}"
          needles: {each: "{{ zip(keys, codes) }}", text: "“{{ each[0] }}”의 번호: {{ each[1] }}."}
          nothing: [없음, 없습니다]
          hedges: [또는, 아마]
        filler: {repeat: [하늘이 맑다., 바람이 분다.]}
        question: “{{ keys[0] }}”의 번호는?
        prompt: "{{ context }}\\n\\n{{ question }} “{{ nothing[0] }}” 또는 숫자로 답하세요."
        """,
        encoding="utf-8",
    )
    records = built(folder / "ko.yaml", lengths="1K", samples=1)
    assert [record["task"] for record in records] == ["absent_ko", "needle_ko"]
    assert [solve(text_of(record)) for record in records] == [r["reference"] for r in records]


def test_one_task_of_a_language_builds_alone(records):
    assert built("languages/absent_zh", lengths="1K", samples=5) == records["absent_zh"][:5]


def test_the_examples_pass():
    suite = load_suite("languages")
    for task in suite.tasks:
        assert task.examples
        assert trial_problems(suite, task) == ([], None)


def test_no_echo_or_list_scores_in_any_language(release):
    for task in longreach.audit(release)["tasks"]:
        assert (task["defects"], task["probes"]["echo"]) == ([], 0), task["task"]
