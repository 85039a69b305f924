import random

import pytest

from longreach.core.columns import OutcomeTable, SampleTable
from longreach.core.reply import Outcome, RunInfo
from longreach.core.sample import Sample
from longreach.formats.replies import WRITE_OUTCOME
from longreach.scoring.stored import load_runs
from longreach.scoring.streaming import streamed_runs
from longreach.store.replies import Store
from simulated import make_plan, make_run, store_runs

ODD = [
    Outcome("skipped"),
    Outcome("skipped", cost=0.25),
    Outcome("error", note='a "note"\\', cost=None),
    Outcome("ok", "\0 \u2028 é 🙂\n", passed=False, keys=bytes(range(64)), rules=2**62 + 1),
    Outcome("ok", "[1]", prompt_tokens=7, cost=0.1 + 0.2, seconds=1 / 3, cached_tokens=0),
    Outcome("overflow", note="over its window"),
    Outcome("overflow", note="over its window", keys=bytes(32)),
    Outcome("ok", "", cost=5e-324, input_tokens=3, output_tokens=4),
]


@pytest.mark.parametrize("odd_share", [0, 0.001, 0.5])
@pytest.mark.parametrize("usual", [Outcome("ok", "12"), ODD[0], ODD[4]])
def test_outcomes_are_read_exactly_as_they_were_written(tmp_path, usual, odd_share):
    rng = random.Random(1)
    positions = [n for n in range(5500) if rng.random() < 0.9 and not 2000 <= n < 3100]
    written = {n: rng.choice(ODD) if rng.random() < odd_share else usual for n in positions}
    with Store(tmp_path, create=True) as store:
        run = store.add_run(b"", RunInfo("", "m", "", {}, None, "m", "openai"))
        with store._writing():
            store._db.executemany(WRITE_OUTCOME, [(run, n, *each) for n, each in written.items()])
        assert list(store.outcomes(run).items()) == list(written.items())
        part = store.outcome_table(run, range(700, 4200))
    assert dict(part) == {n - 700: each for n, each in written.items() if 700 <= n < 4200}
    assert ODD[0] not in map(part.row, range(len(part.positions)))
    assert dict(OutcomeTable.of(written)) == written


def test_a_table_of_samples_is_the_list_that_it_was_made_of():
    statuses = [1, 0.5, "skipped", "refused", "error"]
    samples = make_run(make_plan(), lambda case: statuses[int(case.item) % 5]).samples
    samples[1] = samples[1]._replace(also=(0.25,), seconds=0.5, own_tokens=3)
    table = SampleTable.of(samples)
    assert list(table) == samples and table[1] == samples[1] and table[-4::2] == samples[-4::2]
    assert list(table.where(["error"])) == [each for each in samples if each.status == "error"]


def test_runs_read_task_by_task_are_those_read_whole(tmp_path):
    statuses = [1, 0, "skipped", "overflow", "error", "refused", "pending"]
    answers = {"a": lambda case: statuses[int(case.item) % 7], "b": lambda case: 1}
    store_runs(tmp_path, make_plan(["x", "y", "z"], items=150), answers)
    for whole, streamed in zip(load_runs([tmp_path]), streamed_runs([tmp_path]), strict=True):
        pieces = [sample for part in streamed.tasks(["x", "z"]) for sample in part.samples]
        assert pieces == [sample for sample in whole.samples if sample.case.task != "y"]
    skipped = load_runs([tmp_path])[0].samples[2]
    assert skipped == Sample(skipped.case, "skipped", None, None, None)
