import json

import pytest

from longreach import measure, report
from longreach.errors import InputError
from longreach.formats.results import checksums_of, result_bytes
from longreach.leaderboard.commands import add, check
from longreach.runner import index, searching
from longreach.scoring.stored import load_runs
from provider import Cache, Provider, reach_reader

PRICE = {"input": 1, "cached_input": 0.1, "output": 1}


def built(out):
    return {int(path.name.partition(".")[0]) for path in out.glob("data/*/*.jsonl.zst")}


def reader(limit):
    """A function that answers as the scripted provider would, without HTTP."""
    script = reach_reader(lambda tokens: tokens <= limit)

    class Request:
        def __init__(self, messages):
            self.text = messages[-1]["content"]
            self.tokens = len(self.text) // 5

    return lambda messages: script(Request(messages))


def test_the_command_finds_a_planted_limit_and_resumes(cli, tmp_path):
    (tmp_path / "m.yaml").write_text(json.dumps({"model": "openai/scripted", "price": PRICE}))
    out = tmp_path / "longreach-measure"
    with Provider(reach_reader(lambda tokens: tokens < 3100), cache=Cache()) as provider:
        provider.models = [{"id": "scripted", "max_model_len": 4096}]
        first = cli("measure", "-m", "m.yaml", "--api-base", provider.url, cwd=tmp_path)
        assert first.returncode == 0, first.stderr
        sent = len(provider.requests)
        again = measure(tmp_path / "m.yaml", out, api_base=provider.url)
        assert len(provider.requests) == sent
    assert first.stderr.startswith("openai/scripted: searching up to 4K. The likely cost is $")
    assert "were cached" in first.stdout
    assert "6K to 1M" in first.stdout and "768K" not in first.stdout
    assert "longreach-measure/report.html" in first.stdout
    assert "scripted" in (out / "report.html").read_text()
    assert again["results"] == report(out)["results"]
    (result,) = again["results"]
    assert (result["effective"]["length"], result["effective"]["limit"]) == (3072, "score")
    assert built(out) == {2048, 3072, 4096}
    tokens = sum(say.prompt_tokens for _, say in provider.answered)
    assert sum(say.cached_tokens for _, say in provider.answered) > 0.87 * tokens


def test_an_unknown_window_holds_the_search_back_until_one_is_given(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(searching, "LONGEST_BLIND", 3072)
    perfect = reader(10**9)
    options = {"name": "perfect", "tasks": "lookup"}
    (result,) = measure(perfect, tmp_path, **options)["results"]
    assert (result["effective"]["length"], result["complete"]) == (3072, False)
    assert "Give --window" in caplog.text
    assert max(built(tmp_path)) == 3072
    (result,) = measure(perfect, tmp_path, window="4K", **options)["results"]
    assert (result["effective"]["length"], result["effective"]["limit"]) == (4096, "window")
    assert result["complete"]


def test_a_search_that_the_cap_cuts_short_has_a_rank_and_meets_no_gate(provider, tmp_path):
    provider.script, provider.cache = reach_reader(lambda tokens: 1), Cache()
    options = {"api_base": provider.url, "price": PRICE, "window": "8K", "tasks": "lookup"}
    (result,) = measure("openai/scripted", tmp_path, max_cost=0.09, **options)["results"]
    assert result["cut_short"]
    assert result["cost"] <= 0.09
    assert result["complete"]
    assert result["effective"]["bound"] == "undetermined"
    assert 2048 < result["effective"]["length"] == result["within"]["long"] < 8192
    assert any("ended the search early" in note for note in result["notes"])
    assert not report(tmp_path, min_effective="2K")["gates"][0]["passed"]
    # It could not pay for 8K and went on below, which a leaderboard can prove too.
    add(load_runs([tmp_path]), tmp_path / "board")
    assert not check(tmp_path / "board").problems
    (result,) = measure("openai/scripted", tmp_path, **options)["results"]
    assert (result["effective"]["length"], "cut_short" in result) == (8192, False)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"window": 1000}, "does not hold the shortest prompts"),
        ({"format": "xlsx"}, "not a format"),
        ({"lengths": "4K"}, "takes no 'lengths'"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_built(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        measure(lambda messages: "", tmp_path, name="m", **options)
    assert not built(tmp_path)


def test_max_samples_ends_a_search_at_a_whole_round_that_a_leaderboard_can_prove(tmp_path):
    runs, board, asked = tmp_path / "runs", tmp_path / "board", []
    read = reader(3000)

    def model(messages):
        asked.append(messages[-1]["content"])
        return read(messages)

    options = {"name": "m", "window": "8K", "tasks": "lookup, reworded"}
    with pytest.raises(InputError, match="must be at least 1"):
        measure(model, runs, max_samples=0, **options)
    (result,) = measure(model, runs, max_samples=239, **options)["results"]
    assert len(asked) == result["counts"]["ok"] == 200
    assert result["cut_short"] and result["complete"]

    (path,) = add(load_runs([runs]), board)
    assert not check(board, strict=True).problems
    assert "ended the search early" in (path.parents[1] / "table.md").read_text()
    stored = json.loads(path.read_text())
    stored["samples"].remove(next(row for row in stored["samples"] if row[2] == 0))
    path.write_bytes(result_bytes(stored | {"checksums": checksums_of(stored)}))
    assert "would not have asked it" in check(board).problems[0].cause

    (result,) = measure(model, runs, **options)["results"]
    assert (result["effective"]["length"], "cut_short" in result) == (3072, False)
    assert len(asked) == len(set(asked))


def test_replies_without_a_score_count_towards_max_samples(tmp_path):
    asked, read = [], reader(3000)

    def model(messages):
        asked.append(messages)
        return read(messages) if len(asked) % 16 else "<think>Let me see"

    options = {"name": "m", "window": "8K", "tasks": "lookup", "max_samples": 96}
    (result,) = measure(model, tmp_path, **options)["results"]
    assert (len(asked), result["counts"]["ok"]) == (80, 75)


def test_prompts_that_overflow_do_not_count_towards_max_samples(tmp_path):
    asked, read = [], reader(10**9)

    def model(messages):
        if len(messages[-1]["content"]) > 30_000:
            raise ValueError("This model's maximum context length is 8192 tokens.")
        asked.append(messages)
        return read(messages)

    options = {"name": "m", "window": "8K", "tasks": "lookup", "max_samples": 100}
    (result,) = measure(model, tmp_path, **options)["results"]
    assert (len(asked), result["effective"]["length"]) == (100, 6144)


def test_too_few_samples_for_a_first_round_are_refused_before_any_is_asked(tmp_path, caplog):
    measure(lambda messages: 1 / 0, tmp_path, name="m", tasks=["lookup"], max_samples=79)
    assert "begins with 80 samples" in caplog.text


def test_some_tasks_are_a_release_of_their_own_whose_replies_count_for_the_whole(tmp_path):
    asked = []

    def model(messages):
        asked.append(messages[-1]["content"])
        return "I cannot tell."

    with pytest.raises(InputError, match="Did you mean 'lookup'"):
        measure(model, tmp_path, name="m", tasks="lookups")
    with pytest.raises(InputError, match="no headline task"):
        measure(model, tmp_path, name="m", tasks="direct")
    (part,) = measure(model, tmp_path, name="m", tasks="chain")["results"]
    assert [task["task"] for task in part["tasks"]] == ["chain"]
    assert {path.name for path in tmp_path.glob("data/*")} == {"chain"}
    assert len(measure(model, tmp_path, name="m")["results"]) == 2
    assert len(asked) == len(set(asked)) == 480


def test_a_search_is_set_up_once_for_the_price_and_all_models(tmp_path, monkeypatch):
    made, make = [], index.Search
    monkeypatch.setattr(index, "Search", lambda *given: made.append(given[-1]) or make(*given))
    with Provider(reach_reader(lambda tokens: 1)) as provider:
        options = {"api_base": provider.url, "window": "4K", "tasks": "lookup", "max_samples": 80}
        results = measure(["openai/a", "openai/b"], tmp_path, **options)["results"]
    assert [result["counts"]["ok"] for result in results] == [80, 80]
    assert made == [4096]
