"""What `run --adaptive` saves, and how often it errs, on the published curves.

LONGREACH_TEST_DATA=FOLDER python benchmarks/adaptive.py [RUNS_PER_CURVE] [groups]

With `groups`, only the search on a release with groups is measured.
"""

import os
import sys
from pathlib import Path
from statistics import fmean

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np

import grouped
from longreach.analysis.adaptive import Search
from longreach.analysis.curve import Curve
from longreach.analysis.effective import judge
from longreach.analysis.grid import make_grid
from longreach.analysis.sequential import TOLERANCE
from longreach.core.sample import Run
from longreach.views.escape import markdown_table
from longreach.views.score_table import read_scores
from simulated import RELATIVE, drive, evenly, make_plan, noisy, ruler_plan

BASE_LENGTH = 500
RULER_GRID = 13 * 500 * sum(4096 << n for n in range(6))  # tokens


def simulate(plan, table, runs):
    """For each run: its share of the full grid's tokens, its error in points against the
    published curve and against a full run of the same model, and whether its interval holds
    the curve's effective length."""
    manifest, cases = plan
    rule, by_id = manifest["suite"]["threshold"], {case.id: case for case in cases}
    search, full = Search(manifest, cases), sum(case.tokens for case in cases)
    ids = {n: [case.id for case in cases if case.length == n] for n in {c.length for c in cases}}
    # Tasks differ as widely as the published mean allows.
    names = list(manifest["tasks"])
    ease = {name: 2 * n / (len(names) - 1) - 1 for n, name in enumerate(names)}
    with table.open("rb") as stream:
        rows = read_scores(stream, table.name)
    for number, row in enumerate(rows):
        truth = row.scores | ({BASE_LENGTH: row.base} if row.base else {})

        def chance(case, truth=truth):
            mean = truth[case.length] / 100
            return mean + ease[case.task] * min(mean, 1 - mean)

        for seed in range(runs):
            model = noisy(chance, seed=number * runs + seed)
            grid = {c.id: "overflow" if truth[c.length] is None else model(c) for c in cases}
            samples = list(drive(search, by_id, lambda case, grid=grid: grid[case.id]).values())
            curve = Curve(list(make_grid(Run(row.model, None, manifest, samples)).values()))
            effective = judge(curve, rule, 0).effective
            found, low, high = (effective[key] or 0 for key in ("length", "low", "high"))
            whole = {
                n: 100 * fmean(grid[id] for id in ids[n]) for n in truth if truth[n] is not None
            }
            spent = sum(sample.case.tokens for sample in samples) / full
            held = any(low <= n <= high and not error(n, truth, rule) for n in (0, *truth))
            yield spent, error(found, truth, rule), error(found, whole, rule), held


def error(found, scores, rule):
    return grouped.error(found, scores, rule.get("score"))


def in_half_steps(table):
    """Each published curve at the lengths of `reach`, up to its longest that has a score."""
    with table.open("rb") as stream:
        for row in read_scores(stream, table.name):
            known = {length: score for length, score in row.scores.items() if score is not None}
            lengths = [length for length in grouped.TO_128K if length <= max(known)]
            scores = np.interp(np.log(lengths), np.log(list(known)), list(known.values()))
            yield dict(zip(lengths, scores.tolist(), strict=True))


def simulate_groups(curves, correlation, runs):
    """A row of the table: the price of the search on a release like `reach`, and its errors."""
    found, wrong, lengths, scores = [], [], [], []
    for number, truth in enumerate(curves):
        for seed in range(number * runs, (number + 1) * runs):
            right = grouped.answers(truth, correlation, seed)
            found.append(grouped.search_arrays(truth, right))
            full, length = grouped.whole(truth, right), found[-1].length
            pairs = (length, full), (length, truth), (grouped.longest_passing(full), truth)
            wrong.append([grouped.error(*pair) > TOLERANCE for pair in pairs])
            if seed % 4 == 0:  # intervals take ten times as long as the search
                holds = grouped.held(truth, right, found[-1].taken)
                lengths, scores = [*lengths, holds[0]], scores + holds[1]
    cached, uncached = (fmean(getattr(f, key) for f in found) for key in ("cached", "uncached"))
    return [
        f"{correlation:g}",
        f"{cached / 1e6:.1f} ({cached / RULER_GRID:.2%})",
        f"{max(f.cached for f in found) / 1e6:.1f}",
        f"{uncached / 1e6:.0f} ({uncached / RULER_GRID:.1%})",
        *(f"{rate:.1%}" for rate in np.mean(wrong, axis=0)),
        *(f"{fmean(hits):.1%}" for hits in (lengths, scores)),
    ]


def with_groups(folder, runs):
    ruler = list(in_half_steps(Path(folder, "published", "ruler.csv")))
    rows = [["Cliff after 32K", *simulate_groups([grouped.cliff(32 * grouped.K)], 0, 1)]]
    for name, curves, each in (
        ("Slope from 8K", [grouped.slope(39 * grouped.K, 8 * grouped.K)], 10 * runs),
        ("Slope from 2K", [grouped.slope(39 * grouped.K)], 10 * runs),
        ("RULER's curves", ruler, runs),
    ):
        rows += [[name, *simulate_groups(curves, alike, each)] for alike in (0, 0.1, 0.3)]
    prices = ["Million tokens billed, mean", "Largest", "Mean without a cache"]
    errors = ["Wrong against a full run", "Wrong against the curve", "A full run is wrong"]
    held = ["The length's interval holds", "The scores' intervals hold"]
    print(markdown_table(["Model", "Correlation", *prices, *errors, *held], rows))


def main():
    folder = os.environ.get("LONGREACH_TEST_DATA")
    if not folder:
        print("adaptive: skipped, as LONGREACH_TEST_DATA is not set")
        return
    runs = int(sys.argv[1]) if sys.argv[1:] else 20
    with_groups(folder, runs)
    if sys.argv[2:]:
        return
    print()
    latent = make_plan(
        {"one_hop": {"family": "latent"}, "two_hop": {"family": "latent"}},
        [BASE_LENGTH, *(1024 << n for n in range(6))],
        items=58,
        rule=RELATIVE,
        depths=evenly(26),
    )
    columns = []
    for name, plan in (("ruler", ruler_plan()), ("nolima", latent)):
        table = Path(folder, "published", f"{name}.csv")
        shares, published, whole, held = zip(*simulate(plan, table, runs), strict=True)
        rates = [
            fmean(shares),
            max(shares),
            fmean(points > TOLERANCE for points in published),
            fmean(points > TOLERANCE for points in whole),
            fmean(points > 1e-9 for points in whole),
            fmean(held),
        ]
        columns.append([str(len(shares)), *(f"{rate:.1%}" for rate in rates)])
    labels = [
        "Runs",
        "Share of the full grid's tokens, mean (goal on RULER: at most 5%)",
        "The same, largest",
        f"Over {TOLERANCE:g} points wrong, against the curve (goal on RULER: at most 2%)",
        f"Over {TOLERANCE:g} points wrong, against a full run",
        "Another length than a full run's",
        "The 95% interval holds the curve's effective length",
    ]
    print(markdown_table(["", "RULER", "NoLiMa"], list(zip(labels, *columns, strict=True))))


if __name__ == "__main__":
    main()
