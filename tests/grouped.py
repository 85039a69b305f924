"""Simulated models on a release shaped like `reach`, as arrays, so that thousands can be run."""

from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np

from longreach.analysis.bisection import Bisection, Tally
from longreach.analysis.curve import Curve
from longreach.analysis.effective import judge
from longreach.analysis.grid import make_grid
from longreach.analysis.portions import GroupSearch
from longreach.analysis.rules import length_kinds
from longreach.core.sample import Run
from simulated import RELATIVE, evenly, make_plan, make_sample

K = 1024
HALF_STEPS = [first * K << n for n in range(10) for first in (2, 3)][:-1]  # 2K to 1M
TO_128K = tuple(length for length in HALF_STEPS if length <= 128 * K)
SIZE, GROUPS = 20, 44
TASKS = {
    "lookup": {},
    "reworded": {"family": "lookup"},
    "chain": {},
    "one_hop": {"family": "latent", "hops": 1},
    "two_hop": {"family": "latent", "hops": 2},
    "direct": {"family": "latent", "hops": 0, "role": "control"},
}
FAMILIES = {"lookup": [0, 1], "chain": [2], "latent": [3, 4]}  # places of the headline tasks
EASE = np.array([0.9, 0.45, 0, -0.45, -0.9, 0.9])  # as shares of the widest that a mean allows


@cache
def reach_plan(lengths=TO_128K, groups=GROUPS):
    layout = {"depths": evenly(SIZE), "spread": True, "group": SIZE, "measure": "prompt"}
    manifest, cases = make_plan(TASKS, lengths, groups * SIZE, RELATIVE, **layout)
    return manifest, [case._replace(tokens=case.length - 32) for case in cases]


def cliff(limit, lengths=TO_128K):
    return {length: 100 * (length <= limit) for length in lengths}


def slope(meets, start=2 * K, lengths=TO_128K):
    """A score of 95 that loses as much at each doubling from `start`, and 15% by `meets`."""
    doublings = np.log2(np.array(lengths) / start).clip(0) / np.log2(meets / start)
    return dict(zip(lengths, (95 * (1 - 0.15 * doublings)).tolist(), strict=True))


def chances(truth):
    """By length and task, for the mean scores in `truth`."""
    means = np.array(list(truth.values()))[:, None] / 100
    return means + EASE * np.minimum(means, 1 - means)


def answers(truth, correlation, seed, groups=GROUPS):
    """Right or wrong, by length, task, group and item.

    Each context draws its own score, anew at each length, so that its answers have this
    correlation. The tasks of a family rank their contexts alike. Half of an item's answers
    have the same luck, which makes some items hard at every length.
    """
    rng, family = np.random.default_rng(seed), [0, 0, 1, 2, 2, 2]
    means = np.repeat(chances(truth)[:, :, None], groups, axis=2)
    if correlation:
        total, inside = 1 / correlation - 1, means.clip(1e-9, 1 - 1e-9)
        drawn = np.sort(rng.beta(total * inside, total * (1 - inside)))
        means = np.take_along_axis(
            drawn, rng.random((len(truth), 3, groups)).argsort()[:, family], 2
        )
    shape = (*means.shape, SIZE)
    own = rng.random((3, groups, SIZE))[family]
    return np.where(rng.random(shape) < 0.5, own, rng.random(shape)) < means[..., None]


def model(truth, right):
    """An array of `answers` as a function of a case."""
    lengths, tasks = list(truth), list(TASKS)
    rows = right.reshape(*right.shape[:2], -1).tolist()
    return lambda case: rows[lengths.index(case.length)][tasks.index(case.task)][int(case.item)]


def bill(cases):
    """Tokens billed with a context's later questions at a tenth, and without a cache."""
    asked = Counter((case.group, case.length) for case in cases)
    cached = sum(length * (1 + (n - 1) / 10) for (_, length), n in asked.items())
    return cached, sum(case.length for case in cases)


class Found(NamedTuple):
    length: int  # 0 if none passes
    cached: float
    uncached: float
    rounds: int
    taken: dict  # portions, by length and family


@cache
def _layout():
    manifest, cases = reach_plan()
    search = GroupSearch(manifest, length_kinds(manifest)[0], cases, None)
    portions = {
        (length, name): own.portions
        for length, families in search.families.items()
        for name, own in families.items()
    }
    order = {key: [int(part[0].item) // SIZE for part in own] for key, own in portions.items()}
    return search, order, {key: bill(own[0]) for key, own in portions.items()}


def search_arrays(truth, right):
    """The real search's rounds on `answers`. Lengths that `truth` lacks are over the window."""
    (search, order, bills), lengths = _layout(), list(truth)
    sums = right.sum(axis=3).astype(float)

    def read(length, family, count):
        own = sums[lengths.index(length), FAMILIES[family]].T[order[length, family][:count]]
        return Tally(np.full_like(own, SIZE), np.full_like(own, SIZE), own, own)

    bisection = Bisection(search.stocks(lengths), read, RELATIVE, lengths[:1], 0)
    taken, rounds = {}, 0
    while more := bisection.next_round(taken):
        taken, rounds = taken | more, rounds + 1
    scores = Counter()
    for (length, family), count in taken.items():
        scores[length] += 100 * read(length, family, count).sums.sum() / (5 * SIZE * count)
    spent = np.array([bills[key] for key in taken]).T @ list(taken.values())
    return Found(longest_passing(scores), *spent.tolist(), rounds, taken)


def held(truth, right, taken):
    """Whether the 95% intervals of a search's report hold the truth: that of the effective length,
    and those of the scores. A search stops on what it sees, which could spoil them."""
    search, answer = _layout()[0], model(truth, right)
    samples = []
    for length in truth:
        for family, own in search.families[length].items():
            count = taken.get((length, family), 0)
            samples += [make_sample(c, answer(c)) for part in own.portions[:count] for c in part]
            # One skipped portion stands for all, which would take ten times as long.
            rest = own.portions[count : count + 1]
            samples += [make_sample(c, "skipped") for part in rest for c in part]
    grid = make_grid(Run("model", None, reach_plan()[0], samples, adaptive=True))
    curve = Curve([grid[task] for task in search.kind.headline])
    low, high = (judge(curve, search.rule, 0).effective[end] or 0 for end in ("low", "high"))
    scores = [s.points[1] <= truth[n] <= s.points[2] for n, s in curve.scores.items() if s]
    return low <= longest_passing(truth) <= high, scores


def longest_passing(scores):
    base = scores[min(scores)]
    return max(n for n, score in scores.items() if score >= 0.85 * base - 1e-7) if base >= 25 else 0


def whole(truth, right):
    """The scores of a full run."""
    return dict(zip(truth, (100 * right[:, :5].mean(axis=(1, 2, 3))).tolist(), strict=True))


def error(found, scores, threshold=None):
    """How far a score lies on the wrong side of the threshold, if `found` is the answer."""
    threshold = threshold or 0.85 * scores[min(scores)]
    missed = [score - threshold for length, score in scores.items() if score and length > found]
    return max([0, *missed, threshold - scores[found] if found else 0])
