import json

import pytest

from longreach import build, plan, report, run
from longreach.errors import InputError
from longreach.release.on_demand import frozen_manifest
from provider import cliff
from releases import make_release


def models(provider, *prices):
    return [
        {"model": f"openai/m{n}", "api_base": provider.url, "price": {"input": price, "output": 0}}
        for n, price in enumerate(prices)
    ]


def billed(provider, model=None):
    own = (say for r, say in provider.answered if model in (None, r.body["model"]))
    return sum(say.prompt_tokens for say in own)


def test_one_cap_gives_each_of_eight_models_an_effective_length(provider, tmp_path, out):
    release = make_release(tmp_path / "r", lengths=(32, 64, 128, 256, 512), items=30).folder
    provider.script, eight = cliff(50), models(provider, *[1] * 8)
    rows = plan(release, eight, max_cost=0.08)
    assert sum(row.input_dollars for row in rows) > 0.2
    assert {(row.share_dollars, row.buys) for row in rows} == {(0.01, "search")}
    summaries = run(release, eight, out, max_cost=0.08)
    assert all(summary.stopped for summary in summaries)
    assert billed(provider) <= 80_000
    results = report(out)["results"]
    assert [(r["effective"]["length"], r["complete"]) for r in results] == [(32, True)] * 8
    assert run(release, eight[0], out)[0].counts == {"ok": 150}


def test_a_fast_model_keeps_to_its_share_and_a_cheap_one_passes_on_the_rest(
    provider, tmp_path, out
):
    release = make_release(tmp_path / "r", lengths=[64], items=60).folder
    fast, slow, cheap = models(provider, 1000, 1000, 1)
    chosen = [fast | {"concurrency": 16}, slow | {"concurrency": 1}, cheap]
    summaries = run(release, chosen, out, max_cost=4, tasks="needle")
    assert summaries[2].counts == {"ok": 60}
    assert sum(summary.dollars for summary in summaries) <= 4
    assert all(1.6 < summary.dollars <= 2.1 for summary in summaries[:2])


def test_two_settings_of_one_model_do_not_wait_for_each_other(provider, release, out):
    (model,) = models(provider, 1000)
    twins = [model | {"name": str(n), "parameters": {"top_p": n}} for n in (0.5, 0.9)]
    summaries = run(release, twins, out, max_cost=2.5)
    assert all(summary.stopped and summary.counts["ok"] >= 4 for summary in summaries)


def test_a_prompt_that_leaves_no_room_for_its_answer_is_not_sent(go, provider, release):
    longest = max(row.input_tokens // row.requests for row in plan(release, "openai/scripted"))
    assert go(window=longest + 15).counts == {"ok": 8, "overflow": 4}
    assert len(provider.requests) == 8
    assert go(window=longest + 16).counts == {"ok": 12}


def test_a_suite_is_priced_as_its_release_is(tmp_path, cache):
    size = {"lengths": "2K,8K", "samples": 20}
    guessed = plan("starter", "openai/gpt-4o", **size)
    assert not cache.exists()
    build("starter", tmp_path / "r", **size)
    built = plan(tmp_path / "r", "openai/gpt-4o")
    assert [row.samples for row in guessed] == [row.samples for row in built]
    for guess, row in zip(guessed, built, strict=True):
        assert guess.input_tokens == pytest.approx(row.input_tokens, rel=0.05)
        assert guess.low_dollars < row.input_dollars < guess.high_dollars
    with pytest.raises(InputError, match="--samples is for a suite"):
        plan(tmp_path / "r", "openai/gpt-4o", samples=3)


@pytest.mark.parametrize("suite", ["middle", "length", "frontier", "distraction"])
def test_a_suite_with_sources_is_priced_without_them(suite, cache):
    rows = plan(suite, "openai/gpt-4o", samples=4)
    assert 0 < sum(row.low_dollars for row in rows) < sum(row.high_dollars for row in rows)
    assert not cache.exists()


def test_the_plan_of_a_search_says_how_far_a_share_goes(cli):
    words = ["plan", "reach", "-m", "openai/gpt-4o", "-m", "openai/gpt-4o-mini", "--adaptive"]
    rows = json.loads(cli(*words, "--max-cost", 20, "--format", "json").stdout)["plan"]
    dear, cheap = (next(r for r in rows if r["model"] == name) for name in words[3:6:2])
    assert dear["buys"] == cheap["buys"] == "search"
    assert dear["buys_up_to"] < cheap["buys_up_to"] == 64 * 1024
    assert dear["share_dollars"] + cheap["share_dollars"] <= 20
    whole = sum(file["tokens"] for file in frozen_manifest()["files"] if file["length"] < 128_000)
    assert sum(row["input_tokens"] for row in rows) < whole / 2
