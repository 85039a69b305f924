"""The rule `fitted`, and a length for each task."""

import numpy as np
import pytest

from longreach.analysis.fitted import falling_fit
from simulated import FITTED, FIXED, make_plan, make_run, noisy, summarize

LENGTHS = [2048 << n for n in range(5)]


def effective_of(cells, items=100):
    """A cell is a score out of 100, or a status."""

    def answer(case):
        cell = cells[LENGTHS.index(case.length)]
        return cell if isinstance(cell, str) else int(case.item) % 100 < cell

    plan = make_plan(lengths=LENGTHS[: len(cells)], items=items, rule=FITTED)
    return summarize(make_run(plan, answer))[0]["effective"]


def pooled(scores, weights):
    """Isotonic regression again, by pooling adjacent violators."""
    blocks = []
    for block in zip(scores, weights, [1] * len(scores), strict=True):
        while blocks and blocks[-1][0] < block[0]:
            (a, weight_a, size_a), (b, weight_b, size_b) = blocks.pop(), block
            weight = weight_a + weight_b
            block = (a * weight_a + b * weight_b) / weight, weight, size_a + size_b
        blocks.append(block)
    return [score for score, _, size in blocks for _ in range(size)]


def test_the_fit_is_the_weighted_isotonic_regression():
    rng = np.random.default_rng(0)
    for size in [1, 2, 3, 7, 12] * 10:
        scores, weights = rng.random(size), rng.integers(1, 200, size)
        assert falling_fit(scores, weights) == pytest.approx(pooled(scores, weights))


@pytest.mark.parametrize(
    ("cells", "length", "bound", "limit"),
    [
        ([100, 90, 70, 10], round(4096 * 2**0.5), "exact", "score"),
        ([100, 80, 70], 4096, "exact", "score"),
        ([100, 90, 80], 8192, "at_least", "release"),
        ([100, 90, "overflow"], 4096, "at_least", "window"),
        ([100, 90, "budget"], 4096, "at_least", "budget"),
        ([100, 90, "rate_limit"], 4096, "at_least", "rate_limit"),
        ([79, 70], None, "below", "score"),
        ([100, 50, 90, 10], round(2048 * 2 ** (2 / 3)), "exact", "score"),  # 50 and 90 pool to 70
    ],
)
def test_the_length_is_where_the_fit_crosses_the_mark(cells, length, bound, limit):
    found = effective_of(cells)
    assert (found["length"], found["bound"], found["limit"]) == (length, bound, limit)


def test_missing_answers_that_could_move_the_length_leave_it_undetermined():
    assert effective_of([100, 95, "error", 10])["bound"] == "undetermined"
    assert effective_of([100, 60, 10, 5, "error"])["bound"] == "exact"


def test_a_length_far_under_the_fit_is_a_dip_and_noise_is_none():
    assert effective_of([100, 100, 40, 100, 100])["dips"] == [8192]
    assert effective_of([100, 92, 88, 91, 50])["dips"] == []


def test_the_interval_holds_the_length_and_narrows_with_more_items():
    few, many = (effective_of([100, 90, 70, 10], items) for items in (100, 1600))
    assert few["low"] < many["low"] < many["length"] == few["length"] < many["high"] < few["high"]
    assert effective_of([100, 90, 82])["open_ended"] and not few["open_ended"]


def test_the_interval_covers_a_steep_fall_after_a_level_stretch_just_above_the_mark():
    chances = dict(zip(LENGTHS, [0.82, 0.82, 0.82, 0.82, 0.42], strict=True))
    plan, truth = make_plan(lengths=LENGTHS, items=100, rule=FITTED), 16384 * 2 ** (2 / 40)
    runs = (make_run(plan, noisy(lambda c: chances[c.length], n, shared=0)) for n in range(150))
    found = [summarize(run)[0]["effective"] for run in runs]
    assert np.mean([(e["low"] or 0) <= truth <= (e["high"] or 0) for e in found]) > 0.92


def test_the_interval_spans_a_dip_that_is_clearly_under_the_mark():
    found = effective_of([100, 100, 55, 95, 10])
    assert 4096 < found["low"] < 8192 and 16384 < found["high"] < 32768


def test_scores_that_err_together_do_not_average_out_between_two_lengths():
    def width(shift):
        def answer(case):
            short = case.length == LENGTHS[0]
            return (int(case.item) + shift * short) % 100 < (86 if short else 74)

        run = make_run(make_plan(lengths=LENGTHS[:2], items=800, rule=FITTED), answer)
        found = summarize(run)[0]["effective"]
        return np.log(found["high"] / found["low"])

    assert width(0) > 1.3 * width(50)


@pytest.mark.parametrize(("rule", "weak"), [(FIXED, 4096), (FITTED, round(4096 * 2**0.8))])
def test_a_task_that_collapses_has_its_own_length(rule, weak):
    plan = make_plan(["easy", "weak"], LENGTHS, 100, rule)
    run = make_run(plan, lambda c: c.task == "easy" or c.length < 8192 or int(c.item) < 75)
    [result] = summarize(run)
    assert (result["effective"]["length"], result["effective"]["bound"]) == (32768, "at_least")
    assert [task["effective"]["length"] for task in result["tasks"]] == [32768, weak]
