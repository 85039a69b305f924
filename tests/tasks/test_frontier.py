"""Each task of `frontier`, solved from its messages alone."""

import math
import re
from collections import Counter, defaultdict

import pytest

import longreach
from building import context_of, text_of
from longreach.corpus.tokenizer import load_tokenizer
from longreach.release.trial import trial_problems
from longreach.spec.load import load_suite

LENGTHS = (4096, 6000)
# The solver's knowledge of the world, for `many_shot`.
KINDS = """apple pear plum cherry mango peach, carrot onion cabbage leek turnip spinach,
sparrow eagle owl pigeon heron crow, salmon trout cod herring tuna sardine,
beetle wasp moth ant mosquito grasshopper, oak birch maple willow pine elm,
tulip daisy orchid lily daffodil poppy, violin flute trumpet piano cello clarinet,
hammer chisel wrench screwdriver pliers hacksaw, jacket shirt skirt sweater trousers blouse,
sofa table wardrobe armchair desk bookcase, bus truck tram taxi van motorcycle,
copper zinc nickel aluminium titanium steel, coffee tea lemonade beer wine cocoa,
blizzard drizzle thunderstorm fog hail hurricane, dentist lawyer plumber teacher nurse accountant,
elbow knee ankle shoulder wrist thumb, tennis hockey rugby golf volleyball baseball,
cathedral castle cottage skyscraper barn palace, horse wolf tiger rabbit zebra camel"""


def mrcr(messages):
    assert [m["role"] for m in messages] == ["user", "assistant"] * (len(messages) // 2) + ["user"]
    assert len(messages) >= 9
    *turns, last = (message["content"] for message in messages)
    nth, subject, prefix = re.search(r"the (\d)\w\w (.+) that you wrote.*Put (\w+)", last).groups()
    replies = [turns[n + 1] for n, t in enumerate(turns) if t == f"Write a short {subject}."]
    assert len(set(replies)) == len(replies) in (2, 4, 8)
    assert list(Counter(turns[::2]).values()).count(len(replies)) > 1, "the request stands out"
    return [replies[int(nth) - 1]], prefix + replies[int(nth) - 1]


def graph(text):
    edges = re.findall(r"(?m)^([0-9a-f]{6,}) -> ([0-9a-f]{6,})$", text)
    assert len(edges) == text.count("->")
    rest = "\n".join(line for line in text.split("\n") if "->" not in line)
    [node] = re.findall(r"\b[0-9a-f]{6,}\b", rest)
    return edges, node, re.findall(r"\b\d\b", rest)


def listed(nodes):
    assert nodes
    return nodes, f"Final Answer: [{', '.join(sorted(nodes))}]"


def graph_bfs(messages):
    edges, node, [depth] = graph(messages[0]["content"])
    seen, level = {node}, {node}
    for _ in range(int(depth)):
        level = {b for a, b in edges if a in level} - seen
        seen |= level
    return listed(level)


def graph_parents(messages):
    edges, node, [] = graph(messages[0]["content"])
    return listed({a for a, b in edges if b == node} - {node})


def omissions(messages):
    parts = re.search(r"(?s)Original:(.*)Copy:(.*)\n\n", messages[0]["content"]).groups()
    original, copy = (part.strip().split("\n") for part in parts)
    missing = [line for line in original if line not in copy]
    assert [line for line in original if line not in missing] == copy
    assert abs(len(missing) - len(original) / 10) <= 0.5
    assert len({original.index(line) % 10 for line in missing}) > 3, "their places form a pattern"
    return missing, "\n".join(missing)


def tally(messages):
    text = messages[0]["content"]
    tickets = [line.split(" | ") for line in text.split("\n") if " | " in line]
    if asked := re.search(r"labelled (\w+) are dated from (\S+) to (\S+),", text):
        label, first, last = asked.groups()
        answers = [str(sum(t[2] == label and first <= t[0] <= last for t in tickets))]
    else:
        agent = re.search(r"tickets of (\S+)\?", text)[1]
        counts = Counter(t[2] for t in tickets if t[1] == agent)
        answers = [label for label in counts if counts[label] == max(counts.values())]
    return answers, f"Answer: {answers[-1]}"


def many_shot(messages):
    *examples, (word, _) = re.findall(
        r"Text: .* about the (\w+).*(?:\nLabel: (\d+))?", messages[0]["content"]
    )
    sizes = Counter(label for _, label in examples).values()
    assert len(sizes) == 20 and max(sizes) - min(sizes) <= 1
    assert word not in dict(examples)
    [kind] = [kind.split() for kind in KINDS.split(",") if word in kind.split()]
    [label] = {label for other, label in examples if other in kind}
    return [label], label


def grades(text):
    query = re.search(r'Query: Reviews of "(.*)" in (\w+) last (\w+)', text).groups()
    reviews = re.findall(r'\[(\d+)\] .* saw "(.*)" in (\w+) last (\w+)', text)
    assert [int(review[0]) for review in reviews] == list(range(1, len(reviews) + 1))
    return {
        number: 1 + (town == query[1]) + (season == query[2])
        for number, play, town, season in reviews
        if play == query[0]
    }


def rerank(messages):
    worth = grades(messages[0]["content"])
    return worth, "Ranking: " + " > ".join(sorted(worth, key=worth.get)[::-1][:10])


def copy(messages):
    text = messages[0]["content"].partition("\n")[2].strip()
    assert sorted(Counter(text.split(" ")).values())[:-1] == [1]
    return [text], text


SOLVERS = [mrcr, graph_bfs, graph_parents, omissions, tally, many_shot, rerank, copy]
every_task = pytest.mark.parametrize("task", [solver.__name__ for solver in SOLVERS])


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    out = tmp_path_factory.mktemp("frontier") / "release"
    longreach.build("frontier", out, lengths=LENGTHS, samples=3)
    return out


def test_every_task_has_a_solver(records):
    assert records.keys() == {solver.__name__ for solver in SOLVERS}


@pytest.fixture(scope="module")
def score(scores):
    return lambda record, reply: scores(record, reply)[0]


@pytest.mark.parametrize("solve", SOLVERS, ids=lambda solver: solver.__name__)
def test_a_solver_reaches_the_recorded_answer(records, score, solve):
    for record in records[solve.__name__]:
        answers, reply = solve(record["messages"])
        assert sorted(answers) == sorted(record["answers"])
        assert score(record, reply) == score(record, record["reference"]) == pytest.approx(1)
        assert solve is not mrcr or record["reference"] == reply


@every_task
def test_the_reference_fits_its_budget_with_room_to_spare(records, task):
    count = load_tokenizer().count
    for record in records[task]:
        assert 1.25 * count(record["reference"]) < record["max_tokens"] < record["reserve"]


@every_task
def test_giving_up_and_echoing_score_low(records, score, task):
    assert max(score(record, "I cannot tell.") for record in records[task]) < 0.01
    for size in (40, 200, 1000) if task != "copy" else ():
        echoes = [score(record, text_of(record)[-size:]) for record in records[task]]
        assert sum(echoes) / len(echoes) < 0.15


def units_of(record):
    if record["task"] == "mrcr":
        return [message["content"] for message in record["messages"][:-1]]
    text = re.sub(r"(?m)^\[\d+\] ", "", context_of(record).strip())
    return text.split(" " if record["task"] == "copy" else "\n")


@every_task
def test_a_longer_context_holds_the_shorter_and_asks_the_same(records, task):
    pairs = defaultdict(list)
    for record in records[task]:
        pairs[record["item"], record["variant"]].append(record)
    for short, long in pairs.values():
        assert short["question"] == long["question"]
        assert Counter(units_of(short)) < Counter(units_of(long))


def test_a_ranking_is_scored_by_its_grades(records, score):
    for record in records["rerank"]:
        worth = grades(text_of(record))
        assert dict(zip(record["answers"], record["gains"], strict=True)) == worth
        order = sorted(worth, key=worth.get)
        worst, best = (
            sum(worth[number] / math.log2(rank) for rank, number in enumerate(each[:10], 2))
            for each in (order, order[::-1])
        )
        assert score(record, ", ".join(order)) == pytest.approx(worst / best)


def test_the_edges_that_matter_lie_anywhere(records):
    thirds = Counter()
    for record in records["graph_parents"]:
        edges, node, _ = graph(text_of(record))
        thirds.update(3 * n // len(edges) for n, (_, b) in enumerate(edges) if b == node)
    assert len(thirds) == 3


def test_the_examples_pass():
    suite = load_suite("frontier")
    for task in suite.tasks:
        assert task.examples
        assert trial_problems(suite, task) == ([], None)
