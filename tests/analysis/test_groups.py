from collections import Counter
from dataclasses import replace
from itertools import chain
from statistics import fmean

import pytest

from grouped import (
    HALF_STEPS,
    TO_128K,
    K,
    answers,
    bill,
    cliff,
    error,
    held,
    model,
    reach_plan,
    search_arrays,
    slope,
    whole,
)
from longreach.analysis.adaptive import Search
from longreach.analysis.correlation import correlations
from longreach.analysis.groups import linked
from longreach.leaderboard.proof import wrong_skips
from longreach.views.results import compare, summarize
from simulated import (
    FIXED,
    RELATIVE,
    adapted,
    covered,
    evenly,
    make_plan,
    make_run,
    make_sample,
    noisy,
)

GROUPED = {"depths": evenly(20), "spread": True, "group": 20}
SMALL = reach_plan(TO_128K[:9], groups=6)  # to 32K


def sent(run):
    return [sample.case for sample in run.samples if sample.status == "ok"]


def result_of(run):
    return summarize(run)[0]


def width(score):
    return score["high"] - score["low"]


def test_items_are_linked_through_any_group():
    pairs = [("d", "x"), ("c", "x"), ("b", "y"), ("a", "y"), ("b", "z"), ("d", "z"), ("e", None)]
    assert linked(pairs) == dict.fromkeys("abcd", "a") | {"e": "e"}


def test_five_groups_that_agree_within_are_not_a_hundred_items():
    def first_score(**layout):
        run = make_run(make_plan(items=100, **layout), lambda case: int(case.item) < 60)
        return result_of(run)["lengths"][0]

    five = result_of(make_run(make_plan(items=5), lambda case: int(case.item) < 3))["lengths"][0]
    assert width(first_score()) < 21
    assert width(first_score(**GROUPED)) == pytest.approx(width(five), abs=15)


def test_a_few_groups_that_are_all_right_leave_more_doubt_than_their_items():
    plans = make_plan(items=100), make_plan(items=100, **GROUPED)
    alone, shared = (result_of(make_run(p, lambda case: 1))["lengths"][0]["low"] for p in plans)
    assert alone > 96 and shared < 90


def test_a_comparison_resamples_groups():
    def distinct(**layout):
        plan = make_plan(items=100, **layout)
        runs = make_run(plan, lambda case: 1), make_run(plan, lambda case: int(case.item) >= 20)
        return compare(*runs)[0]["distinct"]

    assert distinct() and not distinct(**GROUPED)


def test_intervals_cover_with_few_correlated_groups():
    plan = make_plan(items=100, rule=RELATIVE, depths=evenly(5), spread=True, group=20)
    shares = covered(plan, {1024: 95, 2048: 82, 4096: 50}, 60, correlation=0.3)
    # Each share of 60 runs has a standard error of three points.
    assert fmean(shares.values()) >= 0.95 and min(shares.values()) >= 0.89


@pytest.mark.parametrize("alike", [0, 0.25])
def test_the_correlation_is_estimated(alike):
    plan = make_plan(lengths=TO_128K[:6], items=400, **GROUPED)
    [found] = correlations(make_run(plan, noisy(lambda case: 0.6, correlation=alike)))
    assert found.low < alike < found.high < found.low + 0.12
    assert not correlations(make_run(plan, lambda case: 1))


@pytest.mark.parametrize("truth", [cliff(32 * K), slope(39 * K, 8 * K)], ids=["cliff", "slope"])
def test_a_limit_near_32k_is_found_for_a_hundredth_of_rulers_grid(truth):
    right = answers(truth, 0, seed=0)
    run = adapted(reach_plan(), model(truth, right), window=128 * K)
    result, (cached, uncached) = result_of(run), bill(sent(run))
    effective = result["effective"]
    assert error(effective["length"], truth) <= 2 and effective["bound"] == "exact"
    assert effective["low"] <= 32 * K <= effective["high"] and effective["low"] >= 8 * K
    assert cached <= 16.8e6 and cached <= 0.22 * uncached
    assert result["complete"] and all(result["losses"].values())
    assert result["losses"]["length"]["found"]
    assert result["losses"]["semantic"]["found"] == (truth[2 * K] < 100)
    # The simulations on arrays are of this same search.
    assert search_arrays(truth, right)[:2] == (effective["length"], pytest.approx(cached))


def test_without_correlation_the_search_seldom_differs_from_a_full_run():
    truth, wrong = slope(12 * K), []
    for seed in range(50):
        right = answers(truth, 0, seed)
        wrong.append(error(search_arrays(truth, right).length, whole(truth, right)) > 2)
    assert fmean(wrong) <= 0.02


def test_with_correlated_groups_it_asks_more_errs_seldom_and_its_intervals_hold():
    truth, wrong, hits, more = slope(39 * K, 8 * K), [], [], []
    for seed in range(25):
        right = answers(truth, 0.2, seed)
        found = search_arrays(truth, right)
        wrong.append(error(found.length, truth) > 2)
        if seed < 8:
            hits += held(truth, right, found.taken)[1]
            more.append(found.cached / search_arrays(truth, answers(truth, 0, seed)).cached)
    assert sum(wrong) <= 1 and fmean(hits) >= 0.93 and fmean(more) > 1.5


def test_whole_contexts_are_taken_and_the_control_only_where_cheap():
    run = adapted(SMALL, lambda case: case.length <= 16 * K)
    sizes = Counter((case.group.split("/")[0], case.group, case.length) for case in sent(run))
    for (family, _, length), size in sizes.items():
        assert size == {"chain": 20, "lookup": 40, "latent": 60 if length <= 8 * K else 40}[family]


def test_lengths_stepped_over_are_named_and_enter_the_means():
    result = result_of(adapted(SMALL, lambda case: 1))
    assert result["assumed"] == [n * K for n in (3, 4, 6, 12, 16, 24)]
    assert (result["effective"]["length"], result["effective"]["bound"]) == (32 * K, "at_least")
    assert result["means"]["plain"]["score"] == 100
    assert any("3K, 4K, 6K, 12K, 16K, 24K on the line" in note for note in result["notes"])
    assert result_of(make_run(SMALL, lambda case: 1))["assumed"] is None


@pytest.mark.parametrize("rule", [FIXED, RELATIVE])
@pytest.mark.parametrize("limit", [0, *HALF_STEPS[::3]])
def test_a_cliff_is_found_anywhere(rule, limit):
    plan = make_plan(["a", "b"], HALF_STEPS, 80, rule, **GROUPED)
    effective = result_of(adapted(plan, lambda case: case.length <= limit))["effective"]
    assert (effective["length"], effective["high"]) == (limit or None,) * 2
    assert effective["bound"] != "undetermined"


def test_nothing_is_asked_past_the_window():
    run = adapted(SMALL, lambda case: 1, window=20_000)
    result = result_of(run)
    assert max(case.length for case in sent(run)) == 16 * K
    assert (result["effective"]["length"], result["effective"]["bound"]) == (16 * K, "exact")
    assert [point["verdict"] for point in result["lengths"][-2:]] == ["over_window"] * 2
    assert not list(wrong_skips(run)) and list(wrong_skips(replace(run, window=None)))


def test_an_unknown_window_is_found_from_overflows():
    run = adapted(SMALL, lambda case: "overflow" if case.length > 12 * K else 1)
    effective = result_of(run)["effective"]
    assert (effective["length"], effective["bound"]) == (12 * K, "exact")
    assert not list(wrong_skips(run))


def test_failed_requests_stop_it_and_leave_the_rest_pending():
    run = adapted(SMALL, lambda case: "error" if case.length > 2 * K else 1)
    result = result_of(run)
    assert not result["complete"] and result["effective"]["bound"] == "undetermined"
    assert result["counts"]["error"] == 120


def test_a_weak_base_ends_it():
    run = adapted(SMALL, noisy(lambda case: 0.05))
    assert {case.length for case in sent(run)} == {2 * K}
    assert result_of(run)["effective"]["reason"]


def test_it_resumes_from_anywhere_to_the_same_samples():
    truth = slope(10 * K, lengths=TO_128K[:9])
    answer = model(truth, answers(truth, 0.1, seed=1, groups=6))
    run = adapted(SMALL, answer)
    taken = [sample for sample in run.samples if sample.status == "ok"]
    start = {sample.case.id: sample for n, sample in enumerate(taken) if n % 7}
    assert adapted(SMALL, answer, start).samples == run.samples


def test_a_sample_that_the_search_asked_cannot_be_skipped():
    run = adapted(SMALL, lambda case: case.length <= 8 * K)
    assert not list(wrong_skips(run))
    for place in [n for n, sample in enumerate(run.samples) if sample.status == "ok"][::97]:
        samples = list(run.samples)
        samples[place] = make_sample(samples[place].case, "skipped")
        assert list(wrong_skips(replace(run, samples=samples)))


def test_a_length_from_an_earlier_run_is_heard():
    def answer(case):
        return case.length <= 4 * K or case.length == 16 * K

    start = {c.id: make_sample(c, answer(c)) for c in SMALL[1] if c.length == 16 * K}
    effective = result_of(adapted(SMALL, answer, start))["effective"]
    assert (effective["length"], effective["bound"]) == (16 * K, "exact")


@pytest.mark.parametrize("base", ["mean", "best"])
def test_small_groups_at_every_depth_beside_a_task_without_groups(base):
    rule = RELATIVE | {"base": base, "base_lengths": TO_128K[:2]}
    tasks = {"plain": {}, "rivals": {"group": 4}}
    plan = make_plan(tasks, TO_128K[:7], 8, rule, depths=evenly(26))
    run = adapted(plan, lambda case: case.length <= 6 * K)
    result = result_of(run)
    assert (result["effective"]["length"], result["base"]["method"]) == (6 * K, base)
    assert set(Counter((c.group, c.length) for c in sent(run) if c.group).values()) == {4}


def test_likely_is_what_a_cliff_takes_and_more_for_a_slope():
    search = Search(*SMALL, window=20_000)
    steep, gentle = ([*chain(*search.likely(8 * K, steep=s).values())] for s in (True, False))
    real = sent(adapted(SMALL, noisy(lambda case: 0.95 * (case.length <= 8 * K)), window=20_000))
    assert bill(steep)[0] == pytest.approx(bill(real)[0], rel=0.35)
    assert bill(gentle)[0] > bill(steep)[0]
    assert max(search.likely(1024 * K)) == 16 * K
    assert list(Search(*make_plan()).likely(1024, steep=True)) == [1024, 2048, 4096]
