"""`reach` can be solved from its text, and not without the question or the skill."""

import json
import lzma
import re
import tarfile
from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise
from pathlib import Path
from statistics import mean

import pytest

import longreach
from longreach.core.case import Case
from longreach.corpus.tokenizer import load_tokenizer
from longreach.formats.manifest import read_manifest
from longreach.metrics.scorers import score_reply
from longreach.paths import TASKS
from longreach.release.frozen import REACH, Frozen, checksum
from longreach.release.recipe import from_manifest, from_suite
from longreach.release.workers import FileBuilder, FileKey
from longreach.spec.load import load_suite
from reach_readers import NAME, read, solve

TOPICS = [
    json.loads(line)
    for line in (TASKS / "reach/data/topics.jsonl").read_text(encoding="utf-8").splitlines()
]
KNOWLEDGE = {row["clue"]: row["name"] for row in TOPICS}
SKILLS = ("find", "track", "link", "infer")
CONTEXTS = {2048: 10, 32768: 6, 131072: 1}
short_and_long = pytest.mark.parametrize("length", [2048, 32768])


@cache
def builder():
    options = {"lengths": None, "samples": None, "measure": None, "sources": {}}
    recipe = from_suite(load_suite("reach"), seed=0, tokenizer="o200k_base", **options)
    return FileBuilder(recipe, None, compress=False)


@cache
def records(length):
    found = defaultdict(list)
    for number in range(CONTEXTS[length]):
        for task in builder().recipe.orders:
            selection = builder().selection(task)
            found[task] += selection.compiler.records(selection.group(number), "prompt", length)
    return found


def expected_score(task, length, reader):
    """The mean score of a reader that picks at random among the candidates that it gives."""
    shares = []
    for record in records(length)[task]:
        candidates = list(reader(*read(record.text)))
        shares.append(candidates.count(record.answers[0]) / max(len(candidates), 1))
    return 100 * mean(shares)


@pytest.mark.parametrize("length", [2048, 131072])
def test_a_solver_that_reads_only_the_text_gets_every_answer(length):
    for own in records(length).values():
        assert [[solve(record.text, KNOWLEDGE)] for record in own] == [r.answers for r in own]


def test_tasks_share_contexts_and_lengths_share_items():
    short, long = records(2048), records(32768)
    for n in range(0, 120, 20):
        group = [record for own in long.values() for record in own[n : n + 20]]
        assert len({(r.group, r.text[: r.context[1]]) for r in group}) == 1
        assert len({record.question for record in group}) == 100
        assert set(read(short["find"][n].text)[0].lines) < set(read(group[0].text)[0].lines)
    for task, own in long.items():
        for a, b in zip(short[task], own, strict=False):
            assert (a.item, a.group, a.question, a.depth) == (b.item, b.group, b.question, b.depth)
            assert a.texts("evidence") == b.texts("evidence")
    assert [r.evidence for r in long["direct"]] == [r.evidence for r in long["infer"]]


@short_and_long
def test_evidence_is_spread_out_and_links_lie_far_apart(length):
    for task in ("find", "infer"):
        own = records(length)[task]
        assert len({record.depth for record in own}) == 11
        assert max(abs(record.depth - record.measured_depth) for record in own) < 0.1
    for record in records(length)["link"]:
        gaps = [b[0] - a[0] for a, b in pairwise(record.evidence)]
        assert len(gaps) == 2 and min(gaps) > 0.06 * record.context[1]


@pytest.mark.parametrize("word", range(3))
def test_one_word_of_a_key_does_not_find_it_at_32k(word):
    def reader(town, question):
        wanted = re.search(r"of the (.+)\?", question)[1].split()[word]
        return [price for thing, price in town.prices.items() if wanted in thing.split()]

    assert expected_score("find", 32768, reader) < 15


def tracking_score(choose):
    """`choose` gets the lines of the object's other moves and the named line, and gives one."""

    def reader(town, question):
        thing, named = town.point(question)
        moves = town.moves[thing]
        return [moves[choose([n for n in moves if n != named], named, len(town.lines))]]

    return expected_score("track", 32768, reader)


def longest_stay(moves, named, end):
    """A question about now gets the last move."""
    return moves[-1] if named == end else max(pairwise(moves), key=lambda p: p[1] - p[0])[0]


GUESSES = {
    "middle": lambda moves, named, end: min(moves, key=lambda n: abs(n - end / 2)),
    "longest stay": longest_stay,
    "nearest": lambda moves, named, end: min(moves, key=lambda n: abs(n - named)),
    "next": lambda moves, named, end: next((n for n in moves if n > named), moves[-1]),
    **{f"move {n}": lambda moves, named, end, n=n: moves[n] for n in (*range(27), -1)},
}


def test_no_guess_among_an_objects_moves_tracks_it():
    scores = {name: tracking_score(choose) for name, choose in GUESSES.items()}
    assert scores["move 0"] == 0 and scores["move -1"] == 5
    assert max(scores.values()) < 20, scores


def test_an_objects_answers_all_differ_so_one_guess_for_it_is_right_at_most_once_in_ten():
    asked = defaultdict(list)
    for record in records(2048)["track"]:
        town, question = read(record.text)
        asked[record.group, town.point(question)[0]] += record.answers
    assert {(len(rooms), len(set(rooms))) for rooms in asked.values()} == {(10, 10)}


@pytest.mark.parametrize("whose", ["any object", "same state", "same kind", "named object"])
def test_the_move_before_the_named_line_tracks_only_with_the_asked_objects_whole_name(whose):
    def reader(town, question):
        asked, named = town.point(question)
        takes = {
            "any object": lambda thing: True,
            "same state": lambda thing: thing.split()[0] == asked.split()[0],
            "same kind": lambda thing: thing.split()[1] == asked.split()[1],
            "named object": lambda thing: named in town.moves[thing],
        }[whose]
        moves = (move for thing in town.moves if takes(thing) for move in town.moves[thing].items())
        return [room for n, room in sorted(moves) if n < named][-1:]

    assert expected_score("track", 32768, reader) < 15


def test_every_kind_of_point_in_time_is_asked():
    points = "now|just before|when"
    asked = Counter(re.search(points, record.question)[0] for record in records(2048)["track"])
    assert len(asked) == 3 and asked["now"] == CONTEXTS[2048]


@short_and_long
def test_a_chain_must_be_followed_to_its_end(length):
    def neighbours(town, question):
        start, near = town.path(question)[0], []
        for n in (n for n, line in enumerate(town.lines) if start in line):
            near += re.findall(NAME, " ".join(town.lines[max(n - 1, 0) : n + 2]))
        return [name for name in near if name != start]

    def any_links(town, question):
        people = town.path(question)[:1]
        for _ in range(3):
            people = [town.ties[p, role] for p in people for role in ("tutor", "doctor", "lawyer")]
        return people

    assert expected_score("link", length, lambda town, asked: town.path(asked)[:3]) == 0
    assert expected_score("link", length, neighbours) < 8
    assert expected_score("link", length, any_links) < 12


def test_infer_has_hundreds_of_lookalikes_and_no_word_of_its_topic():
    relation = {row["name"]: row["relation"] for row in TOPICS}
    for length, least, alike in ((2048, 30, 10), (32768, 400, 10)):
        for record in records(length)["infer"]:
            town, question = read(record.text)
            group, clue = re.search(r"class (\d+) was (.+)\? Give", question).groups()
            rivals = [relation[topic] for own, topic in town.talks if own == group]
            assert len(rivals) >= least and rivals.count(relation[KNOWLEDGE[clue]]) >= alike


def test_each_clue_has_one_topic_and_shares_no_word_with_it():
    assert len(KNOWLEDGE) == len({row["name"].strip('"').lower() for row in TOPICS}) == len(TOPICS)
    for row in TOPICS:
        name, clue = (set(re.findall(r"\w+", row[part].lower())) for part in ("name", "clue"))
        assert name & clue <= {"the", "a", "of", "in", "s"}, row


def places(task, length):
    """Each context's lines of a task's kind, and which of them are evidence."""
    own = records(length)[task]
    for n in range(0, len(own), 20):
        town = read(own[n].text)[0]
        lines = [line for line, kind in zip(town.lines, town.kinds, strict=True) if kind == task]
        yield town, lines, {line for record in own[n : n + 20] for line in record.texts("evidence")}


@pytest.mark.parametrize("task", SKILLS)
def test_without_the_question_no_half_of_the_lines_holds_most_of_the_evidence(task):
    """A reader keeps the half that some cue ranks first. Chance keeps half of the evidence."""
    kept = defaultdict(list)
    for town, lines, evidence in places(task, 32768):
        counts = Counter(re.findall(r"\w+", " ".join(town.lines)))
        cues = {
            "rarest word": lambda line, c=counts: min(map(c.get, re.findall(r"\w+", line))),
            "mean count": lambda line, c=counts: mean(map(c.get, re.findall(r"\w+", line))),
            "length": len,
            "frame": lambda line: re.sub(NAME, "", line)[:4],
            "position": {line: n for n, line in enumerate(lines)}.get,
        }
        for cue, key in cues.items():
            half = sorted(lines, key=key)[: len(lines) // 2]
            kept[cue].append(len(evidence.intersection(half)) / len(evidence))
    assert all(0.3 < mean(shares) < 0.7 for shares in kept.values()), kept


def test_all_chains_and_histories_are_as_complete_as_those_that_are_asked():
    town = read(records(32768)["link"][0].text)[0]
    assert {len(moves) for moves in town.moves.values()} == {28}
    assert set(Counter(town.ties.values()).values()) == {3}
    assert set(Counter(person for person, _ in town.ties).values()) == {3}


def test_a_reply_has_room_to_quote_a_whole_history():
    count = load_tokenizer().count
    for length in (2048, 32768):
        for record in records(length)["track"]:
            town, question = read(record.text)
            lines = (town.lines[n] for n in town.moves[town.point(question)[0]])
            assert 200 < count("\n".join(lines)) < record.max_tokens * 0.7
    assert all(r.max_tokens + 64 <= r.reserve for own in records(32768).values() for r in own)


@pytest.mark.parametrize("task", SKILLS)
def test_replies_are_scored_by_the_one_candidate_that_they_offer(task):
    scorer = builder().recipe.orders[task].task.score
    for record in records(2048)[task][:20]:
        [answer], evidence = record.answers, record.texts("evidence")
        rival = next(r for r in record.rivals if r not in record.question + "".join(evidence))
        asked = record.question.partition("?")[0]
        replies = {
            answer: 1,
            f" **{answer.lower()}**.": 1,
            f"{asked}? It is {answer}.": 1,
            f"{answer} is what you ask for in: {asked}.": 1,
            f"{' '.join(evidence)} So it is {answer}.": 1,
            f"{answer}, not {rival}.": 1,
            f"At first I took {rival}. Final answer: {answer}": 1,
            rival: 0,
            f"{answer} or {rival}": 0,
            f"{rival}, {answer}": 0,
            f"It is not {answer}.": 0,
            f"{answer}. Actually the answer is {rival}.": 0,
            record.question: 0,
            record.text: 0,
            "I cannot tell.": 0,
        }
        case = Case.of(record)
        assert {reply: score_reply(scorer, reply, case)[0] for reply in replies} == replies


def test_a_release_verifies_and_passes_the_audit(tmp_path):
    manifest = longreach.build("reach", tmp_path / "reach", lengths="2K,6K", samples=40)
    assert (manifest["format"], manifest["version"]) == (3, "2")
    assert manifest["suite"]["threshold"] == {"rule": "fitted", "score": 80}
    longreach.verify(tmp_path / "reach", deep=True, rebuild=True)
    assert [
        d for task in longreach.audit(tmp_path / "reach")["tasks"] for d in task["defects"]
    ] == []


def test_the_frozen_release_is_what_the_task_files_give():
    """If this fails, the suite needs a new version and `make freeze-reach`."""
    frozen = Frozen.read(REACH)
    specs = {name: dict(order.task.declared) for name, order in builder().recipe.orders.items()}
    assert {name: task["spec"] for name, task in frozen.manifest["tasks"].items()} == specs
    assert frozen.manifest["sources"]["topics"]["spec"]["rows"] == TOPICS
    for length in CONTEXTS:
        for task, own in records(length).items():
            known = frozen.prompts[f"data/{task}/{length}.jsonl"]["checksums"]
            assert all(known[record.id] == checksum(record) for record in own[::20])


def test_version_1_still_rebuilds_to_its_bytes(tmp_path):
    packed = Path(__file__).with_name("reach-1.json.xz").read_bytes()
    (tmp_path / "manifest.json").write_bytes(lzma.decompress(packed))
    manifest = read_manifest(tmp_path / "manifest.json")
    old = FileBuilder(from_manifest(manifest, {}, None), None, compress=True)
    for file in manifest["files"]:
        if file["length"] == 2048 and file["task"] in ("chain", "two_hop"):
            assert old.build(FileKey(file["task"], 2048), lambda items: None).file == file


def test_stored_runs_of_version_1_keep_their_scores(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "formats/format_2/measured.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    stored = json.loads((tmp_path / "scores.json").read_text())
    results = longreach.report(tmp_path / "measured")["results"]
    assert {(r["model"], r["release_version"]) for r in results} == {(m, "1") for m in stored}
    for result in results:
        scores = {str(each["length"]): each["score"] for each in result["lengths"]}
        before = {n: s for n, s in stored[result["model"]]["scores"].items() if s is not None}
        assert {n: scores[n] for n in before} == pytest.approx(before, abs=0.001)
